package orders_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/report"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/supplier"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func supplierWith(s *harness.Service, available money.Fen) leader.Leader {
	l := s.AddLeader(harness.WeChatPartner)
	s.SetSupplierBalance(l, available)
	return l
}

func loseCallbacks(s *harness.Service) {
	s.AddFault(sandbox.Fault{Operation: sandbox.OpCallback, Effect: sandbox.Lose, Times: 100})
}

func TestASupplierWithdrawsAndTheBankReturnsIt(t *testing.T) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, _ string) {
		m := s.OpenMarket(harness.WeChatPartner, s.AddLeader(harness.WeChatPartner))
		l := m.Supplier
		s.SetSupplierBalance(l, 0)
		sold := m.Sell()
		require.EqualValues(t, 9940, s.SupplierBalance(l).Pending)
		s.SettleAndPayOut(sold)
		s.Advance(time.Minute)
		balance := s.SupplierBalance(l)
		require.Equal(t, []money.Fen{8000, 0}, []money.Fen{balance.Available, balance.Pending})

		path := harness.SupplierWithdrawalsPath(l)
		require.EqualValues(t, 8000, *s.Refused("insufficient_funds", path, harness.SupplierWithdrawalRequest(8001)).Available)
		s.WithoutScope(auth.Withdrawals).Fails(http.StatusForbidden, "missing_scope", path, harness.SupplierWithdrawalRequest(1))
		s.Refused("no_sub_merchant", harness.SupplierWithdrawalsPath(s.AddLeader(harness.WeChatDirect)), supplier.WithdrawalRequest{Reference: "r", Amount: 1, SubMerchant: "1"})
		for _, silent := range []sandbox.Operation{sandbox.OpQuerySupplierWithdrawal, sandbox.OpQueryBalance} {
			s.InjectFault(silent, sandbox.Error)
			s.Fails(http.StatusServiceUnavailable, "channel_unavailable", path, harness.SupplierWithdrawalRequest(1))
		}

		// Copies of one request race on two instances, and the answer to the only send is lost.
		s.InjectFault(sandbox.OpSupplierWithdrawal, sandbox.ExecuteThenError)
		request := harness.SupplierWithdrawalRequest(8000)
		instances := []*harness.Service{s, s.StartSibling()}
		posted := s.DumpTable("transactions")
		require.Equal(t, map[int]int{201: 1, 200: 5}, harness.Race(6, func(i int) harness.Response { return instances[i%2].Post(path, request) }))
		instances[1].Stop()
		w := harness.Items[supplier.Withdrawal](s, path)[0]
		s.RequireSupplierWithdrawal(w, supplier.Processing, supplier.NoAnswer, 1)
		s.FollowWithdrawalsAfter(2 * time.Minute)
		require.Equal(t, 1, s.RequireSupplierWithdrawal(w, supplier.Processing, "", 1).Sends)
		s.Advance(harness.Day)
		require.Len(t, s.RequireSupplierWithdrawal(w, supplier.Succeeded, "", 1).BankAccount, 4)
		require.Equal(t, posted, s.DumpTable("transactions"))

		s.Advance(7 * harness.Day)
		s.CallbackStatuses(s.Sandbox.ResolveSupplierWithdrawal(t.Context(), w.Number, sandbox.WithdrawalEnding{Status: sandbox.Returned, Reason: "户名不符"}))
		callbacks, err := s.Sandbox.Callbacks(t.Context(), w.Number)
		require.NoError(t, err)
		require.Equal(t, []int{http.StatusOK}, s.CallbackStatuses(s.Sandbox.Resend(t.Context(), callbacks[0].ID, sandbox.Sending{})), "the success again")
		w = s.RequireSupplierWithdrawal(w, supplier.Returned, supplier.BankReturned, 1)
		require.Equal(t, "户名不符", w.ChannelMessage.String())
		require.Zero(t, w.NextQueryAt)
		require.EqualValues(t, 8000, s.SupplierBalance(l).Available)
		require.Equal(t, []alert.Kind{alert.SupplierWithdrawalReturned}, s.AlertKinds(w.Number))
		require.EqualValues(t, "supplier_withdrawal.returned", s.AwaitFeed(4, "type=supplier_withdrawal.*")[3].Type)
		var steps []string
		for _, item := range harness.Items[report.TimelineItem](s, "/v1/timeline?q="+w.ChannelNumber) {
			steps = append(steps, item.Event)
		}
		require.Subset(t, steps, []string{"supplier_withdrawal.created", "supplier_withdrawal.succeeded", "callback.returned", "supplier_withdrawal.returned"})

		// With every notice lost, a return that 春节 has delayed is found by a query. A success that stays is let go.
		loseCallbacks(s)
		s.AddFault(sandbox.Fault{Operation: sandbox.OpSupplierWithdrawal, Effect: sandbox.Bounce, Delay: sandbox.Duration(21 * harness.Day)})
		late, kept := s.WithdrawFor(l, 100), s.WithdrawFor(l, 200)
		s.FollowWithdrawalsAfter(21 * harness.Day)
		s.RequireSupplierWithdrawal(late, supplier.Succeeded, "", 1)
		s.FollowWithdrawalsAfter(10 * harness.Day)
		s.RequireSupplierWithdrawal(late, supplier.Returned, supplier.BankReturned, 1)
		require.Zero(t, s.RequireSupplierWithdrawal(kept, supplier.Succeeded, "", 1).NextQueryAt)
	})
}

