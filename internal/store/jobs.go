package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/sparktune/sparktune/internal/job"
)

// Job returns the job with exactly this id, or the one that it was merged into. In a transaction it also
// locks the job: whatever changes a job or its records starts so, and they change one at a time.
func (s *Store) Job(ctx context.Context, id string) (job.Job, error) {
	query := "SELECT document FROM sparktune_jobs WHERE id = ?"
	if s.tx != nil {
		query += s.engine.forUpdate
	}
	found, err := documents[job.Job](ctx, s, query, id)
	if len(found) > 0 {
		return found[0], nil
	}
	var merged []string
	if err == nil {
		merged, err = column[string](ctx, s, "SELECT job_id FROM sparktune_merged_jobs WHERE id = ?", id)
	}
	if err != nil || len(merged) == 0 || merged[0] == id {
		return job.Job{}, cmp.Or(err, ErrNotFound)
	}
	return s.Job(ctx, merged[0])
}

// FindJob returns the job that a user means by an id, a name or the start of an id.
func (s *Store) FindJob(ctx context.Context, reference string) (job.Job, error) {
	if found, err := s.Job(ctx, reference); !errors.Is(err, ErrNotFound) {
		return found, err
	}
	for _, condition := range []string{"name = ?", fmt.Sprintf("SUBSTR(id, 1, %d) = ?", max(utf8.RuneCountInString(reference), 1))} {
		found, err := column[string](ctx, s, "SELECT id FROM sparktune_jobs WHERE "+condition+" ORDER BY id LIMIT 5", reference)
		switch {
		case err != nil:
			return job.Job{}, err
		case len(found) == 1:
			return s.Job(ctx, found[0])
		case len(found) > 1:
			return job.Job{}, fmt.Errorf("%q %w (%s); use one's id", reference, ErrAmbiguous, strings.Join(found, ", "))
		}
	}
	if similar := s.similarNames(ctx, reference); len(similar) > 0 {
		return job.Job{}, fmt.Errorf("%w: %q; did you mean %s? sparktune jobs lists them", ErrNotFound, reference, strings.Join(similar, " or "))
	}
	return job.Job{}, fmt.Errorf("%w: %q; sparktune jobs lists them", ErrNotFound, reference)
}

// Namesake returns the id of another job that is listed under a job's id, or "". It is only for a hint, so there is no error.
func (s *Store) Namesake(ctx context.Context, id string) string {
	ids, _ := column[string](ctx, s, "SELECT id FROM sparktune_jobs WHERE name = ? AND id <> ? ORDER BY id LIMIT 1", id, id)
	return cmp.Or(ids...)
}

// similarNames leaves out a file's ending, since a job from a log goes by its application's name. They are only a hint, so there is no error.
func (s *Store) similarNames(ctx context.Context, reference string) []string {
	stem := strings.ToLower(strings.TrimSuffix(path.Base(reference), path.Ext(reference)))
	pattern := strings.NewReplacer("!", "!!", "%", "!%", "-", "_", " ", "_").Replace(stem)
	names, _ := column[string](ctx, s, "SELECT DISTINCT name FROM sparktune_jobs WHERE LOWER(name) LIKE ? ESCAPE '!' ORDER BY name LIMIT 3", "%"+pattern+"%")
	return names
}

// SaveJob records a job that this transaction has locked, or found to be new.
func (s *Store) SaveJob(ctx context.Context, saved job.Job, isNew bool) error {
	statement := "UPDATE sparktune_jobs SET name = ?, created_ms = ?, document = ? WHERE id = ?"
	if isNew {
		statement = "INSERT INTO sparktune_jobs (name, created_ms, document, id) VALUES (?, ?, ?, ?)"
	}
	return s.exec(ctx, statement, saved.Name, saved.Created.UnixMilli(), document{saved}, saved.ID)
}

// DeleteJob deletes a job that this transaction has locked, with all of its records.
func (s *Store) DeleteJob(ctx context.Context, id string) error {
	for _, table := range []string{"runs", "searches", "recommendations", "decisions", "merged_jobs"} {
		if err := s.exec(ctx, "DELETE FROM sparktune_"+table+" WHERE job_id = ?", id); err != nil {
			return err
		}
	}
	return s.exec(ctx, "DELETE FROM sparktune_jobs WHERE id = ?", id)
}
