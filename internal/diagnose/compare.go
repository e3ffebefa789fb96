package diagnose

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/sparktune/sparktune/internal/eventlog"
	"github.com/sparktune/sparktune/internal/human"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

// CauseKind is a sort of difference between two runs.
type CauseKind string

// The kinds of cause.
const (
	DataCause     CauseKind = "data"
	SettingsCause CauseKind = "settings"
	PlanCause     CauseKind = "plan"
	ClusterCause  CauseKind = "cluster"
)

// Cause is one sort of difference, and the part of the extra time that it is held to explain.
type Cause struct {
	Kind CauseKind
	// Seconds is zero for a difference that explains nothing, and negative for one that helped the slower run.
	Seconds  float64
	Evidence []string
}

// Comparison says why one run took longer than another. Its evidence goes from the faster to the slower.
type Comparison struct {
	Faster, Slower *Diagnosis
	// Alike is set when the times differ by no more than two runs of one job may.
	Alike bool
	// Causes are ranked, and their seconds add up to the difference unless the runs are alike.
	Causes   []Cause
	Settings []SettingChange
}

// Compare shares out the extra time. The stage model says what other slots explain, and the growth of
// the input what more data does. The rest goes to the first difference that could have caused it.
func Compare(a, b *Diagnosis) Comparison {
	const noiseShare = 0.05
	c := Comparison{Faster: a, Slower: b}
	if a.Seconds() > b.Seconds() {
		c.Faster, c.Slower = b, a
	}
	rest := c.Slower.Seconds() - c.Faster.Seconds()
	c.Alike = rest < max(noiseShare*c.Slower.Seconds(), minSavedSecond)
	c.Settings = settingChanges(c.Faster, c.Slower)

	causes := map[CauseKind]*Cause{DataCause: {}, SettingsCause: {}, PlanCause: {}, ClusterCause: {}}
	blame := func(kind CauseKind, seconds float64, evidence ...string) {
		if c.Alike {
			seconds = 0
		}
		causes[kind].Seconds, causes[kind].Evidence = causes[kind].Seconds+seconds, append(causes[kind].Evidence, evidence...)
		rest -= seconds
	}
	suspects := len(slices.DeleteFunc(slices.Clone(c.Settings), func(change SettingChange) bool { return !affectsSpeed(change.Key) }))
	if suspects > 0 {
		blame(SettingsCause, 0, human.Count(suspects, "setting")+" changed that can affect speed.")
	}
	bySlots := c.blameSlots(blame)
	if extra := seconds(c.Slower.Timeline.StartUp - c.Faster.Timeline.StartUp); c.Slower.worthSaving(math.Abs(extra)) {
		blame(ClusterCause, extra, fmt.Sprintf("Start-up went from %s to %s.", human.Millis(c.Faster.Timeline.StartUp), human.Millis(c.Slower.Timeline.StartUp)))
	}
	growth, evidence := c.inputGrowth()
	if evidence != "" {
		expected := (growth - 1) * max(seconds(c.Faster.Timeline.Tasks)+bySlots, 0)
		blame(DataCause, min(max(expected, 0), max(rest, 0)), evidence)
	}
	plan, losses, shape := c.planChanges(), c.newFindings(lostExecutorRule, fetchFailureRule), c.newFindings(skewRule, smallFilesRule)
	blame(PlanCause, 0, plan...)
	if c.Faster.Conf.Version != c.Slower.Conf.Version {
		blame(ClusterCause, 0, fmt.Sprintf("Spark went from %s to %s.", c.Faster.Conf.Version, c.Slower.Conf.Version))
	}
	// A lack of memory shows how the time was lost, whichever difference brought it about.
	strain := c.newFindings(gcRule, spillRule, cacheRule, heapMemory, containerMemory, driverMemory, broadcastMemory, pythonMemory, classMemory)
	switch {
	case len(losses) > 0:
		blame(ClusterCause, rest, append(losses, strain...)...)
	case len(plan) > 0:
		blame(PlanCause, rest, strain...)
	case len(shape) > 0 && suspects == 0:
		blame(DataCause, rest, append(shape, strain...)...)
	case suspects > 0 && (bySlots == 0 || suspects > c.sizingChanges()):
		blame(SettingsCause, rest, strain...)
	case growth > 1:
		blame(DataCause, rest, strain...)
	case bySlots != 0 && math.Abs(rest) < math.Abs(bySlots)/2:
		blame(c.slotsKind(), rest, strain...)
	case len(strain) > 0:
		blame(DataCause, rest, append(strain, "No setting explains that, so the rows, or the code that handles them, took more memory.")...)
	case !c.Alike:
		blame(ClusterCause, rest, c.sameWork())
	}

	for _, kind := range slices.Sorted(maps.Keys(causes)) {
		if cause := causes[kind]; len(cause.Evidence) > 0 {
			c.Causes = append(c.Causes, Cause{kind, cause.Seconds, cause.Evidence})
		}
	}
	slices.SortStableFunc(c.Causes, func(a, b Cause) int { return cmp.Compare(b.Seconds, a.Seconds) })
	return c
}

