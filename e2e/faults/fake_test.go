package faults

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/url"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/sparktune/sparktune/internal/sparkconf"
	"github.com/sparktune/sparktune/internal/submit"
)

// act is what the stand-in does on one launch. The first act whose If is part of the command applies.
type act struct {
	If string
	// Launch limits it to that launch, counted from 1.
	Launch int

	Sleep          time.Duration
	Exit           int
	KillSelf       syscall.Signal
	Stdout, Stderr string
	EchoArgs       bool
	EchoStdin      bool
	// OnSignal is the exit code after a signal, which the stand-in reports on standard output.
	OnSignal int

	NoLog, NoEnd, NoExecutor bool
	// Done are plans that run to their end at once, and Plan the one that lasts as long as the launch.
	Done []string
	Plan string
	// Swallows makes the plan fail although the launcher exits with 0.
	Swallows   bool
	Rows       int
	Overrides  sparkconf.Settings
	ExtraEvent string
	// Work makes the log that of a whole job, with times of its own.
	Work *work
	// Deploys gives files in the user's folder new content while the launch lasts.
	Deploys map[string]string
	// Damage cuts the log off in the middle of a line.
	Damage bool
}

// The plans' first lines, as Spark prints them.
const (
	scan      = "Scan parquet t [a#1] Batched: true, Format: Parquet, ReadSchema: struct<a:int>"
	overwrite = "Execute InsertIntoHadoopFsRelationCommand file:/data/report, false, Parquet, [path=/data/report], Overwrite, [a]"
	appends   = "Execute InsertIntoHadoopFsRelationCommand file:/data/ledger, false, Parquet, [path=/data/ledger], Append, [a]"
	random    = "Project [rand(7) AS r#2]"
	script    = "Project [reflect(java.lang.System, gc) AS r#2]"
)

type launchRecord struct {
	Argv []string
	PID  int
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func readLaunches(dir string) (launches []launchRecord) {
	data, _ := os.ReadFile(filepath.Join(dir, "launches"))
	for line := range strings.Lines(string(data)) {
		var record launchRecord
		if json.Unmarshal([]byte(line), &record) == nil {
			launches = append(launches, record)
		}
	}
	return launches
}

func standIn(dir string) int {
	// A limit that stands for a full disk is meant for sparktune.
	_ = syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: math.MaxUint64, Max: math.MaxUint64})
	var acts []act
	_ = json.Unmarshal(must(os.ReadFile(filepath.Join(dir, "acts.json"))), &acts)
	var a act
	for _, candidate := range acts {
		if strings.Contains(strings.Join(os.Args, " "), candidate.If) && (candidate.Launch == 0 || candidate.Launch == len(readLaunches(dir))+1) {
			a = candidate
			break
		}
	}
	signals := make(chan os.Signal, 1)
	if a.OnSignal != 0 {
		signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGUSR1)
	}
	endLog := a.beginLog(dir)
	launches := must(os.OpenFile(filepath.Join(dir, "launches"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600))
	_ = json.NewEncoder(launches).Encode(launchRecord{os.Args[1:], os.Getpid()})

	submitToYARN(dir, a)
	for name, content := range a.Deploys {
		_ = os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)
	}
	if a.EchoArgs {
		fmt.Println(os.Args[1:])
	}
	if a.EchoStdin {
		_, _ = io.Copy(os.Stdout, os.Stdin)
	}
	fmt.Print(a.Stdout)
	fmt.Fprint(os.Stderr, a.Stderr)
	select {
	case <-time.After(a.Sleep):
	case received := <-signals:
		fmt.Println(received)
		return a.OnSignal
	}
	if a.KillSelf != 0 {
		_ = syscall.Kill(os.Getpid(), a.KillSelf)
		time.Sleep(time.Minute)
	}
	endLog()
	return a.Exit
}

