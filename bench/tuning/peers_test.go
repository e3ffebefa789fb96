package tuning

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

// peer is an optimiser of peers.py. With no startup, it takes as many first trials as it ships with.
type peer struct {
	Optimiser string `json:"optimiser"`
	Startup   int    `json:"startup"`
}

var (
	randomSearch = peer{"random", 0}
	// OpenBox ships with three start-up trials, and SMAC with a quarter of the runs.
	screened = []peer{{"tpe", 0}, {"tpe", 3}, {"gp", 0}, {"gp", 3}, {"smac", 0}, {"smac", 3}, {"openbox", 0}, randomSearch}
)

func (p peer) String() string {
	if p.Startup == 0 {
		return p.Optimiser
	}
	return fmt.Sprint(p.Optimiser, "-", p.Startup)
}

// optimiser is a running peers.py.
type optimiser struct {
	values io.Writer
	trials *json.Decoder
}

func (l *lab) optimiser(p peer) *optimiser {
	environment := p.Optimiser
	if environment != "smac" && environment != "openbox" {
		environment = "optuna"
	}
	if l.optimisers[environment] == nil {
		python := exec.CommandContext(l.t.Context(), filepath.Join(".peers", environment, "bin", "python"), "peers.py")
		// Idle threads of a maths library spin, and would slow the run that follows.
		python.Stderr, python.Env = os.Stderr, append(os.Environ(), "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1")
		l.optimisers[environment] = &optimiser{must(python.StdinPipe())(l.t), json.NewDecoder(must(python.StdoutPipe())(l.t))}
		check(l.t, python.Start())
		l.t.Cleanup(func() { _ = python.Wait() })
	}
	return l.optimisers[environment]
}

// search has a peer choose trials in a space of keys with so many choices each.
func (o *optimiser) search(t *testing.T, p peer, seed int, sizes, first []int, evaluate func(ranks []int, think time.Duration) float64) {
	send := json.NewEncoder(o.values).Encode
	check(t, send(map[string]any{"optimiser": p.Optimiser, "startup": p.Startup, "seed": seed, "runs": allRuns, "sizes": sizes, "first": first}))
	for range allRuns {
		var ranks []int
		began := time.Now()
		check(t, o.trials.Decode(&ranks))
		check(t, send(evaluate(ranks, time.Since(began))))
	}
}

func (j benchJob) sizes(t *testing.T) (sizes []int) {
	for _, param := range j.space(t).Params {
		sizes = append(sizes, len(param.Choices))
	}
	return sizes
}

// at is the settings at a place in the space. An executor larger than the total, which Spark refuses,
// is cut down to it, so that no peer loses a trial to that.
func (j benchJob) at(t *testing.T, ranks []int) sparkconf.Settings {
	if slices.Equal(ranks, j.ownRanks(t)) {
		return nil
	}
	settings := sparkconf.Settings{}
	for i, param := range j.space(t).Params {
		settings[param.Key] = param.Choices[ranks[i]]
	}
	if conf := (sparkconf.Conf{Values: settings}); conf.Number(sparkconf.ExecutorCores, 0) > conf.Number(sparkconf.TotalCores, 0) {
		settings[sparkconf.ExecutorCores] = settings[sparkconf.TotalCores]
	}
	return settings
}

const (
	// A trial is stopped at timeCap times the baseline's time. Under the cost objective, it may take allowedSlowdown.
	timeCap, allowedSlowdown = 1.75, 1.1
)

// limit is when a trial is stopped, if this run is the baseline.
func (r run) limit() time.Duration { return time.Duration(timeCap * r.Seconds * float64(time.Second)) }

// value is what a peer is told of a run: the logarithm of the objective, and a penalty that grows as a cheap run overruns.
func (tr trace) value(r run) float64 {
	const overrunWeight = 10
	if r.Outcome != job.Succeeded {
		r.Seconds, r.Cost = timeCap*tr.Baseline.Seconds, tr.Baseline.Cost
	}
	value := math.Log(r.measure(tr.Objective) / tr.Baseline.measure(tr.Objective))
	if tr.Objective == job.Cost {
		value += overrunWeight * max(math.Log(r.Seconds/tr.Baseline.Seconds/allowedSlowdown), 0)
	}
	return value
}

// best is the run that a peer would recommend after some runs.
func (tr trace) best(after int) run {
	return slices.MinFunc(tr.Runs[:after], func(a, b run) int { return cmp.Compare(tr.value(a), tr.value(b)) })
}

func (j benchJob) tracesFile() string { return filepath.Join("traces", j.name+".jsonl") }

