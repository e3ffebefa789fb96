package faults

import (
	"os"
	"strings"
	"testing"

	"github.com/sparktune/sparktune/internal/job"
)

func TestBadInputGetsItsCauseAndRemedy(t *testing.T) {
	for _, c := range []struct {
		code          int
		argv, message string
	}{
		{1, "PATH=/usr/bin:/bin BIN/sparktune tune -- spark-sql -e select", "add Spark's bin folder to PATH"},
		{127, "PATH=/usr/bin:/bin BIN/sparktune run -- spark-sql -e select", "add Spark's bin folder to PATH"},
		{1, "PATH=/usr/bin:/bin BIN/sparktune demo", "pip install pyspark"},
		{2, "sparktune tune", "name the command"},
		{2, "sparktune run", "name the command"},
		{2, "sparktune recommend", "name a job"},
		{2, "sparktune tune nightly --runs 5", "give --job nightly"},
		{2, "sparktune tume", "tune"},
		{2, "sparktune tune --rums 3 -- spark-sql -e select", "--rums"},
		{2, "sparktune tune --runs 0 -- spark-sql -e select", "--runs must be"},
		{2, "sparktune tune --objective speed -- spark-sql -e select", "use time, cost or balanced"},
		{2, "sparktune tune --max-memory 64 -- spark-sql -e select", "needs a unit"},
		{2, "sparktune tune --max-cores 0 -- spark-sql -e select", "more than 0"},
		{2, "sparktune tune --core-price 0.04 -- spark-sql -e select", "give both"},
		{2, "sparktune tune --core-price NaN --gib-price 1 -- spark-sql -e select", "0 or more"},
		{2, "sparktune recommend --format yaml -- spark-sql -e select", "use one of args, properties, json"},
		{2, "sparktune recommend nightly --format args --json", "only one of --format and --json"},
		{2, "sparktune check --platform emr etl.conf etl.conf", "emr"},
		{2, "sparktune tune -- python etl.py", "not spark-submit, spark-sql or beeline"},
		{2, "sparktune tune -- spark-submit --conf spark.x etl.py", "write it as key=value"},
		{2, "sparktune tune -- spark-submit --master", "give it a value"},
		{2, "sparktune tune -- spark-submit --master local", "names no application"},
		{2, "sparktune tune -- spark-sql --database=d -e select", "as two words"},
		{1, "sparktune tune -- spark-sql -f absent.sql", "absent.sql: no such file"},
		{1, "sparktune tune -- spark-sql -f /dev/stdin", "save it to one"},
		{1, "sparktune tune -- spark-submit --properties-file absent.conf etl.py", "absent.conf: no such file"},
		{1, "sparktune tune --space absent.yml -- spark-sql -e select", "absent.yml: no such file"},
		{1, "sparktune tune --space etl.py -- spark-sql -e select", "etl.py: it lists no keys"},
		{1, "sparktune tune -- spark-sql -e select -c spark.eventLog.enabled=true -c spark.eventLog.dir=etl.py", "create it, or change spark.eventLog.dir"},
		{1, "SPARKTUNE_HOME=etl.py sparktune jobs", "set SPARKTUNE_HOME"},
		{1, "sparktune show nothing", "sparktune jobs lists them"},
		{1, "sparktune explain absent", "check the path"},
		{1, "sparktune explain etl.py", "not a Spark event log"},
	} {
		t.Run(c.argv, func(t *testing.T) {
			u := newUser(t)
			u.Write("etl.conf", "spark.master yarn\n")
			u.expect(c.code, c.message, strings.Fields(strings.ReplaceAll(c.argv, "BIN", bin)))
			u.expectLaunches("", query)
		})
	}
}

func TestAJobThatFailsByItselfEndsTheSearchAndKeepsItsRecord(t *testing.T) {
	u := newUser(t, act{Exit: 1, Stderr: "Traceback (most recent call last):\nKeyError: 'region'\nINFO ShutdownHookManager: Shutdown hook called\n"})
	u.expect(1, "fails with its own settings (exit code 1): KeyError: 'region'", line("tune --rerun-safe", application))
	history := u.only().History
	u.expectOutcomes(history, job.Failed)
	if output := must(os.ReadFile(history[0].Output)); !strings.Contains(string(output), "Traceback") {
		t.Errorf("Spark's output is %q", output)
	}

	u.stage(act{})
	if result := u.tune("--runs 1", application); len(result.Runs) != 1 || u.only().Runs != 2 {
		t.Errorf("the second attempt ran %+v", result.Runs)
	}
}

func TestABudgetEndsTheSearch(t *testing.T) {
	u := newUser(t, act{Sleep: slow, NoLog: true})
	if result := u.tune("--budget 1s", query); len(result.Runs) != 1 || !strings.Contains(result.Reason, "--budget") {
		t.Errorf("it ran %d times, and said %q", len(result.Runs), result.Reason)
	}
}

func TestNamesCannotSteerTheTerminal(t *testing.T) {
	u := newUser(t)
	u.Run(line("run", []string{"spark-submit", "--name", "a\x1b[2Jb\nc", "etl.py", "\x1b[2J"})...)
	if shown := u.Run("sparktune", "jobs").Stdout + u.Run("sparktune", "show", u.only().ID).Stdout; strings.Contains(shown, "\x1b") {
		t.Errorf("it showed %q", shown)
	}
}

func TestAJobWithoutALogIsNotSaidToHaveNothingToSave(t *testing.T) {
	u := newUser(t)
	u.Run(line("run", []string{"spark-submit", "--master", "yarn", "--deploy-mode", "cluster", "etl.py"})...)
	if shown := u.Run("sparktune", "jobs").Stdout; !strings.Contains(shown, "no log") {
		t.Errorf("it showed %q", shown)
	}
}
