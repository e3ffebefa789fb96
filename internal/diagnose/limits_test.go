package diagnose

import (
	"math"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/sparktune/sparktune/internal/eventlog"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

// wantOnly checks that a run has one finding, with some words in it.
func wantOnly(t *testing.T, d *Diagnosis, rule, words string) {
	t.Helper()
	if !slices.Equal(rules(d), []string{rule}) || !strings.Contains(d.Findings[0].Evidence+d.Findings[0].Advice, words) {
		t.Errorf("the findings are %+v, want %s with %q", d.Findings, rule, words)
	}
}

func plantedWith(t *testing.T, name string, conf settings) *Diagnosis {
	t.Helper()
	s := planted(t, name)
	s.Properties = settings(s.Properties).Merge(conf)
	return Diagnose(s)
}

func TestKubernetesEndsExecutorsForMoreThanMemory(t *testing.T) {
	const killed = "\nThe executor with id 1 exited with exit code 137(SIGKILL, possible container OOM).\n"
	for reason, want := range map[string][2]string{
		"Evicted\nThe node was low on resource: ephemeral-storage.": {lostExecutorRule, "local disk"},
		"Evicted": {lostExecutorRule, "took the executor back"},
		"Pod was terminated in response to imminent node shutdown.": {lostExecutorRule, "node shutdown"},
		"It was deleted by a user or the framework.":                {lostExecutorRule, "took the executor back"},
		"Evicted\nThe node was low on resource: memory.":            {containerMemory, "outside the heap"},
	} {
		wantOnly(t, Diagnose(newRun("3.5.1", 1, nil).failing(killed+reason).Summary), want[0], want[1])
	}
}

func TestClassSpaceIsNotHeap(t *testing.T) {
	for _, space := range []string{"Metaspace", "Compressed class space"} {
		run := newRun("3.5.1", 1, nil).failing("Exit status: 52").failing("java.lang.OutOfMemoryError: " + space)
		run.Stages[1].GCMs = run.Stages[1].RunMs / 2
		d := Diagnose(run.Summary)
		wantOnly(t, d, classMemory, space)
		wantAdvice(t, d, settings{})
	}
}

func TestBroadcastAdviceCoversTheAdaptiveThreshold(t *testing.T) {
	both := func(planner, adaptive string) settings {
		return settings{sparkconf.BroadcastThreshold: planner, sparkconf.AdaptiveBroadcast: adaptive}
	}
	lower := settings{sparkconf.AdaptiveBroadcast: "10m"}
	wantAdvice(t, plantedWith(t, "oversized-broadcast-sick", both("10m", "1g")), lower)
	wantAdvice(t, plantedWith(t, "out-of-memory-broadcast-sick", both("-1", "1g")), lower)
	wantAdvice(t, plantedWith(t, "out-of-memory-broadcast-sick", both("10m", "5m")), both("-1", "-1"))
	wantAdvice(t, plantedWith(t, "missed-broadcast-sick", both("10m", "-1")), both("28m", "28m"))
	wantAdvice(t, plantedWith(t, "missed-broadcast-sick", both("64m", "-1")), settings{sparkconf.AdaptiveBroadcast: "28m"})
}

func TestAHeapStaysAboveItsInitialSize(t *testing.T) {
	with := func(role, options string) *Diagnosis {
		return plantedWith(t, "oversized-memory-sick", settings{"spark." + role + ".extraJavaOptions": options})
	}
	wantAdvice(t, with("executor", "-Xms8g -XX:+UseG1GC"), settings{})
	wantAdvice(t, with("executor", "-Xms8g -Xms3G"), settings{sparkconf.ExecutorMemory: "3g"})
	wantAdvice(t, with("driver", "-Xms8g"), settings{sparkconf.ExecutorMemory: "2g"})
}

func TestAHeapHasACeiling(t *testing.T) {
	for heap, want := range map[string]settings{"48g": {sparkconf.ExecutorMemory: "64g"}, "200g": {sparkconf.ExecutorCores: "2"}} {
		wantAdvice(t, Diagnose(newRun("3.5.1", 1, settings{sparkconf.ExecutorMemory: heap}).failing(heapError).Summary), want)
	}
}

func TestResultsFitTheDriverThatYARNGrants(t *testing.T) {
	for limit, want := range map[string]settings{"4g": {}, "2g": {sparkconf.MaxResultSize: "3584m"}} {
		run := newRun("3.5.1", 1, settings{sparkconf.DeployMode: "cluster", sparkconf.DriverMemory: "7g", sparkconf.MaxResultSize: limit})
		run.failing("bigger than " + sparkconf.MaxResultSize).MaxContainerMiB = 8192
		wantAdvice(t, Diagnose(run.Summary), want)
	}
}

func TestACustomProfileGetsNoSizes(t *testing.T) {
	const log = `{"Event":"SparkListenerApplicationStart","App Name":"n","Timestamp":1}
{"Event":"SparkListenerExecutorAdded","Timestamp":2,"Executor ID":"0","Executor Info":{"Total Cores":2,"Resource Profile Id":1}}
`
	profile := readLog(t, fstest.MapFS{"log": {Data: []byte(log)}}, "log").Executors[0].Profile
	for name, want := range map[string][]string{"out-of-memory-heap-sick": {heapMemory}, "oversized-memory-sick": nil, "idle-executors-sick": nil} {
		s := planted(t, name)
		s.Executors[0].Profile = profile
		d := Diagnose(s)
		if wantAdvice(t, d, settings{}); !slices.Equal(rules(d), want) {
			t.Errorf("%s has %v", name, rules(d))
		}
	}
}

func TestAnAbsurdOverheadFactorStaysFinite(t *testing.T) {
	for _, key := range []string{"spark.executor.memoryOverheadFactor", "spark.kubernetes.memoryOverheadFactor"} {
		run := newRun("3.5.1", 1, settings{sparkconf.Master: "k8s://cluster", key: "1e308"})
		run.then(0, 4, 1000)
		if held := Diagnose(run.Summary).Usage.GiBSeconds; math.IsInf(held, 0) || sparkconf.Describe(key, "").Check("1e308") == nil {
			t.Errorf("%s is accepted, or gives %v GiB-seconds", key, held)
		}
	}
}

func TestCoresAreInferredOnlyFromTasks(t *testing.T) {
	run := newRun("1.4.0", 2, nil)
	run.then(0, 16, 1000)
	for _, announced := range [][]eventlog.Executor{nil, {{ID: "0"}, {ID: "1"}}} {
		run.Executors = announced
		if u := Diagnose(run.Summary).Usage; u.CoreSeconds != 16 || u.Granted != (sparkconf.Granted{Executors: 2, Cores: 8}) {
			t.Errorf("the usage is %+v", u)
		}
	}
	if granted := Diagnose(newRun("3.5.1", 0, nil).Summary).Usage.Granted; granted.Executors != 0 {
		t.Errorf("a run without executors or tasks was granted %+v", granted)
	}
}

func TestFewerExecutorsAndMoreTasksDoNotClash(t *testing.T) {
	run := newRun("3.5.1", 10, nil)
	run.then(0, 4, 60_000)
	wantOnly(t, Diagnose(run.Summary), idleExecutorsRule, "fewer executors")

	run.Properties["spark.databricks.clusterUsageTags.clusterId"] = "0114"
	d := Diagnose(run.Summary)
	wantOnly(t, d, idleExecutorsRule, "at most 1 worker.")
	wantAdvice(t, d, settings{})
}

func TestCompareBlamesOnlyWhatAffectsSpeed(t *testing.T) {
	run := func(conf settings, eachMs, gcMs int64) *Diagnosis {
		r := newRun("3.5.1", 1, conf)
		r.then(0, 16, eachMs).GCMs = 16 * gcMs
		return Diagnose(r.Summary)
	}
	usual, retries := run(nil, 1000, 0), settings{"spark.task.maxFailures": "8"}
	wantCause(t, run(retries, 3000, 0), usual, ClusterCause)
	for want, conf := range map[CauseKind]settings{DataCause: retries, SettingsCause: {sparkconf.ExecutorMemory: "512m"}} {
		slower := run(conf, 3000, 2000)
		wantCause(t, slower, usual, want)
		if evidence := strings.Join(Compare(usual, slower).Causes[0].Evidence, " "); !strings.Contains(evidence, "Only the slower run has gc") {
			t.Errorf("the evidence is %q", evidence)
		}
	}
}

func TestAShortNarrowStageCountsOnlyIfItIsMuchOfTheRun(t *testing.T) {
	reported := func(pauseMs, tasks, rows int64) bool {
		run := newRun("3.5.1", 4, nil)
		run.then(0, 16, 500)
		stage := run.then(pauseMs, tasks, 1500)
		stage.Parents, stage.ShuffleReadRecords, stage.ShuffleReadBytes = []int{0}, rows, 100*rows
		d := Diagnose(run.Summary)
		return len(d.tooFewTasks()) > 0
	}
	if !reported(0, 1, 500) {
		t.Error("one task for most of the run is not reported")
	}
	if reported(20_000, 1, 500) || reported(0, 8, 500) || reported(0, 1, 5) {
		t.Error("it is reported in a long run, on half the slots, or with no rows to divide")
	}
}

func TestASmallExecutorHasWholeCores(t *testing.T) {
	for cpus, want := range map[string]string{"1": "3", "0.5": "2", "2": "6"} {
		run := newRun("4.3.0", 1, settings{sparkconf.ExecutorCores: "16", sparkconf.TaskCPUs: cpus})
		run.Executors[0].Cores = 16
		run.then(0, 3, 60_000)
		if got := Diagnose(run.Summary).Advice()[sparkconf.ExecutorCores]; got != want {
			t.Errorf("three tasks of %s cores are given %q, want %s", cpus, got, want)
		}
	}
}

func TestAnExecutorThatIsNotNeededIsFoundOnABusyRun(t *testing.T) {
	run := newRun("3.5.1", 3, nil)
	run.then(0, 8, 60_000)
	d := Diagnose(run.Summary)
	wantOnly(t, d, idleExecutorsRule, "fewer executors")
	wantAdvice(t, d, settings{sparkconf.ExecutorInstances: "2"})
}
