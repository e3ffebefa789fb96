package store

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"github.com/sparktune/sparktune/internal/job"
)

// Job returns the job with exactly this id.
func (s *Store) Job(ctx context.Context, id string) (job.Job, error) {
	found, err := documents[job.Job](ctx, s.db, "SELECT document FROM jobs WHERE id = ?", id)
	if err != nil {
		return job.Job{}, err
	}
	if len(found) == 0 {
		return job.Job{}, ErrNotFound
	}
	return found[0], nil
}

// FindJob returns the job that a user means by an id, a name or the start of an id.
func (s *Store) FindJob(ctx context.Context, reference string) (job.Job, error) {
	for _, condition := range []string{"id = ?", "name = ?", fmt.Sprintf("SUBSTR(id, 1, %d) = ?", max(len(reference), 1))} {
		found, err := documents[job.Job](ctx, s.db, "SELECT document FROM jobs WHERE "+condition+" ORDER BY id LIMIT 5", reference)
		switch {
		case err != nil:
			return job.Job{}, err
		case len(found) == 1:
			return found[0], nil
		case len(found) > 1:
			var ids []string
			for _, match := range found {
				ids = append(ids, match.ID)
			}
			return job.Job{}, fmt.Errorf("%q fits several jobs (%s); use one's id", reference, strings.Join(ids, ", "))
		}
	}
	return job.Job{}, fmt.Errorf("%w: %q; sparktune jobs lists them", ErrNotFound, reference)
}

// UpdateJob changes a job, creating it first if need be, and returns the result.
func (s *Store) UpdateJob(ctx context.Context, id string, now time.Time, change func(*job.Job)) (updated job.Job, err error) {
	err = s.transact(ctx, func(tx *sql.Tx) error {
		found, err := documents[job.Job](ctx, tx, "SELECT document FROM jobs WHERE id = ?", id)
		if err != nil {
			return err
		}
		statement := "INSERT INTO jobs (name, created_ms, document, id) VALUES (?, ?, ?, ?)"
		updated = job.Job{ID: id, Created: now}
		if len(found) > 0 {
			statement, updated = "UPDATE jobs SET name = ?, created_ms = ?, document = ? WHERE id = ?", found[0]
		}
		change(&updated)
		_, err = tx.ExecContext(ctx, statement, updated.Name, updated.Created.UnixMilli(), document{updated}, id)
		return err
	})
	return updated, err
}

// Overview is one job with what a list of jobs shows of it.
type Overview struct {
	Job  job.Job
	Runs int
	// RecentRuns counts its runs outside searches since the time that was asked for.
	RecentRuns int
	LastRun    time.Time
	// Seconds and LikelySaving are those of its latest successful run that was no experiment.
	Seconds, LikelySaving float64
	Searches              []job.Search
	Recommendations       []job.Recommendation
}

// Overviews returns every job.
func (s *Store) Overviews(ctx context.Context, recentSince time.Time) ([]Overview, error) {
	jobs, err := documents[job.Job](ctx, s.db, "SELECT document FROM jobs ORDER BY id")
	if err != nil {
		return nil, err
	}
	overviews := make([]Overview, len(jobs))
	for i, stored := range jobs {
		if overviews[i], err = s.Overview(ctx, stored, recentSince); err != nil {
			return nil, err
		}
	}
	return overviews, nil
}

// Overview sums up one job.
func (s *Store) Overview(ctx context.Context, of job.Job, recentSince time.Time) (Overview, error) {
	const latest = "(SELECT %s FROM runs WHERE job_id = ? AND likely_saving IS NOT NULL ORDER BY started_ms DESC LIMIT 1)"
	overview := Overview{Job: of}
	var lastRun sql.NullInt64
	var seconds, saving sql.NullFloat64
	err := s.db.QueryRowContext(ctx, "SELECT COUNT(*), MAX(started_ms), COUNT(CASE WHEN started_ms >= ? AND search_id IS NULL THEN 1 END), "+
		fmt.Sprintf(latest, "seconds")+", "+fmt.Sprintf(latest, "likely_saving")+" FROM runs WHERE job_id = ?",
		recentSince.UnixMilli(), of.ID, of.ID, of.ID).Scan(&overview.Runs, &lastRun, &overview.RecentRuns, &seconds, &saving)
	if err != nil {
		return Overview{}, err
	}
	if overview.Seconds, overview.LikelySaving = seconds.Float64, saving.Float64; lastRun.Valid {
		overview.LastRun = time.UnixMilli(lastRun.Int64)
	}
	if overview.Searches, err = s.Searches(ctx, of.ID); err != nil {
		return Overview{}, err
	}
	overview.Recommendations, err = s.Recommendations(ctx, of.ID)
	return overview, err
}
