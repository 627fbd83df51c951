package process_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
)

func TestCopyMovesTheBooksToPostgreSQLWhereTheyGoOn(t *testing.T) {
	t.Parallel()
	url := dbtest.Postgres(t)
	file := program{t, filepath.Join(t.TempDir(), "books.db")}
	s := file.serve(file.fullKey(), "--sandbox")
	load := startTraffic(t, s)
	load.awaitWrites(150)
	require.Contains(t, file.run(2, "copy", "--to", url), "stop the service")
	load.betweenSteps(func() { s.call(200, "POST", "/sandbox/clock", `{"advance":"1000h"}`) }) // or a top-up would expire before it is paid
	s.call(200, "POST", "/v1/jobs/close/run", "")
	load.awaitWrites(50)

	s.kill()
	require.NotContains(t, file.run(0, "copy", "--to", url), "BROKEN")
	require.Contains(t, file.run(2, "copy", "--to", url), "not empty")
	copied := program{t, url}
	load.use(copied.serve(s.key, "--sandbox"))
	load.awaitWrites(100)
	load.audit(copied)

	require.Contains(t, file.run(2, "serve", "--sandbox", "--listen", "127.0.0.1:0"), "moved to PostgreSQL")
}

func TestScalingCommandsSayWhatIsMissing(t *testing.T) {
	t.Parallel()
	file := program{t, filepath.Join(t.TempDir(), "books.db")}
	require.Contains(t, file.run(2, "copy", "--to", "postgres://127.0.0.1:1/none"), "no database")
	require.Contains(t, file.run(0, "migrate"), "up to date")
	require.Contains(t, file.run(2, "migrate", "--distribute"), "postgres://")
	require.Contains(t, file.run(2, "copy", "--to", "other.db"), "postgres://")
	require.Contains(t, file.run(2, "archive", "2025-01"), "only PostgreSQL")
	require.Contains(t, file.run(2, "archive", "January"), "not a month")

	plain := program{t, dbtest.Postgres(t)}
	require.Contains(t, plain.run(2, "migrate", "--distribute"), "CREATE EXTENSION citus")
	require.Contains(t, plain.run(2, "archive", "2025-01"), "has been closed")
}
