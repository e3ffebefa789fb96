package search

import (
	"maps"
	"math"
	"slices"

	"github.com/sparktune/sparktune/internal/gp"
	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

// model is the prior, corrected by the runs so far. It predicts the logarithms of a run's time and cost.
type model struct {
	*prior
	// cost is nil when only time is sought. What the settings hold then tells the cost well enough.
	time, cost *gp.Model
	// known are the runs that the processes were fitted to.
	known []job.Run
	// earlier are the other runs that did the same work.
	earlier []job.Run
	// own is the estimate for the user's settings, from which gains are measured.
	own estimate

	limits []limit
	// longest is the logarithm of the most time that is allowed, over the baseline's.
	longest float64
	// peak is the growth in input that settings must leave room for.
	peak float64
}

func (p Problem) fit() *model {
	m := &model{prior: p.newPrior(newGrid(p)), known: p.informative(), earlier: p.past(), limits: p.limits()}
	m.peak = p.peakGrowth(m.anchor.Run)
	m.longest = math.Log(p.timeLimit(p.BaselineSeconds()) / p.BaselineSeconds())
	m.learn()
	// Runs that look this noisy more likely show that some key does what nothing foretold.
	const surprising = 0.09
	if m.time.Noise() > surprising && m.grid.doubtAll() {
		m.learn()
	}
	return m
}

func (m *model) learn() {
	p, own := m.Problem, m.guess(m.grid.positions(nil), m.Conf, 1)
	groups := map[string]int{}
	points, times, costs := make([]gp.Point, len(m.known)), make([]float64, len(m.known)), make([]float64, len(m.known))
	for i, run := range m.known {
		settings := p.asThen(run)
		g := m.guess(m.grid.positions(settings), p.Conf.With(settings), p.growthOf(run))
		if !p.ours(run) {
			sitting := m.grid.sitting(run)
			if groups[sitting] == 0 {
				groups[sitting] = len(groups) + 1
			}
			g.Group = groups[sitting]
		}
		times[i] = m.observe(run, &g.Point) - g.time
		points[i] = g.Point
		costs[i] = times[i] + m.unexpectedRate(run, g.rate-own.rate)
	}
	m.time = gp.Fit(points, times)
	if p.Goal.Objective.CostWeight() > 0 {
		m.cost = gp.Fit(points, costs)
	}
	m.own = m.estimateOf(own)
}

// observe returns the logarithm of a run's time, and marks how far that can be trusted.
func (m *model) observe(run job.Run, point *gp.Point) float64 {
	const disturbed, failed = 0.2, 1.6
	seconds := run.Seconds
	switch {
	case run.Outcome == job.Stopped:
		point.AtLeast = uses(boundsPart)
	case m.wentWrong(run):
		// It counts as a slow run, however soon it ended.
		seconds = max(seconds, failed*max(m.affordableSlowdown(run.Settings), 1)*m.searchOf(run).BaselineSeconds())
	case run.Profile != nil && run.Profile.Fault != "":
		point.Noise = disturbed
	}
	return math.Log(seconds)
}

// unexpectedRate is the logarithm of what a run really held for each second, against the baseline, less what was expected.
func (m *model) unexpectedRate(run job.Run, expected float64) float64 {
	if run.Outcome != job.Succeeded || !metered(run) || !metered(m.baseline.Run) {
		return 0
	}
	rate := func(run job.Run) float64 {
		return m.Goal.Prices.Cost(run.Profile.CoreSeconds, run.Profile.GiBSeconds) / run.Seconds
	}
	return math.Log(rate(run)/rate(m.baseline.Run)) - expected
}

// estimate is what the model believes of some settings.
type estimate struct {
	guess
	timeBelief, costBelief gp.Belief
}

func (m *model) estimateOf(g guess) estimate {
	e := estimate{guess: g, timeBelief: m.time.At(g.Point)}
	if m.cost != nil {
		e.costBelief = m.cost.At(g.Point)
	}
	return e
}

func (m *model) estimate(c cell, conf sparkconf.Conf) estimate {
	return m.estimateOf(m.guess(m.grid.cellPositions(c), conf, 1))
}

// normal is a belief about the logarithm of a ratio.
type normal struct{ mean, deviation float64 }

func (n normal) below(limit float64) float64 { return gp.Below(limit, n.mean, n.deviation) }

// against compares two estimates in time, in cost and in the objective.
func (m *model) against(e, other *estimate) (time, cost, objective normal) {
	time.mean, time.deviation = m.time.Difference(e.timeBelief, other.timeBelief)
	cost = time
	if m.cost != nil {
		cost.mean, cost.deviation = m.cost.Difference(e.costBelief, other.costBelief)
	}
	time.mean += e.time - other.time
	cost.mean += e.time + e.rate - other.time - other.rate
	weight := m.Goal.Objective.CostWeight()
	return time, cost, normal{time.mean + weight*(cost.mean-time.mean), time.deviation + weight*(cost.deviation-time.deviation)}
}

// forecast is how settings would do against the user's own.
type forecast struct {
	objective float64
	// allowed is the chance of meeting the limits on time and cost, and slow that of a bad run.
	allowed, slow float64
}

// slowRun is the ratio to the baseline at which a trial has done harm.
const slowRun = 1.3

func (m *model) forecast(e *estimate) forecast {
	time, cost, objective := m.against(e, &m.own)
	f := forecast{objective: objective.mean, allowed: time.below(m.longest), slow: 1 - objective.below(math.Log(slowRun))}
	if !math.IsInf(m.longest, 1) {
		f.slow = max(f.slow, 1-time.below(max(math.Log(slowRun), m.longest)))
	}
	if m.mustNotCostMore() && e.rate > m.own.rate {
		f.allowed *= cost.below(0)
	}
	return f
}

// dearness is what settings that hold more must gain before they are preferred, where they may not cost more.
func (m *model) dearness(e *estimate) float64 {
	const weight = 0.2
	if !m.mustNotCostMore() {
		return 0
	}
	return weight * max(e.rate-m.own.rate, 0)
}

// perChange is what each changed key must earn, so that a recommendation carries no passengers.
const perChange = 0.004

// best returns the tried settings with the best forecast, among those that never went wrong and meet
// the limits. It goes by the model's mean, which a single lucky run moves less than it moves the minimum.
// It returns nil and 0 when the baseline is better than all.
func (m *model) best() (settings sparkconf.Settings, objective float64) {
	bestExpected := 0.0
	for _, run := range m.known {
		c, inSpace := m.cellOf(run)
		conf := m.Conf.With(run.Settings)
		if !inSpace || run.Outcome != job.Succeeded || m.rejected(run.Settings) || m.excess(conf) > 0 || m.overran(run.Settings) {
			continue
		}
		e := m.estimate(c, conf)
		f := m.forecast(&e)
		if m.Scheduled && !m.ours(run) && (f.slow > cautiousRisk || m.unsafe(&e.setup)) {
			continue
		}
		// However the model explains a run away, what was measured counts for something.
		const mostLuck = 0.2
		f.objective = min(f.objective, m.measured(run.Settings)+mostLuck) + perChange*float64(m.grid.changes(c)) + m.dearness(&e)
		sure := 0.5
		if m.dearness(&e) > 0 {
			sure = 0.8
		}
		if expected := f.objective * m.confirmedInTime(&e); f.allowed >= sure && expected < bestExpected {
			settings, objective, bestExpected = run.Settings, f.objective, expected
		}
	}
	return settings, objective
}

// confirmedInTime is the chance that fresh runs show settings to keep the limit on time. If they do not, the whole gain is lost.
func (m *model) confirmedInTime(e *estimate) float64 {
	time, _, _ := m.against(e, &m.own)
	time.deviation = math.Hypot(time.deviation, m.time.Noise()) // With two runs on each side, their ratio has the noise of one.
	return time.below(m.longest)
}

// cellOf returns the cell that a trial ran in, if it is one of this search's: the same choices, over the same baseline.
func (m *model) cellOf(run job.Run) (cell, bool) {
	c := m.grid.snap(run.Settings)
	return c, run.Tuned() && maps.Equal(run.Baseline, m.Runs[0].Baseline) && maps.Equal(m.grid.settings(c), run.Settings)
}

// rejected reports whether settings went wrong, or have already had their confirmation in this search.
func (m *model) rejected(settings sparkconf.Settings) bool {
	rejects := func(run job.Run) bool {
		return (m.wentWrong(run) && !m.mayHaveBeenChance(run) || run.Role == job.Confirmation && m.ours(run)) && ranWith(settings)(run)
	}
	return slices.ContainsFunc(m.Refused, func(refused sparkconf.Settings) bool { return maps.Equal(refused, settings) }) ||
		slices.ContainsFunc(m.Runs, rejects) || slices.ContainsFunc(m.earlier, rejects)
}
