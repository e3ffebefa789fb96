// Package diagnose turns the summary of an event log into where the time and the money went, what
// held the run back, and what to set. It does no I/O.
package diagnose

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/sparktune/sparktune/internal/eventlog"
	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

// Diagnosis is what one application attempt's log shows. Its text may hold secrets from the log.
type Diagnosis struct {
	*eventlog.Summary
	Conf     sparkconf.Conf
	Usage    Usage
	Timeline Timeline
	// Findings are ranked: failures first, then by what they would save.
	Findings []Finding

	layout sparkconf.Layout
	model  stageModel
}

// Finding is a job.Finding with what a person needs to act on it.
type Finding struct {
	job.Finding
	// Stage is nil when the finding is about the run as a whole.
	Stage *eventlog.Stage
	// Advice says what to do in words; without Settings, the fix is in the code or the cluster.
	Advice string
	// Fatal is set for a cause of failed tasks, which is reported whatever it cost.
	Fatal bool
}

// A finding must be worth a reader's time.
const (
	maxFindings    = 5
	minSavedShare  = 0.03
	minSavedSecond = 0.5
)

// Diagnose studies one summary.
func Diagnose(summary *eventlog.Summary) *Diagnosis {
	d := &Diagnosis{Summary: summary, Conf: confOf(summary)}
	d.Usage = usageOf(summary, d.Conf)
	d.layout = d.grantedLayout()
	d.model = newStageModel(summary, int(d.layout.Slots))
	d.Timeline = d.model.timeline()
	for _, rule := range []func() []Finding{
		d.outOfMemory, d.lostExecutors, d.spill, d.skew, d.garbageCollection, d.smallShuffleTasks, d.smallScanTasks, d.tooFewTasks,
		d.smallFiles, d.missedBroadcast, d.oversizedBroadcast, d.idleExecutors, d.oversizedMemory,
	} {
		d.Findings = append(d.Findings, d.worthReporting(rule())...)
	}
	d.rank()
	return d
}

// Advice is the findings' settings, merged.
func (d *Diagnosis) Advice() sparkconf.Settings {
	findings := make([]job.Finding, len(d.Findings))
	for i, finding := range d.Findings {
		findings[i] = finding.Finding
	}
	return job.Advice(findings)
}

// Seconds is how long the application ran.
func (d *Diagnosis) Seconds() float64 { return seconds(max(d.End-d.Start, 0)) }

// PartitionSensitive reports whether the run's result may depend on how its rows are split.
func (d *Diagnosis) PartitionSensitive() bool {
	return slices.ContainsFunc(d.Queries, func(q eventlog.Query) bool { return q.PartitionSensitive }) ||
		slices.ContainsFunc(d.Stages, func(s eventlog.Stage) bool { return s.PartitionSensitive })
}

// worthReporting returns the one of a rule's findings that matters most, credited with the saving
// of every other that its settings would also mend.
func (d *Diagnosis) worthReporting(findings []Finding) []Finding {
	var kept []Finding
	slices.SortStableFunc(findings, byImportance)
	for _, finding := range findings {
		same := slices.IndexFunc(kept, func(other Finding) bool {
			return other.Rule == finding.Rule && slices.Equal(other.Settings.Keys(), finding.Settings.Keys())
		})
		if same < 0 {
			kept = append(kept, finding)
		} else {
			kept[same].SavesSeconds += finding.SavesSeconds
		}
	}
	for i := range kept {
		if d.Seconds() > 0 {
			kept[i].SavesSeconds = min(kept[i].SavesSeconds, 0.9*d.Seconds())
			kept[i].SavesCost = max(kept[i].SavesCost, kept[i].SavesSeconds/d.Seconds())
		}
	}
	return slices.DeleteFunc(kept, func(f Finding) bool {
		return !f.Fatal && (f.SavesCost < minSavedShare || f.SavesCost*d.Seconds() < minSavedSecond)
	})
}

