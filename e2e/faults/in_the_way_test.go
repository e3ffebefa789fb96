package faults

import (
	"database/sql"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/sparktune/sparktune/e2e/servers"
	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/tuning"
)

func TestAFaultInSparktuneLeavesTheCommandUnchanged(t *testing.T) {
	database := func(u user, statement string) {
		db := must(sql.Open("sqlite", filepath.Join(u.Dir, "store", "sparktune.db")))
		db.SetMaxOpenConns(1)
		u.Cleanup(func() { _ = db.Close() })
		must(db.Exec(statement))
	}
	for name, sabotage := range map[string]func(user){
		"the store is damaged":       func(u user) { u.Write("store/sparktune.db", strings.Repeat("garbage", 1000)) },
		"the store is locked":        func(u user) { database(u, "BEGIN EXCLUSIVE") },
		"the store is a newer one's": func(u user) { database(u, "INSERT INTO sparktune_format (version_id, is_applied) VALUES (999, 1)") },
		"a record is damaged":        func(u user) { database(u, "UPDATE sparktune_recommendations SET document = '{'") },
		"the home is a file":         func(u user) { u.Run("rm", "-r", "store"); u.Write("store", "") },
		"the log folder is a file":   func(u user) { u.Run("rm", "-r", "store/runs"); u.Write("store/runs", "") },
		"the defaults are a pipe":    func(u user) { u.Run("mkdir", "conf"); u.Run("mkfifo", "conf/spark-defaults.conf") },
		"the user's log folder is missing": func(u user) {
			u.Write("conf/spark-defaults.conf", "spark.eventLog.enabled true\nspark.eventLog.dir file:/absent/logs\n")
		},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, act{Exit: 7, NoLog: true})
			u.Recommend(proven, query...)
			sabotage(u)
			if said := u.expect(7, "unchanged", line("run", query)).Stderr; strings.Count(said, "\n") != 1 {
				t.Errorf("it said more than one line: %q", said)
			}
			u.expectLaunches("X", query)
		})
	}
}

func TestWhatIsNoBatchJobRunsUntouchedAndUnremarked(t *testing.T) {
	for name, command := range map[string][]string{
		"an interactive session": {"spark-sql", "--master", "local"},
		"--kill":                 {"spark-submit", "--kill", "driver-1", "--master", "spark://m:6066"},
		"--status":               {"spark-submit", "--status", "driver-1"},
		"--version":              {"spark-submit", "--version"},
		"a server":               {"spark-submit", "--class", "org.apache.spark.sql.hive.thriftserver.HiveThriftServer2", "spark-internal"},
		"a streaming script":     {"spark-submit", "stream.py"},
		"a streaming setting":    {"spark-submit", "--conf", "spark.sql.streaming.checkpointLocation=/c", "app.jar"},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.Write("stream.py", "spark.readStream.format('rate').load()\n")
			if said := u.Run(line("run", command)...).Stderr; said != "" {
				t.Errorf("it said %q", said)
			}
			u.expect(2, "not a batch job", line("tune --rerun-safe", command))
			u.expectLaunches("X", command)
		})
	}
}

func TestACommandThatIsNotUnderstoodStillRuns(t *testing.T) {
	u := newUser(t, act{NoLog: true})
	command := []string{"spark-submit", "--an-option-of-spark-9", "value", "etl.py"}
	u.expect(0, "--an-option-of-spark-9", line("run", command))
	u.expectLaunches("X", command)
}

func TestTheKillSwitchLeavesEverythingUntouched(t *testing.T) {
	u := newUser(t)
	u.Recommend(proven, query...)
	for _, value := range []string{"1", "True", "False", "no", "0\r"} {
		u.Run(append([]string{"SPARKTUNE_DISABLE=" + value}, line("run", query)...)...)
	}
	u.expectLaunches("XXTTT", query)
}

func TestAJobSeenToStreamIsLeftAloneFromThenOn(t *testing.T) {
	u := newUser(t, act{ExtraEvent: `{"Event":"org.apache.spark.sql.streaming.StreamingQueryListener$QueryStartedEvent","id":"a"}` + "\n"})
	u.Run(line("run", application)...)
	u.Run(line("run", application)...)
	u.expectLaunches("OX", application)
	if state := u.only().State; state != tuning.Streaming {
		t.Errorf("the job is %s", state)
	}
}

func TestStreamsAndTheExitCodePassThrough(t *testing.T) {
	u := newUser(t, act{EchoStdin: true, Stdout: "out", Stderr: "err", Exit: 42})
	command := u.Command(line("run", application)...)
	var stdout, stderr strings.Builder
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader("in "), &stdout, &stderr
	if _ = command.Run(); command.ProcessState.ExitCode() != 42 || stdout.String() != "in out" || stderr.String() != "err" {
		t.Errorf("exit code %d, with %q and %q", command.ProcessState.ExitCode(), &stdout, &stderr)
	}
}

