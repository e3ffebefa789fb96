package store

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"testing/fstest"

	"github.com/pressly/goose/v3"
)

//go:embed migrations/*.sql
var migrationFiles embed.FS

const formatTable = "sparktune_format"

func (s *Store) migrate(ctx context.Context) error {
	known, _ := fs.ReadDir(migrationFiles, "migrations")
	if err := s.db.PingContext(ctx); err != nil {
		return err
	}
	// This is on the way to every launch, so the usual case costs one query.
	if format, err := column[int](ctx, s, "SELECT MAX(version_id) FROM "+formatTable); err == nil && format[0] >= len(known) {
		if format[0] > len(known) {
			return fmt.Errorf("a newer sparktune wrote it (format %d; this one reads up to %d), so upgrade sparktune", format[0], len(known))
		}
		return nil
	}

	filled := fstest.MapFS{}
	for _, file := range known {
		text, _ := migrationFiles.ReadFile("migrations/" + file.Name())
		filled[file.Name()] = &fstest.MapFile{Data: []byte(s.engine.types.Replace(string(text)))}
	}
	provider, err := goose.NewProvider(s.engine.dialect, s.db, filled, goose.WithDisableGlobalRegistry(true), goose.WithTableName(formatTable))
	if err != nil {
		return err
	}
	return s.engine.exclusively(ctx, s.db, func() error {
		// MySQL keeps this table if its creator dies before the first row, which goose cannot go on from.
		if rows, err := column[int](ctx, s, "SELECT COUNT(*) FROM "+formatTable); err == nil && rows[0] == 0 {
			if err := s.exec(ctx, "DROP TABLE "+formatTable); err != nil {
				return err
			}
		}
		_, err := provider.Up(ctx)
		return err
	})
}
