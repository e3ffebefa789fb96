package faults

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// submitToYARN leaves the stand-in's application where fakeYARN finds it, with the time at which it will end.
func submitToYARN(dir string, a act) {
	if tag := regexp.MustCompile(`sparktune-[\da-f-]{36}`).FindString(strings.Join(os.Args, " ")); tag != "" {
		draft := filepath.Join(dir, "draft-"+tag)
		_ = os.WriteFile(draft, []byte(time.Now().Add(a.Sleep).Format(time.RFC3339Nano)), 0o600)
		_ = os.Rename(draft, filepath.Join(dir, "applications", tag))
	}
}

// applicationState is that of the application with a tag, which outlives its launcher.
func (u user) applicationState(tag string) string {
	text, err := os.ReadFile(filepath.Join(u.Dir, "applications", tag))
	switch end, unreadable := time.Parse(time.RFC3339Nano, string(text)); {
	case err != nil:
		return ""
	case unreadable != nil:
		return "KILLED"
	case end.After(time.Now()):
		return "RUNNING"
	}
	return "FINISHED"
}

func (u user) runningApplications() (count int) {
	for _, entry := range must(os.ReadDir(filepath.Join(u.Dir, "applications"))) {
		if u.applicationState(entry.Name()) == "RUNNING" {
			count++
		}
	}
	return count
}

// fakeYARN starts a ResourceManager's REST API, and returns a command that runs there in cluster mode.
func (u user) fakeYARN() []string {
	u.Run("mkdir", "applications", "logs")
	mux := http.NewServeMux()
	mux.HandleFunc("GET /ws/v1/cluster/apps", func(w http.ResponseWriter, r *http.Request) {
		tag := r.FormValue("applicationTags")
		if state := u.applicationState(tag); state == "" {
			fmt.Fprint(w, `{"apps": null}`)
		} else {
			// The stand-in's logs all have this in their names.
			fmt.Fprintf(w, `{"apps": {"app": [{"id": "local", "state": %q, "finalStatus": "SUCCEEDED", "runningContainers": 2}]}}`, state)
		}
	})
	mux.HandleFunc("PUT /ws/v1/cluster/apps/local/state", func(w http.ResponseWriter, _ *http.Request) {
		for _, entry := range must(os.ReadDir(filepath.Join(u.Dir, "applications"))) {
			if u.applicationState(entry.Name()) == "RUNNING" {
				u.Write(filepath.Join("applications", entry.Name()), "killed")
			}
		}
		fmt.Fprint(w, "{}")
	})
	server := httptest.NewServer(mux)
	u.Cleanup(server.Close)
	return []string{
		"spark-submit", "--master", "yarn", "--deploy-mode", "cluster", "--conf", "spark.hadoop.yarn.resourcemanager.webapp.address=" + server.Listener.Addr().String(),
		"--conf", "spark.eventLog.enabled=true", "--conf", "spark.eventLog.dir=file:" + u.Dir + "/logs", "etl.py",
	}
}
