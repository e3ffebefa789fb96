package tuning

import (
	"cmp"
	"context"
	"errors"
	"syscall"
	"time"

	"github.com/sparktune/sparktune/internal/ingest"
	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

var errNoExecutor = errors.New("the cluster gave the job no executor")

func (t *tuner) maxWait() time.Duration { return cmp.Or(t.MaxWait, DefaultMaxWait) }

// watch waits for the process. If it ended the process, it returns why, and after what time.
func (tr *trial) watch(ctx context.Context, stopAfter time.Duration) (job.Outcome, time.Duration) {
	began := time.Now()
	var hopeless <-chan time.Time
	if stopAfter > 0 {
		hopeless = time.After(stopAfter)
	}
	// The wait is counted in looks at the log, so that a driver's long prelude is not mistaken for one.
	const looks = 4
	look, waited := time.NewTicker(max(tr.maxWait()/looks, time.Millisecond)), 0
	defer look.Stop()
	for {
		select {
		case <-look.C:
			switch live := tr.liveProfile(ctx); {
			case live != nil && live.Workload.Granted.Executors > 0:
				look.Stop()
			case !tr.starved(live) || live != nil && !live.Effects.Submitted:
			case waited < looks:
				waited++
			case !tr.run.Tuned() && live != nil && live.Effects.Writes:
				tr.tellOnce("this run waits for an executor, and is left to, because it has begun to write and only it can finish that")
			case tr.stopIfHarmless(ctx):
				return job.Stopped, time.Since(began)
			}
		case <-tr.process.Done():
			return "", 0
		case <-hopeless:
			if elapsed := time.Since(began); tr.stopIfHarmless(ctx) {
				return job.Stopped, elapsed
			}
			hopeless = time.After(max(stopAfter/10, time.Second))
		case <-tr.Interrupts:
			if !tr.interrupted && (tr.sub.conf.ClusterMode() || tr.writing(ctx)) {
				tr.interrupted = true
				tr.Notify("this run is writing, or runs on the cluster, so it is left to finish; interrupt again to end it now")
				continue
			}
			if tr.sub.conf.ClusterMode() {
				tr.Notify("the application may still be running on the cluster; kill it there before tuning again")
			}
			tr.process.Stop()
			return job.Cancelled, 0
		}
	}
}

func (tr *trial) liveProfile(ctx context.Context) *job.Profile {
	return ingest.Profile(tr.log.read(ctx, tr.run), tr.sub.masker)
}

// writing reports whether the log shows a write or, where there is no log, the SQL holds one.
func (tr *trial) writing(ctx context.Context) bool {
	if tr.log.dir == "" {
		return tr.sub.sql != nil && len(tr.sub.sql.Targets) > 0
	}
	live := tr.liveProfile(ctx)
	return live != nil && live.Effects.Writes && !tr.starved(live)
}

// starved reports whether a run has had no executor, and so cannot have written a row.
func (tr *trial) starved(live *job.Profile) bool {
	baseline, _ := tr.firstBaseline()
	if live == nil {
		return tr.queued(baseline)
	}
	return live.Workload.Granted.Executors == 0 && (live.Effects.Submitted || baseline.Profile != nil && baseline.Profile.Workload.Granted.Executors > 0)
}

// queued reports whether a run has no log because YARN has yet to find room for it, before which Spark opens none. The baseline
// must have shown that logs arrive here, and how long the job's own code may run first. Only a query that cannot write needs no such proof.
func (tr *trial) queued(baseline job.Run) bool {
	overdue := baseline.Profile != nil && tr.Now().Sub(tr.run.Started).Seconds() > baseline.Seconds
	firstQuery := baseline.ID == "" && tr.log.private && tr.sub.doubt(tr.job.Traits) == ""
	return tr.sub.conf.Manager() == sparkconf.YARN && (overdue || firstQuery) && tr.log.unopened(tr.run)
}

// stopIfHarmless stops the trial unless it may have begun to write, or would live on in the cluster.
func (tr *trial) stopIfHarmless(ctx context.Context) (stopped bool) {
	if tr.sub.conf.ClusterMode() || launchesElsewhere(tr.sub.launcher) {
		return false
	}
	if tr.sub.doubt(tr.job.Traits) != "" {
		if !tr.yetToWrite(ctx) {
			return false
		}
		// It is frozen for a second look, so that it cannot begin between the look and the stop.
		tr.process.Signal(syscall.SIGSTOP)
		if !tr.yetToWrite(ctx) {
			tr.process.Signal(syscall.SIGCONT)
			return false
		}
	}
	select {
	case <-tr.process.Done():
		return false
	default:
		tr.process.Stop()
		return true
	}
}

// yetToWrite reports whether the live log shows that no write has begun. Spark flushes the start of
// a SQL write at once, unless its codec holds blocks back; it does not flush that of an RDD's.
func (tr *trial) yetToWrite(ctx context.Context) bool {
	live := tr.liveProfile(ctx)
	if starved := tr.starved(live); starved || live == nil {
		return starved
	}
	baseline, _ := tr.firstBaseline()
	_, filtered := tr.sub.conf.Explicit(sparkconf.EventLogFilter)
	return !live.Effects.Writes && !live.Effects.Opaque && baseline.Profile.Whole() && !baseline.Profile.Effects.SavesRDDs &&
		tr.sub.conf.Get(sparkconf.EventLogCodec) == "zstd" && !filtered && (tr.sub.sql == nil || !tr.sub.sql.Opaque)
}
