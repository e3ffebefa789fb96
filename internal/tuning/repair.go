package tuning

import (
	"maps"
	"slices"
	"strings"

	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/search"
)

const mostRepairs = 2

// repair returns the job's repair, if that holds for it as it is now.
func (l *ledger) repair() *job.Repair {
	repair := l.job.Repair
	if repair == nil || (job.Context{Baseline: repair.Baseline}).SetUpMismatch(l.job.Context, repair.Settings) != "" || forbidden(repair.Settings, l.job) != "" ||
		l.job.Source.PartitionSensitive && partitions(repair.Settings) {
		return nil
	}
	return repair
}

// mend keeps a learning job from dying of memory twice in the same way.
func (l *ledger) mend(run job.Run, recent []job.Run) {
	repair := l.repair()
	tried := repair != nil && !repair.GivenUp && run.Role == job.Repaired && maps.Equal(run.Settings, repair.Settings)
	overtaken := slices.ContainsFunc(recent, func(other job.Run) bool { return other.Outcome == job.Succeeded && other.Started.After(run.Started) })
	switch {
	case run.Outcome == job.Succeeded && tried:
		repair.Worked = true
	case run.Outcome == job.Succeeded && repair != nil && repair.GivenUp:
		l.job.Repair = nil
	case run.Outcome != job.Failed || !run.Learning || l.job.Learns == nil || overtaken:
	case tried && !run.Cause().OfMemory():
		// One that has worked comes back if the job dies of memory again.
		if repair.GivenUp = true; repair.Worked {
			l.job.Repair = nil
		}
		l.decide(job.GaveUp, repair.Settings, "a run with its repair failed, for no lack of memory that can be seen")
	case run.Cause().OfMemory() && !l.job.Controls.Pinned && (tried || repair == nil && !run.Tuned()):
		l.proposeRepair(run, repair)
	}
}

func (l *ledger) proposeRepair(run job.Run, earlier *job.Repair) {
	next := &job.Repair{Baseline: l.job.Baseline, Attempts: 1}
	if earlier != nil {
		next.Attempts += earlier.Attempts
	}
	conf, runs := l.job.Conf(), []job.Run{run}
	room, known := containerRoom(conf, run, l.job.Learns.Caps)
	if next.Attempts <= mostRepairs {
		next.Settings = search.Failure{Own: conf, Run: run, Caps: room, Limits: limitsOf(l.job, runs, run.Profile != nil)}.Repair()
	}
	reason := "it ran out of " + strings.ReplaceAll(strings.TrimPrefix(string(run.Cause()), "out-of-memory-"), "-", " ") + " memory"
	if !known {
		reason += ", and its containers cannot grow while the cluster's limit is unknown (--max-container-memory gives it)"
	}
	l.end(l.learning(), "the job died of memory")
	if l.job.Repair, next.GivenUp = next, next.Settings == nil; next.GivenUp {
		l.decide(job.GaveUp, nil, reason+"; nothing is left to try within twice your memory and the caps")
	} else {
		l.decide(job.Mended, next.Settings, reason)
	}
}
