package orders_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

// TestRandomTradingLeavesEveryoneWithWhatTheyWerePromised makes one short run, or as many long ones as ZHANGFANG_TEST_SEEDS says.
func TestRandomTradingLeavesEveryoneWithWhatTheyWerePromised(t *testing.T) {
	t.Parallel()
	seeds, _ := strconv.ParseUint(os.Getenv("ZHANGFANG_TEST_SEEDS"), 10, 64)
	steps := 200
	if seeds == 0 {
		seeds, steps = 1, 30
	}
	for seed := uint64(1); seed <= seeds; seed++ {
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
			harness.EachSandbox(t, func(_ *testing.T, s *harness.Service) {
				tr := newTrading(s, seed)
				for range steps {
					tr.step()
				}
				tr.windDown()
				tr.audit()
			})
		})
	}
}

// trader is a leader who both supplies and helps.
type trader struct {
	leader.Leader
	modes    []harness.PayMode
	accounts []string  // theirs at the stand-ins
	adjusted money.Fen // by hand
	outside  money.Fen // paid by the platform's bank, or spent from their wallet
}

// trading is three leaders who sell each other's goods, while things go wrong.
type trading struct {
	*harness.Service
	random      *rand.Rand
	traders     []*trader
	sold        []order.Order
	refunds     []string
	unconfirmed []string // payments whose buyers confirm receipt only at the end
	buyer       string
}

func newTrading(s *harness.Service, seed uint64) *trading {
	tr := &trading{Service: s, random: rand.New(rand.NewPCG(seed, 5)), buyer: s.FundedAccount("buyer", 1e8)}
	s.ChangeSandboxRules(func(r *sandbox.Rules) {
		harness.DrawChannelRules(r, seed)
		s.T.Logf("the stand-ins' rules: %+v", *r)
	})
	for range 3 {
		l := s.AddLeader(harness.WeChatPartner)
		tr.traders = append(tr.traders, &trader{
			Leader:   l,
			modes:    []harness.PayMode{harness.FromWallet, harness.WeChatPartner},
			accounts: []string{l.Payout.WeChat.Account, l.Payout.Alipay.Account},
		})
	}
	// The stand-ins have one direct account each, so only one leader can own it.
	keys := s.Sandbox.Credentials()
	first := tr.traders[0]
	second := tr.traders[1]
	first.modes = append(first.modes, harness.AlipayPage, harness.AlipayQR, harness.AlipayQR, alipayMiniProgram)
	first.accounts = append(first.accounts, keys.Alipay.SellerID)
	second.modes = append(second.modes, harness.WeChatDirect)
	second.accounts = append(second.accounts, keys.WeChat.MerchantID, harness.Payees[channel.WeChat].Account)
	second.Payout.Collects = append(second.Payout.Collects, leader.Collector{MerchantAccount: "wechat"})
	second.Payout.WeChat = &channel.Receiver{Type: channel.Person, Account: harness.Payees[channel.WeChat].Account, Name: "帮卖"}
	s.SavePayoutDetails(second.Leader)
	return tr
}

func anyOf[T any](tr *trading, all ...T) T { return all[tr.random.IntN(len(all))] }

func (tr *trading) upTo(most money.Fen) money.Fen {
	return money.Fen(tr.random.Int64N(int64(most) + 1))
}

// recent favours the latest orders, whose money is still moving.
func (tr *trading) recent() order.Order { return anyOf(tr, tr.sold[max(len(tr.sold)-8, 0):]...) }

// try makes a request that may be refused, but must not break.
func (tr *trading) try(path string, body any) (answer harness.Response, done bool) {
	answer = tr.Post(path, body)
	require.Contains(tr.T, []int{http.StatusOK, http.StatusCreated, http.StatusUnprocessableEntity}, answer.Status, "%s: %s", path, answer.Body)
	return answer, answer.Status != http.StatusUnprocessableEntity
}

func (tr *trading) step() {
	switch n := tr.random.IntN(100); {
	case n < 20 || len(tr.sold) == 0:
		tr.sell()
	case n < 42:
		tr.refund()
	case n < 62:
		tr.upset()
	case n < 74:
		tr.intervene()
	case n < 84:
		tr.Advance(anyOf(tr, 2*time.Minute, 2*time.Hour, harness.Day))
		tr.RunJob(anyOf(tr, "query-pending", "unfreeze", "settle", "payout"))
	case n < 88:
		tr.resolveHeld()
	default:
		tr.runAllAfter(anyOf(tr, harness.Day, 4*harness.Day, 7*harness.Day, 8*harness.Day, 14*harness.Day))
	}
}

