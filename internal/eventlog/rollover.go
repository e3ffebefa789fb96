package eventlog

import (
	"cmp"
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// Databricks writes to "eventlog", and from time to time renames it after the date and compresses it.
const currentPart = "eventlog"

var datedPart = pattern(`^eventlog-\d{4}-\d\d-\d\d--`)

func isRollover(entries []fs.DirEntry) bool {
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
		name := e.Name()
		return !e.IsDir() && (name == currentPart && len(entries) == 1 ||
			strings.HasPrefix(name, currentPart) && datedPart().MatchString(name))
	})
}

// rolloverLog orders the parts by the numbers in their first events, and by name where they have none.
func rolloverLog(ctx context.Context, src *source, dir string) (eventLog, error) {
	names, err := rolloverNames(src.fsys, dir)
	if err != nil {
		return eventLog{}, err
	}
	headers := make([]logStart, len(names))
	// The newest part says which SparkContext the set is about.
	var sparkContext string
	for i, name := range names {
		// A part that cannot be read has no header. Reading the whole log will say why.
		_, _ = singleFile(src, name).events(ctx, headOnly(), func(e event) bool {
			headers[i], _ = e.(logStart)
			return false
		})
		sparkContext = cmp.Or(headers[i].context, sparkContext)
	}

	log := eventLog{source: src, name: dir}
	var parts []part
	next := 0
	for i, name := range names {
		switch header := headers[i]; {
		case header.context == "":
			if sparkContext != "" {
				log.report(name, "line 1: no rollover header; placed by its name")
			}
		case header.context != sparkContext:
			log.report(name, "line 1: belongs to another SparkContext; skipped")
			continue
		default:
			next = header.rollover
		}
		parts = append(parts, part{name, next})
		next++
	}
	slices.SortStableFunc(parts, part.compare)
	log.addParts(parts, 0)
	return log, ctx.Err()
}

// rolloverNames finds the parts at any depth, oldest first.
func rolloverNames(fsys fs.FS, dir string) ([]string, error) {
	var dated, current []string
	err := fs.WalkDir(fsys, dir, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil, entry.IsDir():
		case before(entry.Name(), ".") == currentPart:
			current = append(current, name)
		case strings.HasPrefix(entry.Name(), currentPart+"-"):
			dated = append(dated, name)
		}
		return err
	})
	slices.SortStableFunc(dated, func(a, b string) int { return cmp.Compare(path.Base(a), path.Base(b)) })
	return append(dated, current...), err
}
