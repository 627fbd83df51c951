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

// affiliates is the model's promoters, and their orders at the networks.
type affiliates struct {
	promoters        []*promoter
	subOrders        []*subOrder
	byOrderNo        map[string]*subOrder
	inTransit        []rebate.Updates // pushes that a reseller has yet to deliver
	rebateRule       rebate.Rule
	firstUnpaidMonth time.Time // the first month that the networks have not paid for
	paidBy           map[network.Name]fen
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
	rateBP   fen // by the rule that was in force when the service first saw it
}

func (o *subOrder) earned() fen { return o.Commission - o.ServiceFee - o.claimed }

func (w *world) openAffiliates() {
	w.byOrderNo = map[string]*subOrder{}
	w.paidBy = map[network.Name]fen{}
	w.firstUnpaidMonth = clock.StartOfMonth(startTime)
	w.changeRebateRate()
	for _, tag := range []string{"1", "2"} {
		p := must[rebate.Promoter](w, "/v1/promoters", rebate.PromoterRequest{
			Reference: w.reference(), Name: "推广者", Tags: []rebate.Tag{{Kind: "relation", Value: tag}, {Kind: "sub_union", Value: tag}},
		})
		w.promoters = append(w.promoters, &promoter{earner{number: p.Number, wallet: p.Account}, tag})
	}
}

// changeSubOrder has a network learn of a new order, or of a change to an old one. Its push may be lost or repeated.
func (w *world) changeSubOrder() bool {
	o := pickRecent(w, w.subOrders, func(o *subOrder) bool { return !o.final && w.now().After(o.ModifiedAt) })
	if o == nil || w.chance(1, 5) {
		o = w.newSubOrder()
	}
	o.ModifiedAt = w.now()
	changes := union.AffiliateNews{Claims: o.nextChange(w)}
	if changes.Claims == nil {
		changes.Orders = []network.OrderRow{o.OrderRow}
	}
	w.trace("%s learns %+v", o.via, changes)
	require.NoError(w.t, w.Sandbox.Affiliates.PutRows(w.ctx, o.via, changes))
	for range pick(w, 0, 1, 1, 2) {
		w.inTransit = append(w.inTransit, rebate.Updates{Network: o.via, Orders: changes.Orders, Claims: changes.Claims})
	}
	return true
}

func (w *world) newSubOrder() *subOrder {
	o := &subOrder{via: pick(w, network.Names...), promoter: pick(w, w.promoters...)}
	id := len(w.subOrders)
	estimate := w.between(10, 5000)
	o.OrderRow = network.OrderRow{
		RowID: fmt.Sprint(1_000_000_000 + id), OrderNo: fmt.Sprint(2_000_000_000 + id), Item: "100", OrderedAt: w.now(),
		Facts: network.Facts{Price: estimate * 20, Estimate: estimate}, Tags: network.PromoterTags{SubUnion: o.promoter.tag},
	}
	if o.via == network.Taobao {
		o.Tags = network.PromoterTags{Relation: o.promoter.tag}
	}
	w.subOrders = append(w.subOrders, o)
	w.byOrderNo[o.OrderNo] = o
	return o
}

// nextChange moves the sub-order one step on. If that step is a claim (维权), it returns the claim.
func (o *subOrder) nextChange(w *world) []network.ClaimRow {
	o.final = o.State == network.Settled
	switch {
	case o.State == "":
		o.State = network.Paid
	case w.chance(1, 6):
		o.State = network.Void
		o.Commission = 0
		o.SettledAt = time.Time{}
		o.final = true
	case o.State == network.Paid:
		o.State = network.Settled
		o.Commission = o.Estimate
		o.SettledAt = w.now()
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

// doubtsKnownClaim reports whether a discrepancy doubts exactly a claim that was made. If a row's push
// is lost, the service first sees the row after its claim. Only a person can tell whether the row is then net of the claim.
func (w *world) doubtsKnownClaim(d discrepancy.Discrepancy) bool {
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
	must[rebate.RowCounts](w, "/v1/rebates/updates", w.inTransit[i])
	w.inTransit = slices.Delete(w.inTransit, i, i+1)
	return true
}

func (w *world) rebateChanged(r rebate.Rebate) {
	if o := w.byOrderNo[r.OrderNo]; o.rateBP == 0 {
		o.rateBP = fen(w.rebateRule.RateBP)
	}
}

// networkPays has both networks pay for the oldest month that is over, with what has changed in the months before it.
func (w *world) networkPays() bool {
	end := w.firstUnpaidMonth.AddDate(0, 1, 0)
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
		request := rebate.NetworkPayoutRequest{
			Reference: w.reference(),
			Network:   via,
			Month:     w.firstUnpaidMonth.Format("2006-01"),
			Amount:    due,
			Evidence:  "银行流水",
		}
		if due > 1 && w.chance(1, 2) {
			first := request
			first.Reference = w.reference()
			first.Amount = w.between(0, due-1)
			first.Expected = &due
			first.Reason = "分两笔到账"
			must[rebate.NetworkPayout](w, "/v1/network-payouts", first)
			request.Amount -= first.Amount
		}
		require.Equal(w.t,
			request.Amount,
			must[rebate.NetworkPayout](w, "/v1/network-payouts", request).Expected,
			"what %s should pay for %s",
			via,
			request.Month,
		)
		w.paidBy[via] += due
		w.post(w.platformAccount("clearing"), -due)
	}
	w.firstUnpaidMonth = end
	return true
}

func (w *world) catchUpWithNetworks() {
	w.advance(time.Second)
	w.run("poll-rebates")
}
