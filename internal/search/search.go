// Package search decides, from the runs so far, what to launch next and what has been proven.
// It keeps no state and does no I/O, so a search resumes from its stored runs alone.
//
// A search measures the baseline, spends most of its runs on trials, and then confirms its pick
// with fresh runs that alternate with the baseline's.
package search

import (
	"maps"
	"math"
	"math/rand/v2"
	"time"

	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/space"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

// Problem is all that a search knows.
type Problem struct {
	// Conf is the user's own configuration.
	Conf     sparkconf.Conf
	Space    space.Space
	Workload space.Workload
	Goal     job.Goal
	// Writes is set when a run that does not succeed may leave the job's output broken.
	Writes bool
	// Scheduled is set when the runs are production's: each has its own input, and none may be stopped or put at risk.
	Scheduled bool
	// Retry is set when the next scheduled run may be the scheduler's retry, which gets the user's own settings.
	Retry bool
	// Refused are settings that have been withdrawn for being slow.
	Refused []sparkconf.Settings

	// Cluster is the largest container that can be scheduled, as far as that is known.
	Cluster sparkconf.Caps

	// Runs are this search's and History the job's others, searched, scheduled or imported. Both are oldest first.
	Runs    []job.Run
	History []job.Run
	// Lessons come from other jobs on the same kind of cluster.
	Lessons []job.Lesson
}

// Step is the next launch.
type Step = job.Step

// BaselineStep measures the user's own settings. Every search begins with it.
func BaselineStep() Step { return Step{Role: job.Baseline, Why: "your settings"} }

// Next returns the next launch, or false when the search is over.
func (p Problem) Next(random *rand.Rand) (Step, bool) {
	if len(p.Runs) >= p.Goal.Runs {
		return Step{}, false
	}
	if p.Scheduled {
		step, found := p.scheduledStep(random)
		if found && p.Retry {
			return BaselineStep(), true
		}
		return step, found
	}
	if len(p.baselineRuns()) == 0 {
		return BaselineStep(), true
	}
	left := p.RunsLeft()
	step, found := p.searchStep(left, random)
	// A job that writes keeps its last launch for its own settings, which mend what a trial broke.
	if found && (!p.Writes || left > 1 || len(step.Settings) == 0) {
		return step, true
	}
	if p.Writes && p.Runs[len(p.Runs)-1].Outcome != job.Succeeded {
		return Step{Role: job.Baseline, Why: "your settings, to restore the output"}, true
	}
	return Step{}, false
}

func (p Problem) searchStep(left int, random *rand.Rand) (Step, bool) {
	if left == 0 || len(p.Space.Params) == 0 {
		return Step{}, false
	}
	if current := p.confirmation(); current.settings != nil && !p.abandoned(current) {
		return p.confirmationStep(current, min(p.confirmationSize(current.settings), len(current.tuned)+len(current.own)+left))
	}

	if left > 1 && p.suspectsTheJob() {
		return Step{Role: job.Baseline, Why: "your settings, to see whether the job itself is broken"}, true
	}

	reserve := confirmationRuns(len(p.Runs) + left)
	model := p.fit()
	best, objective := model.best()
	worthConfirming := p.worthConfirming(best, objective)
	if left > min(reserve, leastConfirmation) && p.hasTrialsLeft() {
		settings, why := model.propose(best, random)
		// With nothing worth confirming, trials go on for as long as a find could still be confirmed.
		needed := shortConfirmation
		if settings != nil && worthConfirming {
			needed = model.keptToConfirm(reserve, best, settings)
		}
		if settings != nil && left > min(reserve, needed) {
			return Step{Role: job.Trial, Settings: settings, StopAfter: p.stopAfter(settings), Why: why}, true
		}
	}
	if !worthConfirming || min(reserve, left) < leastConfirmation {
		return Step{}, false
	}
	return p.confirmationStep(confirmation{settings: best}, p.confirmationSize(best))
}

func (p Problem) hasTrialsLeft() bool {
	return p.Goal.Trials == 0 || len(filter(p.Runs, func(run job.Run) bool { return run.Role == job.Trial })) < p.Goal.Trials
}

// worthConfirming is not so of a log's promise alone, but is of an earlier search's find.
func (p Problem) worthConfirming(best sparkconf.Settings, objective float64) bool {
	measured := p.measured(best)
	return objective < -math.Log(minGain) && (measured < -math.Log(minGain)/2 || math.IsInf(measured, 1))
}

// RunsLeft is how many more launches fit both the count and the time that were allowed.
func (p Problem) RunsLeft() int {
	left := p.Goal.Runs - len(p.Runs)
	if baseline := p.BaselineSeconds(); p.Goal.Budget > 0 && baseline > 0 {
		left = min(left, int((p.Goal.Budget.Seconds()-p.secondsSpent())/baseline))
	}
	return max(left, 0)
}

// secondsSpent is the time of all of the search's runs.
func (p Problem) secondsSpent() (seconds float64) {
	for _, run := range p.Runs {
		seconds += run.Seconds
	}
	return seconds
}

// BaselineSeconds is how long the user's own settings take, or zero before they have run.
func (p Problem) BaselineSeconds() float64 {
	return geometricMean(measures(p.baselineRuns(), secondsOf))
}

func (p Problem) baselineRuns() []job.Run {
	return filter(p.Runs, func(run job.Run) bool { return !run.Tuned() && run.Outcome == job.Succeeded })
}

// stopAfter is the time at which settings are clearly worse than the baseline, whatever the noise.
func (p Problem) stopAfter(settings sparkconf.Settings) time.Duration {
	const clearlyWorse, grace = 1.5, 2 * time.Second
	seconds := p.BaselineSeconds() * clearlyWorse * min(max(p.affordableSlowdown(settings), 1), 3)
	seconds = min(seconds, max(p.timeLimit(p.BaselineSeconds()), p.BaselineSeconds())*clearlyWorse)
	return time.Duration(seconds*float64(time.Second)) + grace
}

// timeLimit is the longest that the tuned job may take, given the baseline's time.
func (p Problem) timeLimit(baseline float64) float64 {
	switch {
	case p.Goal.Deadline > 0:
		return p.Goal.Deadline.Seconds()
	case p.Goal.Objective == job.Cost:
		return job.CostSlowdown * baseline
	}
	return math.Inf(1)
}

// excess is zero for a configuration that keeps to the user's caps and that the cluster can schedule.
func (p Problem) excess(conf sparkconf.Conf) float64 {
	caps := p.Goal.Caps.Tighter(p.Cluster)
	if caps == (sparkconf.Caps{}) {
		return 0
	}
	excess := caps.Excess(conf.Asked(p.Workload.Granted))
	if caps.LimitsTotal() && conf.Unbounded() {
		excess++
	}
	return excess
}

func secondsOf(run job.Run) float64 { return run.Seconds }

func filter(runs []job.Run, keep func(job.Run) bool) (kept []job.Run) {
	for i := range runs {
		if keep(runs[i]) {
			kept = append(kept, runs[i])
		}
	}
	return kept
}

func ranWith(settings sparkconf.Settings) func(job.Run) bool {
	return func(run job.Run) bool { return maps.Equal(run.Settings, settings) }
}

func (p Problem) mustNotCostMore() bool { return p.Goal.Objective == job.Time && p.Space.File == "" }
