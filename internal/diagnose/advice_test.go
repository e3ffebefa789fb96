package diagnose

import (
	"strings"
	"testing"

	"github.com/sparktune/sparktune/internal/eventlog"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

const (
	heapError      = "java.lang.OutOfMemoryError: Java heap space"
	containerError = "Container killed by YARN for exceeding physical memory limits. 4.5 GB of 4.4 GB physical memory used."
)

func TestKindsOfMemory(t *testing.T) {
	for message, want := range map[string]string{
		heapError:      heapMemory,
		containerError: containerMemory,
		"SparkOutOfMemoryError: Unable to acquire 65536 bytes":               heapMemory,
		"Container from a bad node. Exit status: 52. Diagnostics":            heapMemory,
		"The executor with id 3 exited with exit code 137(SIGKILL)":          containerMemory,
		"java.lang.OutOfMemoryError: Direct buffer memory":                   containerMemory,
		"Exception while getting task result: " + heapError:                  driverMemory,
		"Cannot broadcast the table that is larger than 8.0 GiB":             broadcastMemory,
		"numpy.core._exceptions._ArrayMemoryError: Unable to allocate 3 GiB": pythonMemory,
		"java.lang.OutOfMemoryError: unable to create native thread":         "",
		"Container on host was preempted. Exit status: 137":                  "",
		"Command exited with code 143":                                       "",
	} {
		if got := memoryKind(message, false); got != want {
			t.Errorf("%q is %q, want %q", message, got, want)
		}
	}
}

func TestMemoryAdviceFitsTheContainer(t *testing.T) {
	python := settings{"spark.yarn.isPython": "true", sparkconf.PythonMemory: "1g", sparkconf.OffHeapEnabled: "true", sparkconf.OffHeapSize: "1g"}
	for name, c := range map[string]struct {
		version, message string
		conf, want       settings
		limitMiB         int64
	}{
		"no known limit":                   {"3.5.1", heapError, nil, settings{sparkconf.ExecutorMemory: "8g"}, 0},
		"a limit that the run was above":   {"3.5.1", heapError, nil, settings{sparkconf.ExecutorMemory: "8g"}, 2048},
		"the overhead grows with the heap": {"3.5.1", heapError, nil, settings{sparkconf.ExecutorMemory: "7424m"}, 8192},
		"off-heap and Python count":        {"3.5.1", heapError, python, settings{sparkconf.ExecutorMemory: "5568m"}, 8192},
		"no room":                          {"3.5.1", heapError, nil, settings{sparkconf.ExecutorCores: "2"}, 4608},
		"overhead":                         {"3.5.1", containerError, nil, settings{sparkconf.ExecutorOverhead: "1g"}, 8192},
		"overhead up to the limit":         {"3.5.1", containerError, nil, settings{sparkconf.ExecutorOverhead: "768m"}, 4864},
		"overhead under its old name":      {"2.2.0", containerError, nil, settings{"spark.yarn.executor.memoryOverhead": "1024"}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			run := newRun(c.version, 2, settings{sparkconf.ExecutorMemory: "4g"}.Merge(c.conf)).failing(c.message)
			run.MaxContainerMiB = c.limitMiB
			wantAdvice(t, Diagnose(run.Summary), c.want)
		})
	}
}

func TestTwoRemediesShareOneContainer(t *testing.T) {
	run := newRun("3.5.1", 2, settings{sparkconf.ExecutorMemory: "3g"}).failing(containerError).failing(heapError)
	run.MaxContainerMiB = 6144
	wantAdvice(t, Diagnose(run.Summary), settings{sparkconf.ExecutorOverhead: "1g", sparkconf.ExecutorMemory: "5g"})
}

func TestAdviceSuitsSpark2(t *testing.T) {
	older := func(name string) *Diagnosis {
		s := planted(t, name)
		s.SparkVersion = "2.4.8"
		return Diagnose(s)
	}
	wantAdvice(t, older("missed-broadcast-sick"), settings{sparkconf.BroadcastThreshold: "29360128"})
	wantAdvice(t, older("spill-sick"), settings{sparkconf.ShufflePartitions: "16"})
	d := older("skew.join-sick")
	if wantAdvice(t, d, settings{}); !strings.Contains(d.Findings[0].Advice, "in the code") {
		t.Errorf("the advice is %q", d.Findings[0].Advice)
	}
}

