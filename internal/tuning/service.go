// Package tuning holds the use cases: tune a job, run it with what was found, and recommend.
// The safety rules are enforced here.
package tuning

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/sparktune/sparktune/internal/store"
	"github.com/sparktune/sparktune/internal/submit"
)

// Service carries out the use cases on one machine.
type Service struct {
	// Dir and Environ are where and how commands run.
	Dir     string
	Environ []string
	Now     func() time.Time
	// Notify shows the user one line. It never holds a secret.
	Notify func(line string)
}

// ErrBadCommand marks a command or an option that is wrong as written.
var ErrBadCommand = errors.New("wrong usage")

type badCommand struct{ error }

func (b badCommand) Is(target error) bool { return target == ErrBadCommand }
func (b badCommand) Unwrap() error        { return b.error }

func (s *Service) getenv(name string) string { return submit.Getenv(s.Environ, name) }

func (s *Service) notifyf(format string, args ...any) { s.Notify(fmt.Sprintf(format, args...)) }

// Home is the folder that holds all of sparktune's state.
func (s *Service) Home() (string, error) {
	switch home, data := s.getenv("SPARKTUNE_HOME"), s.getenv("XDG_DATA_HOME"); {
	case filepath.IsAbs(home):
		return home, nil
	case home != "":
		return filepath.Join(s.Dir, home), nil
	case filepath.IsAbs(data):
		return filepath.Join(data, "sparktune"), nil
	case filepath.IsAbs(s.getenv("HOME")):
		return filepath.Join(s.getenv("HOME"), ".local", "share", "sparktune"), nil
	}
	return "", errors.New("there is no folder to keep state in; set SPARKTUNE_HOME")
}

func (s *Service) open(ctx context.Context) (db *store.Store, home string, err error) {
	if s.getenv("SPARKTUNE_DB") != "" {
		return nil, "", errors.New("SPARKTUNE_DB is set, but this version keeps its state only in SQLite; unset it")
	}
	if home, err = s.Home(); err == nil {
		db, err = store.Open(ctx, filepath.Join(home, "sparktune.db"))
	}
	return db, home, err
}

// within runs work that must not hold up a job: it gives up after a time, and turns a panic into an error.
func within[T any](limit time.Duration, work func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		var r result
		defer func() {
			if cause := recover(); cause != nil {
				r.err = fmt.Errorf("internal error: %v", cause)
			}
			done <- r
		}()
		r.value, r.err = work(ctx)
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-ctx.Done():
		var none T
		return none, fmt.Errorf("the store or the disk did not answer within %s", limit)
	}
}
