package simulation

import (
	"fmt"
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/union"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

type affiliates struct {
	promoters  []*promoter
	subOrders  []*subOrder
	byOrderNo  map[string]*subOrder
	inTransit  []rebate.Updates // pushes that a reseller has yet to deliver
	shareRule  rebate.Rule
	nextPayout time.Time // the first month that the networks have not paid for
	paidBy     map[network.Name]fen
}

type promoter struct {
	earner
	tag string
}

// subOrder is a row as its network has it.
type subOrder struct {
	network.OrderRow
	via      network.Name
	promoter *promoter
	claimed  fen
	final    bool
	shareBP  fen // by the rule of the moment when the service first saw it
}

func (o *subOrder) earned() fen { return o.Commission - o.ServiceFee - o.claimed }

func (w *world) openAffiliates() {
	w.byOrderNo, w.paidBy, w.nextPayout = map[string]*subOrder{}, map[network.Name]fen{}, clock.StartOfMonth(beginning)
	w.changeShare()
	for _, tag := range []string{"1", "2"} {
		p := must[rebate.Promoter](w, "/v1/promoters", rebate.PromoterRequest{
			Reference: w.reference(), Name: "推广者", Tags: []rebate.Tag{{Kind: "relation", Value: tag}, {Kind: "sub_union", Value: tag}},
		})
		w.promoters = append(w.promoters, &promoter{earner{number: p.Number, wallet: p.Account}, tag})
	}
}

// affiliateNews has a network learn of a new order, or of the next turn in an old one. Its push may be lost or repeated.
func (w *world) affiliateNews() bool {
	o := recent(w, w.subOrders, func(o *subOrder) bool { return !o.final && w.now().After(o.ModifiedAt) })
	if o == nil || w.chance(1, 5) {
		o = w.newSubOrder()
	}
	o.ModifiedAt = w.now()
	news := union.AffiliateNews{Claims: o.turn(w)}
	if news.Claims == nil {
		news.Orders = []network.OrderRow{o.OrderRow}
	}
	w.trace("%s learns %+v", o.via, news)
	require.NoError(w.t, w.Sandbox.Affiliates.Learn(w.ctx, o.via, news))
	for range pick(w, 0, 1, 1, 2) {
		w.inTransit = append(w.inTransit, rebate.Updates{Network: o.via, Orders: news.Orders, Claims: news.Claims})
	}
	return true
}

func (w *world) newSubOrder() *subOrder {
	o, id, estimate := &subOrder{via: pick(w, network.Names...), promoter: pick(w, w.promoters...)}, len(w.subOrders), w.between(10, 5000)
	o.OrderRow = network.OrderRow{
		RowID: fmt.Sprint(1_000_000_000 + id), OrderNo: fmt.Sprint(2_000_000_000 + id), Item: "100", OrderedAt: w.now(),
		Facts: network.Facts{Price: estimate * 20, Estimate: estimate}, Tags: network.PromoterTags{SubUnion: o.promoter.tag},
	}
	if o.via == network.Taobao {
		o.Tags = network.PromoterTags{Relation: o.promoter.tag}
	}
	w.subOrders, w.byOrderNo[o.OrderNo] = append(w.subOrders, o), o
	return o
}

func (o *subOrder) turn(w *world) []network.ClaimRow {
	switch o.final = o.State == network.Settled; {
	case o.State == "":
		o.State = network.Paid
	case w.chance(1, 6):
		o.State, o.Commission, o.SettledAt, o.final = network.Void, 0, time.Time{}, true
	case o.State == network.Paid:
		o.State, o.Commission, o.SettledAt = network.Settled, o.Estimate, w.now()
	case o.via == network.Taobao && w.chance(1, 2):
		o.claimed = o.Commission / 3
		return []network.ClaimRow{{ClaimID: o.RowID, RowID: o.RowID, Amount: o.claimed, ModifiedAt: w.now(), Upheld: true}}
	default:
		o.Commission -= o.Commission / 5
	}
	if o.via == network.Taobao {
		o.ServiceFee = o.Commission / 10
	}
	return nil
}

// asksAboutAClaim reports whether a discrepancy doubts exactly a claim that was made. A row that
// is first seen after its claim, as when its push is lost, may be net of it, and only a person can tell.
func (w *world) asksAboutAClaim(d discrepancy.Discrepancy) bool {
	if d.Theirs == nil {
		return false
	}
	o := w.byOrderNo[d.Theirs.Number]
	return o != nil && o.claimed > 0 && d.Gap == o.claimed && d.Ours.Amount == o.earned()
}

func (w *world) pushUpdates() bool {
	if len(w.inTransit) == 0 {
		return false
	}
	i := w.random.IntN(len(w.inTransit))
	must[rebate.Intake](w, "/v1/rebates/updates", w.inTransit[i])
	w.inTransit = slices.Delete(w.inTransit, i, i+1)
	return true
}

func (w *world) rebateChanged(r rebate.Rebate) {
	if o := w.byOrderNo[r.OrderNo]; o.shareBP == 0 {
		o.shareBP = fen(w.shareRule.ShareBP)
	}
}

// networkPays has both networks pay for the oldest month that is over, with what has changed in the months before it.
func (w *world) networkPays() bool {
	end := w.nextPayout.AddDate(0, 1, 0)
	if w.now().Before(end) {
		return false
	}
	w.catchUpWithNetworks()
	for _, via := range network.Names {
		due := -w.paidBy[via]
		for _, o := range w.subOrders {
			if o.via == via && o.SettledAt.Before(end) {
				due += o.earned()
			}
		}
		if due < 0 { // the network keeps that back from a later month
			continue
		}
		request := rebate.NetworkPayoutRequest{Reference: w.reference(), Network: via, Month: w.nextPayout.Format("2006-01"), Amount: due, Evidence: "银行流水"}
		if due > 1 && w.chance(1, 2) {
			first := request
			first.Reference, first.Amount, first.Expected, first.Reason = w.reference(), w.between(0, due-1), &due, "分两笔到账"
			must[rebate.NetworkPayout](w, "/v1/network-payouts", first)
			request.Amount -= first.Amount
		}
		require.Equal(w.t, request.Amount, must[rebate.NetworkPayout](w, "/v1/network-payouts", request).Expected, "what %s should pay for %s", via, request.Month)
		w.paidBy[via] += due
		w.post(w.own("clearing"), -due)
	}
	w.nextPayout = end
	return true
}

func (w *world) catchUpWithNetworks() {
	w.advance(time.Second)
	w.run("poll-rebates")
}
