package tuning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/sparktune/sparktune/internal/human"
	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/search"
	"github.com/sparktune/sparktune/internal/secret"
	"github.com/sparktune/sparktune/internal/sparkconf"
	"github.com/sparktune/sparktune/internal/store"
)

// BuiltinSpace in place of a space file makes a job forget the file that it was tuned in.
const BuiltinSpace = "builtin"

// DefaultMaxWait is how long a run may wait for its first executor unless told.
const DefaultMaxWait = 10 * time.Minute

// TuneRequest asks for a search. Without an Argv, it repeats the stored command of the Job.
type TuneRequest struct {
	Submission
	// Goal's zero fields take the values of the search being resumed, or else the defaults.
	Goal      job.Goal
	SpaceFile string
	// MaxWait is how long a run may wait for its first executor; zero means DefaultMaxWait.
	MaxWait time.Duration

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

// ErrInterrupted marks a search that the user ended.
var ErrInterrupted = errors.New("interrupted; run the same command again to resume")

// tuner is one use of Tune.
type tuner struct {
	*Service
	TuneRequest
	sub  *subject
	db   *store.Store
	home string

	job             job.Job
	recommendations []job.Recommendation
	search          job.Search
	// runs are this search's, and history the job's others.
	runs, history []job.Run
	lessons       []job.Lesson
	// workers is the largest container that a standalone master has room for, if it says.
	workers sparkconf.Caps
	// fromBuiltin holds the ids of the searches that used the built-in space, and otherCode of those that tuned other code.
	fromBuiltin, otherCode map[string]bool
	// told holds the notices that have been shown, so that each appears once.
	told        map[string]bool
	interrupted bool
}

// Tune searches for better settings by running a job. When the search itself fails, it returns
// what was recorded together with the error.
func (s *Service) Tune(ctx context.Context, request TuneRequest) (*Result, error) {
	db, home, err := s.open(ctx)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	t := &tuner{Service: s, TuneRequest: request, db: db, home: home, told: map[string]bool{}}
	if err := t.findSubject(ctx); err != nil {
		return nil, err
	}
	unlock, err := t.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	for _, step := range []func(context.Context) error{t.checkSubject, t.recordJob, t.checkRepeatable, t.openSearch, t.loadExperience, t.askCluster} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	err = t.runSearch(ctx)
	return t.conclude(ctx, err)
}

func (t *tuner) findSubject(ctx context.Context) (err error) {
	if len(t.Argv) > 0 {
		t.sub, err = t.inspect(t.Submission, t.Dir)
		return err
	}
	stored, err := t.db.FindJob(ctx, t.Job)
	if err != nil {
		return err
	}
	if stored.OnlyImported() {
		return noCommand(stored)
	}
	argv, missing := secret.Fill(stored.Command, t.getenv)
	if len(missing) > 0 {
		return fmt.Errorf("%s is skipped: its command has secrets, which are not stored; set %s (sparktune show %s shows where each goes)",
			stored.Name, strings.Join(missing, " and "), stored.ID)
	}
	submission := Submission{Argv: argv, RerunSafe: t.RerunSafe}
	if stored.Named {
		submission.Job = stored.ID
	}
	if t.sub, err = t.inspect(submission, stored.Dir); err == nil && !t.isJob(ctx, stored) {
		t.notifyf("the SQL of %s has changed, so it is now the job %s", stored.Name, t.sub.id)
	}
	return err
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
		baseline := time.Duration(problem.BaselineSeconds() * float64(time.Second))
		status := Status{Number: len(t.runs) + 1, Total: len(t.runs) + max(problem.RunsLeft(), 1), Step: step, Own: problem.Conf, Baseline: baseline}
		status.Left = time.Duration(status.Total-len(t.runs)) * t.typicalRun()

		t.Progress.Starting(status)
		run, err := t.launch(ctx, step)
		t.Progress.Finished(status, run)
		if err == nil {
			err = t.checkRun(ctx, run)
		}
		if err != nil {
			return err
		}
	}
}

