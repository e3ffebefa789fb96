package faults

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/tuning"
)

func TestAFailedTunedRunFallsBackOnlyWhereThatIsSafe(t *testing.T) {
	sql := func(text string) []string { return []string{"spark-sql", "-e", text} }
	onYARN := []string{"spark-submit", "--master", "yarn", "--deploy-mode", "cluster", "etl.py"}
	const refused = "Error occurred during initialization of VM\nCould not reserve enough space for object heap\n"
	const tooLarge = `Exception in thread "main" java.lang.IllegalArgumentException: Required executor memory (9216 MB) is above the max threshold (8192 MB) of this cluster!` + "\n"
	for name, c := range map[string]struct {
		command  []string
		options  string
		failure  act
		launches string
	}{
		"a query":                           {query, "", act{Plan: scan}, "TX"},
		"a declared application":            {application, "--rerun-safe", act{Done: []string{appends}}, "TX"},
		"an application with a clean log":   {application, "", act{Plan: scan}, "T"},
		"an application without a log":      {application, "", act{NoLog: true}, "T"},
		"an application that never started": {application, "", act{NoLog: true, Stdout: refused}, "TX"},
		"an application that ran java":      {application, "", act{NoLog: true, Stdout: "wrote 9 rows\n" + refused}, "T"},
		"a client that YARN refused":        {application, "", act{NoLog: true, Stderr: tooLarge}, "T"},
		"a driver that YARN refused":        {onYARN, "", act{NoLog: true, Stderr: tooLarge}, "TX"},
		"SQL that YARN refused":             {sql("insert into t select 1"), "", act{NoLog: true, Stderr: tooLarge}, "TX"},
		"SQL that never started":            {sql("insert into t select 1"), "", act{NoLog: true, Stderr: "27/01/31 02:00:00 ERROR SparkContext: Error initializing SparkContext.\n"}, "TX"},
		"SQL without a log":                 {sql("insert into t select 1"), "", act{NoLog: true}, "T"},
		"SQL that failed before its write":  {sql("select 1; insert into t select 1"), "", act{Plan: scan}, "TX"},
		"a failed overwrite":                {sql("insert overwrite t select 1"), "", act{Plan: overwrite}, "TX"},
		"a failed append":                   {sql("insert into t select 1"), "", act{Plan: appends}, "T"},
		"a completed overwrite":             {sql("insert overwrite t select 1; select 1"), "", act{Done: []string{overwrite}, Plan: scan}, "T"},
		"an overwrite with a cut log":       {sql("insert overwrite t select 1"), "", act{Plan: overwrite, NoEnd: true}, "T"},
		"an overwrite that calls a UDF":     {sql("insert overwrite t select notify(1)"), "", act{Plan: overwrite}, "T"},
		"one that may live on the cluster":  {onYARN, "--rerun-safe", act{}, "T"},
		"one that was killed hard":          {application, "--rerun-safe", act{KillSelf: syscall.SIGKILL}, "T"},
	} {
		t.Run(name, func(t *testing.T) {
			c.failure.If, c.failure.Exit = tuned, 3
			u := newUser(t, c.failure, act{Exit: 5})
			u.Recommend(proven, c.command...)
			code, message := 5, "running your own command now"
			if c.launches == "T" {
				code, message = max(3, min(128*int(c.failure.KillSelf), 137)), "it is not run again, because"
			}
			u.expect(code, message, line("run "+c.options, c.command))
			u.expectLaunches(c.launches, c.command)

			// The scheduler's retry gets the user's own settings, and its failure is the job's own.
			u.expect(5, "", line("run", c.command))
			u.expectLaunches(c.launches+"O", c.command)
			if state := u.only().State; state != tuning.Withdrawn {
				t.Errorf("the job is %s", state)
			}
		})
	}
}

