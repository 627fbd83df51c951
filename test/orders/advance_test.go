package orders_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/correction"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/advance"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func eachPartnerMarket(t *testing.T, test func(t *testing.T, m *harness.Market)) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, _ string) {
		test(t, s.OpenMarket(harness.WeChatPartner, s.AddLeader(harness.WeChatPartner)))
	})
}

// requireCleanReconciliation checks every bill up to today's.
func requireCleanReconciliation(m *harness.Market) {
	m.T.Helper()
	m.ReconcileTomorrow()
	require.Empty(m.T, m.AllDiscrepancies(nil))
}

func TestAnAdvanceIsBookedAsWeChatMadeIt(t *testing.T) {
	eachPartnerMarket(t, func(t *testing.T, m *harness.Market) {
		whole, part, failing, funded := m.Sell(), m.Sell(), m.Sell(), m.Sell()
		m.SettleAndPayOut(whole, part, failing, funded)

		// Without the permission the buyer goes on waiting, and the refund is not lost.
		m.ChangeSandboxRules(func(r *sandbox.Rules) { r.WechatAdvances = books.AdvanceNever })
		refund := m.StartUnfundedRefund(whole)
		m.Advance(2 * time.Minute)
		m.WithoutScope(auth.Finance).Fails(http.StatusForbidden, "missing_scope", harness.AdvancePath(refund), harness.AdvanceReason)
		answer := harness.Decode[order.AdvancedRefund](m.Post(harness.AdvancePath(refund), harness.AdvanceReason), http.StatusOK)
		require.Equal(t, advance.Refused, answer.AdvanceStatus)
		refused := m.AdvanceOf(refund)
		require.Equal(t, advance.Refused, refused.Status)
		require.Equal(t, []alert.Kind{alert.AdvanceRefused}, m.AlertKinds(refused.Number))
		m.QueryPendingAfter(2 * time.Minute)
		payOutAfter(m, 2*time.Minute)
		require.Contains(t, getOrderRefund(m.Service, refund).Reason.String(), "NOT_ENOUGH")

		// The answer is lost, and the callback does not say who paid.
		m.ChangeSandboxRules(func(r *sandbox.Rules) {
			r.WechatAdvances = books.AdvanceWhole
			r.WechatTerseAdvanceCallback = true
			r.WechatRefusesUnknownFields = true
		})
		m.Advance(2 * time.Minute)
		m.AddFault(sandbox.Fault{Operation: sandbox.OpRefund, Effect: sandbox.Error, Code: "SIGN_ERROR"})
		m.PostOK(harness.AdvancePath(refund), harness.AdvanceReason)
		require.Contains(t, getOrderRefund(m.Service, refund).Reason.String(), "SIGN_ERROR")
		require.Equal(t, advance.Allowed, m.AdvanceOf(refund).Status, "another fault ends no permission")
		m.InjectFault(sandbox.OpRefund, sandbox.ExecuteThenDrop)
		owed := m.AdvanceRefund(refund)
		require.Equal(t, advance.Owed, owed.Status)
		require.EqualValues(t, 10000, owed.Amount)
		require.EqualValues(t, 10000, getOrderRefund(m.Service, refund).Advanced)
		require.Equal(t, []string{"supplier platform 10000"}, m.DebtsByRole())
		m.PostOK(harness.AdvancePath(refund), harness.AdvanceReason)

		// The shares and the fee come back to the supplier, who lacks only their own part.
		m.ChangeSandboxRules(func(r *sandbox.Rules) { r.WechatAdvances = books.AdvanceShortfall })
		require.EqualValues(t, 8000, m.AdvanceRefund(m.StartUnfundedRefund(part)).Amount)

		// A refund that fails a day later gives the platform its money back.
		held := m.StartUnfundedRefund(failing)
		m.InjectFault(sandbox.OpRefund, sandbox.Hold)
		require.Equal(t, advance.Allowed, m.AdvanceRefund(held).Status)
		require.Equal(t, sandbox.OpeningBalance-26000, m.OperationBalance())
		// Five sends without a result raise a discrepancy, which ended with its refund.
		sentOften := []string{refund.ChannelRefund + " local_only repaired 0"}
		m.ReconcileTomorrow()
		require.Equal(t, sentOften, m.AllDiscrepancies(nil))
		m.ResolveRefund(held.ChannelRefund, sandbox.RefundEnding{Status: sandbox.Failed})
		require.Equal(t, advance.Unused, m.AdvanceOf(held).Status)
		m.Refused("wrong_status", "/v1/advances/"+m.AdvanceOf(held).Number+"/recover", nil)

		// A supplier who has the money pays, whatever was allowed.
		m.SetSupplierBalance(m.Supplier, 9000)
		request := harness.OrderRefundRequest(10000)
		request.AdvanceReason = "余额可能不足"
		m.WithoutScope(auth.Finance).Fails(http.StatusForbidden, "missing_scope", harness.OrderRefundsPath(funded), request)
		byThemselves := harness.Create[order.OrderRefund](m.Service, harness.OrderRefundsPath(funded), request)
		m.QueryPendingAfter(2 * time.Minute)
		require.Equal(t, advance.Unused, m.AdvanceOf(byThemselves).Status)

		require.Equal(t, sandbox.OpeningBalance-18000, m.OperationBalance())
		m.ReconcileTomorrow()
		require.Equal(t, sentOften, m.AllDiscrepancies(nil))
		require.Equal(t, -m.OperationBalance(), m.PlatformBalance("clearing:wechat-partner:operation"))
	})
}

