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
		// Connection, rollback, resources, operator intervention; and a lock that did not come free.
		return slices.Contains([]string{"08", "40", "53", "57"}, failure.Code[:2]) || failure.Code == "55P03" || onStandby(err) || workerLost(failure)
	}
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return slices.Contains([]int{sqlite3.SQLITE_BUSY, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_INTERRUPT}, failure.Code()&0xff)
	}
	if _, ok := errors.AsType[net.Error](err); ok { // includes context.DeadlineExceeded
		return true
	}
	return slices.ContainsFunc([]error{context.Canceled, driver.ErrBadConn, sql.ErrTxDone, io.ErrUnexpectedEOF, pgconn.ErrConnClosed, ErrInDoubt, errReadOnly},
		func(cause error) bool { return errors.Is(err, cause) })
}

// onStandby reports whether a write has reached a server that only reads, as during a failover.
func onStandby(err error) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && failure.Code == "25006"
}

// workerLost knows the errors for a lost worker that Citus does not file under connections.
func workerLost(failure *pgconn.PgError) bool {
	const internal, ioError = "XX000", "58030"
	return failure.Code == internal && (failure.File == "remote_transaction.c" || failure.File == "remote_commands.c") || failure.Code == ioError
}
