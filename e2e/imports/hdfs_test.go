package imports

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/spnego"

	"github.com/sparktune/sparktune/e2e/servers"
)

func TestHDFS(t *testing.T) {
	logs := realLogs(t)
	conf := servers.Hadoop(t, "MiniHdfs", logs)
	u := newUser(t, "HADOOP_CONF_DIR="+conf, "HADOOP_USER_NAME=alice")
	u.readsLikeLocal(t, logs, "hdfs://cluster/logs")
	equal(t, "the default file system", u.imports("hdfs:///logs").KnownRuns, finishedRealLogs)
	u.fails(1, "permission denied", "import", "hdfs:///private")

	unconfigured := newUser(t)
	unconfigured.Write("core-site.xml", "<configuration/>")
	equal(t, "by address", unconfigured.imports("hdfs://"+string(must(os.ReadFile(filepath.Join(conf, "active"))))+"/logs").NewRuns, finishedRealLogs)
	unconfigured.fails(1, "set HADOOP_CONF_DIR", "import", "hdfs:///logs")
}

func TestKerberos(t *testing.T) {
	logs := realLogs(t)
	conf := servers.Hadoop(t, "MiniHdfs", logs, servers.FreePort(t))
	with := func(t *testing.T, variable, file string) user {
		return newUser(t, "HADOOP_CONF_DIR="+conf, "KRB5_CONFIG="+conf+"/krb5.conf", variable+"=FILE:"+filepath.Join(conf, file))
	}
	t.Run("keytab", func(t *testing.T) {
		with(t, "KRB5_CLIENT_KTNAME", "alice.keytab").readsLikeLocal(t, logs, "hdfs://cluster/logs")
	})
	t.Run("ticket", func(t *testing.T) {
		equal(t, "new runs", with(t, "KRB5CCNAME", "alice.ticket").imports("hdfs:///logs").NewRuns, finishedRealLogs)
	})
	t.Run("no ticket", func(t *testing.T) {
		with(t, "KRB5CCNAME", "absent").fails(1, "run kinit", "import", "hdfs:///logs")
	})
	t.Run("SPNEGO", func(t *testing.T) {
		noApplications := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("[]")) })
		server := httptest.NewServer(spnego.SPNEGOKRB5Authenticate(noApplications, must(keytab.Load(filepath.Join(conf, "server.keytab")))))
		defer server.Close()
		url := strings.Replace(server.URL, "127.0.0.1", "localhost", 1)
		with(t, "KRB5_CLIENT_KTNAME", "alice.keytab").imports(url)
		with(t, "KRB5CCNAME", "absent").fails(1, "run kinit", "import", url)
	})
}
