// Package tuning measures the search against general optimisers on real Spark: see docs/search-benchmark.md.
// Its runs happen only under make bench-tuning.
package tuning

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"math"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/sparktune/sparktune/bench/warm"
	"github.com/sparktune/sparktune/e2e/sparktest"
	"github.com/sparktune/sparktune/internal/eventlog"
	"github.com/sparktune/sparktune/internal/ingest"
	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/secret"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

var (
	labDir   = flag.String("lab", "", "the folder for the data and for sparktune's results; without it nothing runs")
	onlyJobs = flag.String("jobs", "", "the jobs to run, such as tpch,remote_report/cost; all if empty")
	seeds    = flag.Int("seeds", 3, "the number of searches by each tuner on each job")
	serve    = flag.Bool("serve", false, "with -run Serve, keep Spark up for other runs of the benchmark, until interrupted")
)

// lab runs the jobs. Several processes may share one: they take turns.
type lab struct {
	t      *testing.T
	dir    string
	spark  sparktest.Spark
	master string
	// baselines holds each job's usual run with its own settings.
	baselines  map[string]run
	optimisers map[string]*optimiser
	binaries   map[string]string
	// pasts holds the store that each contest's searches of a seed start from.
	pasts map[string]string
}

// run is one launch.
type run struct {
	// Ranks places a peer's trial in the space. sparktune's runs have Settings and a Role.
	Ranks    []int              `json:"ranks,omitempty"`
	Settings sparkconf.Settings `json:"settings,omitempty"`
	Role     job.Role           `json:"role,omitempty"`
	Outcome  job.Outcome        `json:"outcome"`
	Seconds  float64            `json:"seconds"`
	Cost     float64            `json:"cost"`
	// ThinkMs is the time that a peer took to choose it.
	ThinkMs int64 `json:"think_ms,omitempty"`

	log string
}

func (r run) measure(objective job.Objective) float64 {
	if objective == job.Cost {
		return r.Cost
	}
	return r.Seconds
}

func newLab(t *testing.T) *lab {
	if *labDir == "" {
		t.Skip("it runs real Spark for hours; use make bench-tuning")
	}
	l := &lab{
		t: t, dir: *labDir, spark: sparktest.Find(t, "4"),
		baselines: map[string]run{}, optimisers: map[string]*optimiser{}, binaries: map[string]string{}, pasts: map[string]string{},
	}
	check(t, os.MkdirAll(l.dir, 0o755))
	for _, name := range []string{"jobs.py", "tables.py"} {
		check(t, os.WriteFile(l.path(name), must(os.ReadFile(filepath.Join("jobs", name)))(t), 0o644))
	}
	if served, err := os.ReadFile(l.path("master")); err == nil {
		l.master = string(served)
	}
	return l
}

func (l *lab) path(names ...string) string { return filepath.Join(l.dir, filepath.Join(names...)) }

// alone keeps the lab's other users waiting until the function that it returns is called.
func (l *lab) alone() (done func()) {
	lock := must(os.Create(l.path("lock")))(l.t)
	check(l.t, syscall.Flock(int(lock.Fd()), syscall.LOCK_EX))
	return func() {
		_ = lock.Close()
		time.Sleep(10 * time.Millisecond) // or this process would take the lock again before another woke
	}
}

// jvmOptions leave out the optimising compiler. On two cores it takes one of them for hundreds of runs,
// over which every job would grow faster whatever its settings.
const jvmOptions = "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=512m -XX:+UseParallelGC"

// siteSettings hold for every run.
var siteSettings = sparkconf.Settings{
	"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false",
	"spark.executor.extraJavaOptions": jvmOptions,
}

// settings is all that a job is launched with.
func (l *lab) settings(j benchJob) sparkconf.Settings {
	settings := siteSettings.Merge(j.own)
	if j.onCluster() {
		if l.master == "" {
			l.master = l.spark.StartCluster(l.t, 32, "128g").Master
		}
		settings[sparkconf.Master] = l.master
	}
	return settings
}

