package accounting_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/importer"
	"github.com/zhangfang-ledger/zhangfang/internal/app"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

const balanceTitles = "owner,type,available"

func TestImportedBalancesPostAgainstOpeningAccounts(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		report := requireImports(s, importer.Balances, "用户,类型,可用余额（元）,冻结金额,状态,昵称",
			`张三,余额,"1,200.50",30,正常,小张`, "张三,赠送金,0.07,,,", "００７,积分,300,0,,", "李四,balance,0,NULL,停用,", `合计,,"1,500.57",30,,`)
		require.Equal(t, map[string]money.Fen{
			"balance available": 120050,
			"balance frozen":    3000,
			"bonus available":   7,
			"points available":  300,
		}, controlTotals(report))
		require.Equal(t, []string{"old.csv: these columns were not read: 昵称."}, report.Notes)

		rich := accountOf(s, "张三", ledger.Balance).Number
		s.RequireBalance(rich, 120050, 3000)
		s.RequireBalance(accountOf(s, "007", ledger.Points).Number, 300, 0)
		s.RequireBalance(s.PlatformAccount("opening"), -123057, 0)
		s.RequireBalance(s.PlatformAccount("opening:points"), -300, 0)
		require.Equal(t, ledger.Suspended, accountOf(s, "李四", ledger.Balance).Status)
		entry := harness.Items[ledger.Entry](s, "/v1/accounts/"+rich+"/entries")[0]
		require.Equal(t, ledger.Opening, entry.Kind)
		s.Refused("not_refundable", harness.RefundsPath(entry.Transaction), harness.RefundRequest(1))

		// The caller's own request for the account is a repeat, and the money is like any other.
		again := s.Post("/v1/accounts", wallet.AccountRequest{Reference: "张三-balance", Owner: "张三", Type: ledger.Balance})
		require.Equal(t, rich, harness.Decode[ledger.Account](again, http.StatusOK).Number)
		harness.Create[wallet.HoldStep](
			s,
			"/v1/holds/"+harness.Items[wallet.Hold](s, "/v1/holds?account="+rich)[0].Number+"/release",
			harness.ReleaseRequest(0),
		)
		s.Transact(ledger.Consume, rich, s.FundedAccount("shop", 0), 123050)
	})
}

func TestImportReportsEveryBadRowAndImportsNothing(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		requireBadRows(
			s,
			importer.Balances,
			[]string{balanceTitles + ",frozen",
				"good,balance,1,", "a,balance,1.005,", "b,coupon,1,", ",balance,1,", "c,balance,-5,", "d,points,1.5,", "good,balance,2,",
				"1.38001E+10,balance,1,", "e,balance,,", "f,balance,1,200.50,", "g,,1,", "1001.0,balance,1,", `"1,001",balance,1,`,
			},
			`3: available "1.005" has a fraction of a fen`,
			`4: type "coupon" is none of balance, bonus, points`,
			"5: owner is empty",
			`6: available "-5" is negative`,
			`7: available "1.5" is not a whole number of points`,
			"8: owner repeats old.csv line 2",
			`9: owner "1.38001E+10" has lost digits`,
			"10: available is empty",
			`11: available "1" and the next cell look like one amount`,
			"12: type is empty",
			`13: owner "1001.0" has been formatted as an amount`,
			`14: owner "1,001" has been formatted`,
		)

		requireBadRows(
			s,
			importer.Balances,
			[]string{balanceTitles, "a,balance,1", "b,balance,2", "Total,,4"},
			`4: available "4" is a total, but the rows above add up to 3.00`,
		)
		requireBadRows(s, importer.Balances, []string{"owner,type,余额,frozen", "a,balance,10,3"}, `2: 余额 "10" may or may not include what is frozen`)
		requireBadRows(
			s,
			importer.Balances,
			[]string{balanceTitles, "1234567890123450000,balance,1", "1234567890123460000,balance,1"},
			"2: owner has only zeros after the 15th digit",
		)
		requireBadRows(s, importer.Balances, []string{balanceTitles, "a,balance,90071992547409.91", "b,balance,0.01"}, "3: the file's total is too large")
		requireImports(s, importer.Balances, balanceTitles, "'1234567890123450000,balance,1", balanceTitles, strings.Repeat("x", 64)+",balance,1")

		_, err := s.Importer().Import(t.Context(), importRequest(importer.Balances, "reference,owner,type,amount", "h1,a,balance,1"))
		require.ErrorContains(t, err, "the header lacks available (可用余额)")
	})
}

