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
	rows, err := s.db.QueryContext(ctx, "SELECT id, version, read_ms, left_first_ms, left_last_ms FROM logs WHERE source = ?", source)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	logs := map[string]Log{}
	for rows.Next() {
		log := Log{Source: source}
		var read, first, last sql.NullInt64
		if err := rows.Scan(&log.ID, &log.Version, &read, &first, &last); err != nil {
			return nil, err
		}
		log.Read, log.LeftFirst, log.LeftLast = timeOf(read), timeOf(first), timeOf(last)
		logs[log.ID] = log
	}
	return logs, rows.Err()
}

// ClaimLogs tells other importers that this one is about to read some logs, and reports for each
// whether it was the first to say so about that version. A claim locks nothing, so one that a
// killed process leaves behind does no harm.
func (s *Store) ClaimLogs(ctx context.Context, logs []Log) (first []bool, err error) {
	first = make([]bool, len(logs))
	err = s.transact(ctx, func(tx *sql.Tx) error {
		for i, log := range logs {
			var claims int
			err := tx.QueryRowContext(ctx, "SELECT COUNT(*) FROM logs WHERE source = ? AND id = ? AND version = ?", log.Source, log.ID, log.Version).Scan(&claims)
			if first[i] = claims == 0; err == nil && first[i] {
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

func saveLog(ctx context.Context, tx *sql.Tx, log Log) error {
	if _, err := tx.ExecContext(ctx, "DELETE FROM logs WHERE source = ? AND id = ?", log.Source, log.ID); err != nil {
		return err
	}
	_, err := tx.ExecContext(ctx, "INSERT INTO logs (source, id, version, read_ms, left_first_ms, left_last_ms) VALUES (?, ?, ?, ?, ?, ?)",
		log.Source, log.ID, log.Version, millis(log.Read), millis(log.LeftFirst), millis(log.LeftLast))
	return err
}

func millis(t time.Time) sql.NullInt64 {
	return sql.NullInt64{Int64: t.UnixMilli(), Valid: !t.IsZero()}
}

func timeOf(millis sql.NullInt64) time.Time {
	if !millis.Valid {
		return time.Time{}
	}
	return time.UnixMilli(millis.Int64)
}
