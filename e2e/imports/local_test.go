package imports

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sparktune/sparktune/e2e/servers"
	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/report"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

func TestEachAttemptIsOneRunWhereverItIsFound(t *testing.T) {
	u := newUser(t)
	for _, attempt := range []string{"1", "2"} {
		app := nightly(1)
		app.attempt = attempt
		u.Write("logs/"+attempt, app.String())
		u.Write("copies/renamed-"+attempt, app.String())
	}
	equal(t, "the first pass", u.imports("logs"), report.Import{NewRuns: 2, NewJobs: 1, Read: 2})
	equal(t, "the second", u.imports("logs", "copies"), report.Import{KnownRuns: 2, Read: 2, Unchanged: 2})
	if jobs := u.jobs(); len(jobs) != 1 || jobs[0].Name != "Nightly ETL" || jobs[0].Runs != 2 || !jobs[0].Imported {
		t.Errorf("the jobs are %+v", jobs)
	}
}

func TestFoldersInsideAreSearchedOnRequest(t *testing.T) {
	u := newUser(t)
	u.Write("logs/2027/01/app", nightly(2).String())
	u.Write("logs/2027/02/app", nightly(1).String())
	if said := u.Run("sparktune", "import", "logs").Stderr; !strings.Contains(said, "--recursive") {
		t.Error(said)
	}
	equal(t, "every depth", u.imports("--recursive", "logs"), report.Import{NewRuns: 2, NewJobs: 1, Read: 2})
	equal(t, "the latest log", decode[report.Details](u, "show", "--json", "Nightly ETL").LatestLog, filepath.Join(u.Dir, "logs/2027/02/app"))
}

func TestBadLogsDoNotStopTheRest(t *testing.T) {
	u := newUser(t)
	u.writeNightlies(2)
	cut := nightly(3).String()
	u.Write("logs/cut", cut[:len(cut)-10])
	u.Write("logs/notes.txt", "hello\n")
	u.Write("logs/broken.zip", "PK\x03\x04 and no more")
	result := u.fails(1, "nowhere: no such file", "import", "nowhere", "logs")
	for _, name := range []string{"logs/cut is damaged", "logs/notes.txt", "logs/broken.zip"} {
		if !strings.Contains(result.Stderr, name) {
			t.Errorf("nothing names %s in %s", name, result.Stderr)
		}
	}
	equal(t, "runs", u.runs(), 3)
	u.fails(1, "not a Spark event log", "import", "logs/notes.txt")

	u.Write("logs/cut", cut)
	check(t, os.Remove(filepath.Join(u.Dir, "logs/broken.zip")))
	equal(t, "once it is whole", u.imports("logs"), report.Import{UpdatedRuns: 1, Read: 1, Unchanged: 2, NotLogs: 1})
	for _, run := range decode[report.Details](u, "show", "--json", "Nightly ETL").History {
		equal(t, "the outcome", run.Outcome, job.Succeeded)
	}
}

func TestALogInProgressWaitsUntilItEndsOrIsAbandoned(t *testing.T) {
	u := newUser(t)
	live := nightly(1)
	live.unfinished = true
	path := filepath.Join(u.Dir, "logs/app.inprogress")
	u.Write("logs/app.inprogress", live.String())
	equal(t, "while it runs", u.imports("logs"), report.Import{InProgress: 1})
	check(t, os.Chtimes(path, time.Time{}, time.Now().Add(-25*time.Hour)))
	equal(t, "a day later", u.imports("logs"), report.Import{NewRuns: 1, NewJobs: 1, Read: 1})
	check(t, os.Remove(path))
	u.Write("logs/app", nightly(1).String())
	equal(t, "when it ends after all", u.imports("logs"), report.Import{UpdatedRuns: 1, Read: 1})
}

