package app_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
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
			eachSandbox(t, func(_ *testing.T, s *service) {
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
	modes    []mode
	accounts []string  // theirs at the stand-ins
	adjusted money.Fen // by hand
	outside  money.Fen // paid by the platform's bank, or spent from their wallet
}

// bazaar is three leaders who sell each other's goods, while things go wrong.
type bazaar struct {
	*service
	random  *rand.Rand
	traders []*trader
	sold    []order.Order
	refunds []string
	buyer   string
}

func newBazaar(s *service, seed uint64) *bazaar {
	b := &bazaar{service: s, random: rand.New(rand.NewPCG(seed, 5)), buyer: s.funded("buyer", 1e8)}
	for range 3 {
		l := s.addLeader(partner)
		b.traders = append(b.traders, &trader{Leader: l, modes: []mode{{}, partner}, accounts: []string{l.Payout.WeChat.Account, l.Payout.Alipay.Account}})
	}
	// The stand-ins have one direct account each, so only one leader can own it.
	keys, first, second := s.Sandbox.Credentials(), b.traders[0], b.traders[1]
	first.modes, first.accounts = append(first.modes, alipayPage, alipayQR, alipayQR), append(first.accounts, keys.Alipay.SellerID)
	second.modes, second.accounts = append(second.modes, direct), append(second.accounts, keys.WeChat.MerchantID, payees[channel.WeChat].Account)
	second.Payout.Collects = append(second.Payout.Collects, leader.Collector{MerchantAccount: "wechat"})
	second.Payout.WeChat = &channel.Receiver{Type: channel.Person, Account: payees[channel.WeChat].Account, Name: "帮卖"}
	s.setPayout(second.Leader)
	return b
}

func anyOf[T any](b *bazaar, all ...T) T { return all[b.random.IntN(len(all))] }

func (b *bazaar) upTo(most money.Fen) money.Fen { return money.Fen(b.random.Int64N(int64(most) + 1)) }

// recent favours the latest orders, whose money is still moving.
func (b *bazaar) recent() order.Order { return anyOf(b, b.sold[max(len(b.sold)-8, 0):]...) }

// try makes a request that may be refused, but must not break.
func (b *bazaar) try(path string, body any) (answer response, done bool) {
	answer = b.post(path, body)
	require.Contains(b.t, []int{http.StatusOK, http.StatusCreated, http.StatusUnprocessableEntity}, answer.status, "%s: %s", path, answer.body)
	return answer, answer.status != http.StatusUnprocessableEntity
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
		b.advance(anyOf(b, 2*time.Minute, 2*time.Hour, day))
		b.run(anyOf(b, "query-pending", "unfreeze", "settle", "payout"))
	case n < 88:
		b.resolveHeld()
	default:
		b.runAllAfter(anyOf(b, day, 4*day, 7*day, 8*day, 14*day))
	}
}

func (b *bazaar) runAllAfter(wait time.Duration) {
	b.advance(wait)
	for _, job := range []func(context.Context) (int, error){b.Payments.QueryPending, b.Orders.AdvanceOrders, b.Orders.Unfreeze, b.Orders.Settle, b.Orders.PayOut} {
		_, err := job(b.t.Context())
		require.NoError(b.t, err)
	}
}

func (b *bazaar) sell() {
	supplier, helper, price := anyOf(b, b.traders...), anyOf(b, b.traders...), 100+b.upTo(anyOf[money.Fen](b, 200, 20000))
	item := order.PricedItem{Item: split.Item{SKU: "box", Quantity: 3}, Price: price, SupplyPrice: price - price/8 - b.upTo(price/12)}
	request := order.OrderRequest{Reference: reference(), Buyer: "buyer", Freight: b.upTo(price / 10)}
	if helper != supplier {
		request.Helper, item.Terms = helper.Number, anyOf(b, split.Terms{RateBP: 1000}, split.Terms{RateBP: 777}, split.Terms{Markup: b.upTo(price / 12)})
	}
	request.Priced = &order.PricedLines{Leader: supplier.Number, Items: []order.PricedItem{item}}
	m := market{service: b.service, mode: anyOf(b, supplier.modes...)}
	if m.mode == (mode{}) {
		request.Account = b.buyer
	}
	o := create[order.Order](b.service, orders, request)
	if request.Account == "" {
		b.pay(create[payment.Payment](b.service, payments, m.payingFor(o)).Number, sandbox.Paying{})
	}
	if b.sold = append(b.sold, o); b.random.IntN(4) > 0 {
		b.do(orders+"/"+o.Number+"/complete", nil)
	}
}

