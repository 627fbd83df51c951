package accounting_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

const (
	feeTopUp      money.Fen = 2000_00
	feeAlertLevel money.Fen = 1000_00
)

// feeMarket is a market whose box costs ¥104: ¥80 for the supplier, ¥4 for the helper and ¥20 for the platform. The fee is 62 fen.
type feeMarket struct {
	*harness.Market
	merchantID string // at the channel, of the merchant who may have a fee account
	today      string
}

// eachFeeMarket starts at 11:00, with no fee account at the channel or in the settings.
func eachFeeMarket(t *testing.T, mode harness.PayMode, test func(t *testing.T, m feeMarket)) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, today string) {
		m := feeMarketOf(&harness.Market{Service: s, PayMode: mode, Supplier: s.AddLeader(mode), Helper: s.AddLeader(mode)})
		m.today = today
		request := s.CampaignRequest(m.Supplier.Number)
		request.HelperTerms = &split.Terms{Markup: 400}
		m.Campaign = harness.Create[order.Campaign](s, "/v1/campaigns", request).Number
		test(t, m)
	})
}

// eachWeChatMode runs a test for a supplier's own merchant number and for 收付通.
func eachWeChatMode(t *testing.T, test func(t *testing.T, m feeMarket)) {
	t.Parallel()
	for _, mode := range []harness.PayMode{harness.WeChatDirect, harness.WeChatPartner} {
		t.Run(mode.MerchantAccount, func(t *testing.T) { eachFeeMarket(t, mode, test) })
	}
}

func feeMarketOf(m *harness.Market) feeMarket {
	keys := m.Sandbox.Credentials()
	if m.PayMode == harness.WeChatPartner {
		return feeMarket{Market: m, merchantID: keys.WeChatPlatform.MerchantID}
	}
	return feeMarket{Market: m, merchantID: keys.WeChat.MerchantID}
}

// openAtChannel has the stand-in open the fee account, and tops that up.
func (m feeMarket) openAtChannel(amount money.Fen) {
	m.T.Helper()
	_, err := m.Sandbox.OpenFeeAccount(m.T.Context(), m.merchantID)
	require.NoError(m.T, err)
	if amount > 0 {
		m.topUp(amount)
	}
}

func (m feeMarket) topUp(amount money.Fen) {
	m.T.Helper()
	_, err := m.Sandbox.TopUp(m.T.Context(), m.merchantID, sandbox.FeePurse, amount)
	require.NoError(m.T, err)
}

// configure restarts the service with the merchant account's settings changed.
func (m feeMarket) configure(change func(*payment.Merchant)) {
	m.Options.AdjustSandboxMerchant = func(merchant *payment.Merchant) {
		if merchant.Name == m.MerchantAccount {
			change(merchant)
		}
	}
	m.Restart()
}

// setSince sets fee_account_since. The zero time removes it.
func (m feeMarket) setSince(since time.Time) {
	m.configure(func(merchant *payment.Merchant) {
		merchant.FeeAccountSince = since
		merchant.FeeAccountAlertBelow = feeAlertLevel
	})
}

// open opens the fee account at the channel, and says so in the settings.
func (m feeMarket) open(amount money.Fen) {
	m.openAtChannel(amount)
	m.setSince(m.Sandbox.Now().Truncate(time.Minute))
}

func (m feeMarket) feeBalance() money.Fen {
	m.T.Helper()
	account, err := m.Sandbox.Account(m.T.Context(), m.merchantID, sandbox.FeePurse)
	require.NoError(m.T, err)
	return account.Balance
}

func (m feeMarket) feeCheck(date string) recon.BalanceCheck {
	m.T.Helper()
	requireBalanced(m.Service, m.MerchantAccount, date)
	balances := reconciliationOf(m.Service, m.MerchantAccount, date).Balances
	check := balances[len(balances)-1]
	require.Equal(m.T, channel.FeesBill, check.Kind)
	return check
}

// requireSettled reconciles, and requires that the books and the stand-in agree on what each party
// has in all, the fee account included. It returns that.
func (m feeMarket) requireSettled(toppedUp money.Fen) split.Parts {
	m.T.Helper()
	m.ReconcileTomorrow()
	require.Empty(m.T, openDiscrepancies(m.Service))
	require.Empty(m.T, m.OpenDebts())
	paidInFees := toppedUp - m.feeBalance()
	require.Equal(m.T, paidInFees, -m.PlatformBalance("channel_fees"))

	has := m.ReceivedAtChannel()
	platformByBooks := -m.PlatformBalance("receipts")
	if m.PayMode == harness.WeChatPartner {
		has.Platform -= paidInFees
		platformByBooks += -m.PlatformBalance("clearing:wechat-partner:fees") - toppedUp
	} else {
		has.Supplier -= paidInFees
	}
	require.Equal(m.T, harness.Parts(m.Earnings(m.Supplier).Paid, m.Earnings(m.Helper).Paid, platformByBooks), has)
	return has
}

func (m feeMarket) alerts(kind alert.Kind) (messages []string) {
	for _, a := range harness.Items[alert.Alert](m.Service, "/v1/alerts?sort=oldest&kind="+string(kind)) {
		require.Equal(m.T, m.MerchantAccount, a.Subject)
		messages = append(messages, a.Message.String())
	}
	return messages
}

func (m feeMarket) rerun(date string) {
	m.PostOK("/v1/reconciliations/"+reconciliationOf(m.Service, m.MerchantAccount, date).Number+"/rerun", nil)
}
