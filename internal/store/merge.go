package store

import (
	"context"
	"fmt"

	"github.com/sparktune/sparktune/internal/job"
)

// MergeJobs gives one job the history of others, and their ids: from then on Job takes
// those for its own, so that a run that is under way, or comes later, lands in the right job.
func (s *Store) MergeJobs(ctx context.Context, intoID string, fromIDs ...string) error {
	return s.Atomically(ctx, func(tx *Store) error {
		for _, fromID := range fromIDs {
			if err := mergeJob(ctx, tx, intoID, fromID); err != nil {
				return fmt.Errorf("cannot merge %s into %s: %w", fromID, intoID, err)
			}
		}
		return nil
	})
}

func mergeJob(ctx context.Context, tx *Store, intoID, fromID string) error {
	into, err := tx.Job(ctx, intoID)
	if err != nil {
		return err
	}
	from, err := tx.Job(ctx, fromID)
	if err != nil || from.ID == into.ID {
		return err
	}
	// The user's own command, with what they declared about it, is worth more than what logs showed.
	merged, other := into, from
	if into.OnlyImported() && !from.OnlyImported() {
		merged, other = from, into
		merged.ID, merged.Name = into.ID, into.Name
	}
	merged.Controls = merged.Controls.With(other.Controls)
	if err := tx.SaveJob(ctx, merged, false); err != nil {
		return err
	}

	if err := move(ctx, tx, "sparktune_runs", from.ID, into.ID, func(r *job.Run) (string, *string) { return r.ID, &r.JobID }); err != nil {
		return err
	}
	if err := move(ctx, tx, "sparktune_searches", from.ID, into.ID, func(s *job.Search) (string, *string) { return s.ID, &s.JobID }); err != nil {
		return err
	}
	if err := move(ctx, tx, "sparktune_recommendations", from.ID, into.ID, func(r *job.Recommendation) (string, *string) { return r.ID, &r.JobID }); err != nil {
		return err
	}
	if err := move(ctx, tx, "sparktune_decisions", from.ID, into.ID, func(d *job.Decision) (string, *string) { return d.ID, &d.JobID }); err != nil {
		return err
	}
	for _, statement := range []string{"UPDATE sparktune_merged_jobs SET job_id = ? WHERE job_id = ?", "INSERT INTO sparktune_merged_jobs (job_id, id) VALUES (?, ?)"} {
		if err := tx.exec(ctx, statement, into.ID, from.ID); err != nil {
			return err
		}
	}
	return tx.DeleteJob(ctx, from.ID)
}

// move hands a table's records from one job to another. keys gives a record's id, and its field for its job's.
func move[T any](ctx context.Context, tx *Store, table, fromID, intoID string, keys func(*T) (string, *string)) error {
	records, err := documents[T](ctx, tx, "SELECT document FROM "+table+" WHERE job_id = ?", fromID)
	if err != nil {
		return err
	}
	for _, record := range records {
		id, jobID := keys(&record)
		*jobID = intoID
		if err := tx.exec(ctx, "UPDATE "+table+" SET job_id = ?, document = ? WHERE id = ?", intoID, document{record}, id); err != nil {
			return err
		}
	}
	return nil
}