func TestASuppliersWithdrawalIsNeverPaidTwice(t *testing.T) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, _ string) {
		l := supplierWith(s, 10000)
		meeting := func(effect sandbox.Effect, code string) supplier.Withdrawal {
			s.AddFault(sandbox.Fault{Operation: sandbox.OpSupplierWithdrawal, Effect: effect, Code: code})
			return s.WithdrawFor(l, 100)
		}
		penalise := func(code string) {
			require.NoError(t, s.Sandbox.Penalise(t.Context(), l.Payout.Collects[0].SubMerchant, sandbox.Penalty{Withdrawals: code}))
		}

		for code, why := range map[string]supplier.ReasonCode{
			"ACCOUNT_ERROR": supplier.NoBankAccount, "ACCOUNT_NOT_VERIFIED": supplier.BankAccountUnverified,
			"CONTRACT_NOT_CONFIRMED": supplier.WithdrawalsOff, "REQUEST_BLOCKED": supplier.WithdrawalsFrozen,
		} {
			penalise(code)
			w := s.RequireSupplierWithdrawal(s.WithdrawFor(l, 100), supplier.Failed, why, 0)
			require.Equal(t, []alert.Kind{alert.SupplierWithdrawalFailed}, s.AlertKinds(w.Number))
		}
		penalise("ACCOUNT_ERROR")
		s.ChangeSandboxRules(func(r *sandbox.Rules) { r.UnsignedErrors = true })
		unsigned := s.RequireSupplierWithdrawal(s.WithdrawFor(l, 100), supplier.Processing, supplier.NoBankAccount, 0)
		s.ChangeSandboxRules(func(r *sandbox.Rules) { r.UnsignedErrors, r.WechatRefusesWithdrawalQuery = false, true })
		s.Refused("no_bank_account", harness.SupplierWithdrawalsPath(l), harness.SupplierWithdrawalRequest(100))
		penalise("")

		// These get through on their second send, and the last is cancelled first.
		repeated := []supplier.Withdrawal{
			unsigned, meeting(sandbox.Stall, ""), meeting(sandbox.Error, "FREQUENCY_LIMITED"), meeting(sandbox.Error, "NO_AUTH"),
			s.RequireSupplierWithdrawal(meeting(sandbox.Error, "NOT_ENOUGH"), supplier.Processing, supplier.BalanceShort, 0),
		}
		refusedLate := s.RequireSupplierWithdrawal(meeting(sandbox.ExecuteThenError, "REQUEST_BLOCKED"), supplier.Processing, "", 1)
		failed, closed, cancelled := meeting(sandbox.Fail, ""), meeting(sandbox.Fail, "CLOSE"), meeting(sandbox.Stall, "")
		cancel := "/v1/supplier-withdrawals/" + cancelled.Number + "/cancel"
		s.Refused("may_be_paid", cancel, api.Reason{Reason: "改天"})
		s.Advance(2 * time.Minute)
		s.PostOK(cancel, api.Reason{Reason: "改天"})

		s.PostOK("/v1/leaders/"+l.Number+"/dispute", api.Reason{Reason: "投诉"})
		s.Refused("leader_dispute", harness.SupplierWithdrawalsPath(l), harness.SupplierWithdrawalRequest(1))
		s.FollowWithdrawalsAfter(10 * time.Minute)
		s.RequireSupplierWithdrawal(repeated[1], supplier.Processing, supplier.LeaderDispute, 0)
		require.Equal(t, []alert.Kind{alert.PayoutStuck}, s.AlertKinds(repeated[1].Number))
		s.PostOK("/v1/leaders/"+l.Number+"/end-dispute", nil)
		s.FollowWithdrawalsAfter(10 * time.Minute)
		s.Advance(harness.Day)
		for _, w := range append(repeated, refusedLate) {
			s.RequireSupplierWithdrawal(w, supplier.Succeeded, "", 1)
		}
		s.RequireSupplierWithdrawal(failed, supplier.Failed, supplier.BankFailed, 1)
		s.RequireSupplierWithdrawal(closed, supplier.Failed, supplier.ChannelClosed, 1)
		s.RequireSupplierWithdrawal(cancelled, supplier.Closed, supplier.Cancelled, 0)
		require.EqualValues(t, 9400, s.SupplierBalance(l).Available)

		// The service is down for a week, and no notice reaches it.
		loseCallbacks(s)
		paid, neverArrived, noted := meeting(sandbox.ExecuteThenError, ""), meeting(sandbox.Error, ""), meeting(sandbox.Stall, "")
		held := meeting(sandbox.Hold, "")
		s.FollowWithdrawalsAfter(7 * harness.Day)
		s.RequireSupplierWithdrawal(paid, supplier.Succeeded, "", 1)
		s.RequireSupplierWithdrawal(neverArrived, supplier.Closed, supplier.Expired, 0)
		s.RequireSupplierWithdrawal(noted, supplier.Closed, supplier.Expired, 0)

		// The danger is real: sent once more, the stand-in pays again. Its notice shows that to us.
		require.NoError(t, s.Sandbox.ClearFaults(t.Context()))
		client, err := s.Payments.Client(paid.MerchantAccount)
		require.NoError(t, err)
		for _, number := range []string{paid.Number, neverArrived.Number, "STRANGER1"} {
			_, err = client.(channel.Withdrawer).Withdraw(t.Context(), channel.Withdrawal{Number: number, SubMerchant: paid.SubMerchant, Amount: 100})
			require.NoError(t, err)
		}
		s.Advance(harness.Day)
		s.RequireSupplierWithdrawal(paid, supplier.Succeeded, "", 2)
		s.RequireSupplierWithdrawal(neverArrived, supplier.Succeeded, "", 1)
		for _, number := range []string{paid.Number, neverArrived.Number, "STRANGER1"} {
			require.Contains(t, s.AlertKinds(number), alert.SupplierWithdrawalUnexpected, number)
		}

		s.FollowWithdrawalsAfter(5 * harness.Day)
		require.Equal(t, []alert.Kind{alert.PayoutStuck}, s.AlertKinds(held.Number))
		require.Equal(t, 1.0, s.Scrape()[`zhangfang_stuck_records{type="supplier_withdrawal"}`])
		s.FollowWithdrawalsAfter(80 * harness.Day)
		s.RequireSupplierWithdrawal(held, supplier.Unknown, supplier.TooOldToQuery, 1)
	})
}

