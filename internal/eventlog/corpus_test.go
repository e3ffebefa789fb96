package eventlog

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"time"
)

// corpus holds the test logs of other projects, which are not ours to copy.
func corpus(t *testing.T) fs.FS {
	dir := os.Getenv("SPARKTUNE_TEST_CORPUS")
	if dir == "" {
		t.Skip("set SPARKTUNE_TEST_CORPUS to a folder of public event logs")
	}
	return os.DirFS(dir)
}

func TestCorpusTotals(t *testing.T) {
	fsys := corpus(t)
	read := 0
	for _, project := range []string{"apache-spark/spark-events", "apache-spark/spark-events-broken", "boostkit-bigdata", "mcp-spark-history-server", "spark-rapids-tools"} {
		for _, name := range must(list(fsys, project, true)) {
			base := path.Base(name)
			if base == "driverlog" || hasAnyPrefix(base, "LICENSE", "NOTICE", "SOURCE") {
				if _, err := Read(t.Context(), fsys, name); !errors.Is(err, ErrNotLog) {
					t.Errorf("%s: error is %v", name, err)
				}
				continue
			}
			read++
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				s := readOne(t, fsys, name)
				if base == "malformed_json_eventlog.zstd" {
					damaged(t, s, base+": line 4: ")
				} else {
					equal(t, "damage", s.Damage, nil)
				}
				var text []byte
				must(0, fs.WalkDir(fsys, name, func(file string, entry fs.DirEntry, err error) error {
					if err == nil && !entry.IsDir() {
						text = append(append(text, must(expand(must(fs.ReadFile(fsys, file))))...), '\n')
					}
					return err
				}))
				equal(t, "totals", s.Totals, plainTotals(text))
			})
		}
	}
	if read < 80 {
		t.Errorf("only %d logs", read)
	}
}

func TestCorpusRolloverSets(t *testing.T) {
	fsys := corpus(t)
	s := readOne(t, fsys, "spark_log_parser/databricks-rollover.zip")
	equal(t, "damage", s.Damage, nil)
	equal(t, "tasks, jobs and queries", []int{int(s.Totals.Tasks), len(s.Jobs), len(s.Queries)}, []int{8247, 72, 20})
	for name, damage := range map[string]string{
		"duplicate-part.tgz":        "a second file for part 0",
		"missing-dbc-event.zip":     "missing-DBC: line 1: no rollover header",
		"missing-first-part.zip":    "part 0, before it, is missing",
		"missing-part.zip":          "part 1, before it, is missing",
		"non-unique-context-id.zip": "eventlog-diff-context: line 1: belongs to another SparkContext",
	} {
		s := readOne(t, fsys, "spark_log_parser/bad/"+name)
		damaged(t, s, damage)
		equal(t, name+": notes", len(s.Damage), 1)
	}
}

// answer reads what the History Server's own tests expect its REST API to say.
func answer[T any](fsys fs.FS, name string) (list []T) {
	text := must(fs.ReadFile(fsys, "apache-spark/HistoryServerExpectations/"+name+"_expectation.json"))
	if text[0] == '{' {
		text = slices.Concat([]byte("["), text, []byte("]"))
	}
	must(0, json.Unmarshal(text, &list))
	return list
}

func millis(stamp string) int64 {
	if stamp == "" {
		return 0
	}
	return must(time.Parse("2006-01-02T15:04:05.000GMT", stamp)).UnixMilli()
}

const sparkEvents = "apache-spark/spark-events/"

type restStage struct {
	StageID, AttemptID, NumTasks                                         int
	Name, FailureReason, FirstTaskLaunchedTime                           string
	NumCompleteTasks, NumFailedTasks, NumKilledTasks                     int64
	ExecutorRunTime, ExecutorCPUTime, ExecutorDeserializeTime, JvmGcTime int64
	InputBytes, InputRecords, OutputBytes, OutputRecords, ResultSize     int64
	ShuffleReadBytes, ShuffleReadRecords, ShuffleFetchWaitTime           int64
	ShuffleWriteBytes, ShuffleWriteRecords, ShuffleWriteTime             int64
	MemoryBytesSpilled, DiskBytesSpilled                                 int64
}

