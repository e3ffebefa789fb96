package diagnose

import (
	"slices"
	"strings"

	"github.com/sparktune/sparktune/internal/eventlog"
	"github.com/sparktune/sparktune/internal/human"
	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

// The kinds of running out of memory, each of which has its own remedy.
const (
	heapMemory      = string(job.HeapFault)
	containerMemory = string(job.ContainerFault)
	driverMemory    = string(job.DriverFault)
	broadcastMemory = string(job.BroadcastFault)
	pythonMemory    = string(job.PythonFault)
	classMemory     = "out-of-memory-metaspace"
)

// memoryKind tells from an error's text what ran out, or returns "".
func memoryKind(message string, onDriver bool) string {
	switch {
	case message == "" || mentions(message, "native thread", "preempted", "decommission"):
		return ""
	case mentions(message, "Not enough memory to build and broadcast", "Cannot broadcast the table"):
		return broadcastMemory
	case mentions(message, sparkconf.MaxResultSize):
		return driverMemory
	case mentions(message, "\nMemoryError", "ArrayMemoryError", "ArrowMemoryError"):
		return pythonMemory
	case mentions(message, "OutOfMemoryError: Metaspace", "OutOfMemoryError: Compressed class space", "OutOfMemoryError: PermGen"):
		return classMemory
	case mentions(message, "physical memory limit", "virtual memory limit", "exceeding memory limits", "OOMKilled", "Direct buffer memory",
		"direct buffer memory", "OutOfDirectMemoryError", "low on resource: memory") || exitedWith(message, "137") && !takenBack(message):
		return containerMemory
	case !mentions(message, "OutOfMemoryError", "GC overhead limit", "UNABLE_TO_ACQUIRE_MEMORY", "memory to build hash relation") && !exitedWith(message, "52"):
		return ""
	case mentions(message, "while getting task result") || onDriver && !mentions(message, "Lost task", "stage failure"):
		return driverMemory
	}
	return heapMemory
}

// DriverFault tells from a cluster's report on a driver which memory it ran out of, if any.
func DriverFault(report string) job.Fault {
	switch kind := memoryKind(report, true); {
	case kind == classMemory:
		return ""
	case kind == containerMemory && !mentions(report, "Lost task", "stage failure"):
		return job.DriverContainerFault
	default:
		return job.Fault(kind)
	}
}

// exitedWith knows how YARN, Kubernetes and a standalone worker each give an exit code.
func exitedWith(message, code string) bool {
	return mentions(message, "Exit status: "+code, "exit code "+code, "exited with code "+code)
}

// OutOfMemory reports whether anything died for lack of memory. Room for classes does not count, since no size of Spark's adds to it.
func (d *Diagnosis) OutOfMemory() bool {
	return d.found(heapMemory, containerMemory, driverMemory, broadcastMemory, pythonMemory)
}

// Fault is the run's chief cause of failures, or "".
func (d *Diagnosis) Fault() job.Fault {
	for _, rule := range []string{broadcastMemory, heapMemory, containerMemory, pythonMemory, driverMemory} {
		if d.found(rule) {
			return job.Fault(rule)
		}
	}
	if d.found(lostExecutorRule, fetchFailureRule) {
		return job.ClusterFault
	}
	return ""
}

func (d *Diagnosis) outOfMemory() (findings []Finding) {
	outOfClassSpace := slices.ContainsFunc(d.ran, func(stage *eventlog.Stage) bool {
		return slices.ContainsFunc(stage.Failures, func(f eventlog.TaskFailure) bool { return memoryKind(f.Message, false) == classMemory })
	})
	report := func(stage *eventlog.Stage, message string, onDriver bool) {
		kind := memoryKind(message, onDriver)
		if kind == "" || slices.ContainsFunc(findings, func(f Finding) bool { return f.Rule == kind }) {
			return
		}
		// The JVM exits with 52 whichever of its memories ran out.
		if kind == heapMemory && outOfClassSpace && exitedWith(message, "52") {
			return
		}
		advice, pairs := d.memoryRemedy(kind, stage, message)
		f := finding(kind, stage, d.failedTaskSeconds(stage), human.Excerpt(tellingLine(message), 240)).advise(advice, pairs...)
		f.Fatal = true
		findings = append(findings, f)
	}
	for i := range d.Stages {
		for _, failure := range d.Stages[i].Failures {
			report(&d.Stages[i], failure.Message, false)
		}
		report(&d.Stages[i], d.Stages[i].Failure, false)
	}
	// An executor that was killed while it had no task was more likely let go than short of memory.
	for _, executor := range d.Executors {
		if d.Totals.FailedTasks > 0 || !exitedWith(executor.Reason, "137") {
			report(nil, executor.Reason, false)
		}
	}
	for i := range d.Queries {
		if query := &d.Queries[i]; query.Error != "" {
			report(d.collectingStage(query), query.Error, len(findings) == 0)
		}
	}
	return findings
}

func (d *Diagnosis) memoryRemedy(kind string, stage *eventlog.Stage, message string) (advice string, pairs []string) {
	doubled := func(key string) []string { return []string{key, sizeAbove(2 * d.Conf.Number(key, 0))} }
	switch overhead := d.Conf.Overhead("executor"); {
	case kind == broadcastMemory:
		if pairs = d.lowerThresholds(stage, defaultBroadcastThreshold); len(pairs) == 0 {
			pairs = d.lowerThresholds(stage, -1)
		}
		if len(pairs) == 0 {
			return "A hint or the kind of join forces this broadcast, so no setting will help: change that in the code.", nil
		}
		return "Shuffle this join. A broadcast hint in the code beats this setting: remove it.", pairs
	case kind == classMemory:
		return "The JVM ran out of room for classes, so a larger heap will not help: raise -XX:MaxMetaspaceSize or -XX:CompressedClassSpaceSize " +
			"(-XX:MaxPermSize on Java 7) in its extraJavaOptions, or load and generate fewer classes in the code.", nil
	case mentions(message, sparkconf.MaxResultSize):
		return d.roomForResults(stage)
	case mentions(message, "array size exceeds VM limit"):
		return "One value has outgrown the 2 GiB that a Java array holds, so no setting will help: split it in the code.", nil
	case kind == driverMemory:
		return "Give the driver a larger heap, or collect less on it in the code.", doubled(sparkconf.DriverMemory)
	case kind == heapMemory:
		return "Give the executors a larger heap. More overhead will not help.", doubled(d.Conf.HeapKey())
	case kind == pythonMemory && d.Conf.Number(sparkconf.PythonMemory, 0) > 0:
		return "Raise the Python workers' limit. A larger heap will not help.", doubled(sparkconf.PythonMemory)
	case overhead > 0:
		return "Leave more room outside the heap. A larger heap will not help.", []string{sparkconf.ExecutorOverhead, sizeAbove(max(2*overhead, sparkconf.GiB))}
	}
	return "The machine most likely ran out of memory outside the heap, which no setting reserves on this kind of cluster: " +
		"run fewer executors on it, or hold less in Python and native code.", nil
}

const collectsTooMuch = "The code collects more than this driver can be given room for, so no setting will help: write the rows out instead."

// roomForResults scales the limit by the share of the stage's tasks whose results it held.
func (d *Diagnosis) roomForResults(stage *eventlog.Stage) (advice string, pairs []string) {
	const mostToCollect, heapFactor = 8 * sparkconf.GiB, 3
	factor := 2.0
	if stage != nil {
		factor = max(factor, 1.25*float64(stage.Partitions)/float64(max(stage.Tasks-stage.FailedTasks-stage.KilledTasks, 1)))
	}
	needed := factor * d.Conf.Number(sparkconf.MaxResultSize, 0)
	if needed > mostToCollect {
		return collectsTooMuch, nil
	}
	pairs = []string{sparkconf.MaxResultSize, sizeAbove(needed)}
	if heapFactor*needed > d.Conf.Number(sparkconf.DriverMemory, 0) {
		pairs = append(pairs, sparkconf.DriverMemory, sizeAbove(heapFactor*needed))
	}
	return "Let the driver collect more or, better, have the code write the rows out.", pairs
}

// tellingLine is the line of a stack trace that names the lack of memory.
func tellingLine(message string) string {
	for line := range strings.Lines(message) {
		if memoryKind("\n"+line, false) != "" {
			return line
		}
	}
	return message
}