func byImportance(a, b Finding) int {
	if a.Fatal != b.Fatal {
		if a.Fatal {
			return -1
		}
		return 1
	}
	return cmp.Or(cmp.Compare(b.SavesCost, a.SavesCost), cmp.Compare(b.SavesSeconds, a.SavesSeconds))
}

// rank orders the findings and makes their settings one consistent whole: each key has one value,
// exists in this Spark, leaves results alone, and the application still starts.
func (d *Diagnosis) rank() {
	slices.SortStableFunc(d.Findings, byImportance)
	d.Findings = d.Findings[:min(len(d.Findings), maxFindings)]
	sensitive, advice := d.PartitionSensitive(), sparkconf.Settings{}
	for i := range d.Findings {
		finding := &d.Findings[i]
		offered := len(finding.Settings)
		maps.DeleteFunc(finding.Settings, func(name, value string) bool {
			return !sparkconf.TrustedIn(name, value, d.Conf.Version) || sensitive && sparkconf.Describe(name, value).Role == sparkconf.Partitioning
		})
		if sensitive && len(finding.Settings) < offered {
			finding.Advice += " No value is given, because the job uses random numbers, sampling or generated ids, which change with its partitioning."
		}
		for name := range finding.Settings {
			if earlier, decided := advice[name]; decided {
				finding.Settings[name] = earlier
			}
		}
		if d.Conf.Startable() && !d.Conf.With(advice.Merge(finding.Settings)).Startable() {
			finding.Settings = nil
		}
		finding.Settings = finding.Settings.Merge(nil)
		advice = advice.Merge(finding.Settings)
	}
}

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
		Python:  pythonFlag || values["spark.kubernetes.resource.type"] == "python" || strings.Contains(summary.Command+" ", ".py "),
	}
}

// grantedLayout is the layout that the run really had, which may be less than it asked for.
func (d *Diagnosis) grantedLayout() sparkconf.Layout {
	layout, granted := d.Conf.Layout(d.Usage.Granted), d.Usage.Granted
	if granted.Executors > 0 && granted.Cores > 0 {
		slots := max(float64(granted.Cores/max(int(d.Conf.Number(sparkconf.TaskCPUs, 1)), 1)), 1)
		layout.TaskBytes *= layout.Slots / layout.Executors / (slots / float64(granted.Executors))
		layout.Executors, layout.CoresEach, layout.Slots = float64(granted.Executors), float64(granted.Cores)/float64(granted.Executors), slots
	}
	return layout
}

// query returns the SQL execution that ran a stage, or nil.
func (d *Diagnosis) query(stage *eventlog.Stage) *eventlog.Query {
	at, found := slices.BinarySearchFunc(d.Queries, stage.Query, func(q eventlog.Query, id int64) int { return cmp.Compare(q.ID, id) })
	if !found {
		return nil
	}
	return &d.Queries[at]
}

// confAt is the configuration that a stage ran under, with what its session had set.
func (d *Diagnosis) confAt(stage *eventlog.Stage) sparkconf.Conf {
	if query := d.query(stage); query != nil && len(query.Settings) > 0 {
		return d.Conf.With(query.Settings)
	}
	return d.Conf
}

// stages returns the stages that ran tasks and meet a condition.
func (d *Diagnosis) stages(wanted func(*eventlog.Stage) bool) (found []*eventlog.Stage) {
	for i := range d.Stages {
		if stage := &d.Stages[i]; stage.Tasks > 0 && wanted(stage) {
			found = append(found, stage)
		}
	}
	return found
}

// wallSeconds is the time by which a stage ends sooner when its tasks do that much less work in all.
func (d *Diagnosis) wallSeconds(stage *eventlog.Stage, taskMs float64) float64 {
	return taskMs / 1000 / min(d.layout.Slots, float64(stage.Tasks))
}

func seconds(ms int64) float64 { return float64(ms) / 1000 }