func TestACancelledRunIsNeitherRepeatedNorHeldAgainstItsSettings(t *testing.T) {
	check := func(u user) {
		u.expectLaunches("T", query)
		details := u.only()
		if last := details.History[len(details.History)-1]; details.State != tuning.Tuned || last.Outcome != job.Cancelled {
			u.t.Errorf("the job is %s after %+v", details.State, last)
		}
	}
	t.Run("through sparktune", func(t *testing.T) {
		u := newUser(t, act{Sleep: forever, OnSignal: 1})
		u.Recommend(proven, query...)
		run := u.start(1, line("run", query))
		_ = run.Process.Signal(syscall.SIGTERM)
		if code := run.exitCode(); code != 1 {
			t.Errorf("exit code %d", code)
		}
		check(u)
	})
	t.Run("by a signal to the launcher", func(t *testing.T) {
		u := newUser(t, act{KillSelf: syscall.SIGTERM})
		u.Recommend(proven, query...)
		u.expect(143, "", line("run", query))
		check(u)
	})
	t.Run("on the cluster", func(t *testing.T) {
		u := newUser(t, act{Exit: 1, ExtraEvent: `{"Event":"SparkListenerJobStart","Job ID":0,"Submission Time":1}` + "\n" +
			`{"Event":"SparkListenerJobEnd","Job ID":0,"Completion Time":2,"Job Result":{"Result":"JobFailed","Exception":{"Message":"Master removed our application: KILLED"}}}` + "\n"})
		u.Recommend(proven, query...)
		u.expect(1, "", line("run", query))
		check(u)
	})
}

func TestAFallbackDoublesNoRowAndLosesNoInput(t *testing.T) {
	t.Run("early rows", func(t *testing.T) {
		command := []string{"spark-sql", "-e", "select 1; select 2"}
		u := newUser(t, act{If: tuned, Launch: 2, Stdout: "1\n", Exit: 1}, act{Stdout: "1\n2\n"})
		u.Recommend(proven, command...)
		for range 2 {
			if rows := u.Run(line("run", command)...).Stdout; rows != "1\n2\n" {
				t.Errorf("it printed %q", rows)
			}
		}
		u.expectLaunches("TTX", command)
	})
	t.Run("more rows than can be held", func(t *testing.T) {
		command := []string{"spark-sql", "-e", "select 1; select 2"}
		rows := strings.Repeat("a row of results\n", 2_100_000)
		u := newUser(t, act{Stdout: rows, Exit: 1})
		u.Recommend(proven, command...)
		if printed := u.expect(1, "would print again", line("run", command)).Stdout; printed != rows {
			t.Errorf("it printed %d of %d bytes", len(printed), len(rows))
		}
	})
	t.Run("a pipe that has been read", func(t *testing.T) {
		u := newUser(t, act{EchoStdin: true, Exit: 1})
		u.Recommend(proven, application...)
		u.expect(1, "standard input", append([]string{"sh", "-c", `echo rows | { sleep 0.2; "$@"; }`, "sh"}, line("run --rerun-safe", application)...))
		u.expectLaunches("T", application)
		u.expect(1, "</dev/null", []string{"sh", "-c", "sparktune tune --rerun-safe -- spark-submit etl.jar < etl.py"})
	})
	t.Run("standard input", func(t *testing.T) {
		u := newUser(t, act{If: tuned, EchoStdin: true, Exit: 1}, act{EchoStdin: true})
		u.Recommend(proven, application...)
		command := u.Command(line("run --rerun-safe", application)...)
		command.Stdin = must(os.Open(u.Dir + "/etl.py"))
		if output := must(command.Output()); !slices.Equal(output, []byte("print('etl')\nprint('etl')\n")) {
			t.Errorf("the two runs read %q", output)
		}
	})
}

func TestAFallbackWaitsForWhatTheFailedRunLeftRunning(t *testing.T) {
	for name, c := range map[string]struct {
		linger, output string
		code           int
	}{"briefly": {"1", "good\n", 0}, "for long": {"8", "", 137}} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			command := []string{"site/spark-submit", "etl.py"}
			u.Write("out", "")
			u.WriteScript(command[0], "#!/bin/sh\ncase \"$*\" in *"+tuned+"*) (sleep "+c.linger+"; echo stale > out) > /dev/null 2>&1 & echo $! > pid; exit 137;; esac\necho good > out\n")
			u.Recommend(proven, command...)
			u.expect(c.code, "", line("run --rerun-safe", command))
			output, straggler := u.Run("cat", "out").Stdout, must(strconv.Atoi(strings.TrimSpace(u.Run("cat", "pid").Stdout)))
			if output != c.output || alive(straggler) != (c.code != 0) {
				t.Errorf("the output is %q, and the straggler is alive: %v", output, alive(straggler))
			}
			u.await("the straggler's end", func() bool { return !alive(straggler) })
		})
	}
}
