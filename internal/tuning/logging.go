package tuning

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sparktune/sparktune/internal/eventlog"
	"github.com/sparktune/sparktune/internal/ingest"
	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/logsource"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

// logging is where a run's event log will be.
type logging struct {
	// dir is "" when there will be no log that this machine can read, and blind then says why.
	dir   string
	blind string
	// private is set when sparktune switches logging on, in a folder that holds no other log.
	private bool
}

// planLogging uses the user's own log folder if they log, and otherwise a private one in the run's
// folder, provided that the driver is certain to reach it. It fails if the user's folder would stop Spark.
func (sub *subject) planLogging(folder string) (logging, error) {
	_, chosen := sub.conf.Own[sparkconf.EventLogEnabled]
	_, proxied := sub.command.Option("--proxy-user")
	switch {
	case sub.conf.ClusterMode() || launchesElsewhere(sub.launcher):
		return logging{blind: "its driver runs on another machine"}, nil
	case sub.conf.Bool(sparkconf.EventLogEnabled):
		return sub.usersLogFolder()
	case chosen || slices.Contains(sub.setByJob, sparkconf.EventLogDir):
		return logging{blind: "its command switches event logging off"}, nil
	case proxied:
		return logging{blind: "it runs as another user"}, nil
	// Hadoop and Spark read other characters as escapes, patterns or variables, and Java cannot open
	// a path beyond ASCII in the bare locale that cron gives it.
	case !regexp.MustCompile(`^[\w /.@+=,~-]+$`).MatchString(folder):
		return logging{blind: "Spark could misread the path of sparktune's folder; set SPARKTUNE_HOME to one in plain letters and digits"}, nil
	case sub.masker.JobHasSecrets():
		return logging{dir: filepath.Join(folder, transientName), private: true}, nil
	}
	return logging{dir: filepath.Join(folder, eventsName), private: true}, nil
}

func (sub *subject) usersLogFolder() (logging, error) {
	location := sub.conf.Get(sparkconf.EventLogDir)
	dir, local := sub.site.LocalPath(location)
	isURL := strings.HasPrefix(location, "file:")
	if unescaped, err := url.PathUnescape(dir); err == nil && isURL {
		dir = unescaped
	}
	if !local || strings.Contains(location, "${") {
		return logging{blind: "its event log is in " + sub.masker.Text(location) + ", which is not on this machine"}, nil
	}
	err := unix.Access(dir+"/", unix.W_OK|unix.X_OK)
	switch {
	case err == nil:
		return logging{dir: dir}, nil
	case !isURL && sub.mayUseHDFS():
		return logging{blind: "its event log is on Hadoop's default file system"}, nil
	}
	return logging{}, fmt.Errorf("the event log folder %s cannot be written (%w), so Spark would not start; create it, or change %s", dir, err, sparkconf.EventLogDir)
}

// mayUseHDFS reports whether a path without a scheme may lie somewhere other than on this machine.
func (sub *subject) mayUseHDFS() bool {
	_, err := os.Stat(filepath.Join(sub.site.ConfDir, "core-site.xml"))
	return err == nil || sub.conf.Get("spark.hadoop.fs.defaultFS") != "" || sub.conf.Manager() == sparkconf.YARN ||
		sub.site.Getenv("HADOOP_CONF_DIR")+sub.site.Getenv("YARN_CONF_DIR")+sub.site.Getenv("SPARK_DIST_CLASSPATH") != ""
}

// launchesElsewhere reports whether a site's wrapper script hands the job to a container, a machine or a user.
func launchesElsewhere(launcher string) bool {
	file, err := os.Open(launcher)
	if err != nil {
		return false
	}
	defer file.Close()
	script, _ := io.ReadAll(io.LimitReader(file, 32<<10))
	return strings.HasPrefix(string(script), "#!") &&
		regexp.MustCompile(`(?m)^([^#\n]*[\s/;(&|])?(docker|podman|kubectl|ssh|sudo|su|runuser|singularity|apptainer)\s`).Match(script)
}

// prepare creates a private folder. A disk that is nearly full belongs to the job, not to its log.
func (l logging) prepare() error {
	const leastFreeBytes = 256 << 20
	if !l.private {
		return nil
	}
	var disk unix.Statfs_t
	err := errors.Join(os.Mkdir(l.dir, 0o700), unix.Statfs(l.dir, &disk))
	if err == nil && disk.Bavail*uint64(disk.Bsize) < leastFreeBytes {
		err = unix.ENOSPC
	}
	if err != nil {
		return fmt.Errorf("cannot keep an event log in %s: %w; make room, or set SPARKTUNE_HOME to another folder", l.dir, err)
	}
	return nil
}

// commandFor is the subject's command with a run's settings, its stamps and its logging.
func (sub *subject) commandFor(run job.Run, log logging) []string {
	added := sparkconf.Settings{sparkconf.JobKey: sub.id, sparkconf.RunKey: run.ID}
	if log.private {
		added[sparkconf.EventLogEnabled], added[sparkconf.EventLogDir] = "true", "file://"+strings.ReplaceAll(log.dir, " ", "%20")
	}
	return sub.command.With(run.Settings.Merge(added))
}

// read returns the summaries of a run's logs, leaving out those that cannot be read.
func (l logging) read(ctx context.Context, run job.Run) (summaries []*eventlog.Summary) {
	if l.dir == "" {
		return nil
	}
	folder := os.DirFS(l.dir)
	var names []string
	if l.private {
		names, _ = eventlog.List(folder, ".")
	} else {
		names, _ = logsource.FindRun(ctx, folder, run.ID, run.Started)
	}
	for _, name := range names {
		found, err := eventlog.Read(ctx, folder, name)
		if err != nil {
			return nil // half of a run's logs would pass for all of them
		}
		summaries = append(summaries, found...)
	}
	return summaries
}

// unopened reports whether a run has certainly not begun a log: nothing in the folder is as new as the run.
func (l logging) unopened(run job.Run) bool {
	const clockSlack = 2 * time.Second
	entries, err := os.ReadDir(l.dir)
	return err == nil && !slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		info, err := entry.Info()
		return err != nil || l.private || info.ModTime().After(run.Started.Add(-clockSlack))
	})
}

// readFinished is read for a run that has ended. A private log is not kept if it turns out to hold
// a secret, as one that the job's own code put in a setting.
func (l logging) readFinished(ctx context.Context, run job.Run) []*eventlog.Summary {
	summaries := l.read(ctx, run)
	if l.private && slices.ContainsFunc(summaries, ingest.HoldsSecrets) {
		_ = os.RemoveAll(l.dir)
	}
	return summaries
}
