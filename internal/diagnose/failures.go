package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sparktune/sparktune/internal/eventlog"
	"github.com/sparktune/sparktune/internal/human"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

// The kinds of running out of memory, each of which has its own remedy.
const (
	heapMemory      = "out-of-memory-heap"
	containerMemory = "out-of-memory-container"
	driverMemory    = "out-of-memory-driver"
	broadcastMemory = "out-of-memory-broadcast"
	pythonMemory    = "out-of-memory-python"
)

func mentions(message string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(message, phrase) })
}

// memoryKind tells from an error's text what ran out, or returns "".
func memoryKind(message string, onDriver bool) string {
	switch {
	case mentions(message, "Not enough memory to build and broadcast", "Cannot broadcast the table", "Can't acquire") && strings.Contains(strings.ToLower(message), "broadcast"):
		return broadcastMemory
	case mentions(message, "spark.driver.maxResultSize"):
		return driverMemory
	case mentions(message, "\nMemoryError", "ArrayMemoryError", "ArrowMemoryError"):
		return pythonMemory
	case mentions(message, "physical memory limits", "virtual memory limits", "exceeding memory limits", "OOMKilled", "exit code 137", "Exit status: 137",
		"exited with code 137", "Direct buffer memory", "direct buffer memory", "OutOfDirectMemoryError"):
		return containerMemory
	case !mentions(message, "OutOfMemoryError", "exit code 52", "exited with code 52", "Exit status: 52", "GC overhead limit"):
		return ""
	case onDriver && !mentions(message, "Lost task", "stage failure"):
		return driverMemory
	}
	return heapMemory
}

// OutOfMemory reports whether anything died for lack of memory.
func (d *Diagnosis) OutOfMemory() bool {
	return slices.ContainsFunc(d.Findings, func(f Finding) bool { return strings.HasPrefix(f.Rule, "out-of-memory") })
}

func (d *Diagnosis) outOfMemory() (findings []Finding) {
	report := func(stage *eventlog.Stage, message string, onDriver bool) {
		kind := memoryKind(message, onDriver)
		if kind != "" && !slices.ContainsFunc(findings, func(f Finding) bool { return f.Rule == kind }) {
			findings = append(findings, d.memoryRemedy(kind, stage, message))
		}
	}
	for i := range d.Stages {
		for _, failure := range d.Stages[i].Failures {
			report(&d.Stages[i], failure.Message, false)
		}
		report(&d.Stages[i], d.Stages[i].Failure, false)
	}
	for _, executor := range d.Executors {
		report(nil, executor.Reason, false)
	}
	for _, query := range d.Queries {
		report(nil, query.Error, len(findings) == 0)
	}
	return findings
}

func (d *Diagnosis) memoryRemedy(kind string, stage *eventlog.Stage, message string) Finding {
	f := finding(kind, stage, d.timeLost(stage), human.Excerpt(tellingLine(message), 240))
	f.Fatal = true
	doubled := func(key string) string { return sizeAbove(2 * d.Conf.Number(key, 0)) }
	overhead := sizeAbove(max(2*d.Conf.Overhead("executor"), sparkconf.GiB))
	inContainer := d.Conf.Overhead("executor") > 0
	switch {
	case kind == broadcastMemory:
		return f.advise("Shuffle this join. A broadcast hint in the code beats this setting: remove it.",
			sparkconf.BroadcastThreshold, map[bool]string{true: "10m", false: "-1"}[d.Conf.Number(sparkconf.BroadcastThreshold, 0) > 10*sparkconf.MiB])
	case kind == driverMemory && mentions(message, "maxResultSize"):
		return f.advise("The code collects too much on the driver: write the rows out instead. Failing that, raise spark.driver.maxResultSize, and spark.driver.memory with it.")
	case kind == driverMemory:
		return f.advise("Give the driver a larger heap, or collect less on it.", sparkconf.DriverMemory, doubled(sparkconf.DriverMemory))
	case kind == pythonMemory && d.Conf.Number(sparkconf.PythonMemory, 0) > 0:
		return f.advise("Raise the Python workers' limit. A larger heap will not help.", sparkconf.PythonMemory, doubled(sparkconf.PythonMemory))
	case kind != heapMemory && inContainer:
		return f.advise("Leave more room outside the heap. A larger heap will not help.", sparkconf.ExecutorOverhead, overhead)
	case kind != heapMemory:
		return f.advise("The machine ran out of memory outside the heap: run fewer executors on it, or hold less in Python and native code.")
	}
	return f.advise("Give the executors a larger heap. More overhead will not help.", d.Conf.HeapKey(), doubled(d.Conf.HeapKey()))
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

// timeLost is what a stage spent on tasks that failed.
func (d *Diagnosis) timeLost(stage *eventlog.Stage) float64 {
	if stage == nil || stage.Tasks == 0 {
		return 0
	}
	return d.wallSeconds(stage, float64(stage.TaskMs)*float64(stage.FailedTasks)/float64(stage.Tasks))
}

// lostExecutors reports losses that memory does not explain, and the fetch failures that follow them.
func (d *Diagnosis) lostExecutors() (findings []Finding) {
	if d.OutOfMemory() {
		return nil
	}
	remedies := map[string][2]string{
		"ExecutorLostFailure": {"lost-executor", "The cause is in the cluster, and no setting will help: look at that executor's log and at its machine."},
		"FetchFailed":         {"fetch-failure", "Shuffle files were lost and computed again. Find out why their executor went; an external shuffle service or decommissioning keeps the files."},
	}
	for i := range d.Stages {
		stage := &d.Stages[i]
		for _, failure := range stage.Failures {
			if remedy, known := remedies[failure.Kind]; known {
				f := finding(remedy[0], stage, d.timeLost(stage), fmt.Sprintf("%s failed: %s", human.Count(failure.Count, "task"), human.Excerpt(failure.Message, 200))).advise(remedy[1])
				f.Fatal = true
				findings = append(findings, f)
			}
		}
	}
	return findings
}
