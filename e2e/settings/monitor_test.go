package settings

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/sparktune/sparktune/e2e/servers"
	"github.com/sparktune/sparktune/e2e/sparktest"
)

func TestTheMonitorWritesToTheDriversAndTheExecutorsLogs(t *testing.T) {
	sparktest.Mainly(t, "4", func(t *testing.T, spark sparktest.Spark) {
		sh, cluster := spark.NewShell(t), spark.StartCluster(t, 1, "1g")
		sh.Write("conf/spark-defaults.conf", sparktest.Small+"spark.plugins Idle\nspark.master "+cluster.Master+"\n")
		// The third command leaves an orphan, and then hangs.
		commands := "echo 'one; two' ; head -c 200000 /dev/zero | tr '\\0' x; (sleep 600 & echo $! >>" + sh.Dir + "/orphans) && echo began && sleep 600; no-such-command;"
		job := []string{
			"sparktune", "run", "--", "spark-submit", "--conf", "spark.monitor.cmd=" + commands, "--conf", "spark.monitor.interval=2", "--conf", "spark.monitor.timeout=1",
			"--class", "Idle", sh.Jar(spark, "testdata/Idle.java"),
		}
		logs := map[string]string{"driver": sh.Run(append(job, "wait")...).Stderr}
		files, _ := filepath.Glob(filepath.Join(cluster.WorkDir, "*", "0", "stderr"))
		executors, _ := os.ReadFile(files[0])
		if logs["0"] = string(executors); !strings.Contains(logs["0"], "the user's own plugin has started") {
			t.Error("the user's plugin was dropped")
		}
		for id, log := range logs {
			var lines string
			for line := range strings.Lines(log) {
				if _, own, found := strings.Cut(line, "[monitor "+id+"] "); found {
					lines += own
				}
			}
			rest := lines
			for _, want := range []string{
				"$ echo 'one; two'\none; two\n[exited with 0]", "output is cut at 64 KiB", "began\n[timed out after 1 s", "not found\n[exited with 127]", "one; two\n",
			} {
				var found bool
				if _, rest, found = strings.Cut(rest, want); !found {
					t.Fatalf("the log of %s lacks %q, or has it out of order:\n%s", id, want, strings.ReplaceAll(lines, "xxxxxxxx", ""))
				}
			}
			if strings.Contains(lines, strings.Repeat("x", 64<<10+1)) {
				t.Errorf("the output of %s is not bounded", id)
			}
		}
		orphans, _ := os.ReadFile(filepath.Join(sh.Dir, "orphans"))
		for pid := range strings.FieldsSeq(string(orphans)) {
			servers.Eventually(t, "the monitor's child "+strconv.Quote(pid)+" has ended", func() bool {
				stat, err := os.ReadFile("/proc/" + pid + "/stat")
				return err != nil || strings.Contains(string(stat), ") Z ")
			})
		}

		if said := sh.Run(job...).Stderr; !strings.Contains(said, "executors are not monitored") {
			t.Errorf("with its own jars: %s", said)
		}
	})
}