func TestSinceAndUntil(t *testing.T) {
	u := newUser(t)
	u.writeNightlies(10)
	for number := range 10 {
		check(t, os.Chtimes(filepath.Join(u.Dir, "logs", nightly(number).id), time.Time{}, nightly(number).started.Add(time.Minute)))
	}
	window := []string{"--since", "2026-12-28", "--until", "2026-12-30", "logs"}
	equal(t, "three days", u.imports(window...), report.Import{NewRuns: 3, NewJobs: 1, Read: 5, OutsideWindow: 2})
	equal(t, "again", u.imports(window...), report.Import{Unchanged: 5})
	equal(t, "everything", u.imports("logs"), report.Import{NewRuns: 7, Read: 7, Unchanged: 3})
	u.fails(2, "is not a time", "import", "--since", "yesterday", "logs")
	u.fails(2, "is not before", "import", "--since", "1d", "--until", "48h", "logs")
}

func (u user) start(args ...string) (*exec.Cmd, *bytes.Buffer) {
	command, output := u.Command(append([]string{"sparktune"}, args...)...), new(bytes.Buffer)
	command.Stdout, command.Stderr = output, output
	check(u, command.Start())
	u.Cleanup(func() { _ = command.Process.Kill() })
	return command, output
}

func TestWatchPicksUpARollingLogWhenItEnds(t *testing.T) {
	u := newUser(t)
	u.writeNightlies(1)
	u.Write("logs/notes.txt", "hello\n")
	status := "logs/eventlog_v2_app/appstatus_app"
	u.Write(status+".inprogress", "")
	u.Write("logs/eventlog_v2_app/events_1_app", nightly(2).String())
	watcher, output := u.start("import", "--watch", "--interval", "20ms", "logs")
	servers.Eventually(t, "the first log is in", func() bool { return u.runs() == 1 })
	u.Run("mv", status+".inprogress", status)
	servers.Eventually(t, "the second log is in", func() bool { return u.runs() == 2 })
	check(t, watcher.Process.Signal(syscall.SIGTERM))
	check(t, watcher.Wait())
	equal(t, "messages about the stray file", strings.Count(output.String(), "is not a Spark event log"), 1)
}

func TestProcessesShareAnImportAndOutliveOneThatIsKilled(t *testing.T) {
	const logs = 3000
	u := newUser(t)
	u.writeNightlies(logs)
	killed, _ := u.start("import", "--workers", "1", "logs")
	servers.Eventually(t, "some logs are in", func() bool { return u.runs() > 0 })
	_ = killed.Process.Kill()
	_ = killed.Wait()
	added, read := u.runs(), u.runs()

	first, firstOutput := u.start("import", "--json", "logs")
	second, secondOutput := u.start("import", "--json", "logs")
	for command, output := range map[*exec.Cmd]*bytes.Buffer{first: firstOutput, second: secondOutput} {
		var result report.Import
		if err := command.Wait(); err != nil || json.Unmarshal(output.Bytes(), &result) != nil {
			t.Fatalf("%v: %s", err, output)
		}
		added, read = added+result.NewRuns, read+result.Read
	}
	equal(t, "runs reported and recorded", []int{added, u.runs()}, []int{logs, logs})
	if read > logs*5/4 {
		t.Errorf("%d logs were read %d times in all", logs, read)
	}
}

func TestSecretsInLogsAreNotKept(t *testing.T) {
	u := newUser(t)
	app := nightly(1)
	app.command = "--conf spark.db.pwd=hunter2conf etl.py --api-key hunter2arg hunter2rest --url jdbc:mysql://me:hunter2url@db/x hunter2conf"
	app.properties = map[string]string{"spark.db.pwd": "hunter2conf"}
	u.Write("logs/1", app.String())
	app = nightly(2)
	app.command = "--class org.apache.spark.sql.hive.thriftserver.SparkSQLCLIDriver spark-internal -e set pw=a,b hunter2set; create table t using jdbc options (pwd 'hunter2sql')"
	u.Write("logs/2", app.String())
	imported := u.Run("sparktune", "import", "logs")
	equal(t, "runs", u.runs(), 2)
	for _, job := range u.jobs() {
		u.keepsSecret("hunter2", imported, u.Run("sparktune", "show", job.ID), u.Run("sparktune", "show", "--json", job.ID))
	}
}

