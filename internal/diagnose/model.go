package diagnose

import (
	"cmp"
	"container/heap"
	"slices"
	"sort"

	"github.com/sparktune/sparktune/internal/eventlog"
	"github.com/sparktune/sparktune/internal/job"
)

// stageModel replays a run on any number of slots. A stage waits for every stage that had ended
// when it began, and then for the same driver time as before; stages that overlapped share the
// slots, first come first served. A task takes as long wherever it runs.
type stageModel struct {
	start, end int64
	slots      int
	// stages are in order of their first task.
	stages []modelStage
	// byEnd holds the indexes of stages in order of their end.
	byEnd []int
	// replayed is the model's time for the run as it was, against which other replays are read.
	replayed float64
}

type modelStage struct {
	*eventlog.Stage
	begin, end int64
	// waitsFor counts the leading entries of byEnd that had ended by begin.
	waitsFor int
}

func newStageModel(summary *eventlog.Summary, slots int) stageModel {
	m := stageModel{start: summary.Start, end: max(summary.End, summary.Start), slots: max(slots, 1)}
	for i := range summary.Stages {
		if stage := &summary.Stages[i]; stage.Tasks > 0 {
			begin := min(max(cmp.Or(stage.FirstLaunch, stage.Submitted), m.start), m.end)
			m.stages = append(m.stages, modelStage{Stage: stage, begin: begin, end: min(max(cmp.Or(stage.Completed, m.end), begin), m.end)})
			m.byEnd = append(m.byEnd, len(m.byEnd))
		}
	}
	slices.SortStableFunc(m.stages, func(a, b modelStage) int { return cmp.Compare(a.begin, b.begin) })
	slices.SortStableFunc(m.byEnd, func(a, b int) int { return cmp.Compare(m.stages[a].end, m.stages[b].end) })
	for i := range m.stages {
		m.stages[i].waitsFor = sort.Search(len(m.byEnd), func(at int) bool {
			other := m.byEnd[at]
			return m.stages[other].end > m.stages[i].begin || m.stages[other].end == m.stages[i].begin && other >= i
		})
	}
	m.replayed = m.replay(m.slots)
	return m
}

// predict returns the run's seconds on a number of slots.
func (m stageModel) predict(slots int) float64 {
	observed := float64(m.end - m.start)
	return max(observed+m.replay(max(slots, 1))-m.replayed, observed*float64(m.slots)/float64(max(slots, m.slots))) / 1000
}

// replay returns when the last stage ends, in milliseconds from the start.
func (m stageModel) replay(slots int) float64 {
	free := make(slotHeap, slots)
	ends := make([]float64, len(m.stages))
	waited, latest, last := 0, 0.0, 0.0
	for i, stage := range m.stages {
		for ; waited < stage.waitsFor; waited++ {
			latest = max(latest, ends[m.byEnd[waited]])
		}
		since := m.start
		if stage.waitsFor > 0 {
			since = m.stages[m.byEnd[stage.waitsFor-1]].end
		}
		ready := latest + float64(stage.begin-since)
		for _, duration := range taskDurations(stage.Stage, slots) {
			free[0] = max(free[0], ready) + duration
			ends[i] = max(ends[i], free[0])
			heap.Fix(free, 0)
		}
		last = max(last, ends[i])
	}
	return last
}

// taskDurations rebuilds a stage's tasks from their spread, longest first, adding up to their real time.
func taskDurations(stage *eventlog.Stage, slots int) []float64 {
	// Past a few waves the tasks pack evenly, and one piece for each slot stands for them all.
	const evenWaves = 8
	spread, total := stage.TaskTime, float64(stage.TaskMs)
	if stage.Tasks > evenWaves*int64(slots) {
		first := max(total/float64(slots), float64(spread.Max))
		return append([]float64{first}, slices.Repeat([]float64{max(total-first, 0) / float64(max(slots-1, 1))}, slots-1)...)
	}
	durations, rest := make([]float64, stage.Tasks), 0.0
	durations[0] = float64(spread.Max)
	for i := 1; i < len(durations); i++ {
		rank := 1 - float64(i)/float64(len(durations)-1)
		durations[i] = 1 + float64(spread.Min) + float64(spread.Median-spread.Min)*min(rank/0.5, 1)
		if rank >= 0.95 {
			durations[i] = 1 + float64(spread.P95)
		}
		rest += durations[i]
	}
	for i := 1; i < len(durations); i++ {
		durations[i] *= max(total-durations[0], 0) / rest
	}
	return durations
}

// slotHeap holds the time at which each slot is next free. Its size never changes.
type slotHeap []float64

func (h slotHeap) Len() int           { return len(h) }
func (h slotHeap) Less(i, j int) bool { return h[i] < h[j] }
func (h slotHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (slotHeap) Push(any)             {}
func (slotHeap) Pop() any             { return nil }

// Timeline splits a run's time, in milliseconds.
type Timeline struct {
	// StartUp runs to the first task, Tasks is while any stage ran, and Driver is the rest.
	StartUp, Tasks, Driver int64
	// CriticalPath is the chain of stages that the run's end waited for, in order.
	CriticalPath []*eventlog.Stage
}

func (m stageModel) timeline() Timeline {
	if len(m.stages) == 0 {
		return Timeline{Driver: m.end - m.start}
	}
	t := Timeline{StartUp: m.stages[0].begin - m.start}
	covered := m.start
	for _, stage := range m.stages {
		t.Tasks += max(stage.end-max(stage.begin, covered), 0)
		covered = max(covered, stage.end)
	}
	t.Driver = m.end - m.start - t.StartUp - t.Tasks
	for count := len(m.byEnd); count > 0; {
		stage := m.stages[m.byEnd[count-1]]
		t.CriticalPath = append(t.CriticalPath, stage.Stage)
		count = min(stage.waitsFor, count-1)
	}
	slices.Reverse(t.CriticalPath)
	return t
}

// Scaling predicts the run's time from an eighth of its slots to four times as many.
func (d *Diagnosis) Scaling() []job.Scale {
	var points []job.Scale
	for _, factor := range []float64{0.125, 0.25, 0.5, 0.75, 1, 1.5, 2, 4} {
		slots := max(int(d.layout.Slots*factor), 1)
		if len(points) == 0 || slots > points[len(points)-1].Slots {
			points = append(points, job.Scale{Slots: slots, Seconds: d.model.predict(slots)})
		}
	}
	return points
}

// Prediction is a run's time and cost with some number of executors of the same size.
type Prediction struct {
	Executors int
	Seconds   float64
	// Cost is relative to the run as it was.
	Cost float64
}

// Predictions covers a quarter of the run's executors to four times as many. It is empty in local mode.
func (d *Diagnosis) Predictions() (predictions []Prediction) {
	if d.Conf.CountKey() == "" || d.Usage.Granted.Executors == 0 || d.Totals.Tasks == 0 {
		return nil
	}
	for _, factor := range []float64{0.25, 0.5, 1, 2, 4} {
		executors := max(int(d.layout.Executors*factor), 1)
		if len(predictions) == 0 || executors > predictions[len(predictions)-1].Executors {
			predictions = append(predictions, d.Predict(executors))
		}
	}
	return predictions
}

// Predict replays the run with another number of executors.
func (d *Diagnosis) Predict(executors int) Prediction {
	share := float64(executors) / d.layout.Executors
	prediction := Prediction{Executors: executors, Seconds: d.model.predict(int(d.layout.Slots * share)), Cost: share}
	if d.Seconds() > 0 {
		prediction.Cost = share * prediction.Seconds / d.Seconds()
	}
	return prediction
}
