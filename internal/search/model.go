package search

import (
	"maps"
	"math"
	"slices"

	"github.com/sparktune/sparktune/internal/gp"
	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

// maxHistory bounds the cubic cost of a fit.
const maxHistory = 100

// model predicts the logarithm of a run's time over the baseline's. Cost needs no second model:
// it is that time multiplied by what the settings hold, which is known.
type model struct {
	Problem
	grid    grid
	process *gp.Model
	// known are the runs that the process was fitted to.
	known []job.Run

	ownLayout sparkconf.Layout
	scaling   []job.Scale
	// origin is the process's own view of the baseline, from which gains are measured.
	origin float64
}

func (p Problem) fit() *model {
	m := &model{Problem: p, grid: newGrid(p), ownLayout: p.layout(nil)}
	if first := p.baselineRuns()[0]; first.Profile.Whole() {
		m.scaling = first.Profile.Scaling
	}
	m.known = filter(slices.Concat(p.History, p.Runs), func(run job.Run) bool {
		return teaches(run) && (run.Tuned() || run.Outcome == job.Succeeded) && m.grid.covers(run.Settings)
	})
	m.known = filter(m.known, func(run job.Run) bool {
		return !m.mayHaveBeenChance(run) || !slices.ContainsFunc(p.Runs, ranWith(run.Settings)) // the retry speaks for it
	})
	m.known = m.known[max(len(m.known)-maxHistory, 0):]

	// Each earlier search is a group with a level of its own, since its data and baseline may differ.
	groups := map[string]int{p.Runs[0].SearchID: 0}
	var points []gp.Point
	var residuals []float64
	for _, run := range m.known {
		if _, seen := groups[run.SearchID]; !seen {
			groups[run.SearchID] = len(groups)
		}
		settings := run.Settings
		if groups[run.SearchID] != 0 {
			settings = m.asThen(run)
		}
		point, prior := m.point(m.grid.positions(settings), m.Conf.With(settings))
		point.Group = groups[run.SearchID]
		points, residuals = append(points, point), append(residuals, m.observed(run)-prior)
	}
	m.process = gp.Fit(points, residuals)
	own, _ := m.point(m.grid.positions(nil), m.Conf)
	m.origin, _ = m.process.Predict(own)
	return m
}

// asThen returns the settings that an earlier search's run had, its baseline of the time included.
func (m *model) asThen(run job.Run) sparkconf.Settings {
	settings := sparkconf.Settings{}
	for _, a := range m.grid.axes {
		if value := (sparkconf.Conf{Values: run.Baseline, Version: m.Conf.Version}).Get(a.Key); value != "" {
			settings[a.Key] = value
		}
	}
	return settings.Merge(run.Settings)
}

// observed is a run's log time over its own search's baseline. A run that went wrong counts as a
// slow one, however soon it ended.
func (m *model) observed(run job.Run) float64 {
	baseline := Problem{Runs: filter(slices.Concat(m.History, m.Runs), func(other job.Run) bool { return other.SearchID == run.SearchID })}.BaselineSeconds()
	if baseline == 0 {
		baseline = m.BaselineSeconds()
	}
	slowdown := run.Seconds / baseline
	if wentWrong(run) {
		slowdown = max(1.1*slowdown, 1.6*max(m.affordableSlowdown(run.Settings), 1))
	}
	return math.Log(slowdown)
}

// point returns a configuration as the process sees it, and the log time that the stage model
// predicts for it. The features are physical, so what one key teaches carries over to every other
// key that changes the same quantity.
func (m *model) point(positions []float64, conf sparkconf.Conf) (gp.Point, float64) {
	layout := conf.Layout(m.Workload.Granted)
	features := []float64{
		math.Log(layout.Slots / m.ownLayout.Slots),
		math.Log(layout.TaskBytes / m.ownLayout.TaskBytes),
		0, 0,
	}
	if m.Workload.SQLShuffles {
		waves := math.Log(conf.Number(conf.PartitionsKey(), 1) / layout.Slots)
		ownWaves := math.Log(m.Conf.Number(m.Conf.PartitionsKey(), 1) / m.ownLayout.Slots)
		// Below one wave slots stand idle, which is another effect than the overhead of many waves.
		features[2], features[3] = max(waves, 0)-max(ownWaves, 0), min(waves, 0)-min(ownWaves, 0)
	}
	prior := 0.0
	if len(m.scaling) > 0 {
		prior = math.Log(max(1+(m.scaled(layout.Slots)-m.scaled(m.ownLayout.Slots))/m.BaselineSeconds(), 0.1))
	}
	return gp.Point{X: positions, Features: features}, prior
}

// scaled interpolates the stage model's seconds, which are close to linear in 1/slots.
func (m *model) scaled(slots float64) float64 {
	above := slices.IndexFunc(m.scaling, func(point job.Scale) bool { return float64(point.Slots) >= slots })
	switch above {
	case -1:
		return m.scaling[len(m.scaling)-1].Seconds
	case 0:
		return m.scaling[0].Seconds
	}
	fewer, more := m.scaling[above-1], m.scaling[above]
	share := (1/slots - 1/float64(more.Slots)) / (1/float64(fewer.Slots) - 1/float64(more.Slots))
	return more.Seconds + share*(fewer.Seconds-more.Seconds)
}

// forecast is what the model expects of a cell. Its figures are logarithms of ratios to the baseline.
type forecast struct {
	objective, deviation float64
	// allowed is the chance that the cell meets the deadline and the limit on cost.
	allowed float64
}

func (m *model) forecast(c cell, conf sparkconf.Conf) forecast {
	// Each changed key must earn its place, so that a recommendation carries no passengers.
	const perChange = 0.002
	point, prior := m.point(m.grid.cellPositions(c), conf)
	residual, deviation := m.process.Predict(point)
	logTime := prior + residual - m.origin
	logRate := math.Log(conf.Layout(m.Workload.Granted).CostRate / m.ownLayout.CostRate)

	f := forecast{objective: logTime + m.Goal.Objective.CostWeight()*logRate, deviation: deviation, allowed: 1}
	if !m.grid.setsEveryKey {
		f.objective += perChange * float64(m.grid.changes(c))
	}
	if m.mustNotCostMore() && logRate > 0 {
		f.allowed *= gp.Below(-logRate, logTime, deviation)
	}
	if deadline := m.Goal.Deadline.Seconds(); deadline > 0 {
		f.allowed *= gp.Below(math.Log(deadline/m.BaselineSeconds()), logTime, deviation)
	}
	return f
}

// best returns the tried settings with the best forecast, among those that never went wrong and
// meet the limits, and that forecast. It returns nil and 0 when the baseline is better than all.
func (m *model) best() (settings sparkconf.Settings, objective float64) {
	for _, run := range m.known {
		c, inSpace := m.cellOf(run)
		if !inSpace || run.Outcome != job.Succeeded || m.rejected(run.Settings) {
			continue
		}
		if f := m.forecast(c, m.Conf.With(run.Settings)); f.allowed >= 0.5 && f.objective < objective {
			settings, objective = run.Settings, f.objective
		}
	}
	return settings, objective
}

// cellOf returns the cell that a trial ran in, if it is one of this search's: the same choices, over the same baseline.
func (m *model) cellOf(run job.Run) (cell, bool) {
	c := m.grid.snap(run.Settings)
	return c, run.Tuned() && maps.Equal(run.Baseline, m.Runs[0].Baseline) && maps.Equal(m.grid.settings(c), run.Settings)
}

// mayHaveBeenChance reports whether an earlier search's run went wrong for no reason that its settings explain.
func (m *model) mayHaveBeenChance(run job.Run) bool {
	return run.SearchID != m.Runs[0].SearchID && (run.Outcome == job.Failed || run.Outcome == job.Stopped) && (run.Profile == nil || !run.Profile.OutOfMemory)
}

// rejected reports whether settings went wrong, or have already had their confirmation in this search.
func (m *model) rejected(settings sparkconf.Settings) bool {
	return slices.ContainsFunc(m.known, func(run job.Run) bool {
		return (wentWrong(run) && !m.mayHaveBeenChance(run) || run.Role == job.Confirmation && run.SearchID == m.Runs[0].SearchID) && ranWith(settings)(run)
	})
}

// pick returns the settings that are worth confirming, or nil. It goes by the model's mean, which
// a single lucky run moves less than it moves the minimum.
func (m *model) pick() sparkconf.Settings {
	if settings, objective := m.best(); objective < -math.Log(minGain) {
		return settings
	}
	return nil
}
