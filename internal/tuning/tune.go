package tuning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/sparktune/sparktune/internal/human"
	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/search"
	"github.com/sparktune/sparktune/internal/space"
	"github.com/sparktune/sparktune/internal/sparkconf"
	"github.com/sparktune/sparktune/internal/store"
)

// DefaultMaxWait is how long a run may wait for its first executor unless told.
const DefaultMaxWait = 10 * time.Minute

// TuneRequest asks for a search. Without an Argv, it repeats the stored command of the Job.
type TuneRequest struct {
	Submission
	// Goal's zero fields take the values of the search being resumed, or else the defaults.
	Goal      job.Goal
	SpaceFile string
	// Space is a space file that has been read already.
	Space *space.Space
	// MaxWait is how long a run may wait for its first executor; zero means DefaultMaxWait.
	MaxWait time.Duration

	// Approve lets a command run that came from a log or a team's store, and that this machine has never run.
	Approve bool

	// Input is the standard input that the job would have been given.
	Input *os.File
	// Ask puts a yes-or-no question to the user. It is nil when there is nobody to ask.
	Ask      func(question string) bool
	Progress Progress
	// Interrupts end the search so that it can be resumed.
	Interrupts <-chan os.Signal
}

// Progress follows a search.
type Progress interface {
	Starting(Status)
	Finished(Status, job.Run)
}

// Status describes the run that is being launched.
type Status struct {
	Number, Total int
	Step          search.Step
	// Own is the user's configuration.
	Own sparkconf.Conf
	// Baseline is how long the user's settings take, and Left the time that the search still
	// needs, this run included. Both are zero until the baseline has run.
	Baseline, Left time.Duration
}

// GoalOfTrials allows a search so many trials, and the launches that its baseline and its confirmations add.
func GoalOfTrials(trials int) job.Goal { return job.Goal{Trials: trials, Runs: search.RunsFor(trials)} }

// ErrInterrupted marks a search that the user ended.
var ErrInterrupted = errors.New("interrupted; run the same command again to resume")

// tuner is one use of Tune.
type tuner struct {
	*Service
	TuneRequest
	sub  *subject
	db   *store.Store
	home string

	study
	// told holds the notices that have been shown, so that each appears once.
	told        map[string]bool
	interrupted bool
}

// Tune searches for better settings by running a job. When the search itself fails, it returns
// what was recorded together with the error.
func (s *Service) Tune(ctx context.Context, request TuneRequest) (result *Result, err error) {
	err = s.withStore(ctx, func(db *store.Store, home string) error {
		t := &tuner{Service: s, TuneRequest: request, db: db, home: home, told: map[string]bool{}}
		if err := t.findSubject(ctx); err != nil {
			return err
		}
		unlock, err := t.lock(ctx)
		if err != nil {
			return err
		}
		defer unlock()
		for _, step := range []func(context.Context) error{t.checkSubject, t.recordJob, t.checkRepeatable, t.settleEarlier, t.openSearch} {
			if err := step(ctx); err != nil {
				return err
			}
		}
		result, err = t.conclude(ctx, t.runSearch(ctx))
		return err
	})
	return result, err
}

// update changes the job's ledger, for as long as this tune holds the job.
func (t *tuner) update(ctx context.Context, work func(*ledger) error) (*ledger, error) {
	l, err := t.change(ctx, t.db, t.sub.id, func(l *ledger) error {
		if err := t.renewLease(l); err != nil {
			return err
		}
		return work(l)
	})
	if err == nil {
		t.job = l.job
	}
	return l, err
}

func (t *tuner) problem() search.Problem {
	p, dropped := t.study.problem()
	for _, notice := range dropped {
		t.tellOnce(notice)
	}
	p.Writes = !t.onlyReads()
	return p
}

func (t *tuner) runSearch(ctx context.Context) error {
	for {
		problem := t.problem()
		step, more := problem.Next(t.random())
		if !more {
			return nil
		}
		if t.interrupted || len(t.Interrupts) > 0 {
			return ErrInterrupted
		}
		if err := t.checkUnchanged(t.sub); err != nil {
			return fmt.Errorf("the search of %s cannot go on, because %w; tune it again as it is now", t.sub.name, err)
		}
		baseline := time.Duration(problem.BaselineSeconds() * float64(time.Second))
		status := Status{Number: len(t.runs) + 1, Total: len(t.runs) + max(problem.RunsLeft(), 1), Step: step, Own: problem.Conf, Baseline: baseline}
		status.Left = time.Duration(status.Total-len(t.runs)) * t.typicalRun()

		t.Progress.Starting(status)
		run, err := t.launch(ctx, step)
		t.Progress.Finished(status, run)
		if err == nil {
			err = t.checkRun(run)
		}
		if err != nil {
			return err
		}
	}
}