// driver returns a JVM that has run the job often enough for its time to have settled.
func (l *lab) driver(j benchJob) warm.Driver {
	const warmUps = 2
	driver := warm.Start(l.t, l.spark, l.dir, j.own[sparkconf.DriverMemory], jvmOptions)
	ask := func(request warm.Request) {
		if reply := must(driver.Run(l.t.Context(), request))(l.t); reply.Error != "" {
			l.t.Fatalf("%s: %s", request.Job, reply.Error)
		}
	}
	if must(driver.Runs("tables.prepare"))(l.t) == 0 {
		ask(warm.Request{Job: "tables.prepare", Conf: siteSettings.Merge(defaults(twoCores))})
	}
	for must(driver.Runs(j.function()))(l.t) < warmUps {
		ask(warm.Request{Job: j.function(), Conf: l.settings(j)})
	}
	return driver
}

// run launches a job with settings over its own, and stops it after a limit, if there is one.
func (l *lab) run(j benchJob, settings sparkconf.Settings, limit time.Duration) run {
	driver := l.driver(j)
	return l.measure(l.settings(j).Merge(settings), limit, func(ctx context.Context, conf sparkconf.Settings) bool {
		reply, err := driver.Run(ctx, warm.Request{Job: j.function(), Conf: conf})
		return err == nil && reply.Error == ""
	})
}

// measure times a launch, and reads its cost from its log.
func (l *lab) measure(conf sparkconf.Settings, limit time.Duration, launch func(context.Context, sparkconf.Settings) (succeeded bool)) run {
	logs := l.path("events")
	check(l.t, os.RemoveAll(logs))
	check(l.t, os.Mkdir(logs, 0o755))
	ctx, cancel := context.WithCancel(l.t.Context())
	defer cancel()
	if limit > 0 {
		defer time.AfterFunc(limit, cancel).Stop()
	}
	began := time.Now()
	succeeded := launch(ctx, conf.Merge(sparkconf.Settings{sparkconf.EventLogEnabled: "true", sparkconf.EventLogDir: logs}))
	r := run{Outcome: job.Succeeded, Seconds: time.Since(began).Round(time.Millisecond).Seconds()}
	switch {
	case ctx.Err() != nil:
		r.Outcome, r.Seconds = job.Stopped, limit.Round(time.Millisecond).Seconds()
	case !succeeded:
		r.Outcome = job.Failed
	default:
		name := must(eventlog.List(os.DirFS(logs), "."))(l.t)[0]
		profile := l.profile(filepath.Join(logs, name))
		r.Cost, r.log = thousandths(sparkconf.Cost(profile.CoreSeconds, profile.GiBSeconds)), filepath.Join(logs, name)
	}
	return r
}

func (l *lab) profile(log string) *job.Profile {
	return ingest.Profile(must(eventlog.Read(l.t.Context(), os.DirFS(filepath.Dir(log)), filepath.Base(log)))(l.t), new(secret.Masker))
}

// baseline is the middle one of three runs with a job's own settings.
func (l *lab) baseline(j benchJob) run {
	if _, known := l.baselines[j.name]; !known {
		runs := []run{l.run(j, nil, 0), l.run(j, nil, 0), l.run(j, nil, 0)}
		slices.SortFunc(runs, func(a, b run) int { return cmp.Compare(a.Seconds, b.Seconds) })
		if runs[1].Outcome != job.Succeeded {
			l.t.Fatalf("%s fails with its own settings; see %s", j.name, l.path("driver.txt"))
		}
		l.baselines[j.name] = runs[1]
	}
	return l.baselines[j.name]
}

// drifted runs a job once more, and forgets its baseline if the machine has since become much faster or slower.
func (l *lab) drifted(j benchJob) bool {
	const tolerated = 1.25
	ratio := l.run(j, nil, 0).Seconds / l.baseline(j).Seconds
	if max(ratio, 1/ratio) > tolerated {
		delete(l.baselines, j.name)
	}
	return max(ratio, 1/ratio) > tolerated
}

// TestServe spares each later run of the benchmark the minutes that Spark takes to start and warm up.
func TestServe(t *testing.T) {
	l := newLab(t)
	if !*serve {
		t.Skip("it needs -serve")
	}
	ctx, stop := signal.NotifyContext(t.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	for _, j := range developmentJobs {
		warm.Start(t, l.spark, l.dir, l.settings(j)[sparkconf.DriverMemory], jvmOptions)
	}
	check(t, os.WriteFile(l.path("master"), []byte(l.master), 0o644))
	fmt.Println("serving")
	<-ctx.Done()
	check(t, os.Remove(l.path("master")))
}

func thousandths(number float64) float64 { return math.Round(1000*number) / 1000 }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}