func TestPartitionsThatMustNotOrCannotBeSet(t *testing.T) {
	for words, c := range map[string]struct {
		change func(*eventlog.Summary)
		want   settings
	}{
		"random numbers": {func(s *eventlog.Summary) { s.Queries[0].PartitionSensitive = true }, settings{}},
		"checkpoint":     {func(s *eventlog.Summary) { s.Streaming = true }, settings{}},
		"The job itself sets": {func(s *eventlog.Summary) { s.Queries[0].Settings = settings{sparkconf.ShufflePartitions: "2000"} },
			settings{sparkconf.ShufflePartitions: "2"}},
		"The code sets this": {func(s *eventlog.Summary) { s.Properties[sparkconf.ShufflePartitions] = "4" }, settings{}},
	} {
		s := planted(t, "too-many-tasks.static-sick")
		c.change(s)
		d := Diagnose(s)
		if wantAdvice(t, d, c.want); !strings.Contains(d.Findings[0].Advice, words) {
			t.Errorf("the advice is %q, want %q", d.Findings[0].Advice, words)
		}
	}
}

func TestThousandsOfPartitionsAreReportedHoweverLittleTheyCost(t *testing.T) {
	for _, adaptive := range []string{"true", "false"} {
		run := newRun("4.1.0", 1, settings{sparkconf.ShufflePartitions: "3000", sparkconf.Adaptive: adaptive})
		stage := run.then(5000, 4, 50)
		stage.ShuffleWriteBytes, stage.ShuffleWriteRecords = 900, 10
		d := Diagnose(run.Summary)
		if wantAdvice(t, d, settings{sparkconf.ShufflePartitions: "4"}); d.Findings[0].SavesSeconds == 0 {
			t.Error("it counts as advice on cost alone")
		}
	}
}

func TestFindingsAgreeOnEachKey(t *testing.T) {
	d := Diagnose(newRun("3.5.1", 2, nil).Summary)
	asking := func(rule, partitions string) Finding {
		return finding(rule, nil, 0, "").advise("", sparkconf.ShufflePartitions, partitions)
	}
	kept := d.reconcile([]Finding{asking("more", "400"), asking("fewer", "8"), asking("many more", "800")})
	if len(kept) != 2 || kept[0].Settings[sparkconf.ShufflePartitions] != "800" || kept[1].Rule != "many more" {
		t.Errorf("the findings are %+v", kept)
	}
}

func TestFewerDynamicExecutorsStillStart(t *testing.T) {
	run := newRun("3.5.1", 10, settings{sparkconf.DynamicAllocation: "true", sparkconf.MinExecutors: "10"})
	run.then(100_000, 4, 1000)
	wantAdvice(t, Diagnose(run.Summary), settings{sparkconf.MaxExecutors: "1", sparkconf.MinExecutors: "1", sparkconf.ExecutorInstances: "1"})
}

func TestACacheOfAShuffleOrOnDisk(t *testing.T) {
	for name, c := range map[string]struct {
		rowsAgain, bytes int64
		want             settings
	}{
		"fits":           {0, 100 * sparkconf.MiB, settings{}},
		"computed again": {500, 100 * sparkconf.MiB, settings{sparkconf.ExecutorMemory: "2560m"}},
		"read from disk": {0, 1300 * sparkconf.MiB, settings{sparkconf.ExecutorMemory: "4g"}},
	} {
		t.Run(name, func(t *testing.T) {
			run := newRun("3.5.1", 1, nil)
			for _, read := range [][2]int64{{1000, 0}, {c.rowsAgain, c.bytes}} {
				stage := run.then(0, 8, 2000)
				stage.Cached, stage.OnlyCaches, stage.Caches = true, true, []eventlog.Cache{{RDD: 7, Partitions: 8, UsesDisk: true}}
				stage.ShuffleReadRecords, stage.InputBytes = read[0], read[1]
			}
			wantAdvice(t, Diagnose(run.Summary), c.want)
		})
	}
}

func TestHeavyWorkBehindABroadcastIsShuffledAndItsHotKeysSplit(t *testing.T) {
	for conf, want := range map[string]settings{
		"true":  {sparkconf.BroadcastThreshold: "-1", sparkconf.SkewThreshold: "4m", sparkconf.AdvisorySize: "2m"},
		"false": {sparkconf.BroadcastThreshold: "-1"},
	} {
		run := newRun("3.5.1", 4, settings{sparkconf.SkewJoin: conf})
		stage := run.then(0, 2, 200_000)
		stage.Operators, stage.InputBytes, stage.InputRecords = []string{"Scan parquet", "BroadcastHashJoin"}, 64*sparkconf.MiB, 1e6
		run.Queries[0].Joins = []eventlog.Join{{Operator: "BroadcastHashJoin", Right: eventlog.JoinSide{Broadcast: true, Bytes: sparkconf.MiB}}}
		wantAdvice(t, Diagnose(run.Summary), want)
	}
}

func TestASpillOfRowsThatCompressWellLowersTheLeastPartitionSizeToo(t *testing.T) {
	run := planted(t, "spill-sick")
	for i := range run.Stages {
		run.Stages[i].ShuffleReadBytes /= 32
	}
	wantAdvice(t, Diagnose(run), settings{sparkconf.ShufflePartitions: "16", sparkconf.AdvisorySize: "256k", sparkconf.MinPartitionSize: "256k"})
}
