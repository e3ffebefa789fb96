// Package logsource finds event logs where they are kept.
package logsource

import (
	"context"
	"io/fs"
	"path"
	"time"

	"github.com/sparktune/sparktune/internal/eventlog"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

// clockSkew is how far a file server's clock may lag the driver's.
const clockSkew = 10 * time.Minute

// FindRun names the logs in a folder that carry a run's stamp. An application that starts several
// contexts has several. Only logs that changed since the run began are opened.
func FindRun(ctx context.Context, folder fs.FS, runID string, began time.Time) ([]string, error) {
	names, err := eventlog.List(folder, ".")
	var found []string
	for _, name := range names {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if info, err := fs.Stat(folder, path.Clean(name)); err != nil || info.ModTime().Before(began.Add(-clockSkew)) {
			continue
		}
		// Other users' logs may be unreadable, and are not this run's.
		if properties, err := eventlog.ReadProperties(ctx, folder, name); err == nil && properties[sparkconf.RunKey] == runID {
			found = append(found, name)
		}
	}
	return found, err
}
