package faults

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

// work is a job on two cores that scans its input and shuffles it. Each task of the second stage costs
// 40 ms however little it has to do, so the job is slow with Spark's 200 partitions.
type work struct {
	// Input is in MiB, each of which takes 40 ms to scan.
	Input int
	// Slowdown multiplies the time of every task, and Queued is the wait for the executor.
	Slowdown float64
	Queued   time.Duration
	// NeedsHeap is the least with which it does not die.
	NeedsHeap float64
	// Partitions overrules the setting, as a repartition in the code would.
	Partitions    int
	Fails, Killed bool
	Version       string
}

// log writes the event log of a run into a folder, with no need for the run's time to pass.
func (w work) log(dir string, settings sparkconf.Settings) {
	conf, id, now := sparkconf.Conf{Values: settings}, "application_"+job.NewID(), time.Now().UnixMilli()
	var text strings.Builder
	event := func(name, fields string, args ...any) {
		fmt.Fprintf(&text, `{"Event":"%s",%s}`+"\n", name, fmt.Sprintf(strings.ReplaceAll(fields, "NOW", fmt.Sprint(now)), args...))
	}
	const sql = "org.apache.spark.sql.execution.ui.SparkListenerSQLExecution"
	event("SparkListenerLogStart", `"Spark Version":%q`, cmp.Or(w.Version, "4.1.2"))
	event("SparkListenerEnvironmentUpdate", `"Spark Properties":%s`, must(json.Marshal(settings)))
	event("SparkListenerApplicationStart", `"App Name":"work","App ID":%q,"Timestamp":NOW`, id)
	event(sql+"Start", `"executionId":0,"time":NOW,"sparkPlanInfo":{"nodeName":"Scan parquet t","simpleString":%q,"children":[]}`, scan)
	event("SparkListenerJobStart", `"Job ID":0,"Submission Time":NOW,"Stage IDs":[0,1],"Properties":{"spark.sql.execution.id":"0"}`)
	now += 10_000*min(w.Queued.Milliseconds(), 1) + w.Queued.Milliseconds()
	event("SparkListenerExecutorAdded", `"Timestamp":NOW,"Executor ID":"0","Executor Info":{"Host":"h","Total Cores":2}`)

	failure := map[bool]string{true: "it broke"}[w.Fails]
	if w.Killed {
		failure = "Master removed our application: KILLED"
	}
	if conf.Number(conf.HeapKey(), 0) < w.NeedsHeap {
		failure = "Job aborted due to stage failure: Lost task 0.3 in stage 1.0: java.lang.OutOfMemoryError: Java heap space"
	}
	stage := func(id, tasks int, ms float64, parents, metrics string) {
		const info = `"Stage Info":{"Stage ID":%d,"Stage Attempt ID":0,"Number of Tasks":%d,"Parent IDs":[%s],"Submission Time":%d%s}`
		began, took := now, int64(ms*cmp.Or(w.Slowdown, 1))
		event("SparkListenerStageSubmitted", info, id, tasks, parents, began, "")
		for task := range tasks {
			now = began + int64(task/2+1)*took
			event("SparkListenerTaskEnd", `"Stage ID":%d,"Stage Attempt ID":0,"Task End Reason":{"Reason":"Success"},`+
				`"Task Info":{"Executor ID":"0","Launch Time":%d,"Finish Time":NOW},"Task Metrics":{"Executor Run Time":%d,%s}`, id, now-took, took/2, metrics)
		}
		event("SparkListenerStageCompleted", info, id, tasks, parents, began, fmt.Sprintf(`,"Completion Time":%d,"Failure Reason":%q`, now, failure))
	}
	const shuffled = 400_000
	partitions := cmp.Or(w.Partitions, int(conf.Number(sparkconf.ShufflePartitions, 0)))
	stage(0, 2, float64(20*w.Input), "", fmt.Sprintf(`"Input Metrics":{"Bytes Read":%d,"Records Read":%d},"Shuffle Write Metrics":{"Shuffle Bytes Written":%d}`, w.Input<<19, w.Input*500, shuffled/2))
	stage(1, partitions, 40, "0", fmt.Sprintf(`"Shuffle Read Metrics":{"Local Bytes Read":%d,"Total Records Read":1}`, shuffled/partitions))

	result := `{"Result":"JobSucceeded"}`
	if failure != "" {
		result = fmt.Sprintf(`{"Result":"JobFailed","Exception":{"Message":%q}}`, failure)
	}
	event("SparkListenerJobEnd", `"Job ID":0,"Completion Time":NOW,"Job Result":%s`, result)
	event(sql+"End", `"executionId":0,"time":NOW,"errorMessage":%q`, failure)
	event("SparkListenerApplicationEnd", `"Timestamp":NOW`)
	if err := os.WriteFile(filepath.Join(dir, id), []byte(text.String()), 0o600); err != nil {
		panic(err)
	}
}
