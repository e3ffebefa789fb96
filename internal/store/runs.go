package store

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

// SaveRun records a run, or the end of one that was recorded as running. A finished run never changes.
func (s *Store) SaveRun(ctx context.Context, run job.Run) error {
	return s.transact(ctx, func(tx *sql.Tx) (err error) {
		if run.JobID, err = resolve(ctx, tx, run.JobID); err != nil {
			return err
		}
		begun, err := documents[job.Run](ctx, tx, "SELECT document FROM runs WHERE id = ? AND outcome = ?", run.ID, job.Running)
		if err != nil {
			return err
		}
		// An import may have read the run's log before its launcher exited.
		if len(begun) > 0 && begun[0].Origin != nil && run.Profile == nil {
			run.Profile, run.Origin = begun[0].Profile, begun[0].Origin
		}
		return saveRun(ctx, tx, run, len(begun) == 0)
	})
}

func saveRun(ctx context.Context, tx *sql.Tx, run job.Run, isNew bool) error {
	statement := "UPDATE runs SET job_id = ?, search_id = ?, started_ms = ?, outcome = ?, seconds = ?, likely_saving = ?, document = ? WHERE id = ?"
	if isNew {
		statement = "INSERT INTO runs (job_id, search_id, started_ms, outcome, seconds, likely_saving, document, id) VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
	}
	_, err := tx.ExecContext(ctx, statement,
		run.JobID, nullable(run.SearchID), run.Started.UnixMilli(), run.Outcome, run.Seconds, likelySaving(run), document{run}, run.ID)
	if err != nil {
		return fmt.Errorf("cannot record run %s: %w", run.ID, err)
	}
	return nil
}

func likelySaving(run job.Run) sql.NullFloat64 {
	saving := sql.NullFloat64{Valid: run.Outcome == job.Succeeded && (run.SearchID == "" || !run.Tuned())}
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
	runs, err := documents[job.Run](ctx, s.db,
		"SELECT document FROM runs WHERE job_id = "+currentID+" ORDER BY started_ms DESC, id DESC LIMIT ?", jobID, jobID, limit)
	slices.Reverse(runs)
	return runs, err
}

// SearchRuns returns the runs of all of a job's searches, oldest first.
func (s *Store) SearchRuns(ctx context.Context, jobID string) ([]job.Run, error) {
	return documents[job.Run](ctx, s.db,
		"SELECT runs.document FROM searches JOIN runs ON runs.search_id = searches.id WHERE searches.job_id = "+currentID+" ORDER BY runs.id", jobID, jobID)
}
