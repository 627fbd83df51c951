package wallets_test

import (
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestStatementAndJournalShowTheSameEntries(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 1000)
		seller := s.FundedAccount("seller", 0)
		request := harness.TransactionRequest(ledger.Consume, buyer, seller, 300)
		request.Remark = "脐橙"
		paid := harness.Create[ledger.Transaction](s, "/v1/transactions", request)
		s.RefundTransaction(paid.Number, 100)

		require.Equal(t, []string{"recharge 1000 0 1000", "consume -300 1000 700", "refund 100 700 800"}, s.Statement(buyer, ""))
		require.Equal(t, []string{"recharge 1000 0 1000", "refund 100 700 800"}, s.Statement(buyer, "direction=in"))
		entry := harness.Items[ledger.Entry](s, "/v1/accounts/"+buyer+"/entries?kind=consume")[0]
		require.Equal(t, []string{paid.Number, request.Reference, "脐橙"}, []string{entry.Transaction, entry.Reference, entry.Remark})

		journal := harness.Items[ledger.JournalItem](s, "/v1/journal?sort=oldest")
		require.Len(t, journal, 3)
		require.Equal(t, ledger.Clearing, journal[0].Entries[0].Type)
		require.Equal(t, []ledger.JournalEntry{
			{Account: buyer, Owner: "buyer", Type: ledger.Balance, Sequence: 2, Kind: ledger.Consume, Debit: 300},
			{Account: seller, Owner: "seller", Type: ledger.Balance, Sequence: 1, Kind: ledger.Consume, Credit: 300},
		}, journal[1].Entries)
	})
}

func TestTimeFiltersMeanInstantsAndBeijingDays(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 0)
		s.Clock.Set(time.Date(2026, 1, 31, 23, 59, 59, 0, clock.Beijing))
		s.Transact(ledger.Recharge, "", buyer, 1)
		s.Clock.Advance(time.Second)
		s.Transact(ledger.Recharge, "", buyer, 2)

		january := []string{"recharge 1 0 1"}
		february := []string{"recharge 2 1 3"}
		require.Equal(t, january, s.Statement(buyer, "day=2026-01-31"))
		require.Equal(t, february, s.Statement(buyer, "day=2026-02-01"))
		for _, midnight := range []string{"2026-02-01T00:00:00%2B08:00", "2026-02-01T00:00:00+08:00", "2026-01-31T16:00:00Z"} {
			require.Equal(t, january, s.Statement(buyer, "until="+midnight))
			require.Equal(t, february, s.Statement(buyer, "since="+midnight))
			require.Len(t, harness.Items[ledger.Transaction](s, "/v1/transactions?since="+midnight), 1)
		}
	})
}

func TestEntriesStayInOrderWhenTheClockStepsBack(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 1)
		s.Clock.Advance(-time.Minute)
		s.Transact(ledger.Recharge, "", buyer, 2)
		require.Equal(t, []string{"recharge 1 0 1", "recharge 2 1 3"}, s.Statement(buyer, ""))
	})
}

func TestBalanceAtAnyPastTime(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 1000)
		seller := s.FundedAccount("seller", 0)
		s.Clock.Advance(40 * harness.Day)
		hold := s.Hold(buyer, 300)
		s.Clock.Advance(40 * harness.Day)
		harness.Create[wallet.HoldStep](s, hold+"/capture", harness.CaptureRequest(seller, 100))
		s.Clock.Advance(40 * harness.Day)
		harness.Create[wallet.HoldStep](s, hold+"/release", harness.ReleaseRequest(0))

		for after, want := range map[time.Duration][3]money.Fen{
			-time.Microsecond: {0, 0, 0}, 0: {1000, 1000, 0}, 40 * harness.Day: {1000, 700, 300},
			80*harness.Day - time.Microsecond: {1000, 700, 300}, 80 * harness.Day: {900, 700, 200}, 120 * harness.Day: {900, 900, 0},
		} {
			b := harness.Get[wallet.Balance](s, "/v1/accounts/"+buyer+"/balance?at="+url.QueryEscape(harness.Epoch.Add(after).Format(time.RFC3339Nano)))
			require.Equal(t, want, [3]money.Fen{b.Balance, b.Available, b.Frozen}, after)
		}
	})
}

func TestPagingDuringInsertsShowsEachRowOnce(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 0)
		var requests []wallet.TransactionRequest
		want := map[string]int{}
		for range 250 {
			gift := harness.TransactionRequest(ledger.Gift, "", buyer, 1)
			requests = append(requests, gift, harness.TransactionRequest(ledger.Recharge, "", buyer, 1))
			want[gift.Reference] = 1
		}
		postBatch(s, requests[:200]...)
		s.Clock.Advance(31 * 24 * time.Hour)
		postBatch(s, requests[200:]...)

		type row struct {
			Kind      ledger.Kind
			Reference string
		}
		for _, path := range []string{"/v1/accounts/" + buyer + "/entries?", "/v1/transactions?sort=oldest&", "/v1/journal?"} {
			seen := map[string]int{}
			for cursor := ""; ; {
				page := harness.Get[db.Page[row]](s, path+"kind=gift&limit=40&cursor="+cursor)
				for _, r := range page.Items {
					require.Equal(t, ledger.Gift, r.Kind)
					if want[r.Reference] > 0 {
						seen[r.Reference]++
					}
				}
				cursor = page.NextCursor
				if cursor == "" {
					break
				}
				postBatch(s, harness.TransactionRequest(ledger.Gift, "", buyer, 1), harness.TransactionRequest(ledger.Recharge, "", buyer, 1))
			}
			require.Equal(t, want, seen, path)
		}
	})
}
