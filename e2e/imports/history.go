// Package imports tests import, and the remote locations of explain, against real servers. It
// lends its History Server to the benchmarks.
package imports

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sparktune/sparktune/e2e/servers"
	"github.com/sparktune/sparktune/e2e/sparktest"
)

// StartHistoryServer serves a folder of logs on loopback until the test ends, and returns its URL
// once it lists each of the applications.
func StartHistoryServer(tb testing.TB, spark sparktest.Spark, logs, memory string, appIDs ...string) string {
	tb.Helper()
	port := servers.FreePort(tb)
	options := fmt.Sprintf("SPARK_HISTORY_OPTS=-Dspark.history.ui.port=%s -Dspark.history.fs.logDirectory=file://%s", port, logs)
	spark.Serve(tb, []string{options, "SPARK_DAEMON_MEMORY=" + memory}, "org.apache.spark.deploy.history.HistoryServer")
	url := "http://127.0.0.1:" + port
	listed := ""
	for _, id := range appIDs {
		if quoted := `"` + id + `"`; !strings.Contains(listed, quoted) {
			listed = sparktest.Await(tb, url+"/api/v1/applications", quoted)
		}
	}
	return url
}