func (t *tuner) typicalRun() time.Duration {
	seconds, count := 0.0, 0.0
	for _, run := range t.runs {
		if run.Outcome == job.Succeeded {
			seconds, count = seconds+run.Seconds, count+1
		}
	}
	return time.Duration(seconds / max(count, 1) * float64(time.Second))
}

// checkRun ends the search when a run shows that it cannot or must not go on.
func (t *tuner) checkRun(run job.Run) error {
	switch {
	case t.job.Traits.Streaming:
		return errStreaming
	case !t.sub.repeatable(t.job.Traits):
		return t.refusal()
	case run.Outcome == job.Cancelled:
		return ErrInterrupted
	case run.Open():
		return fmt.Errorf("the search cannot go on, since the application may still be running: %s", cmp.Or(run.Reason, "the cluster says that it is"))
	case run.Starved && !run.Tuned():
		return fmt.Errorf("%w with its own settings in %s; when it has room, run the same command again to resume, or allow longer with --max-wait", errNoExecutor, t.maxWait())
	case run.Outcome == job.Failed && !run.Tuned() && (run.Profile == nil || run.Profile.Fault != job.ClusterFault || t.failedBefore(run)):
		return fmt.Errorf("%s fails with its own settings (exit code %d): %s\nMake it run before tuning it; Spark's output is in %s",
			t.sub.name, run.ExitCode, cmp.Or(run.Reason, "it printed no error"), outputPath(t.home, run.ID))
	}
	return nil
}

// failedBefore reports whether the user's own settings have failed in another run of this search.
func (t *tuner) failedBefore(run job.Run) bool {
	return slices.ContainsFunc(t.runs, func(other job.Run) bool { return other.ID != run.ID && !other.Tuned() && other.Outcome == job.Failed })
}

// openSearch resumes the job's unfinished search if it is still the same question, and otherwise starts one.
func (t *tuner) openSearch(ctx context.Context) error {
	// pastRuns bounds what a search reads of a job that has run for years.
	const pastRuns = 400
	_, err := t.update(ctx, func(l *ledger) (err error) {
		var current *job.Search
		for i := range l.searches {
			switch earlier := &l.searches[i]; {
			case !earlier.Finished.IsZero():
			case earlier.Learning != nil:
				l.end(earlier, "tune took the job over")
			case asksTheSame(*earlier, l.job, t.Goal):
				current = earlier
			default:
				l.end(earlier, "the job or the goal changed before it was finished")
			}
		}
		if current == nil {
			current = l.begin(job.Goal{Objective: job.Time, Runs: job.DefaultRuns})
		}
		current.Goal = t.Goal.Or(current.Goal)
		t.search, t.conf = *current, t.sub.conf.Conf
		if t.runs, err = l.db.SearchRuns(ctx, current.ID); err != nil {
			return err
		}
		return t.loadExperience(ctx, l, pastRuns)
	})
	if err != nil {
		return err
	}
	verb := "tuning"
	if len(t.runs) > 0 {
		verb = fmt.Sprintf("resuming after run %d: tuning", len(t.runs))
	}
	t.notifyf("%s %s (job %s) for %s, in at most %s", verb, t.sub.name, t.job.ID, t.search.Goal.Objective, human.Count(t.search.Goal.Runs, "run"))
	if t.search.Goal.Runs < search.MinRuns {
		t.notifyf("fewer than %d runs can explore, and inform a later search, but prove nothing", search.MinRuns)
	}
	return nil
}

// asksTheSame reports whether an earlier search is of the job as it is now, and for a goal's objective if that names one.
func asksTheSame(earlier job.Search, now job.Job, goal job.Goal) bool {
	return earlier.Code == now.Code && earlier.Space == spaceDigest(now) && maps.Equal(earlier.Baseline, now.Baseline) &&
		earlier.Version == now.Version && (goal.Objective == "" || goal.Objective == earlier.Goal.Objective)
}

func (t *tuner) tellOnce(notice string) {
	if !t.told[notice] {
		t.told[notice] = true
		t.Notify(notice)
	}
}
