package orders_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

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
	for seed := range seeds {
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
			harness.EachSandbox(t, func(_ *testing.T, s *harness.Service) {
				b := newBazaar(s, seed)
				for range steps {
					b.step()
				}
				b.windDown()
				b.audit()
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

// bazaar is three leaders who sell each other's goods, while things go wrong.
type bazaar struct {
	*harness.Service
	random  *rand.Rand
	traders []*trader
	sold    []order.Order
	refunds []string
	buyer   string
}

func newBazaar(s *harness.Service, seed uint64) *bazaar {
	b := &bazaar{Service: s, random: rand.New(rand.NewPCG(seed, 5)), buyer: s.FundedAccount("buyer", 1e8)}
	for range 3 {
		l := s.AddLeader(harness.WeChatPartner)
		b.traders = append(b.traders, &trader{Leader: l, modes: []harness.PayMode{harness.FromWallet, harness.WeChatPartner}, accounts: []string{l.Payout.WeChat.Account, l.Payout.Alipay.Account}})
	}
	// The stand-ins have one direct account each, so only one leader can own it.
	keys, first, second := s.Sandbox.Credentials(), b.traders[0], b.traders[1]
	first.modes, first.accounts = append(first.modes, harness.AlipayPage, harness.AlipayQR, harness.AlipayQR), append(first.accounts, keys.Alipay.SellerID)
	second.modes, second.accounts = append(second.modes, harness.WeChatDirect), append(second.accounts, keys.WeChat.MerchantID, harness.Payees[channel.WeChat].Account)
	second.Payout.Collects = append(second.Payout.Collects, leader.Collector{MerchantAccount: "wechat"})
	second.Payout.WeChat = &channel.Receiver{Type: channel.Person, Account: harness.Payees[channel.WeChat].Account, Name: "帮卖"}
	s.SavePayoutDetails(second.Leader)
	return b
}

func anyOf[T any](b *bazaar, all ...T) T { return all[b.random.IntN(len(all))] }

func (b *bazaar) upTo(most money.Fen) money.Fen { return money.Fen(b.random.Int64N(int64(most) + 1)) }

// recent favours the latest orders, whose money is still moving.
func (b *bazaar) recent() order.Order { return anyOf(b, b.sold[max(len(b.sold)-8, 0):]...) }

// try makes a request that may be refused, but must not break.
func (b *bazaar) try(path string, body any) (answer harness.Response, done bool) {
	answer = b.Post(path, body)
	require.Contains(b.T, []int{http.StatusOK, http.StatusCreated, http.StatusUnprocessableEntity}, answer.Status, "%s: %s", path, answer.Body)
	return answer, answer.Status != http.StatusUnprocessableEntity
}

func (b *bazaar) step() {
	switch n := b.random.IntN(100); {
	case n < 20 || len(b.sold) == 0:
		b.sell()
	case n < 42:
		b.refund()
	case n < 62:
		b.upset()
	case n < 74:
		b.intervene()
	case n < 84:
		b.Advance(anyOf(b, 2*time.Minute, 2*time.Hour, harness.Day))
		b.RunJob(anyOf(b, "query-pending", "unfreeze", "settle", "payout"))
	case n < 88:
		b.resolveHeld()
	default:
		b.runAllAfter(anyOf(b, harness.Day, 4*harness.Day, 7*harness.Day, 8*harness.Day, 14*harness.Day))
	}
}

func (b *bazaar) runAllAfter(wait time.Duration) {
	b.Advance(wait)
	for _, job := range []func(context.Context) (int, error){b.Payments.QueryPending, b.Orders.AdvanceOrders, b.Orders.Unfreeze, b.Orders.Settle, b.Orders.PayOut} {
		_, err := job(b.T.Context())
		require.NoError(b.T, err)
	}
}

func (b *bazaar) sell() {
	supplier, helper, price := anyOf(b, b.traders...), anyOf(b, b.traders...), 100+b.upTo(anyOf[money.Fen](b, 200, 20000))
	item := order.PricedItem{Item: split.Item{SKU: "box", Quantity: 3}, Price: price, SupplyPrice: price - price/8 - b.upTo(price/12)}
	request := order.OrderRequest{Reference: harness.NewReference(), Buyer: "buyer", Freight: b.upTo(price / 10)}
	if helper != supplier {
		request.Helper, item.Terms = helper.Number, anyOf(b, split.Terms{RateBP: 1000}, split.Terms{RateBP: 777}, split.Terms{Markup: b.upTo(price / 12)})
	}
	request.Priced = &order.PricedLines{Leader: supplier.Number, Items: []order.PricedItem{item}}
	m := harness.Market{Service: b.Service, PayMode: anyOf(b, supplier.modes...)}
	if m.PayMode == harness.FromWallet {
		request.Account = b.buyer
	}
	o := harness.Create[order.Order](b.Service, "/v1/orders", request)
	if request.Account == "" {
		b.Pay(harness.Create[payment.Payment](b.Service, "/v1/payments", m.PaymentRequestFor(o)).Number, sandbox.Paying{})
	}
	if b.sold = append(b.sold, o); b.random.IntN(4) > 0 {
		b.PostOK("/v1/orders/"+o.Number+"/complete", nil)
	}
}

func (b *bazaar) refund() {
	o := b.GetOrder(b.recent())
	request := harness.OrderRefundRequest(max(anyOf(b, o.Total-o.Refunded, b.upTo(o.Total), b.upTo(o.Total/4)), 1))
	switch b.random.IntN(5) {
	case 0:
		request.Amount, request.Items = 0, []split.Item{{SKU: "box", Quantity: 1}}
	case 1, 2:
		request.BorneBy = anyOf(b, split.Supplier, split.Helper, split.Platform)
		part := *o.Parts.Of(request.BorneBy)
		request.Amount = max(anyOf(b, part, b.upTo(part)), 1)
	}
	if answer, done := b.try(harness.OrderRefundsPath(o), request); done {
		b.refunds = append(b.refunds, harness.Decode[order.OrderRefund](answer, http.StatusCreated).Number)
	}
}

func (b *bazaar) upset() {
	f := sandbox.Fault{
		Operation: anyOf(b, sandbox.OpShare, sandbox.OpShare, sandbox.OpRelease, sandbox.OpReturnShare, sandbox.OpRefund),
		Effect:    anyOf(b, sandbox.Fail, sandbox.Fail, sandbox.Hold, sandbox.Drop, sandbox.ExecuteThenDrop, sandbox.BadSignature),
		Times:     anyOf(b, 1, 1, 3),
	}
	if f.Operation == sandbox.OpShare && f.Effect == sandbox.Fail {
		f.Code = anyOf(b, "", "RECEIVER_HIGH_RISK")
	}
	b.AddFault(f)
}

func (b *bazaar) intervene() {
	who := anyOf(b, b.traders...)
	switch b.random.IntN(6) {
	case 0, 1, 2:
		b.PostOK(anyOf(b, "/v1/orders/"+b.recent().Number, "/v1/leaders/"+who.Number)+anyOf(b, "/dispute", "/end-dispute", "/end-dispute"), harness.Raw(`{"reason":"投诉"}`))
	case 3:
		amount := anyOf[money.Fen](b, 1, -1) * (1 + b.upTo(3000))
		harness.Create[order.Commission](b.Service, "/v1/commissions", order.AdjustmentRequest{Reference: harness.NewReference(), Leader: who.Number, Amount: amount, Reason: "调整"})
		who.adjusted += amount
	case 4:
		if all := b.inWallet(who); all > 0 {
			b.Transact(ledger.Transfer, who.Wallet, b.buyer, all)
			who.outside += all
		}
	default:
		for _, c := range harness.Items[order.Commission](b.Service, "/v1/commissions?status=settled&leader="+who.Number) {
			if owed := c.Net - c.Paid; c.LineStatus.Open() {
				if _, done := b.try("/v1/commissions/"+c.Number+"/outside-payout", order.OutsidePayout{Amount: owed, Evidence: "回单"}); done {
					who.outside += owed
				}
				return
			}
		}
	}
}

func (b *bazaar) inWallet(who *trader) money.Fen {
	return harness.Get[ledger.Account](b.Service, "/v1/accounts/"+who.Wallet).Available
}

// resolveHeld ends what the stand-ins are sitting on. They refuse for whatever has ended already.
func (b *bazaar) resolveHeld() {
	ending := func() sandbox.Status { return anyOf(b, sandbox.Succeeded, sandbox.Succeeded, sandbox.Failed) }
	for _, o := range b.sold {
		for _, i := range b.GetPayout(o).Sent {
			if i.Status != order.Succeeded {
				_, _ = b.Sandbox.ResolveShare(b.T.Context(), i.Number, sandbox.ShareEnding{Status: ending()})
			}
		}
	}
	for _, number := range b.refunds {
		if r := harness.Get[order.OrderRefund](b.Service, "/v1/order-refunds/"+number); r.Status == order.Processing {
			_, _ = b.Sandbox.ResolveRefund(b.T.Context(), r.ChannelRefund, sandbox.RefundEnding{Status: ending()})
		}
	}
}

// windDown takes away every obstacle, and lets the jobs run until nothing is left to do.
func (b *bazaar) windDown() {
	require.NoError(b.T, b.Sandbox.ClearFaults(b.T.Context()))
	b.Restart()
	for _, who := range b.traders {
		b.PostOK("/v1/leaders/"+who.Number+"/end-dispute", nil)
	}
	for _, o := range b.sold {
		b.PostOK("/v1/orders/"+o.Number+"/end-dispute", nil)
	}
	for round := 0; len(b.unfinished()) > 0; round++ {
		require.Less(b.T, round, 12, "stuck: %v", b.unfinished())
		b.resolveHeld()
		b.runAllAfter(4 * harness.Day)
	}
}

func (b *bazaar) unfinished() (all []string) {
	for _, o := range b.sold {
		p := b.GetPayout(o)
		open := p.Held != 0 || p.PlatformDue != 0
		for _, i := range p.Sent {
			open = open || i.Status == order.Processing
		}
		if open {
			all = append(all, fmt.Sprintf("%+v", p))
		}
	}
	for _, number := range b.refunds {
		if r := harness.Get[order.OrderRefund](b.Service, "/v1/order-refunds/"+number); r.Status != order.Succeeded && r.Status != order.Failed {
			all = append(all, fmt.Sprintf("%+v", r))
		}
	}
	for _, who := range b.traders {
		if e := b.Earnings(who.Leader); e.Frozen+e.Settleable+e.Paying != 0 {
			all = append(all, fmt.Sprintf("%+v", e))
		}
	}
	for _, status := range []string{"pending", "paying", "failed"} {
		for _, sheet := range harness.Items[order.Settlement](b.Service, "/v1/settlements?status="+status) {
			all = append(all, fmt.Sprintf("%+v", sheet))
		}
	}
	return all
}

// audit works out each leader's due from the orders and refunds alone, and looks for it at the stand-ins, in their wallet and among the debts.
func (b *bazaar) audit() {
	promised, byNumber := map[string]money.Fen{}, map[string]order.Order{}
	for _, o := range b.sold {
		promised[o.Leader] += o.Parts.Supplier
		promised[o.Helper] += o.Parts.Helper
		byNumber[o.Number] = o
		for _, i := range b.GetPayout(o).Sent {
			if theirs, err := b.Sandbox.Shares(b.T.Context(), i.Number); err == nil { // some never reach the channel
				require.EqualValues(b.T, theirs[0].Status, i.Status, "%+v", i)
			}
		}
	}
	for _, number := range b.refunds {
		if r := harness.Get[order.OrderRefund](b.Service, "/v1/order-refunds/"+number); r.Status == order.Succeeded {
			promised[byNumber[r.OrderNumber].Leader] -= r.Parts.Supplier
			promised[byNumber[r.OrderNumber].Helper] -= r.Parts.Helper
		}
	}
	for i, who := range b.traders {
		e := b.Earnings(who.Leader)
		has := b.inWallet(who) + who.outside + e.Claims - e.Owes
		for _, account := range who.accounts {
			has += b.GainedAtChannel(account)
		}
		require.Equal(b.T, promised[who.Number]+who.adjusted, has, "leader %d", i)
	}
	keys := b.Sandbox.Credentials()
	received := -harness.Get[ledger.Account](b.Service, "/v1/accounts/"+b.Ledger.Platform.Receipts).Available
	require.Equal(b.T, received, b.GainedAtChannel(keys.WeChatPlatform.MerchantID)+b.GainedAtChannel(keys.AlipayKeyMode.SellerID), "the platform")
}
