package diagnose

import (
	"maps"
	"math"
	"strings"

	"github.com/sparktune/sparktune/internal/eventlog"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

// confOf is the configuration that a log shows.
func confOf(summary *eventlog.Summary) sparkconf.Conf {
	values := sparkconf.Settings(summary.Properties).Merge(nil)
	maps.DeleteFunc(values, func(_, value string) bool { return strings.HasSuffix(value, "(redacted)") })
	// Where the master is missing or redacted, the application's id tells the kind of cluster.
	if _, known := values[sparkconf.Master]; !known {
		for prefix, manager := range map[string]sparkconf.Manager{"application_": sparkconf.YARN, "app-": sparkconf.Standalone, "spark-": sparkconf.Kubernetes} {
			if strings.HasPrefix(summary.AppID, prefix) {
				values[sparkconf.Master] = string(manager)
			}
		}
	}
	_, pythonFlag := values["spark.yarn.isPython"]
	return sparkconf.Conf{
		Values:  values,
		Version: sparkconf.ParseVersion(summary.SparkVersion),
		Python:  pythonFlag || values["spark.kubernetes.resource.type"] == "python" || mentions(summary.Command+" ", ".py ", " pyspark-shell "),
	}
}

// grantedLayout is the layout that the run really had, which may be less than it asked for.
func (d *Diagnosis) grantedLayout() sparkconf.Layout {
	layout, granted := d.Conf.Layout(d.Usage.Granted), d.Usage.Granted
	slots := float64(granted.Cores / max(int(d.Conf.Number(sparkconf.TaskCPUs, 1)), 1))
	if granted.Cores == 0 {
		// Old and partial logs announce no executor, so only the tasks show how many ran at once.
		for _, stage := range d.ran {
			if span := stage.Completed - stage.FirstLaunch; span > 0 {
				slots = max(slots, math.Ceil(float64(stage.TaskMs)/float64(span)))
			}
		}
	}
	if executors := float64(granted.Executors); executors > 0 && slots > 0 {
		layout.TaskBytes *= layout.Slots / layout.Executors / (slots / executors)
		layout.Executors, layout.CoresEach, layout.Slots = executors, max(float64(granted.Cores), slots)/executors, slots
	}
	layout.Slots, layout.TaskBytes = max(layout.Slots, 1), max(layout.TaskBytes, sparkconf.MiB)
	return layout
}

func (d *Diagnosis) heap() float64 {
	return max(d.Conf.Number(d.Conf.HeapKey(), sparkconf.GiB), sparkconf.MiB)
}

func (d *Diagnosis) slotsEach() float64 { return d.layout.Slots / d.layout.Executors }

// canAdapt reports whether this Spark has adaptive execution, beyond the experiment of that name in Spark 2.
func (d *Diagnosis) canAdapt() bool { return d.Conf.Version >= 30000 }

func (d *Diagnosis) adapts(conf sparkconf.Conf) bool {
	return d.canAdapt() && conf.Bool(sparkconf.Adaptive)
}
