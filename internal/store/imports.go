package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"

	"github.com/sparktune/sparktune/internal/job"
)

// Sighting is a run and its job, as a log shows them.
type Sighting struct {
	Job job.Job
	Run job.Run
	// Launch is the id of the run that the log is stamped with, if sparktune launched it.
	Launch string
	// AppName is the application's name, if that can be a job's id.
	AppName string
	// alias is another id that the job is to answer to.
	alias string
}

// ByName gives the run to the job that has its application's name, unless it names its own job.
// Commands seldom show that name, so the job also takes the id that follows from this one.
func (s Sighting) ByName() Sighting {
	if s.AppName != "" && s.Launch == "" && !s.Job.Named {
		s.alias = s.Job.ID
		s.Job.ID = s.AppName
		s.Job.Name = s.AppName
		s.Run.JobID = s.AppName
		s.Job.Named, s.Job.ByName = true, true
	}
	return s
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
// Each new or fuller run of a job that may have been tuned is given to settled, in the same transaction.
func (s *Store) Import(ctx context.Context, logs []Log, sightings []Sighting, settled func(*Store, job.Run) error) (counts Imports, err error) {
	// Hosts that lock jobs in one order do not deadlock.
	sightings = slices.SortedStableFunc(slices.Values(sightings), func(a, b Sighting) int { return strings.Compare(a.Job.ID, b.Job.ID) })
	err = s.Atomically(ctx, func(tx *Store) error {
		counts = Imports{}
		for _, sighting := range sightings {
			if err := importRun(ctx, tx, sighting, &counts, settled); err != nil {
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

func importRun(ctx context.Context, tx *Store, seen Sighting, counts *Imports, settled func(*Store, job.Run) error) error {
	owner, err := tx.Job(ctx, seen.Job.ID)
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

	if run.Role == job.Imported && owner.NeedsRebuilding() {
		if isNewJob {
			counts.NewJobs++
		}
		if err := describeJob(ctx, tx, owner, seen, isNewJob); err != nil {
			return err
		}
	}
	if run.JobID == owner.ID { // A run that was launched under another name leaves this job unmade.
		if err := addAlias(ctx, tx, seen.alias, owner.ID); err != nil {
			return err
		}
	}
	switch err := tx.saveRun(ctx, run, !found); {
	case err != nil:
		return err
	case found && recorded.JobID != run.JobID:
		return dropIfEmpty(ctx, tx, recorded.JobID)
	case run.Role != job.Imported || !owner.OnlyImported() || owner.Learns != nil:
		return settled(tx, run)
	}
	return nil
}

// recordedRun finds the run that a log is of.
func recordedRun(ctx context.Context, tx *Store, seen Sighting, owner job.Job) (job.Run, bool, error) {
	runs, err := documents[job.Run](ctx, tx, "SELECT document FROM sparktune_runs WHERE id IN (?, ?)", seen.Run.ID, seen.Launch)
	// Settings that were handed out once may be pasted into many launches, of which only the first is that run.
	runs = slices.DeleteFunc(runs, func(run job.Run) bool {
		return run.Handed && run.Profile != nil && run.Profile.AppID != seen.Run.Profile.AppID
	})
	if len(runs) > 0 {
		return runs[0], true, nil
	}
	if err != nil || seen.Launch != "" {
		return job.Run{}, false, err
	}
	// The user's exact command has no stamp, and is known by its time.
	const latest = " AND started_ms <= ? ORDER BY started_ms DESC LIMIT ?"
	started := seen.Run.Started.UnixMilli()
	named, err := column[string](ctx, tx, "SELECT run_id FROM sparktune_unstamped_runs WHERE command_id = ?"+latest, cmp.Or(seen.alias, seen.Job.ID), started, mostAtOnce)
	if err == nil && !owner.OnlyImported() {
		runs, err = documents[job.Run](ctx, tx, "SELECT document FROM sparktune_runs WHERE job_id = ?"+latest, owner.ID, started, mostAtOnce)
	}
	for _, id := range named {
		found, findErr := documents[job.Run](ctx, tx, "SELECT document FROM sparktune_runs WHERE id = ?", id)
		runs, err = append(runs, found...), cmp.Or(err, findErr)
	}
	for _, run := range runs {
		if run.Unstamped && (run.Profile == nil || run.Profile.AppID == seen.Run.Profile.AppID) && !seen.Run.Started.After(run.Started.Add(span(run))) {
			return run, true, nil
		}
	}
	return job.Run{}, false, err
}

// describeJob lets an imported job follow its latest run, in whatever order the logs are read.
func describeJob(ctx context.Context, tx *Store, stored job.Job, seen Sighting, isNew bool) error {
	if isNew {
		return tx.SaveJob(ctx, seen.Job, true)
	}
	latest, err := column[sql.NullInt64](ctx, tx, "SELECT MAX(started_ms) FROM sparktune_runs WHERE job_id = ?", stored.ID)
	if err != nil || stored.ID != seen.Job.ID {
		return err
	}
	// A stamped log may hold tuned settings, which are not the user's own.
	follows := stored.OnlyImported() && !seen.Run.Started.Before(timeOf(latest[0])) && (seen.Launch == "" || stored.Learns == nil)
	if follows {
		stored.Name = seen.Job.Name
		stored.Identity = seen.Job.Identity
		stored.Named = seen.Job.Named
		stored.Context = seen.Job.Context
		stored.Traits = seen.Job.Traits
	}
	if seen.Job.Rebuilt.Outranks(stored.Rebuilt) {
		stored.Rebuilt = seen.Job.Rebuilt
	} else if !follows {
		return nil
	}
	return tx.SaveJob(ctx, stored, false)
}

// addAlias leaves an id that is taken as it is.
func addAlias(ctx context.Context, tx *Store, alias, jobID string) error {
	if alias == "" {
		return nil
	}
	taken, err := column[string](ctx, tx, "SELECT id FROM sparktune_jobs WHERE id = ? UNION ALL SELECT id FROM sparktune_merged_jobs WHERE id = ?", alias, alias)
	if err != nil || len(taken) > 0 {
		return err
	}
	return tx.exec(ctx, "INSERT INTO sparktune_merged_jobs (job_id, id) VALUES (?, ?)", jobID, alias)
}

// dropIfEmpty removes the job that a part of a log seemed to belong to, once the whole has shown otherwise.
func dropIfEmpty(ctx context.Context, tx *Store, id string) error {
	stored, err := tx.Job(ctx, id)
	if err != nil || !stored.OnlyImported() {
		return err
	}
	others, err := column[string](ctx, tx, "SELECT id FROM sparktune_runs WHERE job_id = ? UNION ALL SELECT id FROM sparktune_merged_jobs WHERE job_id = ? LIMIT 1", id, id)
	if err != nil || len(others) > 0 {
		return err
	}
	return tx.DeleteJob(ctx, id)
}
