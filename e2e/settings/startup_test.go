package settings

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sparktune/sparktune/e2e/servers"
	"github.com/sparktune/sparktune/e2e/sparktest"
)

func TestCheckAgreesWithSparksStartUp(t *testing.T) {
	sparktest.Mainly(t, "4", func(t *testing.T, spark sparktest.Spark) {
		sh, port, webPort := spark.NewShell(t), servers.FreePort(t), servers.FreePort(t)
		// A master without workers makes the checks of a cluster, and starts no executor.
		spark.Serve(t, []string{"SPARK_DAEMON_JAVA_OPTS=" + sparktest.QuickStart, "SPARK_MASTER_OPTS=-Dspark.master.rest.enabled=false"},
			"org.apache.spark.deploy.master.Master", "--host", "127.0.0.1", "--port", port, "--webui-port", webPort)
		sh.Write("conf/spark-defaults.conf", "spark.ui.enabled false\nspark.master spark://127.0.0.1:"+port+"\n")
		application := []string{"--class", "StartUp", sh.Jar(spark, "testdata/StartUp.java")}
		submit := func(options []string) []string { return slices.Concat([]string{"spark-submit"}, options, application) }
		sparktest.Await(t, "http://127.0.0.1:"+webPort+"/json/", "ALIVE")

		counts := map[bool]int{}
		agree := func(options []string, starts bool, why string) {
			checked := sh.Try(append([]string{"sparktune", "check", "--"}, submit(options)...)...)
			if counts[starts]++; (checked.Code == 0) != starts {
				t.Errorf("%s\nSpark: %.300s\ncheck: %s%s", options, why, checked.Stdout[max(len(checked.Stdout)-300, 0):], checked.Stderr)
			}
		}
		text, _ := os.ReadFile("testdata/configurations.txt")
		var lines []string
		for line := range strings.Lines(string(text)) {
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
				lines = append(lines, "spark."+strings.ReplaceAll(line, " ", " spark."))
			}
		}
		sh.Write("configurations", strings.Join(lines, "\n"))
		outcomes := strings.Split(sh.Run(append(submit(nil), "configurations")...).Stdout, "\n")
		for i, line := range lines {
			agree(strings.Fields("--conf "+strings.ReplaceAll(line, " ", " --conf ")), outcomes[i] == "starts", outcomes[i])
		}

		// These are for the launcher, or for the JVM that it starts.
		for _, options := range []string{
			"--driver-memory 4096", "--driver-memory 1gb", "--driver-memory 1Gi", "--driver-memory 300m", "--driver-java-options -Xmx2g", "--master yarn-cluster", "--master local[0]",
			"--master local --deploy-mode cluster", "--executor-cores 0", "--num-executors 0", "--num-executors 0 --conf spark.dynamicAllocation.enabled=true",
			"--driver-memory 600M --master local[1,2] --conf -spark.driver.memory=1",
		} {
			result := sh.Try(submit(strings.Fields(options))...)
			agree(strings.Fields(options), result.Code == 0, result.Stderr)
		}
		if t.Logf("%d faulty and %d sound", counts[false], counts[true]); min(counts[false], counts[true]) < 50 {
			t.Error("that is too few")
		}
	})
}
