package eventlog

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestSmallJobInEveryCodec(t *testing.T) {
	for _, name := range []string{"lz4", "lzf", "snappy", "killed"} {
		s := readFixture(t, name)
		equal(t, name+": name", s.Name, map[bool]string{true: "killed", false: "small"}[name == "killed"])
		equal(t, name+": damage", s.Damage, nil)
		equal(t, name+": partial", s.Partial, name == "killed")
		equal(t, name+": rows shuffled and written",
			[]int64{s.Totals.ShuffleWriteRecords, s.Totals.ShuffleReadRecords, s.Totals.OutputRecords}, []int64{1000, 1000, 1000})
		var tasks []int64
		for _, stage := range s.Stages {
			tasks = append(tasks, stage.Tasks)
			times := []int64{s.Start, stage.Submitted, stage.FirstLaunch, stage.Completed, s.End}
			if stage.Query != s.Queries[0].ID || int64(stage.Partitions) != stage.Tasks || !slices.IsSorted(times) {
				t.Errorf("%s: stage is %+v", name, stage)
			}
		}
		equal(t, name+": tasks", tasks, []int64{4, 3})
		if len(s.Executors) != 1 || s.Executors[0].ID != "driver" || s.Executors[0].Cores != 2 ||
			s.Properties["spark.master"] != "local[2]" || !strings.Contains(s.Command, "jobs.py") ||
			!slices.Contains(s.Stages[0].Operators, "Exchange") {
			t.Errorf("%s: summary is %+v", name, s)
		}
	}
}

// plainTotals adds up task-end events with the standard library alone.
func plainTotals(text []byte) (m Metrics) {
	var cpuNs, writeNs int64
	for line := range bytes.Lines(text) {
		var e map[string]any
		if !bytes.Contains(line, []byte(`"SparkListenerTaskEnd"`)) || json.Unmarshal(line, &e) != nil {
			continue
		}
		get := func(keys ...string) int64 {
			at := e["Task Metrics"]
			for _, key := range keys {
				object, _ := at.(map[string]any)
				at = object[key]
			}
			n, _ := at.(float64)
			return int64(n)
		}
		m.Tasks++
		m.RunMs += get("Executor Run Time")
		m.GCMs += get("JVM GC Time")
		m.DeserializeMs += get("Executor Deserialize Time")
		m.ResultBytes += get("Result Size")
		m.MemorySpillBytes += get("Memory Bytes Spilled")
		m.DiskSpillBytes += get("Disk Bytes Spilled")
		m.PeakExecutionMemory = max(m.PeakExecutionMemory, get("Peak Execution Memory"))
		m.InputBytes += get("Input Metrics", "Bytes Read")
		m.InputRecords += get("Input Metrics", "Records Read")
		m.OutputBytes += get("Output Metrics", "Bytes Written")
		m.FetchWaitMs += get("Shuffle Read Metrics", "Fetch Wait Time")
		m.ShuffleReadBytes += get("Shuffle Read Metrics", "Remote Bytes Read") + get("Shuffle Read Metrics", "Local Bytes Read")
		m.ShuffleReadRecords += get("Shuffle Read Metrics", "Total Records Read")
		m.ShuffleWriteBytes += get("Shuffle Write Metrics", "Shuffle Bytes Written")
		m.ShuffleWriteRecords += get("Shuffle Write Metrics", "Shuffle Records Written")
		cpuNs += get("Executor CPU Time")
		writeNs += get("Shuffle Write Metrics", "Shuffle Write Time")

		info, reason := e["Task Info"].(map[string]any), e["Task End Reason"].(map[string]any)["Reason"]
		if reason != "Resubmitted" {
			m.TaskMs += int64(info["Finish Time"].(float64) - info["Launch Time"].(float64))
		}
		switch reason {
		case "Success":
			m.OutputRecords += get("Output Metrics", "Records Written")
		case "TaskKilled", "TaskCommitDenied":
			m.KilledTasks++
		default:
			m.FailedTasks++
		}
	}
	m.CPUMs, m.ShuffleWriteMs = cpuNs/1e6, writeNs/1e6
	return m
}

