package tuning

import (
	"context"
	"fmt"
	"strings"
	"syscall"
	"time"

	"github.com/sparktune/sparktune/internal/cluster"
	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/launch"
)

// orphanLimit is how long a failed run's leftover processes get to end.
const orphanLimit = 5 * time.Second

// fallsBack reports whether to run the user's own command now, and says why.
func (p *production) fallsBack(end ending, seen sight, startErr error, watch *outputWatch) bool {
	switch {
	case startErr != nil && !p.run.Unstamped:
		p.Notify("running the command unchanged: " + startErr.Error())
		return true
	case startErr != nil:
		p.Notify(startErr.Error())
		return false
	case p.run.Outcome == job.Failed && p.sub.neverConnected(watch.said, end.Exit) && watch.said.blamesStamp && !p.run.Unstamped && !p.cancelled:
		p.Notify("running the command unchanged: the server does not take sparktune's stamp")
		return true
	case p.run.Outcome != job.Failed || !p.run.Tuned():
		return false
	case p.run.Role == job.Repaired && p.run.Cause().OfMemory(): // The user's own settings have less still.
		return false
	}
	failed := fmt.Sprintf("the tuned run failed (exit code %d)", end.Code)
	if end.Code == 0 && watch.said != nil {
		failed = "the tuned run reported an error, although beeline exited with 0"
	} else if end.Code == 0 {
		failed = "the tuned run failed on the cluster, although its launcher exited with 0"
	}
	traits := p.job.Traits
	addTraits(&traits, p.run.Profile)
	if obstacle := p.obstacleToRepeating(end.Exit, seen, traits, watch); obstacle != "" {
		p.notifyf("%s; it is not run again, because %s. The next run does not get these settings", failed, obstacle)
		return false
	}
	p.notifyf("%s; running your own command now", failed)
	return true
}

// obstacleToRepeating says why a failed run must not be followed by another, or is "".
func (p *production) obstacleToRepeating(exit launch.Exit, seen sight, traits job.Traits, watch *outputWatch) string {
	profile, sql := p.run.Profile, p.sub.sql
	// In client mode it is an application's own code that asks YARN, and it may have written by then.
	yarnComesFirst := sql != nil || p.sub.conf.ClusterMode()
	neverStarted := exit.Code != 0 && (profile == nil && watch.showsRefusal(yarnComesFirst) || sql != nil && watch.showsNoContext()) || p.sub.neverConnected(watch.said, exit)
	changed := doWithin(planningLimit, func(context.Context) error { return p.checkUnchanged(p.sub) })
	p.pollSignals()
	switch {
	case p.cancelled:
		return "it has been cancelled since"
	case exit.Signal == syscall.SIGKILL:
		return "something killed it, and parts of it may still be running"
	case !p.orphans.End(orphanLimit):
		return "processes that it started are still running"
	case neverStarted:
		return ""
	case changed != nil:
		return changed.Error()
	case p.sub.mayStillWrite(watch.said, exit, traits):
		return "its statement may still be running on the engine"
	case p.sub.conf.ClusterMode() && seen.State != cluster.Failed:
		return "it may still be running on the cluster"
	case seen.askErr != nil && (profile == nil || profile.Failure == "" || strings.Contains(profile.Failure, "shut down")):
		return "someone may have killed it through YARN, which could not be asked (" + p.sub.masker.Text(seen.askErr.Error()) + ")"
	case sql == nil && !watch.input.Restore():
		return "it has read standard input, which a second run would not get"
	case watch.leaked():
		return "it has printed rows that a second run would print again"
	case p.sub.repeatable(traits):
		return ""
	case sql == nil || sql.Opaque:
		return "it may have written data (" + p.sub.whyNotRepeatable(traits) + "); --rerun-safe declares it safe to repeat"
	case profile == nil:
		return "there is no event log to show what it wrote; --rerun-safe declares it safe to repeat"
	case !profile.Effects.Unfinished:
		return "it may have written data: its event log does not rule that out; --rerun-safe declares it safe to repeat"
	}
	return ""
}
