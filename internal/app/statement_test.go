package app_test

import (
	"fmt"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// statement returns an account's entries, oldest first, as "kind amount before after".
func (s *service) statement(account, query string) (lines []string) {
	s.t.Helper()
	for _, e := range items[ledger.Entry](s, "/v1/accounts/"+account+"/entries?sort=oldest&"+query) {
		lines = append(lines, fmt.Sprint(e.Kind, " ", e.Amount, e.BalanceBefore, e.BalanceAfter))
	}
	return lines
}

func TestStatementAndJournalShowTheSameEntries(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		buyer, seller := s.funded("buyer", 1000), s.funded("seller", 0)
		request := moving(ledger.Consume, buyer, seller, 300)
		request.Remark = "脐橙"
		paid := create[ledger.Transaction](s, transactions, request)
		s.refund(paid.Number, 100)

		require.Equal(t, []string{"recharge 1000 0 1000", "consume -300 1000 700", "refund 100 700 800"}, s.statement(buyer, ""))
		require.Equal(t, []string{"recharge 1000 0 1000", "refund 100 700 800"}, s.statement(buyer, "direction=in"))
		entry := items[ledger.Entry](s, "/v1/accounts/"+buyer+"/entries?kind=consume")[0]
		require.Equal(t, []string{paid.Number, request.Reference, "脐橙"}, []string{entry.Transaction, entry.Reference, entry.Remark})

		journal := items[ledger.JournalItem](s, "/v1/journal?sort=oldest")
		require.Len(t, journal, 3)
		require.Equal(t, ledger.Clearing, journal[0].Entries[0].Type)
		require.Equal(t, []ledger.JournalEntry{
			{Account: buyer, Owner: "buyer", Type: ledger.Balance, Sequence: 2, Kind: ledger.Consume, Debit: 300},
			{Account: seller, Owner: "seller", Type: ledger.Balance, Sequence: 1, Kind: ledger.Consume, Credit: 300},
		}, journal[1].Entries)
	})
}

func TestTimeFiltersMeanInstantsAndBeijingDays(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		buyer := s.funded("buyer", 0)
		s.clock.Set(time.Date(2026, 1, 31, 23, 59, 59, 0, clock.Beijing))
		s.move(ledger.Recharge, "", buyer, 1)
		s.clock.Advance(time.Second)
		s.move(ledger.Recharge, "", buyer, 2)

		january, february := []string{"recharge 1 0 1"}, []string{"recharge 2 1 3"}
		require.Equal(t, january, s.statement(buyer, "day=2026-01-31"))
		require.Equal(t, february, s.statement(buyer, "day=2026-02-01"))
		for _, midnight := range []string{"2026-02-01T00:00:00%2B08:00", "2026-02-01T00:00:00+08:00", "2026-01-31T16:00:00Z"} {
			require.Equal(t, january, s.statement(buyer, "until="+midnight))
			require.Equal(t, february, s.statement(buyer, "since="+midnight))
			require.Len(t, items[ledger.Transaction](s, transactions+"?since="+midnight), 1)
		}
	})
}

func TestEntriesStayInOrderWhenTheClockStepsBack(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		buyer := s.funded("buyer", 1)
		s.clock.Advance(-time.Minute)
		s.move(ledger.Recharge, "", buyer, 2)
		require.Equal(t, []string{"recharge 1 0 1", "recharge 2 1 3"}, s.statement(buyer, ""))
	})
}

func TestBalanceAtAnyPastTime(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		buyer, seller := s.funded("buyer", 1000), s.funded("seller", 0)
		s.clock.Advance(40 * day)
		hold := s.hold(buyer, 300)
		s.clock.Advance(40 * day)
		create[wallet.HoldStep](s, hold+"/capture", capturing(seller, 100))
		s.clock.Advance(40 * day)
		create[wallet.HoldStep](s, hold+"/release", releasing(0))

		for after, want := range map[time.Duration][3]money.Fen{
			-time.Microsecond: {0, 0, 0}, 0: {1000, 1000, 0}, 40 * day: {1000, 700, 300},
			80*day - time.Microsecond: {1000, 700, 300}, 80 * day: {900, 700, 200}, 120 * day: {900, 900, 0},
		} {
			b := get[wallet.Balance](s, "/v1/accounts/"+buyer+"/balance?at="+url.QueryEscape(epoch.Add(after).Format(time.RFC3339Nano)))
			require.Equal(t, want, [3]money.Fen{b.Balance, b.Available, b.Frozen}, after)
		}
	})
}

func TestPagingDuringInsertsShowsEachRowOnce(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		buyer := s.funded("buyer", 0)
		var requests []wallet.TransactionRequest
		want := map[string]int{}
		for range 250 {
			gift := moving(ledger.Gift, "", buyer, 1)
			requests = append(requests, gift, moving(ledger.Recharge, "", buyer, 1))
			want[gift.Reference] = 1
		}
		s.batch(requests[:200]...)
		s.clock.Advance(31 * 24 * time.Hour)
		s.batch(requests[200:]...)

		type row struct {
			Kind      ledger.Kind
			Reference string
		}
		for _, path := range []string{"/v1/accounts/" + buyer + "/entries?", transactions + "?sort=oldest&", "/v1/journal?"} {
			seen := map[string]int{}
			for cursor := ""; ; {
				page := get[db.Page[row]](s, path+"kind=gift&limit=40&cursor="+cursor)
				for _, r := range page.Items {
					require.Equal(t, ledger.Gift, r.Kind)
					if want[r.Reference] > 0 {
						seen[r.Reference]++
					}
				}
				if cursor = page.NextCursor; cursor == "" {
					break
				}
				s.batch(moving(ledger.Gift, "", buyer, 1), moving(ledger.Recharge, "", buyer, 1))
			}
			require.Equal(t, want, seen, path)
		}
	})
}
