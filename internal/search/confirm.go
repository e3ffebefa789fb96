package search

import (
	"math"
	"slices"

	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

// MinRuns is the fewest launches that can prove anything: a baseline, a trial and two to confirm it.
const MinRuns = 4

// minGain is the least that is worth changing a production job for.
const minGain = 1.03

// plainRatio is a gain that few runs can tell from the noise of any real job.
const plainRatio = 1.4

// confirmationRuns is the most of a search's runs that trials must leave for confirming.
func confirmationRuns(total int) int {
	switch {
	case total >= 14:
		return 6
	case total >= 8:
		return 5
	case total >= 7:
		return 4
	case total >= 5:
		return 3
	case total >= MinRuns:
		return 2
	}
	return 0
}

// confirmationSize lets a gain that is not plain use the runs that trials have left over. It goes by the runs before the first:
// running on until the interval happened to clear would recommend noise.
func (p Problem) confirmationSize(settings sparkconf.Settings) int {
	if first := slices.IndexFunc(p.Runs, func(run job.Run) bool { return run.Role == job.Confirmation && ranWith(settings)(run) }); first >= 0 {
		p.Runs = p.Runs[:first]
	}
	objective := p.measured(settings)
	if math.IsInf(objective, 1) { // an earlier search's find
		_, objective = p.fit().best()
	}
	left := p.RunsLeft()
	size := confirmationRuns(len(p.Runs) + left)
	if objective >= -math.Log(plainRatio) {
		size *= 2
	}
	return min(size, left)
}

// RunsFor is how many launches a search needs for so many trials, with its baseline and its confirmations.
func RunsFor(trials int) int {
	runs := 1 + trials + shortConfirmation
	for runs < 1+trials+confirmationRuns(runs) {
		runs++
	}
	return runs
}

// Confirmations that leave a run for another trial. With the baseline's first run, two are the least that give an interval.
const shortConfirmation, leastConfirmation = 3, 2

// keptToConfirm is how many runs the best settings keep from a further trial. The plainer their gain, and the
// more the trial promises, the fewer: a gain that cannot be proven is lost whole.
func (m *model) keptToConfirm(reserve int, best, trial sparkconf.Settings) int {
	const worthARun, great = 1.05, 1.25
	held, next := m.estimate(m.grid.snap(best), m.Conf.With(best)), m.estimate(m.grid.snap(trial), m.Conf.With(trial))
	_, _, promised := m.against(&held, &next)
	switch plain := m.plainGain(&held); {
	case plain && promised.mean > math.Log(great):
		return leastConfirmation
	case plain:
		return shortConfirmation
	case promised.mean > math.Log(worthARun):
		return max(reserve-1, shortConfirmation)
	}
	return reserve
}

// measured is the logarithm of the objective that settings had in this search, over the baseline's, or +Inf if they have not run in it.
func (p Problem) measured(settings sparkconf.Settings) float64 {
	tuned := p.successesOf(settings)
	if len(tuned) == 0 {
		return math.Inf(1)
	}
	value := p.objective(p.meter(slices.Concat(p.baselineRuns(), tuned)))
	return math.Log(geometricMean(measures(tuned, value)) / geometricMean(measures(p.baselineRuns(), value)))
}

// overran reports whether settings took longer in this search than is allowed. The model may put that down to noise, but a confirmation would not.
func (p Problem) overran(settings sparkconf.Settings) bool {
	tuned := p.successesOf(settings)
	if len(tuned) == 0 {
		return false
	}
	meter := p.meter(slices.Concat(p.baselineRuns(), tuned))
	return typical(tuned, meter).Seconds > p.timeLimit(typical(p.baselineRuns(), meter).Seconds)
}

func (p Problem) successesOf(settings sparkconf.Settings) []job.Run {
	return filter(p.Runs, func(run job.Run) bool { return run.Outcome == job.Succeeded && ranWith(settings)(run) })
}

// plainGain reports whether settings did far better than the baseline, and its log had foretold a good part of that.
// The second rules out luck, which no log can foretell.
func (m *model) plainGain(e *estimate) bool {
	return m.forecast(e).objective < -math.Log(plainRatio) && m.foretold(e) < -math.Log(plainRatio)/2
}

// foretold is the logarithm of the objective over the baseline's, by the logs alone.
func (m *model) foretold(e *estimate) float64 {
	return e.time - m.own.time + m.Goal.Objective.CostWeight()*(e.rate-m.own.rate)
}

// confirmation is the fresh runs of one candidate, and of the baseline beside them.
type confirmation struct {
	settings   sparkconf.Settings
	tuned, own []job.Run
}

func (c confirmation) tunedStep() Step {
	return Step{Role: job.Confirmation, Settings: c.settings, Why: "the best settings, afresh"}
}

func (confirmation) ownStep() Step { return Step{Role: job.Confirmation, Why: "your settings, afresh"} }

// confirmation returns the latest one, whose settings are nil when none has begun.
func (p Problem) confirmation() confirmation {
	var current confirmation
	for _, run := range p.Runs {
		if run.Role != job.Confirmation {
			continue
		}
		if run.Tuned() && !ranWith(current.settings)(run) {
			current = confirmation{settings: run.Settings}
		}
		switch {
		case !p.teaches(run):
		case run.Tuned():
			current.tuned = append(current.tuned, run)
		default:
			current.own = append(current.own, run)
		}
	}
	return current
}

// abandoned reports whether a candidate failed, or was no better than the baseline in its first fresh run.
func (p Problem) abandoned(c confirmation) bool {
	if len(c.tuned) == 0 {
		return false
	}
	if slices.ContainsFunc(c.tuned, p.wentWrong) {
		return true
	}
	if p.Scheduled {
		return slices.ContainsFunc(c.tuned, p.didHarm) || len(c.tuned) >= 2 && p.measured(c.settings) >= 0
	}
	first := c.tuned[0]
	earlier := filter(p.baselineRuns(), func(run job.Run) bool { return run.ID < first.ID })
	value := p.objective(p.meter(append(earlier, first)))
	return value(first) >= geometricMean(measures(earlier, value))
}

// confirmationStep alternates the candidate with the baseline, and ends on the baseline.
func (p Problem) confirmationStep(c confirmation, size int) (Step, bool) {
	tunedLeft, ownLeft := (size+1)/2-len(c.tuned), size/2-len(c.own)
	switch {
	case len(c.tuned)+len(c.own) >= size:
		return Step{}, false
	case tunedLeft >= ownLeft:
		step := c.tunedStep()
		step.StopAfter = p.stopAfter(c.settings)
		return step, true
	}
	return c.ownStep(), true
}
