package faults

import (
	"io"
	"strings"
	"testing"

	"github.com/creack/pty"
)

func TestTuneLaunchesNothingThatMayWrite(t *testing.T) {
	for name, command := range map[string][]string{
		"an application":      application,
		"an insert":           {"spark-sql", "-e", "with s as (select 1) insert into t select * from s"},
		"an init file":        {"spark-sql", "-i", "init.sql", "-e", "select 1"},
		"a variable":          {"spark-sql", "-e", "${verb} select 1", "--hivevar", "verb=insert into t"},
		"an unset variable":   {"spark-sql", "-e", "select ${what}"},
		"an unknown function": {"spark-sql", "-e", "select notify(a) from t"},
		"SQL on HDFS":         {"spark-sql", "-f", "hdfs://nn/q.sql"},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.Write("init.sql", "DROP TABLE t;")
			u.expect(1, "run --learn", line("tune", command))
			u.expectLaunches("", command)
		})
	}
}

func TestTheDefaultInitFileCountsAsTheJobsSQL(t *testing.T) {
	u := newUser(t)
	u.Write(".hiverc", "TRUNCATE TABLE t;")
	u.expect(1, "TRUNCATE", line("tune", query))
	u.expectLaunches("", query)
}

func TestAViewThatHidesForeignCodeEndsTheSearch(t *testing.T) {
	u := newUser(t, act{Plan: script})
	u.expect(1, "its SQL does not show", line("tune", query))
	u.expect(1, "its SQL does not show", line("tune", query))
	u.expectLaunches("O", query)
}

func TestADeclarationLastsUntilItIsTakenBackOrTheCodeChanges(t *testing.T) {
	u := newUser(t)
	u.tune("--runs 1 --rerun-safe", application)
	u.tune("--runs 1", application)
	u.expect(1, "--rerun-safe", line("tune --runs 1 --rerun-safe=false", application))
	u.expect(1, "--rerun-safe", line("tune --runs 1", application))
	u.expectLaunches("OO", application)

	u.tune("--runs 1 --rerun-safe", application)
	u.Write("etl.py", "print('now it appends')\n")
	u.expect(1, "--rerun-safe", line("tune --runs 1", application))

	insert := []string{"spark-sql", "-e", "insert overwrite t select 1 where token = 123"}
	u.tune("--runs 1 --rerun-safe --job named", insert)
	insert[2] = "insert overwrite t select 1 where token = 456"
	u.expect(1, "--rerun-safe", line("tune --runs 1 --job named", insert))
	u.expectLaunches("OOOO", application)
}

func TestAJobThatChangesDuringALaunchIsNotRepeated(t *testing.T) {
	script := []string{"spark-sql", "--properties-file", "job.conf", "-f", "q.sql"}
	for name, c := range map[string]struct {
		command                       []string
		options, file, content, cause string
	}{
		"a query":                {script, "", "q.sql", "insert into t select 1", "its code has changed"},
		"a declared application": {application, "--rerun-safe", "etl.py", "print('now it appends')", "its code has changed"},
		"its settings":           {script, "", "job.conf", "spark.driver.memory 2g\nspark.sql.warehouse.dir /prod", "its settings have changed"},
		"a date":                 {script, "", "q.sql", "select a from t where day = '2027-02-01'", "its code has changed"},
		"a broken file":          {script, "", "job.conf", `spark.a \u1`, "it cannot be read again"},
	} {
		prepare := func(t *testing.T, exit int) user {
			u := newUser(t, act{Plan: scan, Exit: exit, Deploys: map[string]string{c.file: c.content}})
			u.Write("q.sql", "select a from t where day = '2027-01-31'")
			u.Write("job.conf", "spark.driver.memory 2g")
			return u
		}
		t.Run(name+" in a search", func(t *testing.T) {
			u := prepare(t, 0)
			u.expect(1, c.cause, line("tune --space space.yml "+c.options, c.command))
			u.expectLaunches("O", c.command)
		})
		t.Run(name+" before a fallback", func(t *testing.T) {
			u := prepare(t, 3)
			u.Recommend(proven, c.command...)
			u.expect(3, "not run again, because "+c.cause, line("run "+c.options, c.command))
			u.expectLaunches("T", c.command)
		})
	}
}

func TestAJobThatStaysAsItIsIsRepeated(t *testing.T) {
	u := newUser(t)
	command := []string{"spark-sql", "--conf", "spark.sql.parser.escapedStringLiterals=true", "--conf", "spark.sql.variable.substitute=true", "-e", "select a from t"}
	u.tune("--rerun-safe --runs 3 --space space.yml", command)
	u.expectLaunches("OT", command)
}

func TestOnATerminalTuneAsksOnceAndShowsTheTimeLeft(t *testing.T) {
	u := newUser(t, act{Sleep: quick})
	session := func(answer string) string {
		command := u.Command(line("tune --runs 3 --space space.yml", application)...)
		terminal, err := pty.Start(command)
		if err != nil {
			t.Fatal(err)
		}
		defer terminal.Close()
		_, _ = io.WriteString(terminal, answer)
		screen, _ := io.ReadAll(terminal)
		_ = command.Wait()
		return string(screen)
	}
	if screen := session("\n"); !strings.Contains(screen, "[y/N]") {
		t.Errorf("it did not ask: %q", screen)
	}
	u.expectLaunches("", application)
	if screen := session("y\n"); !strings.Contains(screen, " left; ") {
		t.Errorf("it did not show the time left: %q", screen)
	}
	u.expectLaunches("OT", application)
	if screen := session(""); strings.Contains(screen, "[y/N]") {
		t.Errorf("it asked again: %q", screen)
	}
}