func TestStagesAgreeWithTheHistoryServer(t *testing.T) {
	fsys := corpus(t)
	for name, log := range map[string]string{
		"stage_list_json":                  "local-1422981780767",
		"stage_list_with_accumulable_json": "local-1426533911241",
		"stage_list_with_peak_metrics":     "app-20200706201101-0003",
		"stage_with_speculation_summary":   "application_1628109047826_1317105",
		"one_stage_json_with_partitionId":  "local-1642039451826",
		"excludeOnFailure_for_stage":       "app-20180109111548-0000",
		"excludeOnFailure_node_for_stage":  "application_1516285256255_0012",
	} {
		stages := readOne(t, fsys, sparkEvents+log).Stages
		for _, want := range answer[restStage](fsys, name) {
			s := stages[slices.IndexFunc(stages, func(s Stage) bool { return s.ID == want.StageID && s.Attempt == want.AttemptID })]
			equal(t, name+": first launch", s.FirstLaunch, millis(want.FirstTaskLaunchedTime))
			want.ExecutorCPUTime /= 1e6
			want.ShuffleWriteTime /= 1e6
			equal(t, name, restStage{
				s.ID, s.Attempt, s.Partitions, s.Name, s.Failure, want.FirstTaskLaunchedTime,
				s.Tasks - s.FailedTasks - s.KilledTasks, s.FailedTasks, s.KilledTasks,
				s.RunMs, s.CPUMs, s.DeserializeMs, s.GCMs,
				s.InputBytes, s.InputRecords, s.OutputBytes, s.OutputRecords, s.ResultBytes,
				s.ShuffleReadBytes, s.ShuffleReadRecords, s.FetchWaitMs,
				s.ShuffleWriteBytes, s.ShuffleWriteRecords, s.ShuffleWriteMs,
				s.MemorySpillBytes, s.DiskSpillBytes,
			}, want)
		}
	}
}

func TestApplicationsAgreeWithTheHistoryServer(t *testing.T) {
	fsys := corpus(t)
	type attempt struct {
		AttemptID, AppSparkVersion   string
		StartTimeEpoch, EndTimeEpoch int64
		Completed                    bool
	}
	got := map[string]attempt{}
	for _, name := range must(List(fsys, path.Clean(sparkEvents))) {
		s := readOne(t, fsys, name)
		got[s.AppID+s.Name+s.Attempt] = attempt{s.Attempt, s.SparkVersion, s.Start, s.End, s.Ended}
	}
	want := map[string]attempt{}
	for _, app := range answer[struct {
		ID, Name string
		Attempts []attempt
	}](fsys, "application_list_json") {
		for _, a := range app.Attempts {
			want[app.ID+app.Name+a.AttemptID] = a
		}
	}
	equal(t, "attempts", got, want)
}

func TestExecutorsAgreeWithTheHistoryServer(t *testing.T) {
	fsys := corpus(t)
	s := readOne(t, fsys, sparkEvents+"application_1553914137147_0018")
	var want []Executor
	var taskMs int64
	for _, e := range answer[struct {
		ID, HostPort, AddTime string
		TotalCores            int
		TotalDuration         int64
		PeakMemoryMetrics     struct{ JVMHeapMemory int64 }
	}](fsys, "executor_list_with_executor_metrics_json") {
		if e.ID == driverID {
			equal(t, "driver's heap", s.DriverPeakHeap, e.PeakMemoryMetrics.JVMHeapMemory)
			continue
		}
		taskMs += e.TotalDuration
		want = append(want, Executor{
			ID: e.ID, Host: before(e.HostPort, ":"), Cores: e.TotalCores, Added: millis(e.AddTime), PeakHeap: e.PeakMemoryMetrics.JVMHeapMemory,
		})
	}
	byID := func(a, b Executor) int { return strings.Compare(a.ID, b.ID) }
	slices.SortFunc(want, byID)
	slices.SortFunc(s.Executors, byID)
	for i := range s.Executors {
		s.Executors[i].Warm = 0 // The History Server has no such time.
	}
	equal(t, "executors", s.Executors, want)
	equal(t, "task time", s.Totals.TaskMs, taskMs)
}

func TestJobsAgreeWithTheHistoryServer(t *testing.T) {
	fsys := corpus(t)
	jobs := readOne(t, fsys, sparkEvents+"local-1422981780767").Jobs
	for _, want := range answer[struct {
		JobID    int
		Status   string
		StageIDs []int
	}](fsys, "job_list_json") {
		job := jobs[want.JobID]
		equal(t, "stages", slices.Sorted(slices.Values(job.Stages)), slices.Sorted(slices.Values(want.StageIDs)))
		equal(t, "failed", job.Failure != "", want.Status == "FAILED")
	}
}
