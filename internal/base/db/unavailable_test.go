package db_test

import (
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

// Which of these a crash of a worker gives depends on its instant, so the crash test seldom meets them all.
func TestLostCitusWorkerIsUnavailableAndOtherInternalErrorsAreNot(t *testing.T) {
	for file, lost := range map[string]bool{"remote_transaction.c": true, "remote_commands.c": true, "heapam.c": false} {
		require.Equal(t, lost, db.Unavailable(&pgconn.PgError{Code: "XX000", File: file}), file)
	}
}