// random is seeded by the job and its number of runs, so that a resumed search goes on as it would have.
func (t *tuner) random() *rand.Rand {
	seed := fnv.New64()
	_, _ = seed.Write([]byte(t.sub.id))
	return rand.New(rand.NewPCG(seed.Sum64(), uint64(len(t.history)+len(t.runs))))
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
func (t *tuner) checkRun(ctx context.Context, run job.Run) error {
	if err := saveTraits(ctx, t.db, t.job, run.Profile); err != nil {
		return err
	}
	learn(&t.job.Traits, run.Profile)
	switch {
	case t.job.Traits.Streaming:
		return errStreaming
	case !t.sub.repeatable(t.job.Traits):
		return t.refusal()
	case run.Outcome == job.Cancelled:
		return ErrInterrupted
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

func saveTraits(ctx context.Context, db *store.Store, of job.Job, profile *job.Profile) error {
	_, err := db.UpdateJob(ctx, of.ID, of.Created, func(stored *job.Job) {
		if stored.Code == of.Code {
			learn(&stored.Traits, profile)
		}
	})
	return err
}

// openSearch resumes the job's unfinished search if it is still the same question, and otherwise starts one.
func (t *tuner) openSearch(ctx context.Context) error {
	searches, err := t.db.Searches(ctx, t.job.ID)
	if err != nil {
		return err
	}
	t.search = job.Search{ID: job.NewID(), JobID: t.job.ID, Started: t.Now(), Context: t.job.Context, Goal: job.Goal{Objective: job.Time, Runs: job.DefaultRuns}}
	if t.job.Space != nil {
		t.search.Space = job.Digest(t.job.Space.Params)
	}
	t.fromBuiltin = map[string]bool{t.search.ID: t.search.Space == ""}
	t.otherCode = map[string]bool{}
	for _, earlier := range searches {
		t.otherCode[earlier.ID] = earlier.Code != t.search.Code
		t.fromBuiltin[earlier.ID] = earlier.Space == ""
		if !earlier.Finished.IsZero() {
			continue
		}
		if earlier.Code == t.search.Code && earlier.Space == t.search.Space && maps.Equal(earlier.Baseline, t.search.Baseline) &&
			earlier.Version == t.search.Version && cmp.Or(t.Goal.Objective, earlier.Goal.Objective) == earlier.Goal.Objective {
			t.search = earlier
			continue
		}
		earlier.Finished, earlier.Conclusion = t.Now(), "the job or the goal changed before it was finished"
		if err := t.db.SaveSearch(ctx, earlier); err != nil {
			return err
		}
	}
	t.search.Goal = t.Goal.Or(t.search.Goal)
	if err := t.db.SaveSearch(ctx, t.search); err != nil {
		return err
	}
	return t.loadRuns(ctx)
}

func (t *tuner) loadRuns(ctx context.Context) error {
	runs, err := t.db.SearchRuns(ctx, t.job.ID)
	if err != nil {
		return err
	}
	for _, run := range runs {
		// This process holds the job's lock, so whatever launched such a run is gone.
		if run.Outcome == job.Running {
			run.Outcome, run.Reason = job.Cancelled, "sparktune was killed"
			if err := t.db.SaveRun(ctx, run); err != nil {
				return err
			}
		}
		if run.SearchID == t.search.ID {
			t.runs = append(t.runs, run)
		} else if !t.otherCode[run.SearchID] || run.Profile != nil && run.Profile.Plan != "" { // only a plan can show that the work is the same
			t.history = append(t.history, run)
		}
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

// firstBaseline is the search's first successful run with the user's settings.
func (t *tuner) firstBaseline() (job.Run, bool) {
	at := slices.IndexFunc(t.runs, func(run job.Run) bool { return !run.Tuned() && run.Outcome == job.Succeeded })
	if at < 0 {
		return job.Run{}, false
	}
	return t.runs[at], true
}

func (t *tuner) tellOnce(notice string) {
	if !t.told[notice] {
		t.told[notice] = true
		t.Notify(notice)
	}
}
