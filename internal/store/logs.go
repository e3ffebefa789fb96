package store

import (
	"context"
	"database/sql"
	"time"
)

// Log is what import remembers of a log, so that it need not read it again. The three names are digests.
type Log struct {
	Source, ID, Version string
	// Read is zero while the log is only claimed.
	Read time.Time
	// LeftFirst and LeftLast span the starts of its runs that were left out for their time, or are zero.
	LeftFirst, LeftLast time.Time
}

// Logs returns a source's logs by id.
func (s *Store) Logs(ctx context.Context, source string) (map[string]Log, error) {
	logs := map[string]Log{}
	return logs, s.each(ctx, "SELECT id, version, read_ms, left_first_ms, left_last_ms FROM sparktune_logs WHERE source = ?", []any{source}, func(rows *sql.Rows) error {
		log := Log{Source: source}
		var read, first, last sql.NullInt64
		err := rows.Scan(&log.ID, &log.Version, &read, &first, &last)
		log.Read, log.LeftFirst, log.LeftLast = timeOf(read), timeOf(first), timeOf(last)
		logs[log.ID] = log
		return err
	})
}

// ForgetLogs has a source's logs read again.
func (s *Store) ForgetLogs(ctx context.Context, source string) error {
	return s.Atomically(ctx, func(tx *Store) error { return tx.exec(ctx, "DELETE FROM sparktune_logs WHERE source = ?", source) })
}

// ClaimLogs tells other importers that this one is about to read some logs, and reports for each
// whether it was the first to say so about that version. A claim locks nothing, so one that a
// killed process leaves behind does no harm.
func (s *Store) ClaimLogs(ctx context.Context, logs []Log) (first []bool, err error) {
	first = make([]bool, len(logs))
	err = s.Atomically(ctx, func(tx *Store) error {
		for i, log := range logs {
			claims, err := column[string](ctx, tx, "SELECT id FROM sparktune_logs WHERE source = ? AND id = ? AND version = ?", log.Source, log.ID, log.Version)
			first[i] = len(claims) == 0
			if err == nil && first[i] {
				err = saveLog(ctx, tx, Log{Source: log.Source, ID: log.ID, Version: log.Version})
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return first, err
}

func saveLog(ctx context.Context, tx *Store, log Log) error {
	if err := tx.exec(ctx, "DELETE FROM sparktune_logs WHERE source = ? AND id = ?", log.Source, log.ID); err != nil {
		return err
	}
	return tx.exec(ctx, "INSERT INTO sparktune_logs (source, id, version, read_ms, left_first_ms, left_last_ms) VALUES (?, ?, ?, ?, ?, ?)",
		log.Source, log.ID, log.Version, millis(log.Read), millis(log.LeftFirst), millis(log.LeftLast))
}