func TestAutomaticWithdrawalsLeaveWhatIsNeeded(t *testing.T) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, _ string) {
		m := s.OpenMarket(harness.WeChatPartner, s.AddLeader(harness.WeChatPartner))
		l := m.Supplier
		sold := m.Sell()
		s.SettleAndPayOut(sold)
		s.AdvanceTo(11 * time.Hour)
		made := func() (amounts []money.Fen) {
			for _, w := range harness.Items[supplier.Withdrawal](s, "/v1/supplier-withdrawals?sort=oldest") {
				amounts = append(amounts, w.Amount)
			}
			return amounts
		}
		runsAfter := func(by time.Duration) supplier.ReasonCode {
			s.Advance(by)
			s.RunJob("auto-withdraw")
			return harness.Get[supplier.AutoWithdrawal](s, "/v1/leaders/"+l.Number+"/auto-withdrawal").LastCode
		}
		require.Zero(t, s.RunJob("auto-withdraw"), "it is off by default")

		// A refund of 3000 waits for money, and a fine of 500 is owed to the platform.
		s.SetSupplierBalance(l, 0)
		refund := harness.Create[order.OrderRefund](s, harness.OrderRefundsPath(sold), order.OrderRefundRequest{Reference: "r", Amount: 3000, BorneBy: "supplier"})
		require.NotEqual(t, order.Succeeded, refund.Status)
		harness.Create[order.Commission](s, "/v1/commissions", order.AdjustmentRequest{Reference: "fine", Leader: l.Number, Amount: -500, Reason: "罚款"})
		s.SetSupplierBalance(l, 10000)
		s.SetAutoWithdrawal(l, supplier.AutoWithdrawalTerms{Enabled: true, Reserve: 1000})
		s.InjectFault(sandbox.OpQueryBalance, sandbox.Error)
		require.Equal(t, supplier.NoAnswer, runsAfter(0))
		s.Advance(time.Hour)
		sibling := s.StartSibling()
		harness.Race(2, func(i int) harness.Response {
			_, err := []*harness.Service{s, sibling}[i].Suppliers.AutoWithdraw(t.Context())
			assert.NoError(t, err)
			return harness.Response{}
		})
		sibling.Stop()
		require.Equal(t, []money.Fen{5500}, made())

		s.SetSupplierBalance(l, 10000)
		s.SetAutoWithdrawal(l, supplier.AutoWithdrawalTerms{Enabled: true, Reserve: 2000})
		require.Empty(t, runsAfter(time.Hour))
		require.Len(t, made(), 1, "at most once a day")

		// Tomorrow's send is lost. Before it is repeated, the supplier withdraws by themselves.
		s.InjectFault(sandbox.OpSupplierWithdrawal, sandbox.Error)
		require.Empty(t, runsAfter(harness.Day))
		s.SetSupplierBalance(l, 9999)
		s.FollowWithdrawalsAfter(2 * time.Minute)
		s.RequireSupplierWithdrawal(harness.Items[supplier.Withdrawal](s, "/v1/supplier-withdrawals")[0], supplier.Closed, supplier.NothingSpare, 0)

		// A second leader names the same sub-merchant. So does another application, which gets nothing by that.
		sharing := leader.LeaderRequest{Reference: "twin", Name: "同户", Payout: &leader.PayoutDetails{Collects: l.Payout.Collects}}
		twin := harness.Create[leader.Leader](s, "/v1/leaders", sharing)
		other := s.As("other")
		stranger := harness.Create[leader.Leader](other, "/v1/leaders", sharing)
		other.Refused("other_application", harness.SupplierWithdrawalsPath(stranger), harness.SupplierWithdrawalRequest(1))
		require.Equal(t, http.StatusUnprocessableEntity, other.Call(http.MethodGet, "/v1/leaders/"+stranger.Number+"/balance", nil).Status)
		require.Equal(t, []string{twin.Number}, s.SupplierBalance(l).SharedWith)
		require.Equal(t, supplier.SettingOff, runsAfter(harness.Day))
		s.SetAutoWithdrawal(twin, supplier.AutoWithdrawalTerms{Enabled: true, Reserve: 99})
		blocked := s.Post("/v1/list-entries", harness.Raw(`{"list":"block","subject":"owner","value":"twin","reason":"a","expires_at":"`+s.Sandbox.Now().Add(time.Hour).Format(time.RFC3339)+`"}`))
		require.Less(t, blocked.Status, 300, "%s", blocked.Body)
		require.Equal(t, twin.Number, s.Refused("leader_blocked", harness.SupplierWithdrawalsPath(l), harness.SupplierWithdrawalRequest(1)).Record)
		runsAfter(0)
		require.Len(t, made(), 2)
		require.Empty(t, runsAfter(harness.Day))
		require.Equal(t, []money.Fen{5500, 4500, 9999 - 3000 - 500 - 2000 - 99}, made())

		// After a change of sub-merchant, what is left in the former one can be withdrawn by name, and all of it.
		former := l.Payout.Collects[0].SubMerchant
		account, err := s.Sandbox.EnrolSubMerchant(t.Context(), "")
		require.NoError(t, err)
		l.Payout.Collects = []leader.Collector{{MerchantAccount: m.MerchantAccount, SubMerchant: account.Merchant}}
		s.SavePayoutDetails(l)
		require.Equal(t, account.Merchant, s.WithdrawFor(l, 1).SubMerchant)
		rest := harness.Create[supplier.Withdrawal](s, harness.SupplierWithdrawalsPath(l), supplier.WithdrawalRequest{Reference: "rest", Amount: 5599, SubMerchant: former})
		s.RequireSupplierWithdrawal(rest, supplier.Processing, "", 1)
		require.Zero(t, s.SupplierBalance(twin).Available)
	})
}
