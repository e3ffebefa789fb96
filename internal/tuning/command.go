package tuning

import (
	"path/filepath"
	"strings"

	"github.com/sparktune/sparktune/internal/cluster"
	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/launch"
	"github.com/sparktune/sparktune/internal/sparkconf"
	"github.com/sparktune/sparktune/plugin"
)

// settingsFor is all that a run adds to the subject's own: its settings, its stamps, its logging and the monitor.
func (sub *subject) settingsFor(run job.Run, log logging, home string) sparkconf.Settings {
	switch {
	case run.Unstamped:
		return nil
	case log.Session && log.Dir == "": // Nothing would read a stamp.
		return run.Settings
	}
	added := stamps(sub.id, run.ID).Merge(cluster.Tags(sub.conf.Conf, run.ID))
	if log.Session {
		delete(added, sparkconf.JobKey) // A name may not fit in a URL.
	}
	if log.Private {
		added[sparkconf.EventLogEnabled], added[sparkconf.EventLogDir] = "true", fileURL(log.Dir)
	}
	if wanted, obstacle := sub.monitor(home); wanted && obstacle == "" {
		added[sparkconf.Plugins] = appendItem(sub.conf.Get(sparkconf.Plugins), plugin.Class)
		added[sparkconf.Jars] = appendItem(sub.conf.Get(sparkconf.Jars), fileURL(monitorJar(home)))
	}
	return run.Settings.Merge(added)
}

func fileURL(path string) string { return "file://" + strings.ReplaceAll(path, " ", "%20") }

func appendItem(list, item string) string {
	return strings.TrimPrefix(strings.Trim(list, ", ")+","+item, ",")
}

func (sub *subject) commandFor(run job.Run, log logging, home string) []string {
	if settings := sub.settingsFor(run, log, home); len(settings) > 0 {
		return sub.command.With(settings)
	}
	return sub.Argv
}

// specFor writes the files that a run's command needs, and returns how to start it.
func (s *Service) specFor(sub *subject, run job.Run, log logging, home string) (launch.Spec, error) {
	spec := launch.Spec{Path: sub.launcher, Argv: sub.commandFor(run, log, home), Environ: s.Environ}
	settings := sub.settingsFor(run, log, home)
	switch {
	case len(settings) == 0:
		return spec, nil
	case sub.usesBeelineFile():
		return sub.inShadow(spec, settings, filepath.Join(runFolderPath(home, run.ID), transientName))
	}
	return spec, s.installMonitor(sub, run, home)
}

// installMonitor writes the plugin's jar for a job that gets it, or says why one that asks for it does not.
func (s *Service) installMonitor(sub *subject, run job.Run, home string) error {
	switch wanted, obstacle := sub.monitor(home); {
	case wanted && obstacle == "":
		return plugin.Install(monitorJar(home))
	case wanted && !run.Experiment():
		s.notifyf("%s is not run, because %s", sparkconf.MonitorCommands, obstacle)
	}
	return nil
}

func monitorJar(home string) string { return filepath.Join(home, "plugin", plugin.FileName()) }

// monitor reports whether the job asks for a monitor that nothing else gives it, and says what keeps the plugin from it.
// A plugin that Spark cannot load fails the job, so it is attached only where its jar is certain to arrive.
func (sub *subject) monitor(home string) (wanted bool, obstacle string) {
	conf := sub.conf
	if strings.TrimSpace(conf.Get(sparkconf.MonitorCommands)) == "" || conf.Platform != nil && conf.Platform.Monitors || strings.Contains(conf.Get(sparkconf.Plugins), plugin.Class) {
		return false, ""
	}
	switch manager := conf.Manager(); {
	case conf.Engine != nil:
		return true, "a client cannot add a plugin to its engine"
	case conf.Version != 0 && conf.Version < 30100:
		return true, "the plugin needs Spark 3.1 or later"
	case launchesElsewhere(sub.launcher) || manager == sparkconf.Unknown:
		return true, "the plugin's jar is on this machine, and the job may start on another"
	case conf.ClusterMode() && manager == sparkconf.Standalone:
		return true, "a standalone worker cannot fetch the plugin's jar from this machine"
	case conf.ClusterMode() && manager == sparkconf.Kubernetes && conf.Get("spark.kubernetes.file.upload.path") == "":
		return true, "the plugin's jar needs spark.kubernetes.file.upload.path to reach the driver's pod"
	case !isPlainPath(home) || strings.Contains(home, ","):
		return true, unplainHome
	}
	return true, ""
}

func stamps(jobID, runID string) sparkconf.Settings {
	return sparkconf.Settings{sparkconf.JobKey: jobID, sparkconf.RunKey: runID}
}
