package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

// ErrSettled is returned for a run whose outcome is already recorded, and so cannot change.
var ErrSettled = errors.New("the run's outcome is already recorded")

// SaveRun records a run, or more of one whose outcome is open. It returns the run as it now stands.
func (s *Store) SaveRun(ctx context.Context, run job.Run) (saved job.Run, err error) {
	err = s.Atomically(ctx, func(tx *Store) error {
		owner, err := tx.Job(ctx, run.JobID)
		if err != nil {
			return err
		}
		begun, err := documents[job.Run](ctx, tx, "SELECT document FROM sparktune_runs WHERE id = ?", run.ID)
		if err != nil {
			return err
		}
		saved = run
		saved.JobID = owner.ID
		if len(begun) > 0 && !begun[0].Open() && (!begun[0].Provisional || run.Open()) {
			return ErrSettled
		}
		// An import may have read the run's log before its launcher exited.
		if len(begun) > 0 && begun[0].Origin != nil && run.Profile == nil {
			saved, _ = saved.Absorb(begun[0])
		}
		if saved.Unstamped && saved.Profile == nil && saved.Outcome != job.Running {
			if saved, err = tx.absorbTwin(ctx, saved); err != nil {
				return err
			}
		}
		return tx.saveRun(ctx, saved, len(begun) == 0)
	})
	return saved, err
}

// absorbTwin takes in the run that an import made of a launch's log, before the launch itself was recorded.
func (s *Store) absorbTwin(ctx context.Context, run job.Run) (job.Run, error) {
	during, err := documents[job.Run](ctx, s, "SELECT document FROM sparktune_runs WHERE job_id IN (?, ?) AND started_ms BETWEEN ? AND ? ORDER BY started_ms LIMIT ?",
		run.JobID, run.CommandID, run.Started.UnixMilli(), run.Started.Add(span(run)).UnixMilli(), mostAtOnce)
	for _, twin := range during {
		if twin.Role == job.Imported {
			if twin, err = s.Run(ctx, twin.ID); err != nil {
				return run, err
			}
			run, _ = run.Absorb(twin)
			if err = s.exec(ctx, "DELETE FROM sparktune_runs WHERE id = ?", twin.ID); err == nil && twin.JobID != run.JobID {
				err = dropIfEmpty(ctx, s, twin.JobID)
			}
			return run, err
		}
	}
	return run, err
}

// mostAtOnce is how many runs of one job are told apart by their times.
const mostAtOnce = 8

// span is the time within which a launch's application began.
func span(run job.Run) time.Duration {
	if run.Open() {
		return time.Hour // Time enough to start, and no more: its wrapper may have been killed.
	}
	return run.Elapsed()
}

func (s *Store) saveRun(ctx context.Context, run job.Run, isNew bool) error {
	statement := "UPDATE sparktune_runs SET job_id = ?, search_id = ?, experiment = ?, started_ms = ?, outcome = ?, seconds = ?, likely_saving = ?, document = ? WHERE id = ?"
	if isNew {
		statement = "INSERT INTO sparktune_runs (job_id, search_id, experiment, started_ms, outcome, seconds, likely_saving, document, id) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
	}
	var trace []byte
	if run.Profile != nil {
		bare := *run.Profile
		trace, bare.Trace, run.Profile = bare.Trace, nil, &bare
	}
	experiment := 0
	if run.Experiment() {
		experiment = 1
	}
	err := s.exec(ctx, statement,
		run.JobID, nullable(run.SearchID), experiment, run.Started.UnixMilli(), string(run.Outcome), run.Seconds, likelySaving(run), document{run}, run.ID)
	if err == nil && run.CommandID != "" {
		err = s.indexByCommand(ctx, run)
	}
	if err == nil && trace != nil && !isNew {
		err = s.exec(ctx, "DELETE FROM sparktune_traces WHERE run_id = ?", run.ID)
	}
	if err == nil && trace != nil {
		err = s.exec(ctx, "INSERT INTO sparktune_traces (run_id, trace) VALUES (?, ?)", run.ID, trace)
	}
	if err != nil {
		return fmt.Errorf("cannot record run %s: %w", run.ID, err)
	}
	return nil
}

