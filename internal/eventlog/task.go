package eventlog

import (
	"bytes"
	"strings"
)

// task holds the fields of a task's start or end event.
type task struct {
	stage          stageKey
	executor, host string
	launch, finish int64
	// reason is Spark's name for how it ended, and message the detail of a failure.
	reason, message string
	heap            int64
	usage           usage
}

type (
	taskStart struct{ *task }
	taskEnd   struct{ *task }
)

func (d *decoder) task() *task {
	t := &task{}
	for key := range d.fields() {
		switch string(key) {
		case "Stage ID":
			t.stage.id = d.int()
		case "Stage Attempt ID":
			t.stage.attempt = d.int()
		case "Task End Reason":
			t.reason, t.message = d.taskEndReason()
		case "Task Info":
			d.taskInfo(t)
		case "Task Executor Metrics":
			t.heap = d.peakHeap()
		case "Task Metrics":
			d.taskMetrics(&t.usage)
		}
	}
	return t
}

func (d *decoder) taskInfo(t *task) {
	for key := range d.fields() {
		switch string(key) {
		case "Launch Time":
			t.launch = d.int64()
		case "Finish Time":
			t.finish = d.int64()
		case "Executor ID":
			t.executor = d.string()
		case "Host":
			t.host = d.string()
		}
	}
}

func (d *decoder) taskEndReason() (reason, message string) {
	var class, cause string
	for key := range d.fields() {
		switch string(key) {
		case "Reason":
			reason = d.string()
		case "Class Name":
			class = d.string()
		case "Description", "Loss Reason":
			message = d.message()
		case "Message":
			// A failed fetch gives a whole stack trace.
			message = before(d.message(), "\n")
		case "Full Stack Trace":
			cause = rootCause(d.bytes())
		}
	}
	if class != "" {
		message = strings.TrimSuffix(class+": "+message, ": ")
	}
	return reason, message + cause
}

// rootCause finds what a wrapper such as "Task failed while writing rows" hides.
func rootCause(trace []byte) string {
	i := bytes.LastIndex(trace, []byte("\nCaused by: "))
	if i < 0 {
		return ""
	}
	line, _, _ := bytes.Cut(trace[i+1:min(len(trace), i+maxMessageBytes)], []byte("\n"))
	return "\n" + string(line)
}

func (t taskStart) apply(b *builder) {
	b.sawTime(t.launch)
	stage := b.stage(t.stage)
	stage.FirstLaunch = earlier(stage.FirstLaunch, t.launch)
	if b.executor(t.executor) == nil {
		// Old local-mode logs announce no executor, and a partial log may have lost the event.
		executorAdded{id: t.executor, host: t.host, time: t.launch}.apply(b)
	}
}

func (t taskEnd) apply(b *builder) {
	taskStart(t).apply(b)
	b.sawTime(t.finish)
	executorMeasured{id: t.executor, heap: t.heap}.apply(b)

	stage, u := b.stage(t.stage), &t.usage
	u.Tasks = 1
	// "Resubmitted" repeats a task that has already ended, to say that its output was lost.
	if t.launch > 0 && t.reason != "Resubmitted" {
		u.TaskMs = max(t.finish-t.launch, 0)
	}
	switch t.reason {
	case "Success":
		if executor := b.executor(t.executor); executor.Warm == 0 || t.launch < executor.Warm {
			executor.Warm = earlier(executor.Warm, t.finish)
			stage.Cold = ColdTasks{stage.Cold.Tasks + 1, stage.Cold.TaskMs + u.TaskMs, stage.Cold.DeserializeMs + u.DeserializeMs}
		}
		stage.taskTime.add(u.TaskMs)
		stage.input.add(u.InputBytes)
		stage.shuffleRead.add(u.ShuffleReadBytes)
		stage.MostRows = max(stage.MostRows, u.ShuffleReadRecords)
	case "TaskKilled", "TaskCommitDenied":
		u.KilledTasks, u.OutputRecords = 1, 0
	default:
		u.FailedTasks, u.OutputRecords = 1, 0
		stage.countFailure(t.reason, t.message)
	}
	stage.usage.add(u)
	b.totals.add(u)
}
