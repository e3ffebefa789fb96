package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sparktune/sparktune/e2e/sparktest"
	"github.com/sparktune/sparktune/internal/eventlog"
	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/report"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

// copiedSettings are what a job inherits from a far larger one.
const copiedSettings = "spark.sql.shuffle.partitions 1000\nspark.sql.adaptive.enabled false\n"

// onCluster gives a user a cluster, visits.csv, and a site configuration.
func onCluster(t *testing.T, spark sparktest.Spark, settings string) (sh *sparktest.Shell, cluster sparktest.Cluster, visitors []map[int]bool) {
	sh, cluster = spark.NewShell(t), spark.StartCluster(t, 2, "2g")
	sh.Write("conf/spark-defaults.conf", "spark.master "+cluster.Master+"\nspark.ui.enabled false\nspark.executor.extraJavaOptions "+sparktest.QuickStart+"\n"+settings)
	var rows strings.Builder
	for range 7 {
		visitors = append(visitors, map[int]bool{})
	}
	for i := range 5000 {
		visitor, page := i*i%1013, i%7
		visitors[page][visitor] = true
		fmt.Fprintf(&rows, "%d,%d\n", visitor, page)
	}
	sh.Write("visits.csv", rows.String())
	return sh, cluster, visitors
}

func expectedLines(visitors []map[int]bool, separator string) (lines []string) {
	for page, seen := range visitors {
		lines = append(lines, fmt.Sprint(page, separator, len(seen)))
	}
	return lines
}

func sortedLines(text string) []string {
	return slices.Sorted(slices.Values(strings.Split(strings.TrimSpace(text), "\n")))
}

func csvLines(t *testing.T, dir string) []string {
	t.Helper()
	parts, _ := filepath.Glob(filepath.Join(dir, "part-*"))
	var all []byte
	for _, part := range parts {
		data, err := os.ReadFile(part)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, data...)
	}
	return sortedLines(string(all))
}

func tune(sh *sparktest.Shell, args ...string) (result report.Tuning) {
	sh.Helper()
	output := sh.Run(append([]string{"sparktune", "tune", "--json"}, args...)...)
	sh.Log(output.Stderr)
	decode(sh, output.Stdout, &result)
	return result
}

func show(sh *sparktest.Shell, id string) (details report.Details) {
	sh.Helper()
	decode(sh, sh.Run("sparktune", "show", "--json", id).Stdout, &details)
	return details
}

// checkTunedRun looks in the event log of the job's latest run for the recommended values.
func checkTunedRun(t *testing.T, sh *sparktest.Shell, result report.Tuning, logs string) {
	t.Helper()
	history := show(sh, result.Job).History
	last := history[len(history)-1]
	if last.Role != job.Production || last.Outcome != job.Succeeded || last.AppID == "" {
		t.Fatalf("the run was recorded as %+v", last)
	}
	found, _ := filepath.Glob(filepath.Join(sh.Dir, logs, "*"+last.AppID))
	if len(found) != 1 {
		t.Fatalf("logs of %s: %q", last.AppID, found)
	}
	head, err := eventlog.ReadHead(t.Context(), os.DirFS(filepath.Dir(found[0])), filepath.Base(found[0]))
	if err != nil {
		t.Fatal(err)
	}
	for key, value := range result.Recommended.Merge(sparkconf.Settings{sparkconf.JobKey: result.Job}) {
		if head.Properties[key] != value {
			t.Errorf("the log has %s=%q, not %q", key, head.Properties[key], value)
		}
	}
}

func requireGain(t *testing.T, result report.Tuning) {
	t.Helper()
	if result.Recommended == nil || result.Speedup.Low <= 1 || result.Evidence.Tuned.Cost(sparkconf.Prices{}) > result.Evidence.Baseline.Cost(sparkconf.Prices{}) {
		t.Fatalf("no proven gain: %s: %+v", result.Reason, result.Evidence)
	}
	t.Logf("%v: %+v", result.Recommended, *result.Speedup)
}