func (tr *trading) runAllAfter(wait time.Duration) {
	tr.Advance(wait)
	for _, job := range []func(context.Context) (int, error){tr.Payments.QueryPending, tr.Orders.AdvanceOrders, tr.Orders.Unfreeze, tr.Orders.Settle, tr.Orders.PayOut} {
		_, err := job(tr.T.Context())
		require.NoError(tr.T, err)
	}
}

func (tr *trading) sell() {
	supplier := anyOf(tr, tr.traders...)
	helper := anyOf(tr, tr.traders...)
	price := 100 + tr.upTo(anyOf[money.Fen](tr, 200, 20000))
	item := order.PricedItem{Item: split.Item{SKU: "box", Quantity: 3}, Price: price, SupplyPrice: price - price/8 - tr.upTo(price/12)}
	request := order.OrderRequest{Reference: harness.NewReference(), Buyer: "buyer", Freight: tr.upTo(price / 10)}
	if helper != supplier {
		request.Helper = helper.Number
		item.Terms = anyOf(tr, split.Terms{RateBP: 1000}, split.Terms{RateBP: 777}, split.Terms{Markup: tr.upTo(price / 12)})
	}
	request.Priced = &order.PricedLines{Leader: supplier.Number, Items: []order.PricedItem{item}}
	m := harness.Market{Service: tr.Service, PayMode: anyOf(tr, supplier.modes...)}
	if m.PayMode == harness.FromWallet {
		request.Account = tr.buyer
	}
	o := harness.Create[order.Order](tr.Service, "/v1/orders", request)
	if request.Account == "" {
		tr.payAtChannel(m.PaymentRequestFor(o))
	}
	tr.sold = append(tr.sold, o)
	if tr.random.IntN(4) > 0 {
		tr.PostOK("/v1/orders/"+o.Number+"/complete", nil)
	}
}

func (tr *trading) payAtChannel(request payment.PaymentRequest) {
	if request.Method == channel.JSAPI {
		request.Payer.OpenID = "074a1CcTG1LelxKe4xQC0zgNdId0nxi95b5lsNpazWYoCo5"
	}
	number := harness.Create[payment.Payment](tr.Service, "/v1/payments", request).Number
	tr.Pay(number, sandbox.Paying{})
	// A callback under Alipay's new certificate is refused until a reply has named that certificate.
	tr.PostOK("/v1/payments/"+number+"/query", nil)
	if tr.random.IntN(4) == 0 {
		tr.unconfirmed = append(tr.unconfirmed, number)
		return
	}
	tr.confirmReceipt(number)
}

func (tr *trading) confirmReceipt(paymentNumber string) {
	_, err := tr.Sandbox.SettlePayment(tr.T.Context(), paymentNumber)
	require.NoError(tr.T, err)
}

func (tr *trading) refund() {
	o := tr.GetOrder(tr.recent())
	request := harness.OrderRefundRequest(max(anyOf(tr, o.Total-o.Refunded, tr.upTo(o.Total), tr.upTo(o.Total/4)), 1))
	switch tr.random.IntN(5) {
	case 0:
		request.Amount = 0
		request.Items = []split.Item{{SKU: "box", Quantity: 1}}
	case 1, 2:
		request.BorneBy = anyOf(tr, split.Supplier, split.Helper, split.Platform)
		part := *o.Parts.Of(request.BorneBy)
		request.Amount = max(anyOf(tr, part, tr.upTo(part)), 1)
	}
	if answer, done := tr.try(harness.OrderRefundsPath(o), request); done {
		tr.refunds = append(tr.refunds, harness.Decode[order.OrderRefund](answer, http.StatusCreated).Number)
	}
}

func (tr *trading) upset() {
	f := sandbox.Fault{
		Operation: anyOf(tr, sandbox.OpShare, sandbox.OpShare, sandbox.OpRelease, sandbox.OpReturnShare, sandbox.OpRefund),
		Effect:    anyOf(tr, sandbox.Fail, sandbox.Fail, sandbox.Hold, sandbox.Drop, sandbox.ExecuteThenDrop, sandbox.BadSignature),
		Times:     anyOf(tr, 1, 1, 3),
	}
	if f.Operation == sandbox.OpShare && f.Effect == sandbox.Fail {
		f.Code = anyOf(tr, "", "RECEIVER_HIGH_RISK")
	}
	tr.AddFault(f)
}

