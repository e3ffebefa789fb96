package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/sparktune/sparktune/internal/job"
)

// Searches returns a job's searches, newest first.
func (s *Store) Searches(ctx context.Context, jobID string) ([]job.Search, error) {
	return documents[job.Search](ctx, s.db, "SELECT document FROM searches WHERE job_id = "+currentID+" ORDER BY id DESC", jobID, jobID)
}

// Recommendations returns a job's recommendations, withdrawn ones too, newest first.
func (s *Store) Recommendations(ctx context.Context, jobID string) ([]job.Recommendation, error) {
	return documents[job.Recommendation](ctx, s.db, "SELECT document FROM recommendations WHERE job_id = "+currentID+" ORDER BY id DESC", jobID, jobID)
}

// SaveSearch records a search together with the recommendations that it made or withdrew: all or nothing.
func (s *Store) SaveSearch(ctx context.Context, search job.Search, changed ...job.Recommendation) error {
	return s.transact(ctx, func(tx *sql.Tx) (err error) {
		for _, recommendation := range changed {
			if err := saveRecommendation(ctx, tx, recommendation); err != nil {
				return err
			}
		}
		if search.JobID, err = resolve(ctx, tx, search.JobID); err != nil {
			return err
		}
		return saveOpen(ctx, tx, "searches", "finished_ms", search.ID, search.JobID, search.Finished, search)
	})
}

// SaveRecommendation records a recommendation or a change to it. A withdrawal is final.
func (s *Store) SaveRecommendation(ctx context.Context, recommendation job.Recommendation) error {
	return s.transact(ctx, func(tx *sql.Tx) error { return saveRecommendation(ctx, tx, recommendation) })
}

func saveRecommendation(ctx context.Context, tx *sql.Tx, r job.Recommendation) (err error) {
	if r.JobID, err = resolve(ctx, tx, r.JobID); err != nil {
		return err
	}
	return saveOpen(ctx, tx, "recommendations", "withdrawn_ms", r.ID, r.JobID, r.Withdrawn, r)
}

// saveOpen inserts a record, or updates it for as long as its closing time is unset.
func saveOpen(ctx context.Context, tx *sql.Tx, table, closedColumn, id, jobID string, closed time.Time, record any) error {
	var existing int
	if err := tx.QueryRowContext(ctx, "SELECT COUNT(*) FROM "+table+" WHERE id = ?", id).Scan(&existing); err != nil {
		return err
	}
	statement := "INSERT INTO " + table + " (job_id, " + closedColumn + ", document, id) VALUES (?, ?, ?, ?)"
	if existing > 0 {
		statement = "UPDATE " + table + " SET job_id = ?, " + closedColumn + " = ?, document = ? WHERE id = ? AND " + closedColumn + " IS NULL"
	}
	_, err := tx.ExecContext(ctx, statement, jobID, millis(closed), document{record}, id)
	return err
}

// OthersRecommendations returns the latest that stand for jobs other than one.
func (s *Store) OthersRecommendations(ctx context.Context, jobID string, limit int) ([]job.Recommendation, error) {
	return documents[job.Recommendation](ctx, s.db,
		"SELECT document FROM recommendations WHERE withdrawn_ms IS NULL AND job_id <> ? ORDER BY id DESC LIMIT ?", jobID, limit)
}
