package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sparktune/sparktune/e2e/sparktest"
	"github.com/sparktune/sparktune/internal/sparkconf"
	"github.com/sparktune/sparktune/internal/tuning"
)

// With these settings, and only with them, failingRows fails in its tasks.
var breaking = sparkconf.Settings{sparkconf.DefaultParallelism: "7"}

const failingRows = "SELECT id FROM range(14) WHERE assert_true(spark_partition_id() < 6) IS NULL"

// localUser runs beside others, once the tests that measure have ended.
func localUser(t *testing.T, spark sparktest.Spark) *sparktest.Shell {
	t.Parallel()
	sh := spark.NewShell(t)
	sh.Write("conf/spark-defaults.conf", "spark.master local[2]\nspark.ui.enabled false\nspark.sql.catalogImplementation in-memory\n")
	return sh
}

func TestAFailedOverwriteFallsBackAndPrintsItsRowsOnce(t *testing.T) {
	sparktest.Each(t, func(t *testing.T, spark sparktest.Spark) {
		sh := localUser(t, spark)
		out := filepath.Join(sh.Dir, "out")
		command := []string{"spark-sql", "-e", "SELECT 'early'; INSERT OVERWRITE DIRECTORY '" + out + "' USING csv " + failingRows}
		id := sh.Recommend(breaking, command...)

		result := sh.Run(append([]string{"sparktune", "run", "--"}, command...)...)
		if !strings.Contains(result.Stderr, "running your own command now") || strings.Count(result.Stdout, "early") != 1 {
			t.Errorf("it printed %q", result.Stdout)
		}
		if rows := csvLines(t, out); len(rows) != 14 || len(slices.Compact(rows)) != 14 {
			t.Errorf("the output is %q", rows)
		}
		if state := show(sh, id).State; state != tuning.Withdrawn {
			t.Errorf("the job is %s", state)
		}
	})
}

func TestAScriptThatHasAppendedIsNotRunAgain(t *testing.T) {
	sparktest.Each(t, func(t *testing.T, spark sparktest.Spark) {
		sh := localUser(t, spark)
		out := filepath.Join(sh.Dir, "out")
		sh.Write("out/part-earlier.csv", "0\n")
		command := []string{"spark-sql", "-e", "CREATE TEMPORARY VIEW sink (n INT) USING csv OPTIONS (path '" + out + "'); INSERT INTO sink VALUES (1); " + failingRows}
		id := sh.Recommend(breaking, command...)

		result := sh.Try(append([]string{"sparktune", "run", "--"}, command...)...)
		if result.Code == 0 || !strings.Contains(result.Stderr, "it is not run again") {
			t.Errorf("exit code %d after %q", result.Code, result.Stderr[max(len(result.Stderr)-300, 0):])
		}
		if rows := csvLines(t, out); !slices.Equal(rows, []string{"0", "1"}) {
			t.Errorf("the output is %q", rows)
		}
		if state := show(sh, id).State; state != tuning.Withdrawn {
			t.Errorf("the job is %s", state)
		}
	})
}

// The job is not declared safe, but a JVM that could not reserve its heap has run none of its code.
func TestAnApplicationWhoseJVMNeverStartedFallsBack(t *testing.T) {
	sh := localUser(t, sparktest.Find(t, "4"))
	sh.Write("append.py", "open('ledger', 'a').write('once')\n")
	sh.Recommend(sparkconf.Settings{sparkconf.DriverMemory: "900000000g"}, "spark-submit", "append.py")

	result := sh.Run("sparktune", "run", "--", "spark-submit", "append.py")
	if ledger := sh.Run("cat", "ledger").Stdout; ledger != "once" || !strings.Contains(result.Stderr, "running your own command now") {
		t.Errorf("the ledger is %q after %q", ledger, result.Stderr)
	}
}

// The script appends, and its log is empty: only Spark's own word shows that none of it ran.
func TestAScriptWhoseContextNeverStartedFallsBack(t *testing.T) {
	sh := localUser(t, sparktest.Find(t, "4"))
	out := filepath.Join(sh.Dir, "out")
	sh.Write("out/part-earlier.csv", "0\n")
	command := []string{"spark-sql", "-e", "CREATE TEMPORARY VIEW sink (n INT) USING csv OPTIONS (path '" + out + "'); INSERT INTO sink VALUES (1)"}
	sh.Recommend(sparkconf.Settings{sparkconf.OffHeapEnabled: "true"}, command...) // without a size

	sh.Run(append([]string{"sparktune", "run", "--"}, command...)...)
	if rows := csvLines(t, out); !slices.Equal(rows, []string{"0", "1"}) {
		t.Errorf("the output is %q", rows)
	}
}
