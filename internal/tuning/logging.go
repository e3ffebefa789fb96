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
	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/logsource"
	"github.com/sparktune/sparktune/internal/remote"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

// logging is where a run's event log will be.
type logging struct {
	// Dir is a path or a URL. It is "" when there will be no log that this machine can read, and blind then says why.
	Dir   string `json:"dir,omitempty"`
	blind string
	// Private is set when sparktune switches logging on, in a folder that holds no other log.
	Private bool `json:"private,omitempty"`
	// Session is set for a client of an engine, whose log holds other clients' work too.
	Session bool `json:"session,omitempty"`
}

// live reports whether the log can be trusted while it is written. HDFS and object stores show one late, or not at all.
func (l logging) live() bool { return filepath.IsAbs(l.Dir) && !l.Session }

// planLogging uses the user's own log folder if they log, and otherwise a private one in the run's
// folder, provided that the driver is certain to reach it. It fails if the user's folder would stop Spark.
func (sub *subject) planLogging(folder string) (logging, error) {
	_, chosen := sub.conf.Own[sparkconf.EventLogEnabled]
	_, proxied := sub.command.Option("--proxy-user")
	switch {
	case sub.conf.Engine != nil:
		return sub.engineLog(), nil
	case sub.conf.Bool(sparkconf.EventLogEnabled):
		return sub.usersLogFolder()
	case sub.driverIsElsewhere():
		return logging{blind: "its driver runs on another machine and does not log events; set spark.eventLog.enabled, and spark.eventLog.dir to a shared folder"}, nil
	case chosen || slices.Contains(sub.setByJob, sparkconf.EventLogDir):
		return logging{blind: "its command switches event logging off"}, nil
	case proxied:
		return logging{blind: "it runs as another user"}, nil
	case !isPlainPath(folder):
		return logging{blind: unplainHome}, nil
	case sub.masker.JobHasSecrets():
		return logging{Dir: filepath.Join(folder, transientName), Private: true}, nil
	}
	return logging{Dir: filepath.Join(folder, eventsName), Private: true}, nil
}

// isPlainPath reports whether Spark takes a path as it is. Hadoop and Spark read other characters as escapes, patterns or
// variables, and Java cannot open a path beyond ASCII in the bare locale that cron gives it.
func isPlainPath(path string) bool { return regexp.MustCompile(`^[\w /.@+=,~-]+$`).MatchString(path) }

// usersLogFolder takes a path without a scheme for the driver's own disk, as Spark does whatever Hadoop's default file system is.
func (sub *subject) usersLogFolder() (logging, error) {
	location := sub.conf.Get(sparkconf.EventLogDir)
	dir, local := sub.site.LocalPath(location)
	isURL := strings.HasPrefix(location, "file:")
	if unescaped, err := url.PathUnescape(dir); err == nil && isURL {
		dir = unescaped
	}
	if strings.Contains(location, "${") {
		return logging{blind: "the folder of its event log, " + sub.masker.Text(location) + ", holds a variable"}, nil
	}
	if !local {
		return logging{Dir: location}, nil
	}
	err := unix.Access(dir+"/", unix.W_OK|unix.X_OK)
	switch {
	case err == nil || sub.driverIsElsewhere() && unix.Access(dir+"/", unix.R_OK) == nil:
		return logging{Dir: dir}, nil
	case sub.driverIsElsewhere():
		return logging{blind: "its event log is in " + sub.masker.Text(location) + " on the driver's machine; use a shared folder"}, nil
	}
	return logging{}, fmt.Errorf("the event log folder %s cannot be written (%w), so Spark would not start; create it, or change %s", dir, err, sparkconf.EventLogDir)
}

func (sub *subject) driverIsElsewhere() bool {
	return sub.conf.ClusterMode() || launchesElsewhere(sub.launcher)
}

// remoteSite reads the environment as Spark's launcher will, so that both find the same Hadoop.
func (sub *subject) remoteSite() remote.Site {
	return remote.Site{Dir: sub.site.Dir, Getenv: func(name string) string {
		switch name {
		case "SPARK_CONF_DIR":
			return sub.site.ConfDir
		case "SPARK_HOME":
			return sub.site.Home
		}
		return sub.site.Getenv(name)
	}}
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
	if !l.Private {
		return nil
	}
	var disk unix.Statfs_t
	err := errors.Join(os.Mkdir(l.Dir, 0o700), unix.Statfs(l.Dir, &disk))
	if err == nil && disk.Bavail*uint64(disk.Bsize) < leastFreeBytes {
		err = unix.ENOSPC
	}
	if err != nil {
		return fmt.Errorf("cannot keep an event log in %s: %w; make room, or set SPARKTUNE_HOME to another folder", l.Dir, err)
	}
	return nil
}

// read returns the summaries of a run's logs, or none if any cannot be read.
func (l logging) read(ctx context.Context, site remote.Site, launch logsource.Launch) (summaries []*eventlog.Summary) {
	switch {
	case l.Dir == "":
	case !l.Private:
		launch.Session = l.Session
		summaries, _ = logsource.ReadLaunch(ctx, l.Dir, site, launch)
	default:
		names, _ := eventlog.List(os.DirFS(l.Dir), ".")
		for _, name := range names {
			found, err := eventlog.Read(ctx, os.DirFS(l.Dir), name)
			if err != nil {
				return nil // half of a run's logs would pass for all of them
			}
			summaries = append(summaries, found...)
		}
	}
	return summaries
}

// unopened reports whether a run has certainly not begun a log: nothing in the folder is as new as the run.
func (l logging) unopened(run job.Run) bool {
	const clockSlack = 2 * time.Second
	entries, err := os.ReadDir(l.Dir)
	return err == nil && !slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		info, err := entry.Info()
		return err != nil || l.Private || info.ModTime().After(run.Started.Add(-clockSlack))
	})
}

const unplainHome = "Spark could misread the path of sparktune's folder; set SPARKTUNE_HOME to one in plain letters and digits"
