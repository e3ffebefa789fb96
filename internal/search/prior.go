package search

import (
	"math"
	"slices"

	"github.com/sparktune/sparktune/internal/gp"
	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/sparkconf"
	"github.com/sparktune/sparktune/internal/whatif"
)

// prior is what is expected of settings before they have run. It reads the log of the anchor, which is
// the best run so far: the nearer a log is to the settings, the more of its stages they share.
type prior struct {
	Problem
	grid grid
	// anchor and baseline have no model where there is no log.
	anchor, baseline reading
	// gained is what the baseline's log predicts for the anchor's settings.
	gained float64
	// leads go on from the anchor's settings, and mended led to them from the baseline's.
	leads, mended []lead
	grown         func(growth float64) float64
}

// reading is a run with its log's model.
type reading struct {
	job.Run
	model *whatif.Model
	setup whatif.Setup
}

func (p Problem) read(run job.Run) reading {
	r := reading{Run: run, setup: whatif.Read(p.Conf.With(run.Settings), p.Workload.Granted)}
	if run.Profile.Whole() && run.Profile.Model != nil && len(run.Profile.Model.Stages) > 0 {
		r.model = run.Profile.Model
	}
	return r
}

func (r *reading) change(setup *whatif.Setup) (change whatif.Change) {
	if r.model == nil || !uses(modelPart) {
		return change
	}
	return r.model.Change(&r.setup, setup)
}

func (p Problem) newPrior(g grid) *prior {
	pr := &prior{Problem: p, grid: g, baseline: p.read(p.baselineRuns()[0]), anchor: p.read(p.anchorRun())}
	if pr.anchor.model == nil && pr.baseline.model != nil {
		pr.anchor = pr.baseline
	}
	pr.grown = p.grower(&pr.anchor)
	pr.gained = pr.baseline.change(&pr.anchor.setup).Seconds()
	pr.leads, pr.mended = pr.findLeads(), pr.findMended()
	return pr
}

// anchorRun is the first run of the settings that have done best in this search, within its limits.
func (p Problem) anchorRun() job.Run {
	runs := filter(p.Runs, func(run job.Run) bool {
		return run.Outcome == job.Succeeded && !slices.ContainsFunc(filter(p.Runs, p.wentWrong), ranWith(run.Settings))
	})
	anchor, best := p.baselineRuns()[0], math.Inf(1)
	meter := p.meter(runs)
	value := p.objective(meter)
	limit := p.timeLimit(typical(p.baselineRuns(), meter).Seconds)
	for _, run := range runs {
		if mean := geometricMean(measures(filter(runs, ranWith(run.Settings)), value)); mean < best && (!run.Tuned() || meter(run).Seconds <= limit) {
			anchor, best = run, mean
		}
	}
	return anchor
}

// guess is a configuration as the process sees it, with the logarithms of the time and the rate of cost that are expected of it.
type guess struct {
	gp.Point
	setup      whatif.Setup
	time, rate float64
}

// How far off each kind of expectation may be, as a standard deviation.
const (
	// causeError is a share of what the stage model puts down to one cause.
	causeError = 0.5
	// A physical quantity changes the time by this power of itself. A log leaves less to be explained so.
	blindPower, seenPower = 0.06, 0.02
	// inputError is a share of the logarithm of the input's growth.
	inputError = 0.25
)

// guess takes settings at their positions on the grid, and the factor by which their input was larger than the anchor's.
func (pr *prior) guess(positions []float64, conf sparkconf.Conf, growth float64) guess {
	g := guess{setup: whatif.Read(conf, pr.Workload.Granted)}
	g.X = make([]float64, len(positions)+1)
	g.Features = make([]float64, 0, int(whatif.Causes)+len(pr.leads)+len(pr.mended)+6)
	for i, position := range positions {
		a := &pr.grid.axes[i]
		if conf.Ignores(a.Key) || a.Key == sparkconf.CompressionCodec && !conf.Bool(sparkconf.CompressShuffles) {
			position = a.own
		}
		g.X[i] = position * a.doubt
	}

	change, relapse := pr.anchor.change(&g.setup), 0.0
	// A fault that has been mended is gone from the anchor's log, and only the baseline's can tell what brings it back.
	if pr.anchor.Tuned() {
		relapse = max(pr.baseline.change(&g.setup).Seconds()-pr.gained-max(change.Seconds(), 0), 0)
	}
	seconds := change.Seconds() + relapse
	g.time = math.Log(max(1+seconds/pr.anchor.Seconds, 0.1))
	perSecond := 1 / pr.anchor.Seconds
	if math.Abs(g.time) > 1e-6 {
		perSecond = g.time / seconds
	}
	for _, part := range append(change[:], relapse) {
		g.Features = append(g.Features, causeError*part*perSecond)
	}
	for _, leads := range [][]lead{pr.leads, pr.mended} {
		for _, l := range leads {
			followed := l.followed(positions)
			g.time += followed * l.expected
			g.Features = append(g.Features, followed*l.doubt)
		}
	}
	g.Features = pr.addPhysical(g.Features, &g.setup)

	if growth != 1 {
		g.time += math.Log(pr.grown(growth))
		g.X[len(positions)] = math.Log10(growth) // settings rank differently at ten times the size
	}
	g.Features = append(g.Features, inputError*math.Log(growth))

	g.rate = math.Log(pr.Goal.Prices.Rate(g.setup.Layout))
	if pr.anchor.model != nil {
		g.rate += math.Log(pr.anchor.model.Held(g.setup.Slots))
	}
	return g
}

// addPhysical adds features through which what one key teaches carries over to every other that changes the same quantity.
func (pr *prior) addPhysical(features []float64, setup *whatif.Setup) []float64 {
	own, power := &pr.baseline.setup, blindPower
	if pr.anchor.model != nil && uses(modelPart) {
		power = seenPower
	}
	features = append(features, power*math.Log(setup.Slots/own.Slots), power*math.Log(setup.TaskBytes/own.TaskBytes))
	if pr.Workload.SQLShuffles && power == blindPower {
		// Below one wave slots stand idle, which is another effect than the overhead of many waves.
		waves, ownWaves := math.Log(setup.Waves()), math.Log(own.Waves())
		features = append(features, power*(max(waves, 0)-max(ownWaves, 0)), power*(min(waves, 0)-min(ownWaves, 0)))
	}
	return features
}

// grown is the factor by which the run's time would grow with its input: tasks take longer, and the rest does not.
func (r *reading) grown(growth float64) float64 {
	share := 0.7
	if r.model != nil {
		share = min(r.model.TasksMs/1000/r.Seconds, 1)
	}
	return 1 + share*(growth-1)
}
