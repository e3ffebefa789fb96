package clusters

import (
	"path/filepath"
	"syscall"
	"testing"

	"github.com/sparktune/sparktune/e2e/sparktest"
	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/tuning"
)

func TestStandaloneClusterMode(t *testing.T) {
	s := newSite(t)
	cluster, logs := s.spark.StartCluster(t, 2, "2g"), t.TempDir()
	s.settings += "spark.master " + cluster.Master + "\nspark.submit.deployMode cluster\nspark.master.rest.enabled false\n" +
		"spark.eventLog.enabled true\nspark.eventLog.dir file:" + filepath.ToSlash(logs) + "\n"
	page := "spark.master.ui.port=" + cluster.WebPort

	t.Run("a failed driver is found out although its launcher exits with 0", func(t *testing.T) {
		u := s.user(t, "--conf", page)
		u.recommend(failing)
		u.Run(u.line("run")...)
		u.Run("sparktune", "settle", "--wait", "2m")
		u.expect(tuning.Withdrawn, job.Failed)
	})
	t.Run("without the master's page the log settles it", func(t *testing.T) {
		u := s.user(t)
		u.said(u.Try(u.line("doctor")...), "SPARK_MASTER_WEBUI_PORT")
		u.Run(u.line("run")...)
		u.Run("sparktune", "settle", "--wait", "2m")
		u.expect(tuning.Untuned, job.Succeeded)
	})
	t.Run("tune waits for each driver, and stops one that is interrupted", func(t *testing.T) {
		u := s.user(t, "--conf", page)
		wait, signal := u.start(u.line("tune --rerun-safe --space space.yml"))
		u.awaitLedger("own 9")
		signal(syscall.SIGTERM)
		u.said(wait(), "to resume")
		u.expect(tuning.Tuning, job.Succeeded, job.Cancelled)
		sparktest.Await(t, cluster.StatusURL, `"activedrivers" : [ ]`)
	})
}
