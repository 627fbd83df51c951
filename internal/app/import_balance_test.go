package app_test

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
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

const balanceTitles = "owner,type,available"

func TestImportedBalancesPostAgainstOpeningAccounts(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		report := s.imports(importer.Balances, "用户,类型,可用余额（元）,冻结金额,状态,昵称",
			`张三,余额,"1,200.50",30,正常,小张`, "张三,赠送金,0.07,,,", "００７,积分,300,0,,", "李四,balance,0,NULL,停用,", `合计,,"1,500.57",30,,`)
		require.Equal(t, map[string]money.Fen{"balance available": 120050, "balance frozen": 3000, "bonus available": 7, "points available": 300}, controlTotals(report))
		require.Equal(t, []string{"old.csv: these columns were not read: 昵称."}, report.Notes)

		rich := s.accountOf("张三", ledger.Balance).Number
		s.has(rich, 120050, 3000)
		s.has(s.accountOf("007", ledger.Points).Number, 300, 0)
		s.has(s.platformAccount("opening"), -123057, 0)
		s.has(s.platformAccount("opening:points"), -300, 0)
		require.Equal(t, ledger.Suspended, s.accountOf("李四", ledger.Balance).Status)
		entry := items[ledger.Entry](s, "/v1/accounts/"+rich+"/entries")[0]
		require.Equal(t, ledger.Opening, entry.Kind)
		s.refused("not_refundable", refundsOf(entry.Transaction), refunding(1))

		// The caller's own request for the account is a repeat, and the money is like any other.
		again := s.post("/v1/accounts", wallet.AccountRequest{Reference: "张三-balance", Owner: "张三", Type: ledger.Balance})
		require.Equal(t, rich, decode[ledger.Account](again, http.StatusOK).Number)
		create[wallet.HoldStep](s, "/v1/holds/"+items[wallet.Hold](s, "/v1/holds?account="+rich)[0].Number+"/release", releasing(0))
		s.move(ledger.Consume, rich, s.funded("shop", 0), 123050)
	})
}

func TestImportReportsEveryBadRowAndImportsNothing(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		s.badRows(importer.Balances, []string{balanceTitles + ",frozen",
			"good,balance,1,", "a,balance,1.005,", "b,coupon,1,", ",balance,1,", "c,balance,-5,", "d,points,1.5,", "good,balance,2,",
			"1.38001E+10,balance,1,", "e,balance,,", "f,balance,1,200.50,", "g,,1,", "1001.0,balance,1,", `"1,001",balance,1,`,
		},
			`3: available "1.005" has a fraction of a fen`, `4: type "coupon" is none of balance, bonus, points`, "5: owner is empty", `6: available "-5" is negative`,
			`7: available "1.5" is not a whole number of points`, "8: owner repeats old.csv line 2", `9: owner "1.38001E+10" has lost digits`, "10: available is empty",
			`11: available "1" and the next cell look like one amount`, "12: type is empty",
			`13: owner "1001.0" has been formatted as an amount`, `14: owner "1,001" has been formatted`)

		s.badRows(importer.Balances, []string{balanceTitles, "a,balance,1", "b,balance,2", "Total,,4"}, `4: available "4" is a total, but the rows above add up to 3.00`)
		s.badRows(importer.Balances, []string{"owner,type,余额,frozen", "a,balance,10,3"}, `2: 余额 "10" may or may not include what is frozen`)
		s.badRows(importer.Balances, []string{balanceTitles, "1234567890123450000,balance,1", "1234567890123460000,balance,1"}, "2: owner has only zeros after the 15th digit")
		s.badRows(importer.Balances, []string{balanceTitles, "a,balance,90071992547409.91", "b,balance,0.01"}, "3: the file's total is too large")
		s.imports(importer.Balances, balanceTitles, "'1234567890123450000,balance,1", balanceTitles, strings.Repeat("x", 64)+",balance,1")

		_, err := s.Importer().Import(t.Context(), importing(importer.Balances, "reference,owner,type,amount", "h1,a,balance,1"))
		require.ErrorContains(t, err, "the header lacks available (可用余额)")
	})
}

func TestImportAsksForAUnitThatIsInDoubt(t *testing.T) {
	each(t, func(_ *testing.T, s *service) {
		for _, unit := range []string{"单位：分", "单位:万元", "Unit: cents"} {
			s.badRows(importer.Balances, []string{"余额表," + unit, balanceTitles, "a,balance,150", "b,balance,2"}, `3: available "150" has no unit, in a file that says "`+unit)
		}
		s.badRows(importer.Balances, []string{"owner,type,available_fen,frozen", "a,balance,15000,300"}, `2: frozen "300" has no unit, in a file that says "available_fen"`)

		s.imports(importer.Balances, "单位：分", "owner,type,可用余额（分）,frozen_yuan", "a,balance,150,3")
		s.has(s.accountOf("a", ledger.Balance).Number, 150, 300)
		s.imports(importer.Balances, "编制单位：万达分公司,单位：元", balanceTitles, "b,balance,150")
		s.has(s.accountOf("b", ledger.Balance).Number, 15000, 0)
	})
}

func TestImportNeitherLosesNorInventsRows(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		require.Equal(t, 2, s.imports(importer.Balances, balanceTitles, "a,balance,1", "b,balance,2", "余额合计,balance,3").Imported)

		const titles = "reference\towner\ttype\tamount\tremark"
		report := s.tryImport(importing(importer.Holds, titles, "h1\ta\tbalance\t1\t\"押金", "h2\tb\tbalance\t2\t屏幕 5\""))
		require.Len(t, report.Faults, 1)
		require.Contains(t, report.Faults[0].Message, "has taken in the rows below")
		s.imports(importer.Holds, titles, "h1\ta\tbalance\t1\t\"押金", "第二行\"")
	})
}

