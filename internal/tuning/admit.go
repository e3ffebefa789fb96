package tuning

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/launch"
)

// checkSubject finds what would waste a run, or make one worthless.
func (t *tuner) checkSubject(ctx context.Context) error {
	if t.sub.launcherErr != nil {
		return t.sub.launcherErr
	}
	for _, warning := range append(t.sub.command.StrayKeys(), t.sub.sqlWarnings...) {
		t.Notify(warning)
	}
	for _, flaw := range t.sub.conf.Flaws {
		t.Notify(t.sub.masker.Text(flaw.In("")))
	}
	// Spark gives a Python script no standard input.
	if t.Input != nil && t.sub.sql == nil && !t.sub.command.Python() && launch.InputOf(t.Input).Waiting > 0 {
		return errors.New("there is data on standard input, which cannot be given to each run; have the job read a file or, if it needs none, add </dev/null")
	}
	if path, local := t.sub.site.LocalPath(t.sub.command.Application); local && t.sub.sql == nil && !t.sub.conf.ClusterMode() {
		if _, err := os.Stat(path); err != nil {
			t.notifyf("%s is not on this machine; check the path", t.sub.masker.Text(path))
		}
	}
	log, err := t.sub.planLogging(runFolderPath(t.home, "any"))
	if err != nil {
		return err
	}
	if f := t.sub.follower(log); f.asks() {
		askErr := f.reach(ctx)
		switch {
		case askErr != nil && log.Dir == "" && !t.sub.conf.ExitCodeIsOutcome():
			return fmt.Errorf("in this deploy mode the launcher exits with 0 whether or not the job succeeds, and nothing else could judge a trial\n"+
				"The cluster cannot be asked: %w\nThere is no log: %s", askErr, log.blind)
		case askErr != nil && t.sub.conf.ClusterMode():
			t.notifyf("no trial can be stopped, because the cluster cannot be asked: %s", t.sub.masker.Text(askErr.Error()))
		}
	}
	if log.blind != "" {
		t.tellOnce("trials will be judged by their time alone, because " + log.blind)
	}
	return nil
}

// settleEarlier finds out what became of runs that another tune left open. This one holds the job, so that one is gone.
func (t *tuner) settleEarlier(ctx context.Context) error {
	runs, err := t.db.LatestRuns(ctx, t.job.ID, job.MaxRuns)
	if err != nil {
		return err
	}
	for _, run := range runs {
		if !run.Experiment() || run.Outcome != job.Running {
			continue
		}
		log, _ := t.sub.planLogging(runFolderPath(t.home, run.ID))
		f := t.sub.follower(log)
		f.judgeLater(&run, nil, f.lookBack(ctx, run))
		if run.Outcome == job.Running {
			return fmt.Errorf("an earlier trial of %s is still running on the cluster; wait for it to end, or kill it there", t.sub.name)
		}
		if _, err := t.update(ctx, func(l *ledger) error { return l.record(ctx, run) }); err != nil {
			return err
		}
	}
	return nil
}

// recordJob stores the job as it is now, with the space that it is to be tuned in.
func (t *tuner) recordJob(ctx context.Context) (err error) {
	if t.SpaceFile != "" && t.SpaceFile != BuiltinSpace {
		if t.Space, err = t.ReadSpace(t.SpaceFile); err != nil {
			return err
		}
	}
	given := t.SpaceFile != "" || t.Space != nil
	var namesake string
	_, err = t.update(ctx, func(l *ledger) error {
		if namesake = t.sub.namesakeNotice(ctx, l); given {
			l.job.Space = t.Space
		}
		t.sub.updateJob(&l.job, l.recommendations)
		return l.mayTune()
	})
	if err != nil {
		return err
	}
	if namesake != "" {
		t.Notify(namesake)
	}
	t.vouch(t.home, t.job)
	if t.job.Space == nil {
		return nil
	}
	t.room = t.sub.room(ctx)
	if !given {
		t.notifyf("using the space that this job was last tuned in, from %s; --space %s drops it", t.job.Space.File, BuiltinSpace)
	}
	return t.job.Space.Check()
}

// checkRepeatable lets the search go on only for a job that provably reads, or that the user vouches for.
func (t *tuner) checkRepeatable(ctx context.Context) (err error) {
	switch {
	case t.job.Traits.Streaming:
		return errStreaming
	case t.sub.repeatable(t.job.Traits):
		return nil
	case t.Ask == nil || t.sub.RerunSafe != nil:
		return t.refusal()
	case !t.Ask(fmt.Sprintf("Tuning runs %s many times, and %s.\nIs it safe to repeat, as when it overwrites all that it writes?", t.sub.name, t.sub.whyNotRepeatable(t.job.Traits))):
		return t.refusal()
	}
	_, err = t.update(ctx, func(l *ledger) error {
		l.job.Traits.DeclaredSafe, l.job.Traits.DeclaredAs = true, t.sub.id
		return nil
	})
	return err
}

func (t *tuner) refusal() error {
	return skipped{fmt.Errorf("%s is not repeated, because it could write twice: %s\n"+
		"If repeating it does no harm, as when it overwrites all that it writes, add --rerun-safe.\n"+
		"Otherwise leave it to its schedule: sparktune run --learn tunes it on those runs, and repeats none",
		t.sub.name, t.sub.whyNotRepeatable(t.job.Traits))}
}
