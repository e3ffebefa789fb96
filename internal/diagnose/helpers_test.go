package diagnose

import (
	"encoding/json"
	"io/fs"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sparktune/sparktune/internal/eventlog"
	"github.com/sparktune/sparktune/internal/sparkconf"
	"github.com/sparktune/sparktune/internal/whatif"
)

type settings = sparkconf.Settings

func readLog(t *testing.T, folder fs.FS, name string) *eventlog.Summary {
	t.Helper()
	summaries, err := eventlog.Read(t.Context(), folder, name)
	if err != nil {
		t.Fatal(err)
	}
	return summaries[0]
}

// planted reads a real log that make bench-findings kept, such as "spill-sick".
func planted(t *testing.T, name string) *eventlog.Summary {
	t.Helper()
	return readLog(t, os.DirFS("testdata/spark4"), name+".zstd")
}

func rules(d *Diagnosis) (names []string) {
	for _, f := range d.Findings {
		names = append(names, f.Rule)
	}
	return names
}

func wantAdvice(t *testing.T, d *Diagnosis, want settings) {
	t.Helper()
	checkSound(t, d)
	if got := d.Advice(); !maps.Equal(got, want) {
		t.Errorf("the advice of %v is %v, want %v", rules(d), got, want)
	}
}

const runStart = 1_000_000

// madeUp is a run on YARN with executors of four cores, to which a test adds stages.
type madeUp struct{ *eventlog.Summary }

func newRun(version string, executors int, conf settings) madeUp {
	s := &eventlog.Summary{SparkVersion: version, Start: runStart, End: runStart, Ended: true}
	s.Properties = settings{sparkconf.Master: "yarn", sparkconf.ExecutorCores: "4", sparkconf.ExecutorInstances: strconv.Itoa(executors)}.Merge(conf)
	for i := range executors {
		s.Executors = append(s.Executors, eventlog.Executor{ID: strconv.Itoa(i), Cores: 4, Added: runStart})
	}
	return madeUp{s}
}

// then adds a query of one stage whose tasks are all alike and run in waves, after a pause on the driver.
func (r madeUp) then(pauseMs, tasks, eachMs int64) *eventlog.Stage {
	slots, id := int64(4*len(r.Executors)), len(r.Stages)
	stage := eventlog.Stage{ID: id, Query: int64(id), Partitions: int(tasks), Submitted: r.End + pauseMs, FirstLaunch: r.End + pauseMs}
	stage.Completed = stage.Submitted + (tasks+slots-1)/slots*eachMs
	stage.Tasks, stage.TaskMs, stage.RunMs = tasks, tasks*eachMs, tasks*eachMs
	stage.TaskTime = eventlog.Spread{Min: eachMs, Median: eachMs, P95: eachMs, Max: eachMs}
	r.End, r.Stages, r.Queries = stage.Completed, append(r.Stages, stage), append(r.Queries, eventlog.Query{ID: int64(id)})
	r.Totals.Tasks, r.Totals.TaskMs, r.Totals.RunMs = r.Totals.Tasks+tasks, r.Totals.TaskMs+stage.TaskMs, r.Totals.RunMs+stage.RunMs
	return &r.Stages[id]
}

// failing adds a stage one of whose tasks failed with a message.
func (r madeUp) failing(message string) madeUp {
	stage := r.then(0, 64, 1000)
	stage.FailedTasks, stage.Failures = 1, []eventlog.TaskFailure{{Kind: "ExecutorLostFailure", Message: message, Count: 1}}
	return r
}

// checkSound holds a diagnosis to what must be true of any log.
func checkSound(t *testing.T, d *Diagnosis) {
	t.Helper()
	if line := d.Timeline; min(line.StartUp, line.Tasks, line.Driver) < 0 || seconds(line.StartUp+line.Tasks+line.Driver) != d.Seconds() {
		t.Errorf("start-up %d, tasks %d and driver %d do not make up %v s", line.StartUp, line.Tasks, line.Driver, d.Seconds())
	}
	model, ran := d.WhatIf(), whatif.Read(d.Conf, d.Usage.Granted)
	other := whatif.Read(d.Conf.With(settings{sparkconf.ShufflePartitions: "7", sparkconf.BroadcastThreshold: "1g", sparkconf.SplitSize: "1m"}), d.Usage.Granted)
	if stored, err := json.Marshal([]any{model, model.Change(&ran, &other)}); err != nil || len(stored) > 32<<10 {
		t.Errorf("the model takes %d bytes: %v", len(stored), err)
	}
	previous := math.MaxFloat64
	for _, point := range d.scaling() {
		if sound := point.Seconds >= 0 && point.Seconds <= previous*1.02; !sound {
			t.Errorf("more slots take longer: %v", d.scaling())
		}
		previous = point.Seconds
	}
	for _, p := range d.Predictions() {
		asRun := p.Executors == d.Usage.Granted.Executors
		if sound := p.Cost > 0 && p.Cost < 100; !sound || asRun && math.Abs(p.Cost-1)+math.Abs(p.Seconds-d.Seconds()) > 1e-6 {
			t.Errorf("prediction %+v for a run of %v s", p, d.Seconds())
		}
	}
	if len(d.Findings) > maxFindings || !slices.IsSortedFunc(d.Findings, byImportance) {
		t.Errorf("the findings are too many or out of order: %v", rules(d))
	}
	advice := d.Advice()
	for _, f := range d.Findings {
		costOnly := f.Rule == idleExecutorsRule || f.Rule == oversizedMemoryRule
		if sound := f.SavesSeconds <= d.Seconds() && f.SavesCost >= 0 && f.SavesCost < 1; !sound || costOnly && f.SavesSeconds != 0 {
			t.Errorf("%s saves %v s and %v of the cost", f.Rule, f.SavesSeconds, f.SavesCost)
		}
		if f.Evidence == "" || f.Advice == "" || mentions(f.Evidence+f.Advice, "NaN", "Inf ", "%!", "EiB") {
			t.Errorf("%s reads %q and %q", f.Rule, f.Evidence, f.Advice)
		}
		for name, value := range f.Settings {
			if advice[name] != value {
				t.Errorf("%s wants %s=%s, against %s", f.Rule, name, value, advice[name])
			}
			if !sparkconf.TrustedIn(name, value, d.Conf.Version) && name != "spark.yarn.executor.memoryOverhead" ||
				d.Conf.Version < 30000 && strings.Contains(name, "adaptive") {
				t.Errorf("%s=%s does not suit Spark %s", name, value, d.Conf.Version)
			}
		}
	}
	advised, limit := d.Conf.With(advice), float64(d.MaxContainerMiB*sparkconf.MiB)
	if d.Conf.Startable() && !advised.Startable() {
		t.Errorf("Spark would not start with %v", advice)
	}
	if _, driver := d.Conf.Driver(); d.Conf.Manager() == sparkconf.YARN && max(d.Conf.ExecutorBytes(), driver) <= limit && advised.ExecutorBytes() > limit {
		t.Errorf("%v does not fit in %d MiB", advice, d.MaxContainerMiB)
	}
}
