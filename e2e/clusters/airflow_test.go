package clusters

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/submit"
	"github.com/sparktune/sparktune/internal/tuning"
)

func TestAirflowRunsAndKillsAJobThroughTheLink(t *testing.T) {
	python := os.Getenv("SPARKTUNE_TEST_AIRFLOW")
	if python == "" {
		t.Skip("SPARKTUNE_TEST_AIRFLOW is not set; make bench-production installs Airflow and sets it")
	}
	s, rm := startYARN(t)
	u := s.user(t, "--deploy-mode", "cluster", "--conf", "spark.sparktune.job=dag")
	u.Run("sparktune", "link", "links")
	u.WriteScript("links/yarn", "#!/bin/sh\nshift\nexec java -cp \"$HADOOP_CONF_DIR:$SPARK_HOME/jars/*\" org.apache.hadoop.yarn.client.cli.ApplicationCLI application \"$@\"\n")
	u.Environ = append(u.Environ, "PATH="+u.Dir+"/links:"+submit.Getenv(u.Environ, "PATH"), "AIRFLOW_HOME="+u.Dir+"/airflow",
		`AIRFLOW_CONN_SPARK_DEFAULT={"conn_type": "spark", "host": "yarn", "extra": {"deploy-mode": "cluster"}}`)
	script, _ := filepath.Abs("testdata/airflow_task.py")
	task := []string{python, script, s.jar, filepath.Join(u.Dir, "ledger")}

	u.recommend(hanging)
	wait, _ := u.start(task)
	u.awaitLedger("9")
	u.Write("kill", "")
	wait()
	rm.awaitIdle(t)
	u.expect(tuning.Tuned, job.Cancelled)

	u.Run("rm", "kill")
	u.Run("sparktune", "pause", "dag")
	u.Run(task...)
	if u.expect(tuning.Paused, job.Cancelled, job.Succeeded); u.ledger() != "9 own" {
		t.Errorf("the ledger is %q", u.ledger())
	}
}
