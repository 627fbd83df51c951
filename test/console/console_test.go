// Package console_test uses the console as staff do, over HTTP and in a real browser, on the demo's books.
package console_test

import (
	"context"
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/app"
	"github.com/zhangfang-ledger/zhangfang/internal/app/demo"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
)

// TestConsole plays the demo once for each database, since that takes seconds. Its parts run in this order on the same books.
func TestConsole(t *testing.T) {
	if testing.Short() {
		t.Skip("this plays a month of business first")
	}
	dbtest.Each(t, func(t *testing.T, location string) {
		d := serveDemo(t, location)
		for _, part := range []struct {
			name string
			test func(*testing.T, demo.Demo)
		}{
			{"the demo has a believable month", testDemo},
			{"no English is left on a Chinese page", testNoEnglish},
			{"discrepancies, orders and exports answer their question first", testAnswersFirst},
			{"the demo has an open debt on any day of the week", testDemoDebtStaysOpen},
			{"every route admits exactly its roles", testRoles},
			{"other sites are refused", testOtherSites},
			{"payout identifiers are masked", testMasks},
			{"nobody approves their own correction", testOwnApproval},
			{"a leader's money is changed by hand only with a second person", testSecondApproval},
			{"a proposal that no longer fits is not posted", testOvertakenProposal},
			{"an interrupted approval is finished, and posts once", testInterruptedApproval},
			{"an abnormal refund is redirected by two people, who are told its outcome", testRedirection},
			{"a form sent many times acts once", testDoubleClick},
			{"bad input is explained and kept", testBadInput},
			{"an order shows its coupons, wallet part and ways to pay, and its refund has a preview", testOrderWithCoupons},
			{"an amount is never guessed", testAmountsAreNotGuessed},
			{"an unexpected payout needs what was expected, and a reason", testUnexpectedPayout},
			{"only finance exempts from risk rules", testAllowList},
			{"lists page, filter and export", testLists},
			{"a supplier is enrolled, and the audit log has none of their identity", testEnrolment},
			{"in a browser", testInBrowser},
			{"a stale form does nothing, and says who came first", testStaleForms},
			{"every action works and is audited", testActions},
			{"an action answers with its outcome", testOutcomes},
			{"a preview runs the real rules", testPreviews},
			{"a refused refund and a stale form, in a browser", testOutcomesInBrowser},
			{"an approver sees the gap, and a replaced bill is put back", testGapAndReplacedBill},
			{"a changed rule keeps its future start", testScheduledRule},
			{"anything is found by what people have", testSearch},
			{"a name is searched for and suggested in a browser", testSearchInBrowser},
			{"filters take what their columns show", testFiltersTakeWhatColumnsShow},
			{"a form never guesses whom a name means", testFormsNeverGuess},
			{"every step of a timeline has a title", testTimelineTitles},
			{"statuses follow the clock, and figures what is paid", testStatusesTellTheTruth},
			{"a new application takes nothing over", testNewApplicationTakesNothingOver},
			{"a record of another application is found", testOtherApplication},
			{"empty lists, the calculator and the login page explain themselves", testPagesSayWhy},
			{"every page opens, and markup stays text", testEveryPage},
			{"a leader and a promoter see their earnings on a phone, until the link expires", testEarningsOnAPhone},
		} {
			t.Run(part.name, func(t *testing.T) { part.test(t, d) })
		}
		findings, err := app.Verify(t.Context(), d.DB)
		require.NoError(t, err)
		for _, f := range findings {
			require.Empty(t, f.Breaches, f.Invariant)
		}
	})
}

func serveDemo(t *testing.T, location string) demo.Demo {
	ctx, stop := context.WithCancel(context.WithoutCancel(t.Context()))
	ready := make(chan demo.Demo, 1)
	ended := make(chan error, 1)
	log := slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	go func() { ended <- demo.Serve(ctx, location, "127.0.0.1:0", log, func(d demo.Demo) { ready <- d }) }()
	select {
	case err := <-ended:
		stop()
		require.FailNow(t, "the demo ended", "%v", err)
		panic(err)
	case d := <-ready:
		t.Cleanup(func() {
			stop()
			assert.NoError(t, <-ended)
		})
		return d
	}
}

// queryOne returns the first value of a query on the demo's books.
func queryOne[T any](t *testing.T, d demo.Demo, query string, args ...any) T {
	t.Helper()
	value, err := db.One[T](t.Context(), d.DB, query, args...)
	require.NoError(t, err, query)
	return value
}
