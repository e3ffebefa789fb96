package diagnose

import (
	"cmp"
	"math"
	"slices"

	"github.com/sparktune/sparktune/internal/eventlog"
	"github.com/sparktune/sparktune/internal/whatif"
)

// stageModel replays a run on any number of slots, in time linear in its stages. A stage waits for
// the stage that ended last before it was submitted and for its own query's earlier ones, and then for
// the same driver time as before. Stages share the slots first come first served. A task takes as long
// wherever it runs, but for the first on each slot. Times are in milliseconds.
type stageModel struct {
	start, end int64
	slots      float64
	// stages are in order of submission, and byEnd holds their indexes in order of their end.
	stages  []modelStage
	byEnd   []int
	queries int
	// busy is the number of slots in use, with each stage's work spread evenly over its time.
	busy curve
	// replayed is the model's time for the run as it was, against which other replays are read.
	replayed float64
}

type modelStage struct {
	*eventlog.Stage
	submitted, begin, end int64
	// waitsFor counts the leading entries of byEnd that had ended by submitted.
	waitsFor int
	// query numbers its SQL execution from zero.
	query int
	// held is the slots that the run had meanwhile, which is less than its peak while executors come and go.
	held float64
	// The others leave out warmUp.
	warmUp, work, shortest, longest float64
}

func (d *Diagnosis) newStageModel() stageModel {
	m := stageModel{start: d.Start, end: max(d.End, d.Start), slots: d.layout.Slots, stages: make([]modelStage, len(d.ran)), byEnd: make([]int, len(d.ran))}
	queries, work := make(map[int64]int, len(d.byQuery)), make([]span, len(d.ran))
	for i, stage := range d.ran {
		if _, known := queries[stage.Query]; !known {
			queries[stage.Query] = len(queries)
		}
		s := modelStage{Stage: stage, query: queries[stage.Query], warmUp: warmUpMs(stage)}
		s.begin, s.end = m.during(stage)
		s.submitted = max(min(cmp.Or(stage.Submitted, s.begin), s.begin), m.start)
		s.work, s.shortest, s.longest = warmTimes(stage)
		work[i] = span{s.begin, s.end, float64(stage.TaskMs) / float64(max(s.end-s.begin, 1))}
		s.held = min(max(d.Usage.executors.mean(s.begin, s.end)*d.slotsEach(), work[i].amount, 1), m.slots)
		m.stages[i], m.byEnd[i] = s, i
	}
	m.queries, m.busy = len(queries), newCurve(work)
	bySubmission := func(a, b modelStage) int {
		return cmp.Or(cmp.Compare(a.submitted, b.submitted), a.ID-b.ID, a.Attempt-b.Attempt)
	}
	slices.SortFunc(m.stages, bySubmission)
	slices.SortFunc(m.byEnd, func(a, b int) int { return cmp.Or(cmp.Compare(m.stages[a].end, m.stages[b].end), a-b) })
	ended := 0
	for i := range m.stages {
		for m.byEnd[ended] < i && m.stages[m.byEnd[ended]].end <= m.stages[i].submitted {
			ended++
		}
		m.stages[i].waitsFor = ended
	}
	m.replayed = m.replay(m.slots)
	return m
}

// during is the time from a stage's first task to its end, within the run's own.
func (m *stageModel) during(stage *eventlog.Stage) (begin, end int64) {
	begin = min(max(cmp.Or(stage.FirstLaunch, stage.Submitted), m.start), m.end)
	return begin, min(max(cmp.Or(stage.Completed, m.end), begin), m.end)
}

// predict returns the run's seconds on a number of slots.
func (m *stageModel) predict(slots float64) float64 {
	observed := float64(m.end - m.start)
	return max(observed+m.replay(slots)-m.replayed, observed*min(m.slots/slots, 1)) / 1000
}

// replay returns when the last stage ends, from the start.
func (m *stageModel) replay(limit float64) (last float64) {
	ends, queryEnds := make([]float64, len(m.stages)), make([]float64, m.queries)
	// By launched every earlier task has a slot, and before drained their work cannot be done.
	var launched, drained float64
	waited := 0
	for i := range m.stages {
		stage := &m.stages[i]
		for ; waited < stage.waitsFor; waited++ {
			query := m.stages[m.byEnd[waited]].query
			queryEnds[query] = max(queryEnds[query], ends[m.byEnd[waited]])
		}
		ready := float64(stage.submitted - m.start)
		if waited > 0 {
			trigger := &m.stages[m.byEnd[waited-1]]
			ready = max(queryEnds[trigger.query], queryEnds[stage.query]) + float64(stage.submitted-trigger.end)
		}
		slots := max(math.Round(min(limit, stage.held*max(limit/m.slots, 1))), 1)
		start := max(ready, launched)
		launched = start + max(stage.work/slots-stage.work/float64(stage.Tasks), 0)
		drained = max(drained, ready) + stage.work/slots
		ends[i] = stage.warmUp + max(start+whatif.Alone(float64(stage.Tasks), stage.work, stage.shortest, stage.longest, slots), drained)
		last = max(last, ends[i])
	}
	return last
}

// warmTimes gives a stage's task time in all, and that of its shortest and its longest task, without their warming up.
func warmTimes(stage *eventlog.Stage) (work, shortest, longest float64) {
	work = max(float64(stage.TaskMs)-warmUpMs(stage)*float64(stage.Cold.Tasks), 0)
	mean := work / float64(stage.Tasks)
	return work, min(float64(stage.TaskTime.Min), mean), max(longestTaskMs(stage), mean)
}

// spareShare is how much of the room that a stage left was not used by other stages either.
func (m *stageModel) spareShare(stage *eventlog.Stage) float64 {
	begin, end := m.during(stage)
	own := float64(stage.TaskMs) / float64(max(end-begin, 1))
	if own >= m.slots {
		return 0
	}
	return min(max((m.slots-m.busy.mean(begin, end))/(m.slots-own), 0), 1)
}

// Timeline splits a run's time, in milliseconds.
type Timeline struct {
	// StartUp runs to the first task, Tasks is while any stage ran, and Driver is the rest.
	StartUp, Tasks, Driver int64
	// CriticalPath is the chain of stages that the run's end waited for, in order.
	CriticalPath []*eventlog.Stage
}

func (m *stageModel) timeline() Timeline {
	if len(m.stages) == 0 {
		return Timeline{Driver: m.end - m.start}
	}
	var t Timeline
	earliest := m.end
	for _, at := range slices.Backward(m.byEnd) {
		stage := &m.stages[at]
		t.Tasks += max(min(stage.end, earliest)-stage.begin, 0)
		earliest = min(earliest, stage.begin)
	}
	t.StartUp = earliest - m.start
	t.Driver = m.end - m.start - t.StartUp - t.Tasks
	for at := m.byEnd[len(m.byEnd)-1]; at >= 0; at = m.waitedFor(at) {
		t.CriticalPath = append(t.CriticalPath, m.stages[at].Stage)
	}
	slices.Reverse(t.CriticalPath)
	return t
}

// waitedFor returns the earlier stage that held one up, or -1: the one before it in the queue for slots,
// or else the one whose end let the driver submit it.
func (m *stageModel) waitedFor(at int) int {
	const queuedMs = 100
	stage := &m.stages[at]
	if at > 0 && stage.begin-stage.submitted > queuedMs && m.stages[at-1].end > stage.submitted && m.stages[at-1].begin <= stage.begin {
		return at - 1
	}
	if stage.waitsFor == 0 {
		return -1
	}
	return m.byEnd[stage.waitsFor-1]
}
