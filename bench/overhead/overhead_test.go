// Package overhead measures what sparktune run adds to a launch.
package overhead

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sparktune/sparktune/e2e/sparktest"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

// BenchmarkRun starts a launcher that only prints the time, alternately by itself and through
// sparktune with a recommendation to apply. Spark's real installation is read, but not started.
func BenchmarkRun(b *testing.B) {
	statement := "SELECT region, sum(cents) FROM sales WHERE day = '2027-01-31' AND id IN (1, 2, 3) GROUP BY region;\n"
	for name, command := range map[string][]string{
		"script":      {"spark-submit", "--master", "yarn", "--executor-memory", "4g", "etl.py", "--date", "2027-01-31"},
		"500MB-jar":   {"spark-submit", "--master", "yarn", "--class", "com.example.Etl", "etl.jar", "--date", "2027-01-31"},
		"10kB-of-SQL": {"spark-sql", "--master", "yarn", "-f", "usual.sql"},
		"1MB-of-SQL":  {"spark-sql", "--master", "yarn", "-f", "large.sql"},
	} {
		b.Run(name, func(b *testing.B) {
			sh := sparktest.Find(b, "4").NewShell(b)
			sh.Write("conf/spark-defaults.conf", "spark.executor.cores 4\nspark.sql.shuffle.partitions 400\n")
			sh.Write("etl.py", strings.Repeat("frame = frame.withColumn('total', frame.price * frame.quantity)\n", 500))
			sh.Write("usual.sql", strings.Repeat(statement, 100))
			sh.Write("large.sql", strings.Repeat(statement, 10_000))
			sh.Write("etl.jar", "")
			if err := os.Truncate(filepath.Join(sh.Dir, "etl.jar"), 500<<20); err != nil {
				b.Fatal(err)
			}
			command = onClock(sh, command)
			sh.Recommend(sparkconf.Settings{sparkconf.ShufflePartitions: "64"}, command...)

			measure(b, sh, "run", command, "applying")
		})
	}
}

// onClock gives a command a launcher that only prints the time.
func onClock(sh *sparktest.Shell, command []string) []string {
	sh.WriteScript(filepath.Join("clock", command[0]), "#!/bin/sh\ndate +%s%N\n")
	return append([]string{filepath.Join(sh.Dir, "clock", command[0])}, command[1:]...)
}

func measure(b *testing.B, sh *sparktest.Shell, verb string, command []string, expected string) {
	var before, total []float64
	for b.Loop() {
		bareStart, bareEnd, _ := timed(sh, command)
		start, end, said := timed(sh, append(strings.Fields("sparktune "+verb+" --"), command...))
		if !strings.Contains(said, expected) {
			b.Fatalf("it did not say %q: %s", expected, said)
		}
		before, total = append(before, start-bareStart), append(total, end-bareEnd)
	}
	b.ReportMetric(0, "ns/op")
	for unit, values := range map[string][]float64{"ms-before-launch": before, "ms-in-all": total} {
		slices.Sort(values)
		b.ReportMetric(values[len(values)/2], fmt.Sprint("median-", unit))
		b.ReportMetric(values[len(values)*95/100], fmt.Sprint("p95-", unit))
	}
}

// timed returns the milliseconds until the launcher ran, and until the command ended.
func timed(sh *sparktest.Shell, argv []string) (start, end float64, stderr string) {
	began := time.Now()
	result := sh.Run(argv...)
	ended := time.Now()
	launched, err := strconv.ParseInt(strings.TrimSpace(result.Stdout), 10, 64)
	if err != nil {
		sh.Fatal(err)
	}
	return float64(launched-began.UnixNano()) / 1e6, float64(ended.Sub(began)) / 1e6, result.Stderr
}