func TestTotalsAgreeWithAPlainDecoder(t *testing.T) {
	for _, name := range fixtureNames() {
		equal(t, name, readFixture(t, name).Totals, plainTotals(fixtureText(name)))
	}
}

func TestOutcomeOfRealRuns(t *testing.T) {
	for name, want := range map[string]Outcome{
		"lz4": Succeeded, "recover": Succeeded, "cancel": Succeeded, "stream": Succeeded,
		"fail": Failed, "out-of-memory": Failed, "script-4": Failed, "killed": Unknown,
	} {
		equal(t, name, readFixture(t, name).Outcome(), want)
	}
	for _, name := range []string{"recover", "cancel"} {
		if !slices.ContainsFunc(readFixture(t, name).Jobs, func(j Job) bool { return j.Failure != "" }) {
			t.Errorf("%s has no failed job to excuse", name)
		}
	}
}

func TestOutcomeRules(t *testing.T) {
	job := func(query, time int64, failure string) Job {
		return Job{Query: query, Submitted: time, Completed: time + 1, Failure: failure}
	}
	const dropped = "[SPARK_JOB_CANCELLED] Job 1 cancelled because it is no longer needed"
	for name, c := range map[string]struct {
		Summary
		want Outcome
	}{
		"no work":                 {Summary{}, Succeeded},
		"exit code":               {Summary{ExitCode: 3}, Failed},
		"last job failed":         {Summary{Jobs: []Job{job(NoQuery, 1, ""), job(NoQuery, 3, "boom")}}, Failed},
		"earlier job failed":      {Summary{Jobs: []Job{job(NoQuery, 1, "boom"), job(NoQuery, 3, "")}}, Succeeded},
		"sibling job failed":      {Summary{Jobs: []Job{job(0, 1, "boom"), job(0, 1, "")}, Queries: []Query{{End: 5}}}, Failed},
		"job never ended":         {Summary{Jobs: []Job{{Query: NoQuery, Submitted: 1}}}, Unknown},
		"job dropped":             {Summary{Jobs: []Job{job(0, 1, dropped)}, Queries: []Query{{End: 5}}}, Succeeded},
		"query cancelled":         {Summary{Jobs: []Job{job(0, 1, dropped)}, Queries: []Query{{End: 5, Error: dropped}}}, Failed},
		"stopped during a query":  {Summary{Jobs: []Job{job(0, 1, dropped)}, Queries: []Query{{}}}, Failed},
		"outer query failed last": {Summary{Queries: []Query{{ID: 0, End: 6, Error: "commit"}, {ID: 1, End: 5}}}, Failed},
		"job after failed query":  {Summary{Jobs: []Job{job(NoQuery, 7, "")}, Queries: []Query{{End: 5, Error: "boom"}}}, Succeeded},
	} {
		c.Ended = true
		equal(t, name, c.Outcome(), c.want)
	}
}

func TestOutOfMemory(t *testing.T) {
	stage := readFixture(t, "out-of-memory").Stages[0]
	equal(t, "failures", stage.Failures, []TaskFailure{{"ExceptionFailure", "java.lang.OutOfMemoryError: Java heap space", 1}})
	if !strings.Contains(stage.Failure, "OutOfMemoryError") {
		t.Errorf("failure is %q", stage.Failure)
	}
}

func TestTaskFailures(t *testing.T) {
	end := func(reason string) string {
		return `{"Event":"SparkListenerTaskEnd","Task End Reason":{` + reason + `},"Task Metrics":{"Output Metrics":{"Records Written":5}}}` + "\n"
	}
	log := strings.Repeat(end(`"Reason":"ExecutorLostFailure","Loss Reason":"exit 137"`), 2) +
		end(`"Reason":"FetchFailed","Message":"refused\n\tat x"`) +
		end(`"Reason":"ExceptionFailure","Class Name":"E","Description":"writing","Full Stack Trace":"E\nCaused by: F\nCaused by: OOM\n\tat x"`) +
		end(`"Reason":"TaskKilled"`) + end(`"Reason":"Success"`)
	for i := range 20 {
		log += end(fmt.Sprintf(`"Reason":"ExceptionFailure","Class Name":"E%d"`, i))
	}
	stage := readBytes(t, log).Stages[0]
	equal(t, "counts", stage.Metrics, Metrics{Tasks: 26, FailedTasks: 24, KilledTasks: 1, OutputRecords: 5})
	equal(t, "failures", stage.Failures, []TaskFailure{
		{"ExecutorLostFailure", "exit 137", 2}, {"FetchFailed", "refused", 1},
		{"ExceptionFailure", "E: writing\nCaused by: OOM", 1}, {"ExceptionFailure", "E0", 1}, {"ExceptionFailure", "E1", 1},
	})
}

