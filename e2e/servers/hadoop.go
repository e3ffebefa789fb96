package servers

import (
	"path/filepath"
	"testing"
)

// Hadoop runs one of the programs in the folder hadoop, and returns the folder with a client's files.
func Hadoop(tb testing.TB, class string, args ...string) string {
	tb.Helper()
	classes, dir := Installed(tb, "SPARKTUNE_TEST_HADOOP", "Maven"), tb.TempDir()
	Serve(tb, dir, exists(filepath.Join(dir, "core-site.xml")), append([]string{
		"java", "-Xmx1g", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Djava.net.preferIPv4Stack=true", "-Djava.io.tmpdir=" + dir,
		"--add-opens=java.base/java.lang=ALL-UNNAMED", "-cp", classes + ":" + classes + "/jars/*", class,
	}, args...)...)
	return dir
}
