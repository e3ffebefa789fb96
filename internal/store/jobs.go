package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/sparktune/sparktune/internal/job"
)

// Job returns the job with exactly this id, or the one that it was merged into.
func (s *Store) Job(ctx context.Context, id string) (job.Job, error) { return jobByID(ctx, s.db, id) }

func jobByID(ctx context.Context, from querier, id string) (job.Job, error) {
	found, err := documents[job.Job](ctx, from, "SELECT document FROM jobs WHERE id = "+currentID, id, id)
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
	if found, err := s.Job(ctx, reference); !errors.Is(err, ErrNotFound) {
		return found, err
	}
	for _, condition := range []string{"name = ?", fmt.Sprintf("SUBSTR(id, 1, %d) = ?", max(len(reference), 1))} {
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
		updated, err = jobByID(ctx, tx, id)
		isNew := errors.Is(err, ErrNotFound)
		if isNew {
			updated = job.Job{ID: id, Created: now}
		} else if err != nil {
			return err
		}
		change(&updated)
		return saveJob(ctx, tx, updated, isNew)
	})
	return updated, err
}

func saveJob(ctx context.Context, tx *sql.Tx, saved job.Job, isNew bool) error {
	statement := "UPDATE jobs SET name = ?, created_ms = ?, document = ? WHERE id = ?"
	if isNew {
		statement = "INSERT INTO jobs (name, created_ms, document, id) VALUES (?, ?, ?, ?)"
	}
	_, err := tx.ExecContext(ctx, statement, saved.Name, saved.Created.UnixMilli(), document{saved}, saved.ID)
	return err
}