func (tr *trading) intervene() {
	who := anyOf(tr, tr.traders...)
	switch tr.random.IntN(6) {
	case 0, 1, 2:
		tr.PostOK(
			anyOf(tr, "/v1/orders/"+tr.recent().Number, "/v1/leaders/"+who.Number)+anyOf(tr, "/dispute", "/end-dispute", "/end-dispute"),
			harness.Raw(`{"reason":"投诉"}`),
		)
	case 3:
		amount := anyOf[money.Fen](tr, 1, -1) * (1 + tr.upTo(3000))
		harness.Create[order.Commission](tr.Service, "/v1/commissions", order.AdjustmentRequest{
			Reference: harness.NewReference(),
			Leader:    who.Number,
			Amount:    amount,
			Reason:    "调整",
		})
		who.adjusted += amount
	case 4:
		if all := tr.inWallet(who); all > 0 {
			tr.Transact(ledger.Transfer, who.Wallet, tr.buyer, all)
			who.outside += all
		}
	default:
		for _, c := range harness.Items[order.Commission](tr.Service, "/v1/commissions?status=settled&leader="+who.Number) {
			if owed := c.Net - c.Paid; c.LineStatus.Open() {
				if _, done := tr.try("/v1/commissions/"+c.Number+"/outside-payout", order.OutsidePayout{Amount: owed, Evidence: "回单"}); done {
					who.outside += owed
				}
				return
			}
		}
	}
}

func (tr *trading) inWallet(who *trader) money.Fen {
	return harness.Get[ledger.Account](tr.Service, "/v1/accounts/"+who.Wallet).Available
}

// resolveHeld ends what the stand-ins are sitting on. They refuse for whatever has ended already.
func (tr *trading) resolveHeld() {
	ending := func() sandbox.Status { return anyOf(tr, sandbox.Succeeded, sandbox.Succeeded, sandbox.Failed) }
	for _, o := range tr.sold {
		for _, i := range tr.GetPayout(o).ShareOrders {
			if i.Status != order.Succeeded {
				_, _ = tr.Sandbox.ResolveShare(tr.T.Context(), i.CallNumber, sandbox.ShareEnding{Status: ending()})
			}
		}
	}
	for _, number := range tr.refunds {
		if r := harness.Get[order.OrderRefund](tr.Service, "/v1/order-refunds/"+number); r.Status == order.Processing {
			_, _ = tr.Sandbox.ResolveRefund(tr.T.Context(), r.ChannelRefund, sandbox.RefundEnding{Status: ending()})
		}
	}
}

// windDown takes away every obstacle, and lets the jobs run until nothing is left to do.
func (tr *trading) windDown() {
	require.NoError(tr.T, tr.Sandbox.ClearFaults(tr.T.Context()))
	tr.Restart()
	for _, number := range tr.unconfirmed {
		tr.confirmReceipt(number)
	}
	for _, who := range tr.traders {
		tr.PostOK("/v1/leaders/"+who.Number+"/end-dispute", nil)
	}
	for _, o := range tr.sold {
		tr.PostOK("/v1/orders/"+o.Number+"/end-dispute", nil)
	}
	for round := 0; len(tr.unfinished()) > 0; round++ {
		require.Less(tr.T, round, 12, "stuck: %v", tr.unfinished())
		tr.resolveHeld()
		tr.runAllAfter(4 * harness.Day)
		tr.abandonUnprovenFailures()
	}
}

