package correction_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
)

const firstRelease = 9 // the schema of v0.1.0

// upgraded runs statements on a database of v0.1.0, migrates it, and returns the rows of a query.
func upgraded(t *testing.T, location string, statements []string, query string) []string {
	d := dbtest.Open(t, location, clock.Wall{}, dbtest.BooksUpTo(t, firstRelease))
	require.NoError(t, d.Write(t.Context(), func(tx *db.Tx) error {
		for _, statement := range statements {
			if _, err := tx.Exec(t.Context(), statement); err != nil {
				return err
			}
		}
		return nil
	}))
	require.NoError(t, d.Migrate(t.Context(), db.Books))
	rows, err := db.All[string](t.Context(), d, query)
	require.NoError(t, err)
	return rows
}

func TestUpgradeReopensGapsThatCorrectionsLeft(t *testing.T) {
	var statements []string
	for id, c := range []struct {
		name, status, occasion, clearing string
		gap                              int
		decision, action                 string
		amount, cleared                  int
	}{
		{"whole", "corrected", "bill", "AC", -200, "applied", "book", -200, -200},
		{"doubled", "corrected", "bill", "AC", -200, "applied", "book", 200, 200},
		{"unbilled", "corrected", "", "", 0, "applied", "reverse", 0, 300},
		{"revised", "corrected", "bill", "AC", 500, "applied", "book", 100, 100},
		{"revision", "review", "revises revised", "AC", 700, "proposed", "book", 600, 0},
	} {
		statements = append(statements,
			fmt.Sprintf(`INSERT INTO discrepancies (id, number, kind, status, channel, merchant_account, record_type, record, ours, theirs,
					cause, resolution, created_at, updated_at, occasion, clearing, gap)
				VALUES (%d, '%s', 'local_only', '%s', 'wechat', 'wechat', 'payment', 'PY', '', '', '', '', 1, 1, '%s', '%s', %d)`,
				id+1, c.name, c.status, c.occasion, c.clearing, c.gap),
			fmt.Sprintf(`INSERT INTO corrections VALUES (%d, 'CR', 'shop', '', '%s', '%s', '%s', %d, '', '', '', 'one', 'other', 'AC', %d, 1, 1)`,
				id+1, c.name, c.decision, c.action, c.amount, c.cleared))
	}
	dbtest.Each(t, func(t *testing.T, location string) {
		require.Equal(t, []string{
			"whole corrected -200 0; -200 to 0; 0 steps",
			"doubled open -400 200; -200 to -400; 1 steps",
			"unbilled corrected 0 0; 0 to 0; 0 steps",
			"revised corrected 500 0; 500 to 400; 0 steps",
			"revision review 700 0; 700 to 100; 0 steps",
		}, upgraded(t, location, statements, `
			SELECT d.number || ' ' || d.status || ' ' || d.gap || ' ' || d.cleared || '; ' || c.gap_before || ' to ' || c.gap_after || '; '
			|| (SELECT COUNT(*) FROM discrepancy_steps WHERE discrepancy_id = d.id) || ' steps'
			FROM discrepancies d JOIN corrections c ON c.discrepancy = d.number ORDER BY d.id`))
	})
}

func TestUpgradeFindsReplacedBillsInTheAuditLog(t *testing.T) {
	statements := []string{
		`INSERT INTO reconciliations VALUES (1, 'RN', 'wechat', 'wechat', '2026-01-05', 1, 'done', '', 1, 1)`,
		`INSERT INTO bills VALUES (7, 1, 'wechat', '2026-01-05', 'funds', 'checked', '', 'c', '.csv', 3, 'user:li', '', 0, 0, 0, 0, 0, 0, '', 0, 1)`,
	}
	for _, before := range []string{
		`{"kind":"funds","status":"waiting"}`,
		`{"kind":"funds","status":"checked","sha256":"a","size":10,"actor":"job:reconcile"}`,
		`{"kind":"funds","status":"checked","sha256":"b","size":20,"actor":"user:li"}`,
		`{"kind":"funds","status":"checked","sha256":"a","size":10,"actor":"user:li"}`,
	} {
		statements = append(statements, `INSERT INTO audit_log (actor, action, subject, reason, before, after, created_at)
			VALUES ('user:li', 'bill.uploaded', 'RN', '', '`+before+`', '{}', 1)`)
	}
	dbtest.Each(t, func(t *testing.T, location string) {
		require.Equal(t, []string{"7 a.csv 10 job:reconcile", "7 b 20 user:li"},
			upgraded(t, location, statements,
				`SELECT bill_id || ' ' || hash || extension || ' ' || size || ' ' || actor FROM replaced_bills ORDER BY hash`))
	})
}