// beginLog writes the start of an event log where the command asks for one, as Spark would.
func (a act) beginLog(dir string) (end func()) {
	command, err := submit.Parse(os.Args)
	if err != nil || a.NoLog {
		return func() {}
	}
	conf, err := command.Resolve(submit.FindSite("", dir, os.Environ()))
	if err != nil || !conf.Bool(sparkconf.EventLogEnabled) {
		return func() {}
	}
	id := fmt.Sprint("local-", os.Getpid())
	if a.Work != nil {
		a.Work.log(must(url.Parse(conf.Get(sparkconf.EventLogDir))).Path, conf.Values.Merge(a.Overrides))
		return func() {}
	}
	log := must(os.Create(filepath.Join(must(url.Parse(conf.Get(sparkconf.EventLogDir))).Path, id)))
	event := func(name, fields string, args ...any) {
		fmt.Fprintf(log, `{"Event":"%s",%s}`+"\n", name, fmt.Sprintf(strings.ReplaceAll(fields, "NOW", fmt.Sprint(time.Now().UnixMilli())), args...))
	}
	const sql = "org.apache.spark.sql.execution.ui.SparkListenerSQLExecution"
	begin := func(execution int, plan string) {
		name := plan[:strings.IndexAny(plan, "[:")]
		name = strings.TrimSuffix(strings.TrimSpace(name), " file")
		children := "[]"
		if strings.HasPrefix(plan, "Project") {
			children = `[{"nodeName":"Range","simpleString":"Range (0, 1)","children":[]}]`
		}
		event(sql+"Start", `"executionId":%d,"time":NOW,"physicalPlanDescription":%q,"sparkPlanInfo":{"nodeName":%q,"simpleString":%q,"children":%s}`,
			execution, plan, name, plan, children)
	}

	properties := sparkconf.Settings{sparkconf.Master: "local[2]"}.Merge(conf.Values).Merge(a.Overrides)
	event("SparkListenerLogStart", `"Spark Version":"4.1.2"`)
	event("SparkListenerEnvironmentUpdate", `"Spark Properties":%s,"System Properties":{"sun.java.command":%q}`, must(json.Marshal(properties)), strings.Join(os.Args, " "))
	event("SparkListenerApplicationStart", `"App Name":"fake","App ID":%q,"Timestamp":NOW`, id)
	if !a.NoExecutor {
		event("SparkListenerExecutorAdded", `"Timestamp":NOW,"Executor ID":"driver","Executor Info":{"Host":"localhost","Total Cores":2}`)
	}
	fmt.Fprint(log, a.ExtraEvent)
	for execution, plan := range a.Done {
		begin(execution, plan)
		event(sql+"End", `"executionId":%d,"time":NOW,"errorMessage":""`, execution)
	}
	if a.Plan != "" {
		begin(len(a.Done), a.Plan)
	}
	return func() {
		if a.Rows > 0 {
			const stage = `"Stage Info":{"Stage ID":0,"Stage Attempt ID":0,"Stage Name":"save","Number of Tasks":1,"Submission Time":NOW}`
			event("SparkListenerJobStart", `"Job ID":0,"Submission Time":NOW,"Stage IDs":[0],"Properties":{"spark.sql.execution.id":"%d"}`, len(a.Done))
			event("SparkListenerStageSubmitted", stage)
			event("SparkListenerTaskEnd", `"Stage ID":0,"Stage Attempt ID":0,"Task End Reason":{"Reason":"Success"},"Task Info":{"Launch Time":NOW,"Finish Time":NOW},`+
				`"Task Metrics":{"Input Metrics":{"Bytes Read":9,"Records Read":9},"Output Metrics":{"Bytes Written":9,"Records Written":%d}}`, a.Rows)
			event("SparkListenerJobEnd", `"Job ID":0,"Completion Time":NOW,"Job Result":{"Result":"JobSucceeded"}`)
		}
		if a.Plan != "" {
			event(sql+"End", `"executionId":%d,"time":NOW,"errorMessage":%q`, len(a.Done), map[bool]string{true: "it broke"}[a.Exit != 0 || a.Swallows])
		}
		if a.Damage {
			fmt.Fprint(log, `{"Event":"SparkListenerTaskEnd","Stage`+"\x00\xff")
		} else if !a.NoEnd {
			event("SparkListenerApplicationEnd", `"Timestamp":NOW`)
		}
	}
}
