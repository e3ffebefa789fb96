package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/sparktune/sparktune/internal/job"
)

// RecentFor is the time for which a run is recent.
const RecentFor = 30 * 24 * time.Hour

// Overview is one job with what a list of jobs shows of it.
type Overview struct {
	Job  job.Job
	Runs int
	// RecentRuns counts its scheduled runs in the last RecentFor, and RecentFailures those of them that failed.
	RecentRuns, RecentFailures int
	// Trend is the mean time of its successful scheduled runs in the last week over that of the other recent ones, or zero.
	Trend   float64
	Balance job.Balance
	LastRun time.Time
	// Seconds is that of its latest successful run that was no experiment, and LikelySaving that of the latest with a log.
	Seconds, LikelySaving float64
	// Logged is set when there is such a log.
	Logged          bool
	Searches        []job.Search
	Recommendations []job.Recommendation
}

// Overviews returns every job.
func (s *Store) Overviews(ctx context.Context, now time.Time) ([]Overview, error) {
	jobs, err := documents[job.Job](ctx, s, "SELECT document FROM sparktune_jobs ORDER BY id")
	if err != nil {
		return nil, err
	}
	return s.overviews(ctx, jobs, now, "1 = 1")
}

// Overview sums up one job.
func (s *Store) Overview(ctx context.Context, of job.Job, now time.Time) (Overview, error) {
	overviews, err := s.overviews(ctx, []job.Job{of}, now, "job_id = ?", of.ID)
	if err != nil {
		return Overview{}, err
	}
	return overviews[0], nil
}

// overviews takes three queries however many jobs there are. The condition picks the jobs' rows.
func (s *Store) overviews(ctx context.Context, jobs []job.Job, now time.Time, condition string, args ...any) ([]Overview, error) {
	tallies, err := s.tallyRuns(ctx, now, condition, args)
	if err != nil {
		return nil, err
	}
	overviews := make([]Overview, len(jobs))
	byID := make(map[string]*Overview, len(jobs))
	for i, stored := range jobs {
		overviews[i] = tallies[stored.ID]
		byID[stored.ID] = &overviews[i]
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

func (s *Store) tallyRuns(ctx context.Context, now time.Time, condition string, args []any) (map[string]Overview, error) {
	tallies := map[string]Overview{}
	recent, week := now.Add(-RecentFor).UnixMilli(), now.AddDate(0, 0, -7).UnixMilli()
	// Joins would do, but PostgreSQL reads every run for them until it has analysed a table that an import has just filled.
	return tallies, s.each(ctx, `
		SELECT tally.*,
			(SELECT MAX(seconds) FROM sparktune_runs r WHERE r.job_id = tally.job_id AND r.started_ms = tally.latest_ms AND r.likely_saving IS NOT NULL),
			(SELECT MAX(likely_saving) FROM sparktune_runs r WHERE r.job_id = tally.job_id AND r.started_ms = tally.logged_ms AND r.likely_saving >= 0)
		FROM (SELECT job_id, COUNT(*) AS total, MAX(started_ms) AS last_ms,
				COUNT(CASE WHEN started_ms >= ? AND experiment = 0 THEN 1 END) AS recent,
				COUNT(CASE WHEN started_ms >= ? AND experiment = 0 AND outcome = 'failed' THEN 1 END) AS failures,
				AVG(CASE WHEN started_ms >= ? AND experiment = 0 AND outcome = 'succeeded' THEN seconds END) AS this_week,
				AVG(CASE WHEN started_ms >= ? AND started_ms < ? AND experiment = 0 AND outcome = 'succeeded' THEN seconds END) AS before_it,
				SUM(saved_seconds) AS saved_seconds, SUM(saved_cost) AS saved_cost, SUM(spent_seconds) AS spent_seconds, SUM(spent_cost) AS spent_cost,
				MAX(CASE WHEN likely_saving IS NOT NULL THEN started_ms END) AS latest_ms, MAX(CASE WHEN likely_saving >= 0 THEN started_ms END) AS logged_ms
			FROM sparktune_runs WHERE `+condition+` GROUP BY job_id) tally`,
		append([]any{recent, recent, week, recent, week}, args...), func(rows *sql.Rows) error {
			var id string
			var tally Overview
			var lastRun int64
			var thisWeek, before, seconds, saving sql.NullFloat64
			saved, spent := &tally.Balance.Saved, &tally.Balance.Spent
			err := rows.Scan(&id, &tally.Runs, &lastRun, &tally.RecentRuns, &tally.RecentFailures, &thisWeek, &before,
				&saved.Seconds, &saved.Cost, &spent.Seconds, &spent.Cost, new(sql.NullInt64), new(sql.NullInt64), &seconds, &saving)
			tally.LastRun = time.UnixMilli(lastRun)
			tally.Seconds = seconds.Float64
			tally.LikelySaving, tally.Logged = saving.Float64, saving.Valid
			if before.Float64 > 0 {
				tally.Trend = thisWeek.Float64 / before.Float64
			}
			tallies[id] = tally
			return err
		})
}