// The query logs to a folder of the user's own, and needs no declaration.
func TestAQueryIsTunedAndRun(t *testing.T) {
	sparktest.Mainly(t, "3", func(t *testing.T, spark sparktest.Spark) {
		sh, _, visitors := onCluster(t, spark, copiedSettings+"spark.eventLog.enabled true\nspark.eventLog.dir logs\n")
		sh.Write("logs/notes.txt", "not a log")
		sh.Write("pages.sql", "-- visitors by page\nCREATE TEMPORARY VIEW visits (visitor INT, page INT) USING csv OPTIONS (path '${hivevar:input}');\n"+
			"SELECT page, count(DISTINCT visitor) FROM visits WHERE '${day}' > '' GROUP BY page;\n")
		command := func(day string) []string {
			return []string{"--", "spark-sql", "-f", "pages.sql", "--hivevar", "input=" + filepath.Join(sh.Dir, "visits.csv"), "-d", "day=" + day}
		}
		result := tune(sh, append([]string{"--runs", "5"}, command("2027-01-30")...)...)
		requireGain(t, result)

		output := sh.Run(append([]string{"sparktune", "run"}, command("2027-01-31")...)...).Stdout
		if got, want := sortedLines(output), expectedLines(visitors, "\t"); !slices.Equal(got, want) {
			t.Errorf("the tuned run printed %q, not %q", got, want)
		}
		checkTunedRun(t, sh, result, "logs")
	})
}

// The application does not log, so sparktune switches that on, here in a path with a space.
func TestAnApplicationIsTunedAndRun(t *testing.T) {
	sparktest.Slow(t) // The demo's test tunes an application too.
	sparktest.Each(t, func(t *testing.T, spark sparktest.Spark) {
		sh, _, visitors := onCluster(t, spark, copiedSettings)
		sh.Environ = append(sh.Environ, "SPARKTUNE_HOME=my store")
		script, _ := filepath.Abs("testdata/visits.py")
		command := []string{"--", "spark-submit", "--executor-memory", "900m", script, filepath.Join(sh.Dir, "visits.csv"), filepath.Join(sh.Dir, "out")}
		result := tune(sh, append([]string{"--runs", "5", "--rerun-safe"}, command...)...)
		requireGain(t, result)
		untuned := csvLines(t, filepath.Join(sh.Dir, "out")) // a search ends on the user's own settings

		sh.Run("rm", "-r", "out")
		sh.Run(append([]string{"sparktune", "run"}, command...)...)
		if got := csvLines(t, filepath.Join(sh.Dir, "out")); !slices.Equal(got, untuned) || !slices.Equal(got, expectedLines(visitors, ",")) {
			t.Errorf("the tuned run wrote %q, and the untuned one %q", got, untuned)
		}
		checkTunedRun(t, sh, result, "my store/runs/*/events")
	})
}

// The trial's executor fits on no worker, so it would wait for ever, with its overwrite begun.
func TestAHopelessTrialIsStoppedOnTheClusterAndTheOutputRestored(t *testing.T) {
	sparktest.Slow(t)
	sh, cluster, visitors := onCluster(t, sparktest.Find(t, "4"), "spark.sql.shuffle.partitions 2\n")
	sh.Write("space.yml", "spark.executor.memory:\n  choices: [8, 16]\n  default_value: 8\n  type: int\n  unit: G\n")
	script, _ := filepath.Abs("testdata/visits.py")
	result := tune(sh, "--rerun-safe", "--space", "space.yml", "--", "spark-submit", script, filepath.Join(sh.Dir, "visits.csv"), filepath.Join(sh.Dir, "out"))

	var outcomes []job.Outcome
	for _, run := range result.Runs {
		outcomes = append(outcomes, run.Outcome)
	}
	if want := []job.Outcome{job.Succeeded, job.Stopped, job.Succeeded}; !slices.Equal(outcomes, want) || result.Recommended != nil {
		t.Errorf("the runs were %v, not %v; recommended: %v", outcomes, want, result.Recommended)
	}
	if got := csvLines(t, filepath.Join(sh.Dir, "out")); !slices.Equal(got, expectedLines(visitors, ",")) {
		t.Errorf("the output is %q", got)
	}
	sparktest.Await(t, cluster.StatusURL, `"activeapps" : [ ]`)

	// Once the master's page is known, such a trial is not launched at all.
	sh.Environ = append(sh.Environ, "SPARK_MASTER_WEBUI_PORT="+cluster.WebPort)
	result = tune(sh, "--job", "informed", "--rerun-safe", "--space", "space.yml", "--", "spark-submit", script, filepath.Join(sh.Dir, "visits.csv"), filepath.Join(sh.Dir, "out"))
	if len(result.Runs) != 1 || !strings.Contains(result.Reason, "no setting of this job may be changed") {
		t.Errorf("after %d runs: %s", len(result.Runs), result.Reason)
	}
}
