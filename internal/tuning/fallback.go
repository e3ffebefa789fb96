package tuning

import (
	"context"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/sparktune/sparktune/internal/human"
	"github.com/sparktune/sparktune/internal/ingest"
	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/launch"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

// orphanLimit is how long a failed run's leftover processes get to end.
const orphanLimit = 5 * time.Second

// settle records a production run and acts on its end. It reports whether to run the user's own command now.
func (p *production) settle(exit launch.Exit, startErr error, watch *outputWatch) (again bool) {
	p.pollSignals()
	type reading struct {
		profile *job.Profile
		failure string
	}
	log, _ := within(readingLimit, func(ctx context.Context) (reading, error) {
		summaries := p.log.readFinished(ctx, p.run)
		return reading{ingest.Profile(summaries, p.sub.masker), ingest.Failure(summaries)}, nil
	})
	p.run.Profile = log.profile
	if finish(&p.run, exit, p.cancelled, p.sub); p.run.Outcome == job.Failed {
		p.run.Reason = human.Excerpt(log.failure, 300)
	}
	traits := p.job.Traits
	learn(&traits, p.run.Profile)

	changed := p.reconsider()
	p.keep(func(ctx context.Context) error {
		// The withdrawal goes first: it is what protects the scheduler's retry.
		if changed != nil {
			if err := p.db.SaveRecommendation(ctx, *changed); err != nil {
				return err
			}
		}
		if err := p.db.SaveRun(ctx, p.run); err != nil || traits == p.job.Traits {
			return err
		}
		return saveTraits(ctx, p.db, p.job, p.run.Profile)
	})

	switch {
	case startErr != nil:
		p.Notify("running the command unchanged: " + startErr.Error())
		return true
	case p.run.Outcome != job.Failed || !p.run.Tuned():
		return false
	}
	failed := fmt.Sprintf("the tuned run failed (exit code %d), and its settings are withdrawn", exit.Code)
	if obstacle := p.obstacleToRepeating(exit, traits, watch); obstacle != "" {
		p.notifyf("%s; it is not run again, because %s. The next run gets your own settings", failed, obstacle)
		return false
	}
	p.notifyf("%s; running your own command now", failed)
	return true
}

// reconsider returns the recommendation that the run's end withdraws or renews, if any.
func (p *production) reconsider() *job.Recommendation {
	proven, profile := p.advice.Proven, p.run.Profile
	if proven == nil {
		return p.renewal()
	}
	partitions := slices.ContainsFunc(proven.Settings.Keys(), func(name string) bool {
		return sparkconf.Describe(name, proven.Settings[name]).Role == sparkconf.Partitioning
	})
	var reason string
	switch {
	case p.run.Outcome == job.Failed:
		reason = fmt.Sprintf("a production run failed with exit code %d", p.run.ExitCode)
	case p.run.Outcome != job.Succeeded || !profile.Whole():
		return nil
	case profile.Errors > proven.Errors:
		reason = "a query failed in a production run, although the job exited with 0"
	case partitions && profile.Effects.PartitionSensitive:
		reason = "the job's plan now holds random numbers, sampling or generated ids"
	case proven.Plan != "" && profile.Plan != proven.Plan:
		reason = "the job's plan has changed"
	default:
		return nil
	}
	if p.run.Outcome == job.Succeeded {
		p.notifyf("the tuned settings of %s are withdrawn: %s", p.sub.name, reason)
	}
	withdrawn := *proven
	withdrawn.Withdrawn, withdrawn.WithdrawnReason = p.Now(), reason
	return &withdrawn
}

// renewal carries a recommendation over to a rebuilt application, once a run with the user's own
// settings has shown that it still makes the plan that was measured.
func (p *production) renewal() *job.Recommendation {
	profile := p.run.Profile
	if p.sub.sql != nil || p.run.Outcome != job.Succeeded || !profile.Whole() || profile.Effects.PartitionSensitive || p.sub.code.partitionSensitive {
		return nil
	}
	for _, earlier := range p.recommendations {
		if earlier.Code = p.job.Code; earlier.Plan != "" && earlier.Plan == profile.Plan && objection(earlier, p.job.Context) == "" {
			p.notifyf("the changed code of %s makes the same plan, so its tuned settings apply again from the next run", p.sub.name)
			return &earlier
		}
	}
	return nil
}

// obstacleToRepeating says why a failed run must not be followed by another, or is "".
func (p *production) obstacleToRepeating(exit launch.Exit, traits job.Traits, watch *outputWatch) string {
	profile, sql := p.run.Profile, p.sub.sql
	neverStarted := profile == nil && watch.showsRefusal() || sql != nil && watch.showsNoContext()
	switch p.pollSignals(); {
	case p.cancelled:
		return "it has been cancelled since"
	case exit.Signal == syscall.SIGKILL:
		return "something killed it, and parts of it may still be running"
	case !p.orphans.End(orphanLimit):
		return "processes that it started are still running"
	case neverStarted:
		return ""
	case p.sub.conf.ClusterMode():
		return "it may still be running on the cluster"
	case sql == nil && !watch.input.Restore():
		return "it has read standard input, which a second run would not get"
	case watch.leaked():
		return "it has printed rows that a second run would print again"
	case p.sub.repeatable(traits):
		return ""
	case sql == nil || sql.Opaque:
		return "it may have written data (" + p.sub.doubt(traits) + "); --rerun-safe declares it safe to repeat"
	case profile == nil:
		return "there is no event log to show what it wrote; --rerun-safe declares it safe to repeat"
	case !profile.Effects.Unfinished:
		return "it may have written data: its event log does not rule that out; --rerun-safe declares it safe to repeat"
	}
	return ""
}
