// Package demo carries a sample job and the script that makes its data.
package demo

import (
	"embed"
	"os"
	"strconv"
)

//go:embed sample/*.py sample/spark.conf
var sample embed.FS

// DefaultOrders is sized so that a run takes about half a minute on two cores.
const DefaultOrders = 1_000_000

// Commands are what the demo runs, in its folder.
type Commands struct {
	Generate, Job []string
}

// Unpack writes the sample into a folder.
func Unpack(dir, launcher string, orders int) (Commands, error) {
	// A properties file of its own also keeps the machine's spark-defaults.conf out of the demo.
	submit := func(script string, args ...string) []string {
		return append([]string{launcher, "--properties-file", "sample/spark.conf", "sample/" + script}, args...)
	}
	return Commands{Generate: submit("generate.py", "data", strconv.Itoa(orders)), Job: submit("sales_report.py", "data", "output")}, os.CopyFS(dir, sample)
}