// peerTraces are kept with the code, since they do not change when sparktune does.
func (j benchJob) peerTraces(t *testing.T) []trace {
	setup := j.setup(t)
	return slices.DeleteFunc(readLines[trace](t, j.tracesFile()), func(tr trace) bool { return tr.Setup != setup })
}

func (c contest) peerTrace(t *testing.T, p peer, seed int) (trace, bool) {
	for _, tr := range c.peerTraces(t) {
		if tr.Tuner == p.String() && tr.Objective == c.objective && tr.Seed == seed {
			return tr, true
		}
	}
	return trace{}, false
}

// tracePeer returns a peer's search, and makes it if it is not kept. A change in the machine's speed would
// mislead the peer, so a search that met one is made once more.
func (l *lab) tracePeer(c contest, p peer, seed int) trace {
	if tr, kept := c.peerTrace(l.t, p, seed); kept {
		return tr
	}
	defer l.alone()()
	tr := l.searchPeer(c, p, seed)
	if l.drifted(c.benchJob) {
		l.t.Logf("%s, %s, seed %d: the machine's speed has changed", c, p, seed)
		tr = l.searchPeer(c, p, seed)
	}
	appendLine(l.t, c.tracesFile(), tr)
	l.t.Logf("%s, %s, seed %d: its best run was %.2f of the baseline's %.1f s", c, p, seed, math.Exp(tr.value(tr.best(allRuns))), tr.Baseline.Seconds)
	return tr
}

// searchPeer makes a search. Where another of the same seed has run the same settings, as those of Optuna's
// samplers do at the start, that run serves for both.
func (l *lab) searchPeer(c contest, p peer, seed int) trace {
	tr := trace{Tuner: p.String(), Objective: c.objective, Seed: seed, Setup: c.setup(l.t), Baseline: l.baseline(c.benchJob)}
	made := map[string]run{}
	for _, other := range c.peerTraces(l.t) {
		if other.Seed == seed {
			for _, r := range other.Runs {
				r.Seconds, r.Cost = thousandths(r.Seconds*tr.Baseline.Seconds/other.Baseline.Seconds), thousandths(r.Cost*tr.Baseline.Cost/other.Baseline.Cost)
				made[fmt.Sprint(r.Ranks)] = r
			}
		}
	}
	l.optimiser(p).search(l.t, p, seed, c.sizes(l.t), c.ownRanks(l.t), func(ranks []int, think time.Duration) float64 {
		r, shared := made[fmt.Sprint(ranks)]
		if delete(made, fmt.Sprint(ranks)); !shared {
			r = l.run(c.benchJob, c.at(l.t, ranks), tr.Baseline.limit())
		}
		r.Ranks, r.ThinkMs = ranks, think.Milliseconds()
		tr.Runs = append(tr.Runs, r)
		return tr.value(r)
	})
	if !slices.Equal(tr.Runs[0].Ranks, c.ownRanks(l.t)) {
		l.t.Fatalf("%s did not start from the user's settings", p)
	}
	return tr
}

// screen is each peer's mean, over two development jobs and the checkpoints, of the logarithm of its best time.
func screen(traceOf func(contest, peer) trace) map[peer]float64 {
	scores, jobs := map[peer]float64{}, developmentJobs[:2]
	for _, j := range jobs {
		for _, p := range screened {
			tr := traceOf(contest{benchJob: j, objective: job.Time}, p)
			for _, after := range checkpoints {
				scores[p] += tr.value(tr.best(after)) / float64(len(jobs)*len(checkpoints))
			}
		}
	}
	return scores
}

// finalists are the best form of the two best optimisers, and random search.
func (l *lab) finalists() (peers []peer) {
	scores := screen(func(c contest, p peer) trace { return l.tracePeer(c, p, 1) })
	delete(scores, randomSearch)
	for _, p := range slices.SortedFunc(maps.Keys(scores), func(a, b peer) int {
		return cmp.Or(cmp.Compare(scores[a], scores[b]), strings.Compare(a.String(), b.String()))
	}) {
		if len(peers) == 0 || len(peers) == 1 && peers[0].Optimiser != p.Optimiser {
			peers = append(peers, p)
		}
	}
	return append(peers, randomSearch)
}

// TestPeers makes the traces that are missing, a seed at a time.
func TestPeers(t *testing.T) {
	l := newLab(t)
	peers := l.finalists()
	t.Logf("the finalists are %v", peers)
	for seed := 1; seed <= *seeds; seed++ {
		for _, c := range contests(testJobs) {
			for _, p := range peers {
				l.tracePeer(c, p, seed)
			}
		}
	}
}
