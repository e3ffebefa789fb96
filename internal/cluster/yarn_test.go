package cluster

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/sparktune/sparktune/e2e/servers"
	"github.com/sparktune/sparktune/internal/remote"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

func TestTheResourceManagerThatIsUpAnswers(t *testing.T) {
	active := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"apps": {"app": [{"id": "a", "state": "FINISHED", "finalStatus": "FAILED", "startedTime": 1000, "launchTime": 61000, "finishedTime": 71000}]}}`)
	}))
	defer active.Close()
	_, port, _ := net.SplitHostPort(active.Listener.Addr().String())
	text, dir := "\ufeff<?xml version=\"1.0\"?>\r\n<configuration>\r\n", t.TempDir()
	for name, value := range map[string]string{
		"ha.enabled": "true", "ha.rm-ids": "down, up", "webapp.address.down": "127.0.0.1:" + servers.FreePort(t),
		"hostname.up": "127.0.0.1", "webapp.address.up": "${yarn.resourcemanager.hostname.up}:" + port,
	} {
		text += fmt.Sprintf("<property><name>yarn.resourcemanager.%s</name><value>\r\n %s </value></property>\r\n", name, value)
	}
	if err := os.WriteFile(filepath.Join(dir, "yarn-site.xml"), []byte(text+"</configuration>"), 0o600); err != nil {
		t.Fatal(err)
	}
	site := remote.Site{Getenv: func(name string) string { return map[string]string{"YARN_CONF_DIR": dir}[name] }}
	yarn, err := Open(t.Context(), sparkconf.Conf{Values: sparkconf.Settings{sparkconf.Master: "yarn"}}, site)
	if err != nil {
		t.Fatal(err)
	}
	defer yarn.Close()
	if status, err := yarn.Status(t.Context(), App{RunID: "run"}); err != nil || status.State != Failed || status.Seconds != 10 || status.Waited != 60 {
		t.Errorf("%+v, %v", status, err)
	}
}
