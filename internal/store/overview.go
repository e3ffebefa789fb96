package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/sparktune/sparktune/internal/job"
)

// Overview is one job with what a list of jobs shows of it.
type Overview struct {
	Job  job.Job
	Runs int
	// RecentRuns counts its scheduled runs since the time that was asked for.
	RecentRuns int
	LastRun    time.Time
	// Seconds and LikelySaving are those of its latest successful run that was no experiment.
	Seconds, LikelySaving float64
	Searches              []job.Search
	Recommendations       []job.Recommendation
}

// Overviews returns every job.
func (s *Store) Overviews(ctx context.Context, recentSince time.Time) ([]Overview, error) {
	jobs, err := documents[job.Job](ctx, s, "SELECT document FROM sparktune_jobs ORDER BY id")
	if err != nil {
		return nil, err
	}
	return s.overviews(ctx, jobs, recentSince, "1 = 1")
}

// Overview sums up one job.
func (s *Store) Overview(ctx context.Context, of job.Job, recentSince time.Time) (Overview, error) {
	overviews, err := s.overviews(ctx, []job.Job{of}, recentSince, "job_id = ?", of.ID)
	if err != nil {
		return Overview{}, err
	}
	return overviews[0], nil
}

// overviews takes three queries however many jobs there are. The condition picks the jobs' rows.
func (s *Store) overviews(ctx context.Context, jobs []job.Job, recentSince time.Time, condition string, args ...any) ([]Overview, error) {
	tallies, err := s.tallyRuns(ctx, recentSince, condition, args)
	if err != nil {
		return nil, err
	}
	overviews := make([]Overview, len(jobs))
	byID := make(map[string]*Overview, len(jobs))
	for i, stored := range jobs {
		overviews[i], byID[stored.ID] = tallies[stored.ID], &overviews[i]
		overviews[i].Job = stored
	}

	searches, err := documents[job.Search](ctx, s, "SELECT document FROM sparktune_searches WHERE "+condition+" ORDER BY id DESC", args...)
	if err != nil {
		return nil, err
	}
	for _, search := range searches {
		// A job may have been added since they were listed.
		if owner := byID[search.JobID]; owner != nil {
			owner.Searches = append(owner.Searches, search)
		}
	}
	recommendations, err := documents[job.Recommendation](ctx, s, "SELECT document FROM sparktune_recommendations WHERE "+condition+" ORDER BY id DESC", args...)
	for _, recommendation := range recommendations {
		if owner := byID[recommendation.JobID]; owner != nil {
			owner.Recommendations = append(owner.Recommendations, recommendation)
		}
	}
	return overviews, err
}

func (s *Store) tallyRuns(ctx context.Context, recentSince time.Time, condition string, args []any) (map[string]Overview, error) {
	tallies := map[string]Overview{}
	return tallies, s.each(ctx, `
		SELECT tally.job_id, tally.total, tally.last_ms, tally.recent, latest.seconds, latest.likely_saving
		FROM (SELECT job_id, COUNT(*) AS total, MAX(started_ms) AS last_ms,
				COUNT(CASE WHEN started_ms >= ? AND experiment = 0 THEN 1 END) AS recent,
				MAX(CASE WHEN likely_saving IS NOT NULL THEN started_ms END) AS latest_ms
			FROM sparktune_runs WHERE `+condition+` GROUP BY job_id) tally
		LEFT JOIN sparktune_runs latest ON latest.job_id = tally.job_id AND latest.started_ms = tally.latest_ms AND latest.likely_saving IS NOT NULL`,
		append([]any{recentSince.UnixMilli()}, args...), func(rows *sql.Rows) error {
			var id string
			var tally Overview
			var lastRun int64
			var seconds, saving sql.NullFloat64
			err := rows.Scan(&id, &tally.Runs, &lastRun, &tally.RecentRuns, &seconds, &saving)
			tally.LastRun, tally.Seconds, tally.LikelySaving = time.UnixMilli(lastRun), seconds.Float64, saving.Float64
			tallies[id] = tally
			return err
		})
}
