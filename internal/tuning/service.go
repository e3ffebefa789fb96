// Package tuning holds the use cases: tune a job, run it with what was found, and recommend.
// The safety rules are enforced here. docs/architecture.md has its vocabulary, and says which files hold what.
package tuning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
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
	// Passive keeps it from what commands do on the side: settling earlier launches, and sending notices.
	Passive bool
}

// ErrBadCommand marks a command or an option that is wrong as written.
var ErrBadCommand = errors.New("wrong usage")

// ErrSkipped marks a job that may not be tuned as things stand, as opposed to one whose search failed.
var ErrSkipped = errors.New("skipped")

type skipped struct{ error }

func (s skipped) Is(target error) bool { return target == ErrSkipped }

type badCommand struct{ error }

func (b badCommand) Is(target error) bool { return target == ErrBadCommand }
func (b badCommand) Unwrap() error        { return b.error }

// Getenv reads a variable of the environment.
func (s *Service) Getenv(name string) string { return submit.Getenv(s.Environ, name) }

// Path makes a path that the user gave absolute.
func (s *Service) Path(path string) string { return submit.Site{Dir: s.Dir}.Path(path) }

func (s *Service) notifyf(format string, args ...any) { s.Notify(fmt.Sprintf(format, args...)) }

// Home is the folder that holds all of sparktune's state.
func (s *Service) Home() (string, error) {
	switch home, data := s.Getenv("SPARKTUNE_HOME"), s.Getenv("XDG_DATA_HOME"); {
	case filepath.IsAbs(home):
		return home, nil
	case home != "":
		return filepath.Join(s.Dir, home), nil
	case filepath.IsAbs(data):
		return filepath.Join(data, "sparktune"), nil
	case filepath.IsAbs(s.Getenv("HOME")):
		return filepath.Join(s.Getenv("HOME"), ".local", "share", "sparktune"), nil
	}
	return "", errors.New("there is no folder to keep state in; set SPARKTUNE_HOME")
}

// shared reports whether the store is a team's.
func (s *Service) shared() bool { return s.Getenv("SPARKTUNE_DB") != "" }

func (s *Service) storeLocation(home string) string {
	return cmp.Or(s.Getenv("SPARKTUNE_DB"), filepath.Join(home, "sparktune.db"))
}

func (s *Service) open(ctx context.Context) (db *store.Store, home string, err error) {
	if s.shared() && !strings.Contains(s.Getenv("SPARKTUNE_DB"), "://") {
		return nil, "", errors.New("SPARKTUNE_DB must be a URL that starts with mysql:// or postgres://; for SQLite, unset it and set SPARKTUNE_HOME")
	}
	if home, err = s.Home(); err == nil {
		db, err = store.Open(ctx, s.storeLocation(home))
	}
	return db, home, err
}

// withStore does a command's work in the store, after recording what this machine still owed it.
func (s *Service) withStore(ctx context.Context, work func(db *store.Store, home string) error) error {
	db, home, err := s.open(ctx)
	if err != nil {
		return err
	}
	defer db.Close()
	if !s.Passive {
		_, _ = s.catchUp(ctx, db, catchUpOptions{patience: askLimit}) // What is not recorded now stays in the outbox.
		defer s.announce(db)
	}
	return work(db, home)
}
