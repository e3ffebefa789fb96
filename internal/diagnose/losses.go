package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sparktune/sparktune/internal/eventlog"
	"github.com/sparktune/sparktune/internal/human"
)

// failedTaskSeconds is what a stage spent on tasks that failed, or whose output was lost.
func (d *Diagnosis) failedTaskSeconds(stage *eventlog.Stage) float64 {
	if stage == nil || stage.Tasks == 0 {
		return 0
	}
	return d.wallSeconds(stage, float64(stage.TaskMs)*float64(stage.FailedTasks)/float64(stage.Tasks))
}

// losses reports lost executors that memory does not explain, and else lost shuffle files. It is one
// finding, because the second follows from the first.
func (d *Diagnosis) losses() []Finding {
	if d.found(heapMemory, containerMemory, classMemory) {
		return nil
	}
	var lost, unfetched Finding
	var lostTasks, unfetchedTasks int
	wasted := 0.0
	for i, stage := range d.ran {
		stageSeconds := 0.0
		for _, failure := range stage.Failures {
			switch failure.Kind {
			case "ExecutorLostFailure":
				if lostTasks == 0 {
					lost = finding(lostExecutorRule, stage, 0, human.Excerpt(lossLine(failure.Message), 200)).advise(lossRemedy(failure.Message))
				}
				lostTasks, stageSeconds = lostTasks+failure.Count, max(stageSeconds, d.failedTaskSeconds(stage))
			case "FetchFailed":
				if unfetchedTasks == 0 {
					unfetched = finding(fetchFailureRule, stage, 0, human.Excerpt(failure.Message, 200)).advise("Shuffle files were lost and computed again. " +
						"The cause is in the cluster, and no setting will help: look at the executor that held them, and at its disks and network.")
				}
				unfetchedTasks += failure.Count
				// The stage starts again once the lost files have been written anew.
				if i+1 < len(d.ran) && d.ran[i+1].ID == stage.ID && stage.Completed > 0 {
					stageSeconds = max(stageSeconds, seconds(d.ran[i+1].Submitted-stage.Completed))
				}
			}
		}
		wasted += stageSeconds
	}
	f := unfetched
	switch {
	case lostTasks > 0 && unfetchedTasks > 0:
		f = lost
		f.Evidence = fmt.Sprintf("%s failed with an executor, and %d more for want of shuffle files: %s", human.Count(lostTasks, "task"), unfetchedTasks, f.Evidence)
	case lostTasks > 0:
		f = lost
		f.Evidence = fmt.Sprintf("%s failed with an executor: %s", human.Count(lostTasks, "task"), f.Evidence)
	case unfetchedTasks > 0:
		f.Evidence = fmt.Sprintf("%s could not fetch shuffle files: %s", human.Count(unfetchedTasks, "task"), f.Evidence)
	default:
		return nil
	}
	f.SavesSeconds, f.glaring, f.Fatal = wasted, true, d.Outcome() == eventlog.Failed
	return []Finding{f}
}

// takenBack reports whether the cluster ended an executor for reasons of its own.
func takenBack(reason string) bool {
	return mentions(strings.ToLower(reason), "preempted", "decommission", "evicted", "low on resource", "node shutdown", "deleted by a user", "*lost* node", "worker lost")
}

// lossLine is the line that says why an executor went. Kubernetes leads with a guess from the exit code, and ends with the cause.
func lossLine(reason string) string {
	for _, line := range slices.Backward(strings.Split(reason, "\n")) {
		if takenBack(line) {
			return line
		}
	}
	return reason
}

func lossRemedy(reason string) string {
	const keepFiles = " An external shuffle service keeps the work of an executor that goes."
	switch {
	case mentions(reason, "ephemeral-storage", "ephemeral local storage"):
		return "The executor was evicted for want of local disk: give its pod more ephemeral storage, or a volume for shuffle files and spills."
	case takenBack(reason):
		return "The cluster took the executor back, and no setting will help: use a queue or machines that are not reclaimed." + keepFiles
	case mentions(reason, "heartbeat timed out"):
		return "The executor stopped answering, as in a long garbage collection or on an overloaded machine: look at its log." + keepFiles
	}
	return "The cause is in the cluster, and no setting will help: look at that executor's log and at its machine." + keepFiles
}
