package clusters

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/sparktune/sparktune/e2e/servers"
	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/tuning"
)

// kubelet plays the node that the API server lacks.
type kubelet struct {
	servers.Kubernetes
	user
}

func (k kubelet) call(method, path, body string) string {
	k.Helper()
	answer, err := k.Call(method, path, body)
	if err != nil {
		k.Fatal(err)
	}
	return answer
}

func (k kubelet) pending() (paths []string) {
	var pods struct {
		Items []struct{ Metadata struct{ Name string } }
	}
	k.decode(k.call(http.MethodGet, "namespaces/default/pods?fieldSelector=status.phase%3DPending", ""), &pods)
	for _, pod := range pods.Items {
		paths = append(paths, "namespaces/default/pods/"+pod.Metadata.Name)
	}
	return paths
}

// next waits for a driver's pod, and for the launcher to have begun watching it.
func (k kubelet) next() string {
	k.Helper()
	servers.Eventually(k, "a driver is pending", func() bool { return len(k.pending()) > 0 })
	time.Sleep(2 * time.Second)
	return k.pending()[0]
}

// end has the next driver wait for an hour, run for a minute, and end.
func (k kubelet) end(code int, reason string) {
	k.Helper()
	at := func(after time.Duration) string { return time.Now().Add(after).UTC().Format(time.RFC3339) }
	k.call(http.MethodPatch, k.next()+"/status", fmt.Sprintf(
		`{"status": {"phase": %q, "containerStatuses": [{"name": "spark-kubernetes-driver", "state": {"terminated": {"exitCode": %d, "reason": %q, "startedAt": %q, "finishedAt": %q}}}]}}`,
		map[bool]string{true: "Succeeded", false: "Failed"}[code == 0], code, reason, at(time.Hour), at(time.Hour+time.Minute)))
}

func TestKubernetes(t *testing.T) {
	s, api := newSite(t), servers.StartKubernetes(t)
	s.jar, s.environ = "local:///steered.jar", []string{"KUBECONFIG=" + api.Kubeconfig}
	s.settings += "spark.master k8s://" + api.URL + "\nspark.submit.deployMode cluster\nspark.kubernetes.container.image spark\n"
	if _, err := api.Call(http.MethodPost, "nodes", `{"metadata": {"name": "node"}, "status": {"allocatable": {"memory": "8Gi"}}}`); err != nil {
		t.Fatal(err)
	}

	t.Run("a failed driver falls back although its launcher exits with 0", func(t *testing.T) {
		k := kubelet{api, s.user(t)}
		k.said(k.Run(k.line("doctor")...), "its largest machine has 7.2 GiB")
		k.recommend(failing)
		wait, _ := k.start(k.line("run --rerun-safe"))
		k.end(1, "Error")
		k.end(0, "Completed")
		k.said(wait(), "although its launcher exited with 0; running your own command now")
		if run := k.expect(tuning.Withdrawn, job.Failed, job.Unknown)[0]; run.Seconds != 60 || run.Waited < 3600 {
			t.Errorf("the queue's hour is held against it: %+v", run)
		}
	})
	t.Run("a deleted driver is a cancelled run", func(t *testing.T) {
		k := kubelet{api, s.user(t)}
		k.recommend(failing)
		wait, _ := k.start(k.line("run --rerun-safe"))
		k.call(http.MethodDelete, k.next(), "")
		wait()
		k.expect(tuning.Tuned, job.Cancelled)
	})
	t.Run("a driver that is killed for memory is repaired", func(t *testing.T) {
		const credentials = "spark.kubernetes.authenticate.submission."
		k := kubelet{api, s.user(t, "--conf", "spark.kubernetes.submission.waitAppCompletion=false",
			"--conf", credentials+"oauthTokenFile=token", "--conf", credentials+"caCertFile="+api.CAFile)}
		k.Environ = append(k.Environ, "KUBECONFIG="+k.Dir+"/absent")
		k.Write("token", api.Token)
		k.Run(k.line("run --learn")...)
		k.end(137, "OOMKilled")
		k.said(k.Run("sparktune", "settle"), "ran out of driver container memory")
		k.said(k.Run(k.line("run --learn --dry-run")...), "spark.driver.memoryOverhead=768m")
	})
	t.Run("a trial that no node takes is deleted", func(t *testing.T) {
		k := kubelet{api, s.user(t)}
		wait, _ := k.start(k.line("tune --rerun-safe --space space.yml --max-wait 8s --runs 1"))
		k.said(wait(), "gave the job no executor")
		if left := k.pending(); len(left) > 0 {
			t.Errorf("%s is left", left)
		}
	})
}