func TestImportAsksForAUnitThatIsInDoubt(t *testing.T) {
	harness.Each(t, func(_ *testing.T, s *harness.Service) {
		for _, unit := range []string{"单位：分", "单位:万元", "Unit: cents"} {
			requireBadRows(
				s,
				importer.Balances,
				[]string{"余额表," + unit, balanceTitles, "a,balance,150", "b,balance,2"},
				`3: available "150" has no unit, in a file that says "`+unit,
			)
		}
		requireBadRows(
			s,
			importer.Balances,
			[]string{"owner,type,available_fen,frozen", "a,balance,15000,300"},
			`2: frozen "300" has no unit, in a file that says "available_fen"`,
		)

		requireImports(s, importer.Balances, "单位：分", "owner,type,可用余额（分）,frozen_yuan", "a,balance,150,3")
		s.RequireBalance(accountOf(s, "a", ledger.Balance).Number, 150, 300)
		requireImports(s, importer.Balances, "编制单位：万达分公司,单位：元", balanceTitles, "b,balance,150")
		s.RequireBalance(accountOf(s, "b", ledger.Balance).Number, 15000, 0)
	})
}

func TestImportNeitherLosesNorInventsRows(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		require.Equal(t, 2, requireImports(s, importer.Balances, balanceTitles, "a,balance,1", "b,balance,2", "余额合计,balance,3").Imported)

		const titles = "reference\towner\ttype\tamount\tremark"
		report := tryImport(s, importRequest(importer.Holds, titles, "h1\ta\tbalance\t1\t\"押金", "h2\tb\tbalance\t2\t屏幕 5\""))
		require.Len(t, report.Faults, 1)
		require.Contains(t, report.Faults[0].Message, "has taken in the rows below")
		requireImports(s, importer.Holds, titles, "h1\ta\tbalance\t1\t\"押金", "第二行\"")
	})
}

func TestImportReportsARowThatChangedSince(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		requireImports(s, importer.Balances, balanceTitles, "a,balance,10", "b,balance,0")
		s.Transact(ledger.Recharge, "", accountOf(s, "a", ledger.Balance).Number, 1)
		requireBadRows(
			s,
			importer.Balances,
			[]string{balanceTitles, "a,balance,10.01", "b,balance,5", "c,balance,1"},
			"2: available differs",
			"3: available differs",
		)
		requireBadRows(
			s,
			importer.Balances,
			[]string{balanceTitles + ",account", "a,balance,10,wallet-1"},
			`2: account "wallet-1" would be a second balance account`,
		)

		// Saved another way, with one more row.
		report := requireImports(s, importer.Balances, "type;available_fen;owner", "balance;100;c", "balance;1000;a")
		require.Equal(t, []int{1, 1}, []int{report.Present, report.Imported})
		s.RequireBalance(accountOf(s, "a", ledger.Balance).Number, 1001, 0)
	})
}

func TestImportFindsAccountsThatTheCallerOpened(t *testing.T) {
	harness.Each(t, func(_ *testing.T, s *harness.Service) {
		only := s.FundedAccount("one", 50)
		first := s.FundedAccount("two", 0)
		closed := s.FundedAccount("gone", 0)
		s.FundedAccount("two", 0)
		s.PostOK("/v1/accounts/"+closed+"/close", map[string]string{"reason": "left"})
		taken := harness.Get[ledger.Account](s, "/v1/accounts/"+only).Reference
		requireBadRows(s, importer.Balances, []string{balanceTitles + ",account", "two,balance,1,", "gone,balance,1,", "new,balance,1," + taken},
			`2: owner "two" has 2 balance accounts`, `3: owner "gone" has closed`, "4: account leads to a reference that an account of another owner")

		requireImports(
			s,
			importer.Balances,
			balanceTitles+",account",
			"one,balance,1,",
			"two,balance,2,"+harness.Get[ledger.Account](s, "/v1/accounts/"+first).Reference,
		)
		s.RequireBalance(only, 150, 0)
		s.RequireBalance(first, 200, 0)
	})
}

