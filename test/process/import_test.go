package process_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/importer"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func writeTable(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "old.csv")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestImportBeforeThereIsADatabaseOrAKey(t *testing.T) {
	t.Parallel()
	p := program{t, filepath.Join(t.TempDir(), "books.db")}
	file := writeTable(t, "owner,type,available\nuser-1,balance,12.34\n")
	require.Regexp(t, `balance available +1 +12\.34`, p.run(0, "import", "balances", file, "--dry-run"))
	require.NoFileExists(t, p.database)
	require.Contains(t, p.run(exitError, "import", "holds", file), "the header lacks reference (冻结单号), amount (冻结金额)")
	require.Contains(t,
		p.run(exitFindings, "import", "balances", writeTable(t, "owner,type,available\nuser-1,balance,x\n")),
		`line 2: available "x" is not an amount`,
	)
	require.Contains(t, p.run(0, "import", "balances", file), "Imported: 1.")

	// The import has not decided between live and sandbox.
	s := p.serve(p.fullKey(), "--sandbox")
	number := s.call(200, "POST", "/v1/accounts", `{"reference":"user-1-balance","owner":"user-1","type":"balance"}`).Number
	require.Equal(t, 1234, s.call(200, "GET", "/v1/accounts/"+number, "").Available)
	require.Contains(t, p.run(0, "key", "list"), " shop ")

	p.run(0, "import", "payments", writeTable(t, "商户订单号,渠道单号,支付渠道,用户,金额,已退款金额,支付时间\nOLD0001,1,支付宝,user-1,10,0,2025/1/1 9:00\n"))
	require.JSONEq(t, `"succeeded"`, string(s.call(200, "GET", "/v1/payments/OLD0001", "").Status))
}

func TestKilledImportFinishesWithTheSameTotals(t *testing.T) {
	harness.EachEmptyDatabase(t, func(t *testing.T, location string) {
		const rows = 3000
		text := "owner,type,available\n"
		for i := range rows {
			text += fmt.Sprintf("user-%d,balance,%d.01\n", i, i)
		}
		p := program{t, location}
		file := writeTable(t, text)
		p.fullKey()
		books := dbtest.Open(t, location, clock.Wall{})
		type totals struct{ Accounts, Available int }
		imported := func() totals {
			got, err := db.One[totals](
				t.Context(),
				books,
				`SELECT COUNT(*) AS accounts, COALESCE(SUM(available), 0) AS available FROM accounts WHERE application = 'shop'`,
			)
			require.NoError(t, err)
			return got
		}

		running := p.command("import", "balances", file)
		require.NoError(t, running.Start())
		for deadline := time.Now().Add(time.Minute); imported().Accounts == 0; time.Sleep(time.Millisecond) {
			require.True(t, time.Now().Before(deadline), "it never began to write")
		}
		require.NoError(t, running.Process.Kill())
		require.Error(t, running.Wait(), "it ended before it was killed")
		require.Less(t, imported().Accounts, rows)

		var report importer.Report
		require.NoError(t, json.Unmarshal([]byte(p.run(0, "import", "balances", file, "--json")), &report))
		require.Positive(t, report.Present)
		require.Equal(t, rows, report.Present+report.Imported)
		require.Equal(t, totals{rows, rows*(rows-1)/2*100 + rows}, imported())
		p.run(0, "verify")
	})
}
