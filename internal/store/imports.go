package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/sparktune/sparktune/internal/job"
)

// Sighting is a run and its job, as a log shows them.
type Sighting struct {
	Job job.Job
	Run job.Run
	// Launch is the id of the run that the log is stamped with, if sparktune launched it.
	Launch string
}

// Imports counts what became of some sightings.
type Imports struct {
	NewRuns, NewJobs int
	// Updated counts the recorded runs that gained a profile, or a fuller one; Known counts the rest.
	Updated, Known int
}

// Add adds another count to this one.
func (i *Imports) Add(more Imports) {
	*i = Imports{i.NewRuns + more.NewRuns, i.NewJobs + more.NewJobs, i.Updated + more.Updated, i.Known + more.Known}
}

// Import records runs together with the logs that they were read from: all or nothing. A run that
// is already recorded is not added again, and a job that the user has run keeps its whole record.
func (s *Store) Import(ctx context.Context, logs []Log, sightings []Sighting) (Imports, error) {
	var counts Imports
	err := s.transact(ctx, func(tx *sql.Tx) error {
		for _, sighting := range sightings {
			if err := importRun(ctx, tx, sighting, &counts); err != nil {
				return err
			}
		}
		for _, log := range logs {
			if err := saveLog(ctx, tx, log); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return Imports{}, err
	}
	return counts, nil
}

func importRun(ctx context.Context, tx *sql.Tx, seen Sighting, counts *Imports) error {
	owner, err := jobByID(ctx, tx, seen.Job.ID)
	isNewJob := errors.Is(err, ErrNotFound)
	if isNewJob {
		owner = seen.Job
	} else if err != nil {
		return err
	}
	seen.Run.JobID = owner.ID
	recorded, found, err := recordedRun(ctx, tx, seen, owner)
	if err != nil {
		return err
	}
	run, changed := seen.Run, true
	if found {
		run, changed = recorded.Absorb(seen.Run)
	}
	switch {
	case !changed:
		counts.Known++
		return nil
	case found:
		counts.Updated++
	default:
		counts.NewRuns++
	}

	if run.Role == job.Imported && owner.OnlyImported() {
		if isNewJob {
			counts.NewJobs++
		}
		if err := describeJob(ctx, tx, owner, seen, isNewJob); err != nil {
			return err
		}
	}
	if err := saveRun(ctx, tx, run, !found); err != nil || !found || recorded.JobID == run.JobID {
		return err
	}
	return dropIfEmpty(ctx, tx, recorded.JobID)
}

// recordedRun finds the run that a log is of.
func recordedRun(ctx context.Context, tx *sql.Tx, seen Sighting, owner job.Job) (job.Run, bool, error) {
	runs, err := documents[job.Run](ctx, tx, "SELECT document FROM runs WHERE id IN (?, ?)", seen.Run.ID, seen.Launch)
	if len(runs) > 0 {
		return runs[0], true, nil
	}
	if err != nil || owner.OnlyImported() || seen.Launch != "" {
		return job.Run{}, false, err
	}
	// A fallback is the user's exact command, so it has no stamp, and is known by its time.
	const mostAtOnce = 8
	runs, err = documents[job.Run](ctx, tx, "SELECT document FROM runs WHERE job_id = ? AND started_ms <= ? ORDER BY started_ms DESC LIMIT ?",
		owner.ID, seen.Run.Started.UnixMilli(), mostAtOnce)
	for _, run := range runs {
		lasted := time.Duration(run.Seconds * float64(time.Second))
		if run.Outcome == job.Running {
			lasted = time.Hour // Time enough to start, and no more: its wrapper may have been killed.
		}
		if run.Role == job.Fallback && !seen.Run.Started.After(run.Started.Add(lasted)) {
			return run, true, nil
		}
	}
	return job.Run{}, false, err
}

// describeJob lets an imported job follow its latest run, in whatever order the logs are read.
func describeJob(ctx context.Context, tx *sql.Tx, stored job.Job, seen Sighting, isNew bool) error {
	if !isNew {
		var latest sql.NullInt64
		err := tx.QueryRowContext(ctx, "SELECT MAX(started_ms) FROM runs WHERE job_id = ?", stored.ID).Scan(&latest)
		if err != nil || stored.ID != seen.Job.ID || seen.Run.Started.Before(timeOf(latest)) {
			return err
		}
		seen.Job.Created = stored.Created
	}
	return saveJob(ctx, tx, seen.Job, isNew)
}

// dropIfEmpty removes the job that a part of a log seemed to belong to, once the whole has shown otherwise.
func dropIfEmpty(ctx context.Context, tx *sql.Tx, id string) error {
	stored, err := jobByID(ctx, tx, id)
	if err == nil && stored.OnlyImported() {
		_, err = tx.ExecContext(ctx, `DELETE FROM jobs WHERE id = ?
			AND NOT EXISTS (SELECT 1 FROM runs WHERE job_id = ?) AND NOT EXISTS (SELECT 1 FROM merged_jobs WHERE job_id = ?)`, id, id, id)
	}
	return err
}
