package faults

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sparktune/sparktune/e2e/servers"
	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/sparkconf"
	"github.com/sparktune/sparktune/internal/tuning"
)

// saying starts a ResourceManager that gives every application the state that it is told to, and returns a command for it.
func (u user) saying(state *atomic.Value, logs string, options ...string) []string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"apps": {"app": [{"id": "application", "state": %q, "diagnostics": "cannot log in as etl/Zq81hunter2"}]}}`, state.Load())
	}))
	u.Cleanup(server.Close)
	return slices.Concat([]string{
		"spark-submit", "--master", "yarn", "--conf", "spark.hadoop.yarn.resourcemanager.webapp.address=" + server.Listener.Addr().String(),
		"--conf", "spark.eventLog.enabled=true", "--conf", "spark.eventLog.dir=" + logs,
	}, options, []string{"etl.py", "--password", "Zq81hunter2"})
}

func state(first string) (value *atomic.Value) {
	value = &atomic.Value{}
	value.Store(first)
	return value
}

var detached = []string{"--deploy-mode", "cluster", "--conf", sparkconf.YarnWaits + "=false"}

// hangingHDFS returns a log folder that never answers, and the way to make it refuse.
func (u user) hangingHDFS() (string, *servers.Proxy) {
	server := httptest.NewServer(nil)
	u.Cleanup(server.Close)
	proxy := servers.NewProxy(u.t, server.Listener.Addr().String())
	proxy.Break(0, false)
	return "hdfs://" + proxy.Address + "/logs", proxy
}

func TestTheClustersWordStandsWhileTheLogHangs(t *testing.T) {
	t.Run("on a job that was killed there", func(t *testing.T) {
		u := newUser(t, act{NoLog: true, Exit: 1})
		logs, hdfs := u.hangingHDFS()
		command := u.saying(state("KILLED"), logs)
		u.Recommend(proven, command...)
		hdfs.Break(0, true)
		u.expect(1, "", line("run --rerun-safe", command))
		u.expectLaunches("T", command)
		u.expectState(tuning.Tuned)
	})
	t.Run("on a job that failed after its launcher had gone", func(t *testing.T) {
		u, says := newUser(t, act{NoLog: true}), state("KILLED")
		logs, hdfs := u.hangingHDFS()
		command := u.saying(says, logs, detached...)
		u.Recommend(proven, command...)
		says.Store("RUNNING")
		u.Run(line("run", command)...)
		says.Store("FAILED")
		hdfs.Break(0, true)
		next := u.start(2, line("run", command))
		_ = next.Process.Kill()
		hdfs.Break(0, false)
		u.expectLaunches("TO", command)
		if shown := u.sparktune("show --json etl.py"); strings.Contains(shown, "hunter2") || !strings.Contains(shown, `"failed"`) {
			t.Error(shown)
		}
	})
}

func TestAnImportSettlesARunWhoseMachineHasGone(t *testing.T) {
	u, says := newUser(t, doing(work{Input: 9, Fails: true})), state("KILLED")
	u.Run("mkdir", "logs")
	command := u.saying(says, "file:"+u.Dir+"/logs", detached...)
	u.Recommend(proven, command...)
	says.Store("RUNNING")
	u.Run(line("run", command)...)
	u.Run("rm", "-r", "store/outbox")
	u.sparktune("import logs")
	u.expectOutcomes(u.only().History, job.Cancelled, job.Failed)
	u.expectState(tuning.Withdrawn)
}