func (b *bazaar) refund() {
	o := b.order(b.recent())
	request := returning(max(anyOf(b, o.Total-o.Refunded, b.upTo(o.Total), b.upTo(o.Total/4)), 1))
	switch b.random.IntN(5) {
	case 0:
		request.Amount, request.Items = 0, []split.Item{{SKU: "box", Quantity: 1}}
	case 1, 2:
		request.BorneBy = anyOf(b, split.Supplier, split.Helper, split.Platform)
		part := *o.Parts.Of(request.BorneBy)
		request.Amount = max(anyOf(b, part, b.upTo(part)), 1)
	}
	if answer, done := b.try(refundsOfOrder(o), request); done {
		b.refunds = append(b.refunds, decode[order.OrderRefund](answer, http.StatusCreated).Number)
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
	b.addFault(f)
}

func (b *bazaar) intervene() {
	who := anyOf(b, b.traders...)
	switch b.random.IntN(6) {
	case 0, 1, 2:
		b.do(anyOf(b, orders+"/"+b.recent().Number, "/v1/leaders/"+who.Number)+anyOf(b, "/dispute", "/end-dispute", "/end-dispute"), raw(`{"reason":"投诉"}`))
	case 3:
		amount := anyOf[money.Fen](b, 1, -1) * (1 + b.upTo(3000))
		create[order.Commission](b.service, "/v1/commissions", order.AdjustmentRequest{Reference: reference(), Leader: who.Number, Amount: amount, Reason: "调整"})
		who.adjusted += amount
	case 4:
		if all := b.inWallet(who); all > 0 {
			b.move(ledger.Transfer, who.Wallet, b.buyer, all)
			who.outside += all
		}
	default:
		for _, c := range items[order.Commission](b.service, "/v1/commissions?status=settled&leader="+who.Number) {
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
	return get[ledger.Account](b.service, "/v1/accounts/"+who.Wallet).Available
}

// resolveHeld ends what the stand-ins are sitting on. They refuse for whatever has ended already.
func (b *bazaar) resolveHeld() {
	ending := func() sandbox.Status { return anyOf(b, sandbox.Succeeded, sandbox.Succeeded, sandbox.Failed) }
	for _, o := range b.sold {
		for _, i := range b.payout(o).Sent {
			if i.Status != order.Succeeded {
				_, _ = b.Sandbox.ResolveShare(b.t.Context(), i.Number, sandbox.ShareEnding{Status: ending()})
			}
		}
	}
	for _, number := range b.refunds {
		if r := get[order.OrderRefund](b.service, "/v1/order-refunds/"+number); r.Status == order.Processing {
			_, _ = b.Sandbox.ResolveRefund(b.t.Context(), r.ChannelRefund, sandbox.RefundEnding{Status: ending()})
		}
	}
}

// windDown takes away every obstacle, and lets the jobs run until nothing is left to do.
func (b *bazaar) windDown() {
	require.NoError(b.t, b.Sandbox.ClearFaults(b.t.Context()))
	b.restart()
	for _, who := range b.traders {
		b.do("/v1/leaders/"+who.Number+"/end-dispute", nil)
	}
	for _, o := range b.sold {
		b.do(orders+"/"+o.Number+"/end-dispute", nil)
	}
	for round := 0; len(b.unfinished()) > 0; round++ {
		require.Less(b.t, round, 12, "stuck: %v", b.unfinished())
		b.resolveHeld()
		b.runAllAfter(4 * day)
	}
}

func (b *bazaar) unfinished() (all []string) {
	for _, o := range b.sold {
		p := b.payout(o)
		open := p.Held != 0 || p.PlatformDue != 0
		for _, i := range p.Sent {
			open = open || i.Status == order.Processing
		}
		if open {
			all = append(all, fmt.Sprintf("%+v", p))
		}
	}
	for _, number := range b.refunds {
		if r := get[order.OrderRefund](b.service, "/v1/order-refunds/"+number); r.Status != order.Succeeded && r.Status != order.Failed {
			all = append(all, fmt.Sprintf("%+v", r))
		}
	}
	for _, who := range b.traders {
		if e := b.earnings(who.Leader); e.Frozen+e.Settleable+e.Paying != 0 {
			all = append(all, fmt.Sprintf("%+v", e))
		}
	}
	for _, status := range []string{"pending", "paying", "failed"} {
		for _, sheet := range items[order.Settlement](b.service, "/v1/settlements?status="+status) {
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
		for _, i := range b.payout(o).Sent {
			if theirs, err := b.Sandbox.Shares(b.t.Context(), i.Number); err == nil { // some never reach the channel
				require.EqualValues(b.t, theirs[0].Status, i.Status, "%+v", i)
			}
		}
	}
	for _, number := range b.refunds {
		if r := get[order.OrderRefund](b.service, "/v1/order-refunds/"+number); r.Status == order.Succeeded {
			promised[byNumber[r.OrderNumber].Leader] -= r.Parts.Supplier
			promised[byNumber[r.OrderNumber].Helper] -= r.Parts.Helper
		}
	}
	for i, who := range b.traders {
		e := b.earnings(who.Leader)
		has := b.inWallet(who) + who.outside + e.Claims - e.Owes
		for _, account := range who.accounts {
			has += b.gained(account)
		}
		require.Equal(b.t, promised[who.Number]+who.adjusted, has, "leader %d", i)
	}
	keys := b.Sandbox.Credentials()
	received := -get[ledger.Account](b.service, "/v1/accounts/"+b.Ledger.Platform.Receipts).Available
	require.Equal(b.t, received, b.gained(keys.WeChatPlatform.MerchantID)+b.gained(keys.AlipayKeyMode.SellerID), "the platform")
}
