package db

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// Unavailable reports whether an error comes from the database being out of
// reach, busy or full, so that the same call may work later.
func Unavailable(err error) bool {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return postgresUnavailable(failure)
	}
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		passing := []int{sqlite3.SQLITE_BUSY, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_INTERRUPT}
		return slices.Contains(passing, failure.Code()&0xff) // the low byte is the primary code
	}
	if _, ok := errors.AsType[net.Error](err); ok { // includes context.DeadlineExceeded
		return true
	}
	causes := []error{context.Canceled, driver.ErrBadConn, sql.ErrTxDone, io.ErrUnexpectedEOF, pgconn.ErrConnClosed, ErrInDoubt, errReadOnly}
	return slices.ContainsFunc(causes, func(cause error) bool { return errors.Is(err, cause) })
}

func postgresUnavailable(failure *pgconn.PgError) bool {
	const lockNotAvailable = "55P03"
	switch class := failure.Code[:2]; class {
	case "08", "40", "53", "57": // connection, rollback, resources, operator intervention
		return true
	default:
		return failure.Code == lockNotAvailable || onStandby(failure) || workerLost(failure)
	}
}

// onStandby reports whether a write has reached a server that only reads, as during a failover.
func onStandby(err error) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && failure.Code == "25006"
}

// workerLost knows the errors for a lost worker that Citus does not file under connections.
func workerLost(failure *pgconn.PgError) bool {
	const internal, ioError = "XX000", "58030"
	if failure.Code == internal {
		return failure.File == "remote_transaction.c" || failure.File == "remote_commands.c"
	}
	return failure.Code == ioError
}