// withIdleLauncher gives the user a spark-submit that only notes its arguments, in the file "launched".
func withIdleLauncher(t *testing.T) user {
	u := newUser(t)
	u.WriteScript("bin/spark-submit", "#!/bin/sh\necho \"$@\" >> "+u.Dir+"/launched\n")
	u.Environ = append(u.Environ, "PATH="+u.Dir+"/bin:"+binaryDir+":"+os.Getenv("PATH"))
	u.Write("etl.py", "")
	return u
}

func TestACommandInALogIsNotRunUnapproved(t *testing.T) {
	u := withIdleLauncher(t)
	app := nightly(1)
	app.dir = u.Dir
	u.Write("logs/1", app.String())
	u.imports("logs")
	u.fails(1, "If it is right, add --approve", "tune", "--rerun-safe", "--job", u.jobs()[0].ID)
	if _, err := os.Stat(filepath.Join(u.Dir, "launched")); err == nil {
		t.Error("it was launched")
	}
}

func TestALaunchedRunGainsItsProfileAndItsJobIsLeftAlone(t *testing.T) {
	u := withIdleLauncher(t)
	u.Run("sparktune", "run", "--rerun-safe", "--", "spark-submit", "--master", "local[4]", "etl.py", "2027-01-02")
	id := u.jobs()[0].ID
	before := decode[report.Details](u, "show", "--json", id)

	own, other := nightly(1), nightly(2)
	own.properties = map[string]string{sparkconf.JobKey: id, sparkconf.RunKey: before.History[0].ID}
	other.command, other.started, other.properties = "other.py", time.Now().Add(time.Hour), map[string]string{sparkconf.JobKey: id}
	u.Write("logs/own", own.String())
	u.Write("logs/other", other.String())
	equal(t, "the import", u.imports("logs"), report.Import{NewRuns: 1, UpdatedRuns: 1, Read: 2})

	after := decode[report.Details](u, "show", "--json", id)
	kept := func(d report.Details) []any {
		return []any{d.Name, d.Identity, d.Command, d.Dir, d.Baseline, d.DeclaredSafe, d.History[0].Role, d.History[0].Seconds}
	}
	equal(t, "the job", kept(after), kept(before))
	equal(t, "the launched run's application", after.History[0].AppID, own.id)
}

func TestMergeMendsASplitForGood(t *testing.T) {
	u := withIdleLauncher(t)
	run := []string{"sparktune", "run", "--", "spark-submit", "etl.py", "2027-01-02"}
	u.Run(run...)
	u.writeNightlies(2)
	u.imports("logs")
	equal(t, "jobs before", len(u.jobs()), 2)
	u.fails(1, "no such job", "jobs", "merge", "Nightly ETL", "etl.py", "absent")
	u.Run("sparktune", "jobs", "merge", "Nightly ETL", "etl.py")

	u.Run(run...)
	u.Write("logs/later", nightly(9).String())
	u.imports("logs")
	if jobs := u.jobs(); len(jobs) != 1 || jobs[0].Runs != 5 || jobs[0].Imported {
		t.Errorf("the jobs are %+v", jobs)
	}
}

func TestDeletedRunsComeBackOnlyOnRequest(t *testing.T) {
	u := newUser(t)
	u.writeNightlies(2)
	u.imports("logs")
	u.Run("sparktune", "forget", "--yes", "Nightly ETL")
	equal(t, "runs from a plain import", u.imports("logs").NewRuns, 0)
	equal(t, "runs with --again", u.imports("--again", "logs").NewRuns, 2)
	equal(t, "runs a second time", u.imports("--again", "logs").KnownRuns, 2)
}