func TestAnAdvanceOfAHeldOrderLeavesItsMoneyToBeRecovered(t *testing.T) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, _ string) {
		s.Options.AdjustSandboxMerchant = func(m *payment.Merchant) {
			if m.Partner {
				m.AdvanceAccount = channel.FromBasicAccount
			}
		}
		s.Restart()
		s.ChangeSandboxRules(func(r *sandbox.Rules) {
			r.WechatAdvances = books.AdvanceAlways
			r.WechatAdvancesFromBasic = true
		})
		m := s.OpenMarket(harness.WeChatPartner, s.AddLeader(harness.WeChatPartner))
		m.SetSupplierBalance(m.Supplier, 0)
		request := harness.OrderRefundRequest(10000)
		request.AdvanceReason = "先行垫付"
		refund := harness.Create[order.OrderRefund](s, harness.OrderRefundsPath(m.Sell()), request)
		s.QueryPendingAfter(2 * time.Minute)
		require.Equal(t, advance.Owed, m.AdvanceOf(refund).Status)
		requireCleanReconciliation(m)

		payoutEvery(s, 2*time.Minute, 2)
		require.Equal(t, advance.Recovered, m.AdvanceOf(refund).Status)
		require.Zero(t, m.SupplierBalance(m.Supplier).Available+m.SupplierBalance(m.Supplier).Pending)
		require.Zero(t, s.GainedAtChannel(s.Sandbox.Credentials().WeChatPlatform.MerchantID))
		requireCleanReconciliation(m)

		direct := s.OpenMarket(harness.WeChatDirect, m.Helper)
		request.Reference = harness.NewReference()
		s.Refused("cannot_advance", harness.OrderRefundsPath(direct.Sell()), request)
		s.InjectFault(sandbox.OpRefund, sandbox.Hold)
		accepted := harness.Create[order.OrderRefund](s, harness.OrderRefundsPath(m.Sell()), harness.OrderRefundRequest(100))
		s.Refused("already_accepted", harness.AdvancePath(accepted), harness.AdvanceReason)
	})
}