func TestStreaming(t *testing.T) {
	for _, name := range fixtureNames() {
		equal(t, name, readFixture(t, name).Streaming, name == "stream" || name == "dstream")
	}
}

func TestRDDStages(t *testing.T) {
	for _, name := range []string{"effects-3.5", "effects-4"} {
		var got []string
		for _, s := range readFixture(t, name).Stages {
			facts := map[string]bool{"saves": s.Saves, "sensitive": s.PartitionSensitive, "cached": s.Cached && s.Query == NoQuery}
			for fact, holds := range facts {
				if holds {
					got = append(got, before(s.Name, " ")+" "+fact)
				}
			}
		}
		equal(t, name, got, []string{
			"runJob saves", "count sensitive", "zipWithIndex sensitive", "count sensitive", "count sensitive",
			"zipWithIndex sensitive", "count cached",
		})
	}
}

func TestExecutorsAndRepeatedEnvironment(t *testing.T) {
	s := readBytes(t, `{"Event":"SparkListenerEnvironmentUpdate","Spark Properties":{"a":"1","b":"1"}}
{"Event":"SparkListenerExecutorRemoved","Timestamp":2,"Executor ID":"9","Removed Reason":"never started"}
{"Event":"SparkListenerExecutorAdded","Timestamp":3,"Executor ID":"1","Executor Info":{"Host":"h","Total Cores":4}}
{"Event":"com.vendor.Metrics","Timestamp":{"odd":[]}}
{"Event":"SparkListenerStageExecutorMetrics","Executor ID":"1","Executor Metrics":{"JVMHeapMemory":70}}
{"Event":"SparkListenerStageExecutorMetrics","Executor ID":"driver","Executor Metrics":{"JVMHeapMemory":50}}
{"Event":"SparkListenerExecutorRemoved","Timestamp":5,"Executor ID":"1","Removed Reason":"idle"}
{"Event":"SparkListenerExecutorRemoved","Timestamp":6,"Executor ID":"1","Removed Reason":"again"}
{"Event":"SparkListenerEnvironmentUpdate","Spark Properties":{"b":"2"}}`)
	equal(t, "summary", s, &Summary{
		Start: 2, End: 6, Partial: true, DriverPeakHeap: 50, Properties: map[string]string{"a": "1", "b": "2"},
		Executors: []Executor{{ID: "1", Host: "h", Cores: 4, Added: 3, Removed: 5, Reason: "idle", PeakHeap: 70}},
	})
}

func TestSketchIsWithinOnePartIn32(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Int64Min(0), 1, 500).Draw(t, "values")
		var s sketch
		for _, v := range values {
			s.add(v)
		}
		slices.Sort(values)
		got, n := s.spread(), len(values)
		near := func(got, want int64) bool { return got >= want && got-want <= want/32 }
		if got.Min != values[0] || got.Max != values[n-1] || !near(got.Median, values[n/2]) || !near(got.P95, values[n*95/100]) {
			t.Fatalf("spread is %+v", got)
		}
	})
}

func TestSketchStaysSmall(t *testing.T) {
	var s sketch
	for i := range int64(1_000_000) {
		s.add(i * i)
	}
	if len(s.buckets) > 2000 {
		t.Errorf("%d buckets", len(s.buckets))
	}
}

func TestFixturesNameNoRealMachine(t *testing.T) {
	private := regexp.MustCompile(`/(root|work|home|Users)/\w+|"(User|user\.name)":"([^s]|s[^p])\w*|"Host":"[^l1]\w*`)
	for _, name := range fixtureNames() {
		if found := private.Find(fixtureText(name)); found != nil {
			t.Errorf("%s holds %s", name, found)
		}
	}
}
