// Package diagnose turns the summary of an event log into where the time and the money went, what
// held the run back, and what to set. It does no I/O.
package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sparktune/sparktune/internal/eventlog"
	"github.com/sparktune/sparktune/internal/human"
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
	// ran holds the stages that ran tasks, and byQuery those of each SQL execution.
	ran     []*eventlog.Stage
	byQuery map[int64][]*eventlog.Stage
}

// Finding is a job.Finding with what a person needs to act on it.
type Finding struct {
	job.Finding
	// Stage is nil when the finding is about the run as a whole.
	Stage *eventlog.Stage
	// Advice says what to do in words; without Settings, the fix is in the code or the cluster.
	Advice string
	// Fatal is set for a cause of failure, which comes first whatever it cost.
	Fatal bool

	// glaring is set for a fault that is reported however little it cost this time.
	glaring bool
	// counted is set when the evidence is bytes and rows, which hold however short the run is, and not times, which do not.
	counted bool
	// slots is how many the run is left with, in advice to use fewer executors.
	slots float64
}

// The rules, other than those for running out of memory.
const (
	spillRule              = "spill"
	skewRule               = "skew"
	gcRule                 = "gc"
	tooManyTasksRule       = "too-many-tasks"
	tooFewTasksRule        = "too-few-tasks"
	smallFilesRule         = "small-files"
	missedBroadcastRule    = "missed-broadcast"
	oversizedBroadcastRule = "oversized-broadcast"
	cacheRule              = "cache-does-not-fit"
	idleExecutorsRule      = "idle-executors"
	oversizedMemoryRule    = "oversized-memory"
	lostExecutorRule       = string(job.ClusterFault)
	fetchFailureRule       = "fetch-failure"
)

// A finding must be worth a reader's time.
const (
	maxFindings    = 5
	minSavedShare  = 0.03
	minSavedSecond = 0.5
)

// Diagnose studies one summary.
func Diagnose(summary *eventlog.Summary) *Diagnosis {
	d := &Diagnosis{Summary: summary, Conf: confOf(summary)}
	d.indexStages()
	d.Usage = d.usage()
	d.layout = d.grantedLayout()
	d.model = d.newStageModel()
	d.Timeline = d.model.timeline()
	// A later rule may look at what earlier ones found.
	for _, rule := range []func() []Finding{
		d.outOfMemory, d.losses, d.spill, d.skew, d.cacheMisses, d.garbageCollection, d.tooManyTasks, d.tooFewTasks,
		d.smallFiles, d.missedBroadcast, d.oversizedBroadcast, d.idleExecutors, d.oversizedMemory,
	} {
		d.Findings = append(d.Findings, d.worthReporting(rule())...)
	}
	d.settleSlots()
	d.settleSpill()
	slices.SortStableFunc(d.Findings, byImportance)
	d.Findings = d.reconcile(d.Findings)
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

// found reports whether one of the rules has a finding so far.
func (d *Diagnosis) found(rules ...string) bool {
	return slices.ContainsFunc(d.Findings, func(f Finding) bool { return slices.Contains(rules, f.Rule) })
}

// worthReporting keeps one of a rule's findings for each piece of advice: the one that matters most,
// credited with the savings of the rest.
func (d *Diagnosis) worthReporting(findings []Finding) (kept []Finding) {
	type group struct {
		best   Finding
		saved  float64
		stages map[*eventlog.Stage]bool
	}
	var groups []group
	for _, f := range findings {
		at := slices.IndexFunc(groups, func(g group) bool { return g.best.Rule == f.Rule && g.best.Advice == f.Advice })
		if at < 0 {
			at, groups = len(groups), append(groups, group{best: f, stages: map[*eventlog.Stage]bool{}})
		}
		g := &groups[at]
		other := f
		if byImportance(f, g.best) < 0 {
			g.best, other = f, g.best
		}
		// A threshold must reach each of the joins whose savings are counted.
		if merged, agrees := d.merge(g.best.Settings, other); agrees && f.Rule == missedBroadcastRule {
			g.best.Settings = merged
		}
		g.saved, g.stages[f.Stage] = g.saved+f.SavesSeconds, true
	}
	for _, g := range groups {
		f := g.best
		if others := len(g.stages) - 1; others > 0 && g.saved > 1.1*f.SavesSeconds {
			f.Evidence += fmt.Sprintf(" The same goes for %s.", human.Count(others, "other stage"))
		}
		if f.SavesSeconds = min(g.saved, 0.9*d.Seconds()); f.SavesSeconds > 0 {
			f.SavesCost = f.SavesSeconds / d.Seconds()
		}
		if f.Fatal || f.glaring || f.counted && f.SavesCost >= minSavedShare || d.worthSaving(f.SavesCost*d.Seconds()) {
			kept = append(kept, f)
		}
	}
	return kept
}

func (d *Diagnosis) worthSaving(seconds float64) bool {
	return seconds >= max(minSavedShare*d.Seconds(), minSavedSecond)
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

func seconds(ms int64) float64 { return float64(ms) / 1000 }
