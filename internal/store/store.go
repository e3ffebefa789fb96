// Package store keeps jobs, searches, runs and recommendations in SQLite.
package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the driver
)

//go:embed migrations/*.sql
var migrationFiles embed.FS

// ErrNotFound is returned for a job that the store does not have.
var ErrNotFound = errors.New("no such job")

// Store is an open database.
type Store struct {
	db *sql.DB
}

// Open opens the database at a path, creating or upgrading it as needed.
func Open(ctx context.Context, path string) (*Store, error) {
	store, err := open(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("cannot open the store %s: %w; mend it, or set SPARKTUNE_HOME to another folder", path, err)
	}
	return store, nil
}

func open(ctx context.Context, path string) (*Store, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	// SQLite would create the file readable by all, and gives its journals the file's mode. An
	// existing file is left unopened: closing it would drop the locks that this process holds on it.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = file.Close()
	} else if !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	options := "_pragma=busy_timeout(10000)&_pragma=foreign_keys(1)&_pragma=synchronous(NORMAL)&_txlock=immediate"
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: options}).String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	store := &Store{db}
	if err := store.migrate(ctx, path); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return store, nil
}

func (s *Store) migrate(ctx context.Context, path string) error {
	migrations, _ := fs.Sub(migrationFiles, "migrations")
	known, _ := fs.ReadDir(migrations, ".")
	// This is on the way to every launch, so the usual case costs one query.
	var version int
	if s.db.QueryRowContext(ctx, "SELECT MAX(version_id) FROM goose_db_version").Scan(&version) == nil && version >= len(known) {
		if version > len(known) {
			return fmt.Errorf("a newer sparktune wrote it (format %d; this one reads up to %d), so upgrade sparktune", version, len(known))
		}
		return nil
	}

	lock := flock.New(path+".lock", flock.SetPermissions(0o600))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	// A write-ahead log lets launches read while others write, but needs memory that all of them share.
	if !onNetworkDisk(path) {
		if _, err := s.db.ExecContext(ctx, "PRAGMA journal_mode=WAL"); err != nil {
			return err
		}
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, s.db, migrations, goose.WithDisableGlobalRegistry(true))
	if err == nil {
		_, err = provider.Up(ctx)
	}
	return err
}

// Close closes the database.
func (s *Store) Close() error { return s.db.Close() }

// querier is a database or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// documents runs a query whose one column is JSON.
func documents[T any](ctx context.Context, from querier, query string, args ...any) ([]T, error) {
	rows, err := from.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		var text []byte
		var decoded T
		if err := errors.Join(rows.Scan(&text), json.Unmarshal(text, &decoded)); err != nil {
			return nil, fmt.Errorf("the store holds a damaged record: %w", err)
		}
		all = append(all, decoded)
	}
	return all, rows.Err()
}

// document is a value that is stored as JSON.
type document struct{ value any }

func (d document) Value() (driver.Value, error) {
	text, err := json.Marshal(d.value)
	return string(text), err
}

func (s *Store) transact(ctx context.Context, work func(*sql.Tx) error) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback() // the first error is the one that tells
		return err
	}
	return tx.Commit()
}

func nullable[T comparable](value T) sql.Null[T] {
	var zero T
	return sql.Null[T]{V: value, Valid: value != zero}
}
