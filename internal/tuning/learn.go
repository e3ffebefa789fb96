package tuning

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/search"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

// ParseLearn reads what stands for --learn in a variable or a setting. It is nil for no.
func ParseLearn(value string) (*job.Goal, error) {
	value = strings.ToLower(strings.TrimSpace(value))
	switch {
	case saysNo(value):
		return nil, nil
	case slices.Contains([]string{"1", "true", "yes", "on"}, value):
		return &job.Goal{}, nil
	}
	objective, err := job.ParseObjective(value)
	if err != nil {
		return nil, fmt.Errorf("SPARKTUNE_LEARN or %s is %q; use true, false, time, cost or balanced", sparkconf.LearnKey, value)
	}
	return &job.Goal{Objective: objective}, nil
}

// assign gives a scheduled run its settings. previous is the context of the job's last launch.
func (l *ledger) assign(run *job.Run, goal *job.Goal, previous job.Context) Advice {
	advice := l.advice()
	run.Baseline, run.Code = l.job.Baseline, l.job.Code
	if advice.Proven != nil {
		run.Settings, run.RecommendationID = advice.Proven.Settings, advice.Proven.ID
	}
	if why, _ := l.handsOff(); goal == nil || why != "" {
		return advice
	}
	run.Learning = true
	l.adopt(*goal)
	base := run.RecommendationID
	if repair := l.repair(); repair != nil && advice.Proven == nil {
		if repair.GivenUp {
			return advice
		}
		run.Role = job.Repaired
		run.Settings = repair.Settings
		advice.Why = "it died of memory with your settings"
		base = repairBase(repair)
		if !maps.Equal(repair.Settings, repair.Worked) {
			return advice
		}
	}
	if l.job.Controls.Pinned || l.leased() || len(l.job.Baseline) == 0 {
		return advice
	}

	// A change that lasts for one launch, as for a backfill, neither ends a search nor begins one.
	steady := previous.Baseline == nil || previous.Mismatch(l.job.Context, nil) == ""
	open := l.searchToCarry(base, steady)
	if open == nil || open.Learning.Next == nil {
		return advice
	}
	step := *open.Learning.Next
	open.Learning.Next = nil
	if forbidden(step.Settings, l.job) != "" {
		return advice
	}
	run.SearchID = open.ID
	run.Role = step.Role
	run.Settings = run.Settings.Merge(step.Settings)
	if len(step.Settings) > 0 {
		run.RecommendationID = ""
		advice.Proven = nil
		advice.Why = step.Why
	}
	return advice
}

// adopt fills in what a goal leaves open from the job's last, so that --learn does not undo what tune was asked for.
func (l *ledger) adopt(goal job.Goal) {
	if len(l.searches) > 0 {
		goal = goal.Or(l.searches[0].Goal)
	}
	goal.Objective = cmp.Or(goal.Objective, job.Time)
	goal.Runs = mostLearningRuns
	goal.Budget = 0
	l.job.Learns = &goal
}

// learning is the search that scheduled runs carry, or nil.
func (l *ledger) learning() *job.Search {
	for i, s := range l.searches {
		if s.Learning != nil && s.Finished.IsZero() {
			return &l.searches[i]
		}
	}
	return nil
}

// searchToCarry returns the search that fits the job as it is now, beginning one if there is a reason to.
func (l *ledger) searchToCarry(base string, steady bool) *job.Search {
	if open := l.learning(); open != nil {
		switch mismatch := open.Mismatch(l.job.Context, nil); {
		case mismatch != "" && !steady:
			return nil
		case mismatch != "":
			l.end(open, mismatch)
		case open.Goal != *l.job.Learns:
			l.end(open, "its goal has changed")
		case open.Learning.Base != base:
			l.end(open, "the settings that it began from no longer apply")
		default:
			return open
		}
	}
	reason := l.reasonToSearch(l.recommendation(base) != nil)
	if reason == "" || !steady {
		return nil
	}
	l.decide(job.Began, nil, reason)
	open := l.begin(*l.job.Learns)
	open.Learning = &job.Learning{Base: base, Next: new(search.BaselineStep())}
	return open
}

const (
	// mostLearningRuns bounds a search whose runs mostly teach nothing.
	mostLearningRuns = 2*search.ScheduledRuns + 4
	mostLostTrials   = 3
	// learningHistory is how many of the job's other runs a scheduled search reads.
	learningHistory = 40
)

// LearningRuns is how many runs a scheduled search that has had some is expected to take at most. Those that teach nothing add to it.
func LearningRuns(had int) int { return max(had, search.ScheduledRuns) }

// advance decides a scheduled search's next step, or concludes it. It does nothing while a run is awaited.
func (l *ledger) advance(ctx context.Context, open *job.Search) error {
	runs, err := l.db.SearchRuns(ctx, open.ID)
	if err == nil {
		err = l.expire(ctx, runs)
	}
	if err != nil {
		return err
	}
	var base sparkconf.Settings
	of := l.job
	if proven := l.recommendation(open.Learning.Base); proven != nil {
		base = proven.Settings
	}
	// No trial takes back what a repair gave.
	if repair := l.repair(); repair != nil && !repair.GivenUp {
		of.Controls.PinnedKeys = slices.Concat(of.Controls.PinnedKeys, repair.Settings.Keys())
		if open.Learning.Base == repairBase(repair) {
			base = repair.Settings
		}
	}
	sifted := sift(runs, base, l.abandonedBefore(runs))
	open.Learning.Next = nil
	if sifted.awaited {
		return nil
	}
	open.Plan = sifted.plan
	switch {
	case sifted.objection != "":
		l.conclude(open, search.Verdict{Objection: sifted.objection}, base)
		return nil
	case sifted.replanned:
		l.end(open, "its plan has changed")
		return nil
	case len(runs) >= mostLearningRuns:
		l.end(open, "too few of its runs succeeded and left a whole event log")
		return nil
	}

	st := &study{job: of, search: *open, conf: l.job.Conf(), runs: sifted.runs}
	st.conf.Values = st.conf.Values.Merge(base)
	if base == nil {
		if err := st.loadExperience(ctx, l, learningHistory); err != nil {
			return err
		}
	}
	problem, _ := st.problem()
	problem.Retry = sifted.retry
	if step, more := problem.Next(st.random()); more {
		open.Learning.Next = &step
		return nil
	}
	verdict := problem.Verdict()
	if sifted.planVaries {
		verdict.Plan = ""
	}
	l.conclude(open, verdict, base)
	return nil
}