func TestImportReportsARowThatChangedSince(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		s.imports(importer.Balances, balanceTitles, "a,balance,10", "b,balance,0")
		s.move(ledger.Recharge, "", s.accountOf("a", ledger.Balance).Number, 1)
		s.badRows(importer.Balances, []string{balanceTitles, "a,balance,10.01", "b,balance,5", "c,balance,1"}, "2: available differs", "3: available differs")
		s.badRows(importer.Balances, []string{balanceTitles + ",account", "a,balance,10,wallet-1"}, `2: account "wallet-1" would be a second balance account`)

		// Saved another way, with one more row.
		report := s.imports(importer.Balances, "type;available_fen;owner", "balance;100;c", "balance;1000;a")
		require.Equal(t, []int{1, 1}, []int{report.Present, report.Imported})
		s.has(s.accountOf("a", ledger.Balance).Number, 1001, 0)
	})
}

func TestImportFindsAccountsThatTheCallerOpened(t *testing.T) {
	each(t, func(_ *testing.T, s *service) {
		only, first, closed := s.funded("one", 50), s.funded("two", 0), s.funded("gone", 0)
		s.funded("two", 0)
		s.do("/v1/accounts/"+closed+"/close", map[string]string{"reason": "left"})
		taken := get[ledger.Account](s, "/v1/accounts/"+only).Reference
		s.badRows(importer.Balances, []string{balanceTitles + ",account", "two,balance,1,", "gone,balance,1,", "new,balance,1," + taken},
			`2: owner "two" has 2 balance accounts`, `3: owner "gone" has closed`, "4: account leads to a reference that an account of another owner")

		s.imports(importer.Balances, balanceTitles+",account", "one,balance,1,", "two,balance,2,"+get[ledger.Account](s, "/v1/accounts/"+first).Reference)
		s.has(only, 150, 0)
		s.has(first, 200, 0)
	})
}

func TestImportsAtOnceDoNotDouble(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		lines := []string{balanceTitles}
		for i := range 200 {
			lines = append(lines, fmt.Sprintf("user-%d,balance,1", i))
		}
		var all errgroup.Group
		var imported atomic.Int64
		for range 3 {
			all.Go(func() error {
				report, err := s.Importer().Import(t.Context(), importing(importer.Balances, lines...))
				imported.Add(int64(report.Imported))
				return err
			})
		}
		s.funded("live", 5)
		require.NoError(t, all.Wait())
		require.EqualValues(t, 200, imported.Load())
		s.has(s.platformAccount("opening"), -20000, 0)
	})
}

func TestImportedHoldsBringTheirOwnMoney(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		const titles = "reference,owner,type,amount,expires_at"
		s.imports(importer.Balances, balanceTitles+",frozen", "a,balance,10,", "lump,balance,0,5")
		account := s.accountOf("a", ledger.Balance).Number
		create[wallet.Hold](s, "/v1/holds", wallet.HoldRequest{Reference: "live", Account: account, Amount: 100})
		s.badRows(importer.Holds, []string{titles, "h1,nobody,balance,1,", "h2,lump,balance,5,", "h3,a,balance,0,", "live,a,balance,1,", "h4,a,balance,1,01/02/2026"},
			`2: owner "nobody" has no balance account`, "3: amount would count twice", `4: amount "0" must be more than 0`,
			"5: reference is already used by a record that did not come from a file", `6: expires_at "01/02/2026" could be day first`)

		s.imports(importer.Holds, titles, "h1,a,balance,30,", "h2,a,balance,4,2026-01-05 10:00:00")
		s.has(account, 900, 3500)
		create[wallet.HoldStep](s, "/v1/holds/"+items[wallet.Hold](s, "/v1/holds?reference=h1")[0].Number+"/capture", capturing(s.funded("shop", 0), 0))
		s.clock.Advance(time.Hour)
		require.Equal(t, 1, s.run("expire-holds"))
		s.has(account, 1300, 100)

		s.open("late", ledger.Balance)
		s.imports(importer.Holds, titles, "h5,late,balance,2,")
		s.badRows(importer.Balances, []string{balanceTitles + ",frozen", "late,balance,1,2"}, "2: frozen would count twice")
	})
}

func TestImportChoosesItsApplication(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		nobody := &service{instance: launch(t, app.Options{Database: location, Clock: clock.NewManual(epoch), NoTimetable: true}), t: t}
		nobody.imports(importer.Balances, balanceTitles, "a,balance,1")
		shop := nobody.as("shop")
		shop.imports(importer.Balances, balanceTitles, "b,balance,2")
		for _, s := range []*service{shop, nobody.as("shop")} {
			require.Len(t, items[ledger.Account](s, "/v1/accounts?reference=a-balance"), 1)
			require.Len(t, items[ledger.Account](s, "/v1/accounts"), 2)
		}

		mall := nobody.as("mall")
		require.Empty(t, items[ledger.Account](mall, "/v1/accounts"))
		for name, message := range map[string]string{"": "several applications (mall, shop)", "shpo": `no key belongs to the application "shpo"`} {
			r := importing(importer.Balances, balanceTitles, "a,balance,1")
			r.Application = name
			_, err := shop.Importer().Import(t.Context(), r)
			require.ErrorContains(t, err, message)
		}
		for name, imported := range map[string]int{"shop": 0, "mall": 1} {
			r := importing(importer.Balances, balanceTitles, "a,balance,1")
			r.Application = name
			require.Equal(t, imported, shop.tryImport(r).Imported)
		}
		mall.has(mall.accountOf("a", ledger.Balance).Number, 100, 0)
	})
}
