// Package faults measures explain against real Spark: its findings on jobs with a planted fault, and
// its predictions for other executor counts. It runs only under make bench-findings.
package faults

import (
	"cmp"
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/sparktune/sparktune/bench/warm"
	"github.com/sparktune/sparktune/e2e/sparktest"
	"github.com/sparktune/sparktune/internal/diagnose"
	"github.com/sparktune/sparktune/internal/eventlog"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

var (
	labDir     = flag.String("lab", "", "the folder for Spark's copy, the data and the logs; without it nothing runs")
	sparkMajor = flag.String("spark", "4", "the major version of Spark")
	reuse      = flag.Bool("reuse", false, "take a run's log from the folder if it is there and had the same settings")
)

// lab runs jobs from a folder of its own, so that a log names no path or user of this machine.
type lab struct {
	t      *testing.T
	dir    string
	spark  sparktest.Spark
	master string
}

// request is one run of a job.
type request warm.Request

func (r request) with(settings sparkconf.Settings) request {
	r.Conf = r.Conf.Merge(settings)
	return r
}

// onCluster is the master of a request that needs executors of its own.
const onCluster = "cluster"

func newLab(t *testing.T) *lab {
	if *labDir == "" {
		t.Skip("it runs real Spark for many minutes; use make bench-findings")
	}
	l := &lab{t: t, dir: filepath.Join(*labDir, "spark"+*sparkMajor)}
	l.spark.Home = filepath.Join(l.dir, "home")
	const setUp = `mkdir -p "$1/logs" && cp ./*.py "$1" &&
		{ test -d "$1/home" || cp -RLl "$2" "$1/home" || { rm -rf "$1/home" && cp -RL "$2" "$1/home"; }; }`
	if output, err := exec.Command("sh", "-c", setUp, "sh", l.dir, sparktest.Find(t, *sparkMajor).Home).CombinedOutput(); err != nil {
		t.Fatalf("setting up %s: %v\n%s", l.dir, err, output)
	}
	return l
}

// run returns the diagnosis of a real run, whose log stays in the lab under a name.
func (l *lab) run(t *testing.T, name string, r request) *diagnose.Diagnosis {
	t.Helper()
	line, err := json.Marshal(r)
	must(t, err)
	log := l.logPath(name)
	if asked, _ := os.ReadFile(log + ".request"); !*reuse || string(asked) != string(line) {
		folder := l.t.TempDir()
		l.submit(t, r.with(sparkconf.Settings{sparkconf.EventLogEnabled: "true", sparkconf.EventLogDir: folder}))
		written, _ := filepath.Glob(filepath.Join(folder, "[^.]*"))
		if len(written) != 1 {
			t.Fatalf("%s wrote %d logs; see %s/driver.txt", name, len(written), l.dir)
		}
		text, err := os.ReadFile(written[0])
		must(t, err)
		must(t, os.WriteFile(log, text, 0o644))
		must(t, os.WriteFile(log+".request", line, 0o644))
	}
	summaries, err := eventlog.Read(t.Context(), os.DirFS(filepath.Dir(log)), name)
	must(t, err)
	return diagnose.Diagnose(summaries[0])
}

func (l *lab) logPath(name string) string { return filepath.Join(l.dir, "logs", name) }

func (l *lab) submit(t *testing.T, r request) {
	t.Helper()
	r.Conf = sparkconf.Settings{
		sparkconf.Master: "local[2]", "spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false",
		"spark.eventLog.compress": "false", "spark.eventLog.rolling.enabled": "false", "spark.executorEnv.PYTHONPATH": l.dir,
	}.Merge(r.Conf)
	if r.Conf[sparkconf.Master] == onCluster {
		if l.master == "" {
			l.master = l.spark.StartCluster(l.t, 16, "16g").Master
		}
		r.Conf[sparkconf.Master] = l.master
	}
	driver := warm.Start(l.t, l.spark, l.dir, cmp.Or(r.Conf[sparkconf.DriverMemory], "1g"))
	const prepare = "fault_jobs.prepare"
	prepared, err := driver.Runs(prepare)
	must(t, err)
	if prepared == 0 {
		_, err = driver.Run(t.Context(), warm.Request{Job: prepare, Conf: sparkconf.Settings{sparkconf.Master: "local[2]", "spark.ui.enabled": "false"}})
		must(t, err)
	}
	// Some jobs fail on purpose, and the log says which.
	_, err = driver.Run(t.Context(), warm.Request(r))
	must(t, err)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}
