package store

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/sparktune/sparktune/internal/job"
)

// currentID is SQL for the id that a job has now, merged or not. It takes the old id twice.
const currentID = "COALESCE((SELECT job_id FROM merged_jobs WHERE id = ?), ?)"

func resolve(ctx context.Context, tx *sql.Tx, id string) (current string, err error) {
	err = tx.QueryRowContext(ctx, "SELECT "+currentID, id, id).Scan(&current)
	return current, err
}

// MergeJobs gives one job the history of others, and their ids: from then on every method takes
// those for its own, so that a run that is under way, or comes later, lands in the right job.
func (s *Store) MergeJobs(ctx context.Context, intoID string, fromIDs ...string) error {
	return s.transact(ctx, func(tx *sql.Tx) error {
		for _, fromID := range fromIDs {
			if err := mergeJob(ctx, tx, intoID, fromID); err != nil {
				return fmt.Errorf("cannot merge %s into %s: %w", fromID, intoID, err)
			}
		}
		return nil
	})
}

func mergeJob(ctx context.Context, tx *sql.Tx, intoID, fromID string) error {
	into, err := jobByID(ctx, tx, intoID)
	if err != nil {
		return err
	}
	from, err := jobByID(ctx, tx, fromID)
	if err != nil || from.ID == into.ID {
		return err
	}
	// The user's own command, with what they declared about it, is worth more than what logs showed.
	if into.OnlyImported() && !from.OnlyImported() {
		adopted := from
		adopted.ID, adopted.Name = into.ID, into.Name
		if err := saveJob(ctx, tx, adopted, false); err != nil {
			return err
		}
	}

	if err := move(ctx, tx, "runs", from.ID, into.ID, func(r *job.Run) (string, *string) { return r.ID, &r.JobID }); err != nil {
		return err
	}
	if err := move(ctx, tx, "searches", from.ID, into.ID, func(s *job.Search) (string, *string) { return s.ID, &s.JobID }); err != nil {
		return err
	}
	if err := move(ctx, tx, "recommendations", from.ID, into.ID, func(r *job.Recommendation) (string, *string) { return r.ID, &r.JobID }); err != nil {
		return err
	}
	for _, statement := range []string{"UPDATE merged_jobs SET job_id = ? WHERE job_id = ?", "INSERT INTO merged_jobs (job_id, id) VALUES (?, ?)"} {
		if _, err := tx.ExecContext(ctx, statement, into.ID, from.ID); err != nil {
			return err
		}
	}
	_, err = tx.ExecContext(ctx, "DELETE FROM jobs WHERE id = ?", from.ID)
	return err
}

// move hands a table's records from one job to another. keys gives a record's id, and its field for its job's.
func move[T any](ctx context.Context, tx *sql.Tx, table, fromID, intoID string, keys func(*T) (string, *string)) error {
	records, err := documents[T](ctx, tx, "SELECT document FROM "+table+" WHERE job_id = ?", fromID)
	if err != nil {
		return err
	}
	for _, record := range records {
		id, jobID := keys(&record)
		*jobID = intoID
		if _, err := tx.ExecContext(ctx, "UPDATE "+table+" SET job_id = ?, document = ? WHERE id = ?", intoID, document{record}, id); err != nil {
			return err
		}
	}
	return nil
}