func TestImportsAtOnceDoNotDouble(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		lines := []string{balanceTitles}
		for i := range 200 {
			lines = append(lines, fmt.Sprintf("user-%d,balance,1", i))
		}
		var all errgroup.Group
		var imported atomic.Int64
		for range 3 {
			all.Go(func() error {
				report, err := s.Importer().Import(t.Context(), importRequest(importer.Balances, lines...))
				imported.Add(int64(report.Imported))
				return err
			})
		}
		s.FundedAccount("live", 5)
		require.NoError(t, all.Wait())
		require.EqualValues(t, 200, imported.Load())
		s.RequireBalance(s.PlatformAccount("opening"), -20000, 0)
	})
}

func TestImportedHoldsBringTheirOwnMoney(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		const titles = "reference,owner,type,amount,expires_at"
		requireImports(s, importer.Balances, balanceTitles+",frozen", "a,balance,10,", "lump,balance,0,5")
		account := accountOf(s, "a", ledger.Balance).Number
		harness.Create[wallet.Hold](s, "/v1/holds", wallet.HoldRequest{Reference: "live", Account: account, Amount: 100})
		requireBadRows(
			s,
			importer.Holds,
			[]string{titles, "h1,nobody,balance,1,", "h2,lump,balance,5,", "h3,a,balance,0,", "live,a,balance,1,", "h4,a,balance,1,01/02/2026"},
			`2: owner "nobody" has no balance account`,
			"3: amount would count twice",
			`4: amount "0" must be more than 0`,
			"5: reference is already used by a record that did not come from a file",
			`6: expires_at "01/02/2026" could be day first`,
		)

		requireImports(s, importer.Holds, titles, "h1,a,balance,30,", "h2,a,balance,4,2026-01-05 10:00:00")
		s.RequireBalance(account, 900, 3500)
		harness.Create[wallet.HoldStep](
			s,
			"/v1/holds/"+harness.Items[wallet.Hold](s, "/v1/holds?reference=h1")[0].Number+"/capture",
			harness.CaptureRequest(s.FundedAccount("shop", 0), 0),
		)
		s.Clock.Advance(time.Hour)
		require.Equal(t, 1, s.RunJob("expire-holds"))
		s.RequireBalance(account, 1300, 100)

		s.OpenAccount("late", ledger.Balance)
		requireImports(s, importer.Holds, titles, "h5,late,balance,2,")
		requireBadRows(s, importer.Balances, []string{balanceTitles + ",frozen", "late,balance,1,2"}, "2: frozen would count twice")
	})
}

func TestImportChoosesItsApplication(t *testing.T) {
	harness.EachDatabase(t, func(t *testing.T, location string) {
		nobody := &harness.Service{Instance: harness.Launch(t, app.Options{
			Database:    location,
			Clock:       clock.NewManual(harness.Epoch),
			NoTimetable: true,
		}), T: t}
		requireImports(nobody, importer.Balances, balanceTitles, "a,balance,1")
		shop := nobody.As("shop")
		requireImports(shop, importer.Balances, balanceTitles, "b,balance,2")
		for _, s := range []*harness.Service{shop, nobody.As("shop")} {
			require.Len(t, harness.Items[ledger.Account](s, "/v1/accounts?reference=a-balance"), 1)
			require.Len(t, harness.Items[ledger.Account](s, "/v1/accounts"), 2)
		}

		mall := nobody.As("mall")
		require.Empty(t, harness.Items[ledger.Account](mall, "/v1/accounts"))
		for name, message := range map[string]string{"": "several applications (mall, shop)", "shpo": `no key belongs to the application "shpo"`} {
			r := importRequest(importer.Balances, balanceTitles, "a,balance,1")
			r.Application = name
			_, err := shop.Importer().Import(t.Context(), r)
			require.ErrorContains(t, err, message)
		}
		for name, imported := range map[string]int{"shop": 0, "mall": 1} {
			r := importRequest(importer.Balances, balanceTitles, "a,balance,1")
			r.Application = name
			require.Equal(t, imported, tryImport(shop, r).Imported)
		}
		mall.RequireBalance(accountOf(mall, "a", ledger.Balance).Number, 100, 0)
	})
}
