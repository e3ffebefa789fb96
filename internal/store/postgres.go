package store

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

// The server's error codes.
const tooManyClients, uniqueViolation, deadlockDetected = "53300", "23505", "40P01"

func postgresEngine() *engine {
	return &engine{
		name: "PostgreSQL", dialect: goose.DialectPostgres, types: strings.NewReplacer("{exact}", `COLLATE "C"`, "{document}", "TEXT"),
		numbered: true, forUpdate: " FOR UPDATE", isolation: sql.LevelReadCommitted,
		lost:        func(err error) bool { return postgresSaid(err, uniqueViolation, deadlockDetected) },
		exclusively: lockedBy("SELECT pg_advisory_lock(hashtext('sparktune'))", "SELECT pg_advisory_unlock(hashtext('sparktune'))"),
	}
}

func postgresFull(err error) bool { return postgresSaid(err, tooManyClients) }

func postgresSaid(err error, codes ...string) bool {
	said, isServers := errors.AsType[*pgconn.PgError](err)
	return isServers && slices.Contains(codes, said.Code)
}

func postgresConnector(location *url.URL) (driver.Connector, error) {
	config, err := pgx.ParseConfig(location.String())
	if err != nil {
		// The error itself quotes the URL, and hides a password only in some places.
		return nil, cmp.Or(errors.Unwrap(err), errBadURL)
	}
	// A process sends each statement once or twice, so preparing it would only add a round trip.
	config.DefaultQueryExecMode = pgx.QueryExecModeExec
	return stdlib.GetConnector(*config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		// This frees the locks of a host that vanished in a transaction.
		_, err := conn.Exec(ctx, "SET idle_in_transaction_session_timeout = '120s'")
		return err
	})), nil
}
