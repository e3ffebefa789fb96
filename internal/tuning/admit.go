package tuning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/launch"
	"github.com/sparktune/sparktune/internal/space"
	"github.com/sparktune/sparktune/internal/sparkconf"
	"github.com/sparktune/sparktune/internal/submit"
)

// lock keeps two searches from running one job at once.
func (t *tuner) lock(ctx context.Context) (unlock func(), err error) {
	locks := filepath.Join(t.home, "locks")
	if err := os.MkdirAll(locks, 0o700); err != nil {
		return nil, err
	}
	stored, _ := t.db.Job(ctx, t.sub.id) // a job that was merged goes by another id; a new one has none yet
	lock := flock.New(filepath.Join(locks, job.Digest(cmp.Or(stored.ID, t.sub.id))), flock.SetPermissions(0o600))
	free, err := lock.TryLock()
	if err == nil && !free {
		err = fmt.Errorf("another sparktune is tuning %s; wait for it to end", t.sub.name)
	}
	return func() { _ = lock.Close() }, err
}

// checkSubject finds what would waste a run, or make one worthless.
func (t *tuner) checkSubject(context.Context) error {
	if t.sub.launcherErr != nil {
		return t.sub.launcherErr
	}
	if !t.sub.conf.ExitCodeIsOutcome() {
		return errors.New("in this deploy mode the launcher exits with 0 whether or not the job succeeds, so trials could not be judged; tune it with --deploy-mode client")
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
	if log.blind != "" {
		t.tellOnce("trials will be judged by their time alone, because " + log.blind)
	}
	return err
}

// recordJob stores the job as it is now, with the space that it is to be tuned in.
func (t *tuner) recordJob(ctx context.Context) (err error) {
	var fromFile *space.Space
	if t.SpaceFile != "" && t.SpaceFile != BuiltinSpace {
		text, err := submit.ReadText(submit.Site{Dir: t.Dir}.Path(t.SpaceFile))
		if err != nil {
			return err
		}
		parsed, err := space.Parse(t.SpaceFile, text)
		if err != nil {
			return err
		}
		fromFile = &parsed
		for _, key := range parsed.Keys() {
			if _, known := sparkconf.Lookup(key); !known {
				t.notifyf("%s is not a key that sparktune knows; it is tuned as given, and Spark ignores a misspelled key", key)
			}
		}
	}
	if t.recommendations, err = t.db.Recommendations(ctx, t.sub.id); err != nil {
		return err
	}
	t.job, err = t.db.UpdateJob(ctx, t.sub.id, t.Now(), func(stored *job.Job) {
		if t.SpaceFile != "" {
			stored.Space = fromFile
		}
		t.sub.update(stored, t.recommendations)
	})
	if err != nil || t.job.Space == nil {
		return err
	}
	if t.SpaceFile == "" {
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
	case !t.Ask(fmt.Sprintf("Tuning runs %s many times, and %s.\nIs it safe to repeat, as when it overwrites all that it writes?", t.sub.name, t.sub.doubt(t.job.Traits))):
		return t.refusal()
	}
	t.job, err = t.db.UpdateJob(ctx, t.job.ID, t.Now(), func(stored *job.Job) { stored.Traits.DeclaredSafe = true })
	return err
}

func (t *tuner) refusal() error {
	return fmt.Errorf("%s is not repeated, because it could write twice: %s\n"+
		"If repeating it does no harm, as when it overwrites all that it writes, add --rerun-safe.\n"+
		"Otherwise leave it to its schedule: sparktune run --learn records those runs, and sparktune show gives their logs' advice",
		t.sub.name, t.sub.doubt(t.job.Traits))
}