func TestAnAdvanceIsCollectedOnceWhicheverWayItComesBack(t *testing.T) {
	eachPartnerMarket(t, func(t *testing.T, m *harness.Market) {
		orders := []order.Order{m.Sell(), m.Sell(), m.Sell()}
		m.SettleAndPayOut(orders...)
		var advances []advance.Advance
		for _, o := range orders {
			advances = append(advances, m.AdvanceRefund(m.StartUnfundedRefund(o)))
		}
		recovered, failed, repaid := advances[0], advances[1], advances[2]
		recoverWith := func(a advance.Advance, available money.Fen) advance.Advance {
			m.Advance(2 * time.Minute)
			m.SetSupplierBalance(m.Supplier, available)
			return harness.Decode[advance.Advance](m.Post("/v1/advances/"+a.Number+"/recover", nil), http.StatusOK)
		}
		repayment := func() debt.DebtStepRequest {
			return debt.DebtStepRequest{Reference: harness.NewReference(), Amount: 9500, Evidence: "银行回单"}
		}

		require.Equal(t, advance.BalanceShort, recoverWith(recovered, 9999).WaitingCode)
		m.AddFault(sandbox.Fault{Operation: sandbox.OpReturnAdvance, Effect: sandbox.Error, Code: "NO_AUTH"})
		require.Equal(t, advance.RecoveryRefused, recoverWith(recovered, 10000).WaitingCode)
		require.Equal(t, []alert.Kind{alert.AdvanceUnrecovered}, m.AlertKinds(recovered.Number))
		// While WeChat may have taken the money, nothing else can collect it.
		m.InjectFault(sandbox.OpReturnAdvance, sandbox.Drop)
		require.Equal(t, advance.Recovering, recoverWith(recovered, 10000).Status)
		m.Refused("exceeds_debt", "/v1/debts/"+recovered.Debt+"/repayments", repayment())
		m.InjectFault(sandbox.OpReturnAdvance, sandbox.ExecuteThenDrop)
		require.Equal(t, advance.Recovering, recoverWith(recovered, 10000).Status)
		require.Zero(t, m.SupplierBalance(m.Supplier).Available)
		// The bill has it first, and its discrepancy ends when the answer comes.
		m.ReconcileTomorrow()
		require.Equal(t, advance.Recovered, recoverWith(recovered, 10000).Status)
		require.EqualValues(t, 10000, m.SupplierBalance(m.Supplier).Available)

		m.InjectFault(sandbox.OpReturnAdvance, sandbox.Fail)
		require.Equal(t, advance.RecoveryFailed, recoverWith(failed, 10000).WaitingCode)
		harness.Create[debt.Debt](m.Service, "/v1/debts/"+repaid.Debt+"/repayments", repayment())
		require.Equal(t, advance.PartlyRepaid, recoverWith(repaid, 10000).WaitingCode)

		// Each order has room for 3000 of shares, of which the helper and the platform take 1940.
		var later []order.Order
		for range 10 {
			later = append(later, m.Sell())
		}
		m.SettleAndPayOut(later...)
		require.Empty(t, m.DebtsByRole())
		require.Len(t, harness.Items[advance.Advance](m.Service, "/v1/advances?status=cleared"), 2)
		require.EqualValues(t, 10000+10*8000-10500, m.SupplierBalance(m.Supplier).Available)
		require.Equal(t, sandbox.OpeningBalance-20000, m.OperationBalance())
		m.ReconcileTomorrow()
		require.Empty(t, harness.Items[struct{}](m.Service, "/v1/discrepancies?status=open"))
	})
}

func TestAnAdvanceIsNettedAfterAMonthWithoutTheMoney(t *testing.T) {
	eachPartnerMarket(t, func(t *testing.T, m *harness.Market) {
		o := m.Sell()
		m.SettleAndPayOut(o)
		refund := m.StartUnfundedRefund(o)
		owed := m.AdvanceRefund(refund)
		sellAndWithdraw := func() {
			m.SetSupplierBalance(m.Supplier, 0)
			m.SettleAndPayOut(m.Sell())
		}
		sellAndWithdraw()
		require.Equal(t, []string{"supplier platform 10000"}, m.DebtsByRole())
		require.Empty(t, m.AlertKinds(owed.Number))

		m.Advance(advance.NettingDelay)
		m.RunJob("recover-advances")
		require.Equal(t, []alert.Kind{alert.AdvanceUnrecovered}, m.AlertKinds(owed.Number))
		sellAndWithdraw()
		require.Equal(t, []string{"supplier platform 8940"}, m.DebtsByRole())
		require.Equal(t, advance.PartlyRepaid, m.AdvanceOf(refund).WaitingCode)
	})
}

func TestAnAdvanceWhoseAmountWasGuessedCostsTheSupplierOnlyTheTrueOne(t *testing.T) {
	eachPartnerMarket(t, func(t *testing.T, m *harness.Market) {
		m.ChangeSandboxRules(func(r *sandbox.Rules) {
			r.WechatAdvances = books.AdvanceShortfall
			r.WechatOmitsAdvanceAmount = true
		})
		o := m.Sell()
		m.SettleAndPayOut(o)
		guessed := m.AdvanceRefund(m.StartUnfundedRefund(o))
		require.EqualValues(t, 10000, guessed.Amount)
		m.SetSupplierBalance(m.Supplier, 10000)
		m.RunJob("recover-advances")
		require.Empty(t, m.DebtsByRole())
		require.EqualValues(t, 2000, m.SupplierBalance(m.Supplier).Available)

		m.ReconcileTomorrow()
		m.Correct(m.DiscrepancyOf(guessed.Number), harness.CorrectionRequest(correction.Book, ""))
		require.Zero(t, m.PlatformBalance("suspense"))
		require.Equal(t, -sandbox.OpeningBalance, m.PlatformBalance("clearing:wechat-partner:operation"))
	})
}