func (c Comparison) blameSlots(blame func(CauseKind, float64, ...string)) (seconds float64) {
	from, to := c.Faster.layout.Slots, c.Slower.layout.Slots
	if from == to {
		return 0
	}
	seconds = c.Faster.model.predict(to) - c.Faster.Seconds()
	blame(c.slotsKind(), seconds, fmt.Sprintf("The slots went from %s to %s.", human.Number(from), human.Number(to)))
	return seconds
}

// slotsKind tells a run that asked for other slots from one that was granted others.
func (c Comparison) slotsKind() CauseKind {
	if c.sizingChanges() > 0 {
		return SettingsCause
	}
	return ClusterCause
}

func (c Comparison) sizingChanges() (count int) {
	for _, change := range c.Settings {
		switch change.Key {
		case sparkconf.Master, sparkconf.ExecutorCores, sparkconf.ExecutorInstances, sparkconf.TotalCores, sparkconf.TaskCPUs,
			sparkconf.MaxExecutors, sparkconf.DynamicAllocation:
			count++
		}
	}
	return count
}

// inputGrowth is how many times more the slower run read. Settings can change any one measure, through
// pruning, reuse or a cache, so it takes the one that moved least.
func (c Comparison) inputGrowth() (growth float64, evidence string) {
	const sameWithin = 0.05
	growth = math.Inf(1)
	consider := func(from, to int64, text string) {
		if ratio := float64(to) / float64(from); from > 0 && to > 0 && math.Abs(math.Log(ratio)) < math.Abs(math.Log(growth)) {
			growth, evidence = ratio, text
		}
	}
	from, to := c.Faster.sourceRows(), c.Slower.sourceRows()
	consider(from, to, fmt.Sprintf("The input went from %s to %s.", human.Count(from, "row"), human.Count(to, "row")))
	from, to = c.Faster.scannedBytes(), c.Slower.scannedBytes()
	consider(from, to, fmt.Sprintf("The files scanned went from %s to %s.", human.Bytes(from), human.Bytes(to)))
	if evidence == "" || math.Abs(growth-1) < sameWithin {
		return 1, ""
	}
	return growth, evidence
}

// sourceRows leaves out the stages that read a cache again, whose records are not new input.
func (d *Diagnosis) sourceRows() int64 {
	rows := d.Totals.InputRecords
	for _, reuse := range d.reuses() {
		rows -= reuse.InputRecords
	}
	return rows
}

func (d *Diagnosis) scannedBytes() (bytes int64) {
	for i := range d.Queries {
		for _, scan := range d.Queries[i].Scans {
			bytes += scan.Bytes
		}
	}
	return bytes
}

func (c Comparison) planChanges() (evidence []string) {
	const shown = 6
	from, to := planFacts(c.Faster.Summary), planFacts(c.Slower.Summary)
	all := maps.Clone(from)
	maps.Copy(all, to)
	for _, fact := range slices.Sorted(maps.Keys(all)) {
		if from[fact] != to[fact] && len(evidence) < shown {
			evidence = append(evidence, fmt.Sprintf("%s went from %d to %d.", fact, from[fact], to[fact]))
		}
	}
	return evidence
}

// planFacts counts what a run's final plans hold. Without SQL, its jobs are all that shows what the code did.
func planFacts(summary *eventlog.Summary) map[string]int {
	facts := map[string]int{"SQL executions": len(summary.Queries)}
	for i := range summary.Queries {
		for _, join := range summary.Queries[i].Joins {
			facts[human.Shorten(join.Operator, 40)+" operators"]++
		}
		for _, part := range summary.Queries[i].Shape {
			if !strings.HasPrefix(part, "scan ") {
				facts[fmt.Sprintf("Queries with the step %q", part)]++
			}
		}
		facts["File scans"] += len(summary.Queries[i].Scans)
	}
	if len(summary.Queries) == 0 {
		facts["Spark jobs"] = len(summary.Jobs)
	}
	return facts
}

// newFindings returns the evidence for those of some rules that only the slower run has.
func (c Comparison) newFindings(rules ...string) (evidence []string) {
	for _, f := range c.Slower.Findings {
		if slices.Contains(rules, f.Rule) && !c.Faster.found(f.Rule) {
			evidence = append(evidence, fmt.Sprintf("Only the slower run has %s: %s", f.Rule, f.Evidence))
		}
	}
	return evidence
}

func (c Comparison) sameWork() string {
	from, to := c.Faster.Totals, c.Slower.Totals
	return fmt.Sprintf("Nothing else in the logs explains it, which points to busier or slower machines or storage. "+
		"Task time went from %s to %s, its CPU time from %s to %s, and the driver's time alone from %s to %s.",
		human.Millis(from.TaskMs), human.Millis(to.TaskMs), human.Millis(from.CPUMs), human.Millis(to.CPUMs),
		human.Millis(c.Faster.Timeline.Driver), human.Millis(c.Slower.Timeline.Driver))
}