// abandonUnprovenFailures plays the operator whom a refund or a return needs when Alipay has failed it, and will not sign that.
func (tr *trading) abandonUnprovenFailures() {
	rules, err := tr.Sandbox.Rules(tr.T.Context())
	require.NoError(tr.T, err)
	if !rules.UnsignedErrors {
		return
	}
	tr.Advance(2 * time.Minute) // since their last send
	for _, r := range harness.Items[payment.Refund](tr.Service, "/v1/refunds?status=processing") {
		theirs, _ := tr.Sandbox.Refund(tr.T.Context(), r.Number)
		if r.Channel == channel.Alipay && theirs.Status == sandbox.Failed {
			tr.try("/v1/refunds/"+r.Number+"/abandon", harness.Raw(`{"reason":"支付宝已拒绝"}`))
		}
	}
	for _, o := range harness.Items[order.ShareOrder](tr.Service, "/v1/instructions?merchant_account=alipay") {
		theirs, _ := tr.Sandbox.Shares(tr.T.Context(), o.CallNumber)
		if o.Kind == split.Return && len(theirs) > 0 && theirs[0].Status == sandbox.Failed {
			tr.try("/v1/instructions/"+o.Number+"/end", ending(order.FoundNotPaid))
		}
	}
}

func (tr *trading) unfinished() (all []string) {
	for _, o := range tr.sold {
		p := tr.GetPayout(o)
		open := p.Held != 0 || p.PlatformDue != 0
		for _, i := range p.ShareOrders {
			open = open || i.Status == order.Processing
		}
		if open {
			all = append(all, fmt.Sprintf("%+v", p))
		}
	}
	for _, number := range tr.refunds {
		if r := harness.Get[order.OrderRefund](tr.Service, "/v1/order-refunds/"+number); r.Status != order.Succeeded && r.Status != order.Failed {
			all = append(all, fmt.Sprintf("%+v", r))
		}
	}
	for _, who := range tr.traders {
		if e := tr.Earnings(who.Leader); e.Frozen+e.Settleable+e.Paying != 0 {
			all = append(all, fmt.Sprintf("%+v", e))
		}
	}
	for _, status := range []string{"pending", "paying", "failed"} {
		for _, settlement := range harness.Items[order.Settlement](tr.Service, "/v1/settlements?status="+status) {
			all = append(all, fmt.Sprintf("%+v", settlement))
		}
	}
	return all
}

func (tr *trading) requireEndedAsAtChannel(ours order.ShareOrder) {
	lines, err := tr.Sandbox.Shares(tr.T.Context(), ours.CallNumber)
	if fault.Code(err) == "not_found" { // some never reach the channel
		return
	}
	require.NoError(tr.T, err)
	i := slices.IndexFunc(lines, func(line sandbox.Share) bool {
		return ours.Kind == split.Release || line.Receiver == ours.Receiver.Account
	})
	require.GreaterOrEqual(tr.T, i, 0, "%+v is not among %+v", ours, lines)
	want := order.Progress(lines[i].Status)
	if want == order.Failed && strings.HasPrefix(ours.Reason.String(), "the channel refused several shares together") {
		want = order.ShareCancelled
	}
	require.Equal(tr.T, want, ours.Status, "%+v", ours)
}

// audit works out each leader's due from the orders and refunds alone, and looks for it at the stand-ins, in their wallet and among the debts.
func (tr *trading) audit() {
	promised := map[string]money.Fen{}
	byNumber := map[string]order.Order{}
	for _, o := range tr.sold {
		promised[o.Leader] += o.Parts.Supplier
		promised[o.Helper] += o.Parts.Helper
		byNumber[o.Number] = o
		for _, i := range tr.GetPayout(o).ShareOrders {
			tr.requireEndedAsAtChannel(i)
		}
	}
	for _, number := range tr.refunds {
		if r := harness.Get[order.OrderRefund](tr.Service, "/v1/order-refunds/"+number); r.Status == order.Succeeded {
			promised[byNumber[r.OrderNumber].Leader] -= r.Parts.Supplier
			promised[byNumber[r.OrderNumber].Helper] -= r.Parts.Helper
		}
	}
	for i, who := range tr.traders {
		e := tr.Earnings(who.Leader)
		has := tr.inWallet(who) + who.outside + e.Receivables - e.Owes
		for _, account := range who.accounts {
			has += tr.GainedAtChannel(account)
		}
		require.Equal(tr.T, promised[who.Number]+who.adjusted, has, "leader %d", i)
	}
	keys := tr.Sandbox.Credentials()
	received := -harness.Get[ledger.Account](tr.Service, "/v1/accounts/"+tr.Ledger.Platform.Receipts).Available
	require.Equal(tr.T, received, tr.GainedAtChannel(keys.WeChatPlatform.MerchantID)+tr.GainedAtChannel(keys.AlipayKeyMode.SellerID), "the platform")
}