func TestSignalsPassThrough(t *testing.T) {
	for _, sig := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGUSR1} {
		t.Run(sig.String(), func(t *testing.T) {
			u := newUser(t, act{Sleep: forever, OnSignal: 9})
			run := u.start(1, line("run", application))
			_ = run.Process.Signal(sig)
			if code := run.exitCode(); code != 9 || strings.TrimSpace(run.stdout.String()) != sig.String() {
				t.Errorf("exit code %d after the job got %q", code, &run.stdout)
			}
		})
	}
}

func TestTheLauncherDiesWithSparktune(t *testing.T) {
	for _, verb := range []string{"run", "tune"} {
		t.Run(verb, func(t *testing.T) {
			u := newUser(t, act{Sleep: forever, OnSignal: 1})
			run := u.start(1, line(verb, query))
			_ = run.Process.Kill()
			u.await("the launcher's death", func() bool { return !alive(run.launcher) })
		})
	}
}

func TestATrialsChildrenDieWithSparktune(t *testing.T) {
	u := newUser(t, act{Sleep: forever})
	u.WriteScript("site/spark-sql", "#!/bin/sh\n"+bin+"/spark-sql \"$@\"\nexit $?\n")
	run := u.start(1, line("tune", append([]string{"site/spark-sql"}, query[1:]...)))
	_ = run.Process.Kill()
	u.await("the child's death", func() bool { return !alive(run.launcher) })
}

func TestLoggingIsSwitchedOnOnlyWhereTheDriverCanWrite(t *testing.T) {
	for name, c := range map[string]struct {
		command  string
		switched bool
	}{
		"client mode":           {"spark-submit --master yarn etl.py", true},
		"cluster mode":          {"spark-submit --master yarn --deploy-mode cluster etl.py", false},
		"as another user":       {"spark-submit --proxy-user etl etl.py", false},
		"switched off":          {"spark-submit --conf spark.eventLog.enabled=false etl.py", false},
		"the user's own":        {"spark-submit --conf spark.eventLog.enabled=true --conf spark.eventLog.dir=hdfs://nn/logs etl.py", false},
		"inside of a container": {"site/spark-submit etl.py", false},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.WriteScript("site/spark-submit", "#!/bin/sh\nexec docker run spark spark-submit \"$@\"\n")
			planned := u.Run(line("run --dry-run", strings.Fields(c.command))...).Stdout
			if strings.Contains(planned, "spark.eventLog.dir=file://"+u.Dir) != c.switched || len(u.launches())+len(u.jobs()) > 0 {
				t.Errorf("it planned %s", planned)
			}
		})
	}
}

func TestARunFindsItsOwnLogAmongOthers(t *testing.T) {
	u := newUser(t, act{Sleep: quick})
	u.Write("logs/stray", "not a log")
	u.Write("conf/spark-defaults.conf", "spark.eventLog.enabled true\nspark.eventLog.dir "+u.Dir+"/logs\n")
	var running sync.WaitGroup
	for range 8 {
		running.Go(func() { _ = u.Command(line("run", application)...).Run() })
	}
	running.Wait()
	var apps []string
	for _, run := range u.only().History {
		apps = append(apps, run.AppID)
	}
	if slices.Sort(apps); len(slices.Compact(apps)) != 8 || apps[0] == "" {
		t.Errorf("the runs took the logs %q", apps)
	}
}

func TestAnExitCodeThatProvesNothingIsRecordedAsUnknown(t *testing.T) {
	u := newUser(t)
	command := []string{"spark-submit", "--master", "k8s://https://127.0.0.1:" + servers.FreePort(t), "--deploy-mode", "cluster", "local:///app.jar"}
	u.Run(line("run", command)...)
	u.expectOutcomes(u.only().History, job.Unknown)
	u.expect(1, "nothing else could judge a trial", line("tune --rerun-safe", command))
}

func TestThroughALinkSparktuneRunsTheRealLauncher(t *testing.T) {
	u := newUser(t)
	u.Recommend(proven, query...)
	u.Run("mkdir", "links")
	if err := os.Symlink(filepath.Join(bin, "sparktune"), filepath.Join(u.Dir, "links", "spark-sql")); err != nil {
		t.Fatal(err)
	}
	u.Run(append([]string{"PATH=" + u.Dir + "/links:" + bin}, query...)...)
	u.expectLaunches("T", query)
}

func TestALauncherWithoutAnInterpreterLineRunsAsAShellWouldRunIt(t *testing.T) {
	u := newUser(t)
	u.WriteScript("site/spark-submit", "exit 4\n")
	for _, disabled := range []string{"0", "1"} {
		u.expect(4, "", []string{"SPARKTUNE_DISABLE=" + disabled, "sparktune", "run", "--", "site/spark-submit", "etl.py"})
	}
}