// indexByCommand lets an import find a run whose log names no job.
func (s *Store) indexByCommand(ctx context.Context, run job.Run) error {
	if err := s.exec(ctx, "DELETE FROM sparktune_unstamped_runs WHERE run_id = ?", run.ID); err != nil {
		return err
	}
	return s.exec(ctx, "INSERT INTO sparktune_unstamped_runs (run_id, command_id, started_ms) VALUES (?, ?, ?)", run.ID, run.CommandID, run.Started.UnixMilli())
}

// Run returns one run. It is the only way to read a profile's Trace.
func (s *Store) Run(ctx context.Context, id string) (job.Run, error) {
	found, err := documents[job.Run](ctx, s, "SELECT document FROM sparktune_runs WHERE id = ?", id)
	if len(found) == 0 {
		return job.Run{}, cmp.Or(err, fmt.Errorf("%w: %q; it may be older than the store keeps runs for", ErrNoRun, id))
	}
	traces, err := column[[]byte](ctx, s, "SELECT trace FROM sparktune_traces WHERE run_id = ?", id)
	if len(traces) > 0 && found[0].Profile != nil {
		found[0].Profile.Trace = traces[0]
	}
	return found[0], err
}

// SaveBalance records what a run saved and spent, in place of any earlier word on that.
func (s *Store) SaveBalance(ctx context.Context, runID string, b job.Balance) error {
	return s.exec(ctx, "UPDATE sparktune_runs SET saved_seconds = ?, saved_cost = ?, spent_seconds = ?, spent_cost = ? WHERE id = ?",
		b.Saved.Seconds, b.Saved.Cost, b.Spent.Seconds, b.Spent.Cost, runID)
}

func likelySaving(run job.Run) sql.NullFloat64 {
	saving := sql.NullFloat64{Float64: -1, Valid: run.Outcome == job.Succeeded && (run.SearchID == "" || !run.Tuned())}
	if run.Profile != nil {
		left := 1.0
		for _, finding := range run.Profile.Findings {
			if len(finding.Settings) > 0 {
				left *= 1 - finding.SavesCost
			}
		}
		saving.Float64 = (1 - left) * sparkconf.Cost(run.Profile.CoreSeconds, run.Profile.GiBSeconds)
	}
	return saving
}

// LatestRuns returns up to limit of a job's runs, oldest first.
func (s *Store) LatestRuns(ctx context.Context, jobID string, limit int) ([]job.Run, error) {
	runs, err := documents[job.Run](ctx, s, "SELECT document FROM sparktune_runs WHERE job_id = ? ORDER BY started_ms DESC, id DESC LIMIT ?", jobID, limit)
	slices.Reverse(runs)
	return runs, err
}

// SearchRuns returns the runs of a search, oldest first.
func (s *Store) SearchRuns(ctx context.Context, searchID string) ([]job.Run, error) {
	return documents[job.Run](ctx, s, "SELECT document FROM sparktune_runs WHERE search_id = ? ORDER BY id", searchID)
}

// RunIDs lists a job's runs.
func (s *Store) RunIDs(ctx context.Context, jobID string) ([]string, error) {
	return column[string](ctx, s, "SELECT id FROM sparktune_runs WHERE job_id = ?", jobID)
}

// JobsWithRunsBefore lists the jobs that have a run older than a time.
func (s *Store) JobsWithRunsBefore(ctx context.Context, oldest time.Time) ([]string, error) {
	return column[string](ctx, s, `SELECT id FROM sparktune_jobs
		WHERE (SELECT MIN(started_ms) FROM sparktune_runs WHERE job_id = sparktune_jobs.id) < ?`, oldest.UnixMilli())
}

// PruneRuns deletes up to limit of a job's runs that are older than a time, and counts them. An unfinished search keeps its own.
func (s *Store) PruneRuns(ctx context.Context, jobID string, oldest time.Time, limit int) (int64, error) {
	ids, err := column[string](ctx, s, `SELECT id FROM sparktune_runs WHERE job_id = ? AND started_ms < ?
		AND (search_id IS NULL OR search_id NOT IN (SELECT id FROM sparktune_searches WHERE job_id = ? AND finished_ms IS NULL))
		LIMIT ?`, jobID, oldest.UnixMilli(), jobID, limit)
	if err != nil || len(ids) == 0 {
		return 0, err
	}
	args := make([]any, len(ids))
	for i, id := range ids {
		args[i] = id
	}
	return s.execCounting(ctx, "DELETE FROM sparktune_runs WHERE id IN (?"+strings.Repeat(", ?", len(ids)-1)+")", args...)
}
