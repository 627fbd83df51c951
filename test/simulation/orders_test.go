package simulation

import (
	"cmp"
	"net/http"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

// market is the model's group buying.
type market struct {
	leaders        []*modelLeader
	orders         []*modelOrder
	cancelled      []*campaign
	orderRefunds   []*modelOrderRefund
	disputes       []string // their subjects' paths
	commissionRule order.CommissionRule
}

// campaign sells one SKU.
type campaign struct {
	number string
	order.Offer
	terms map[*modelLeader]split.Terms

	cancellation string              // its number
	refunds      []*modelOrderRefund // that the cancellation has made
	waived       int
	whole        bool // the cancellation named no SKU
}

const sku = "box"

// newOffer picks an offer whose margin covers any helper's commission, and whose shares stay under the channels' cap.
func (w *world) newOffer() order.Offer {
	price := w.between(200, pick[fen](w, 400, 9000))
	return order.Offer{Price: price, SupplyPrice: price - price/7 - w.between(0, price/30), Stock: int64(w.between(5, 40))}
}

func (w *world) openCampaign(supplier *modelLeader) {
	c := &campaign{Offer: w.newOffer(), terms: map[*modelLeader]split.Terms{}}
	terms := split.Terms{RateBP: 777}
	c.number = must[order.Campaign](w, "/v1/campaigns", order.CampaignRequest{
		Reference:     w.reference(),
		Leader:        supplier.number,
		Title:         "脐橙",
		EndsAt:        startTime.Add(10000 * day),
		HelperTerms:   &terms,
		DeliveryTerms: w.deliveryTermsOf(supplier),
		SKUs:          []order.SKU{{Code: sku, Offer: c.Offer}},
	}).Number
	for _, helper := range w.leaders {
		c.terms[helper] = terms
	}
	supplier.campaign = c
}

func (w *world) changeCampaign() bool {
	supplier := pick(w, w.leaders...)
	helper := pick(w, w.leaders...)
	c := supplier.campaign
	path := "/v1/campaigns/" + c.number
	if helper == supplier || c.Stock < 3 {
		c.Offer = w.newOffer()
		send[order.Campaign](w, http.MethodPatch, path+"/skus/"+sku, order.SKUChange{
			Price:       &c.Price,
			SupplyPrice: &c.SupplyPrice,
			Stock:       &c.Stock,
		})
		return true
	}
	terms := pick(w, split.Terms{RateBP: money.Rate(w.between(0, 1000))}, split.Terms{Markup: w.between(0, 15)})
	request := order.HelperTerms{RateBP: &terms.RateBP}
	if terms.Markup > 0 {
		request = order.HelperTerms{Markup: &terms.Markup}
	}
	send[order.CampaignHelper](w, http.MethodPut, path+"/helpers/"+helper.number, request)
	c.terms[helper] = terms
	return true
}

type modelOrder struct {
	delivery
	number           string
	campaign         *campaign
	supplier, helper *modelLeader // the helper may be nil
	inviter          *modelLeader // nil unless they earn on it
	status           order.Status
	quantity         int64
	parts, left      parts // left is what no refund has taken or reserved
	refunded         parts
	freeze           time.Duration
	dueAt            time.Time // when it expires or completes by itself
	completedAt      time.Time
	paid             bool
	wallet           *account // if that is what paid it, or all of it but its part
	part             walletPart
	subsidised       bool // only 收付通 can collect it

	freight, freightLeft fen
	boxesLeft            int64
}

// walletPart is what a wallet pays beside another payment.
type walletPart struct {
	account                *account
	amount, left, refunded fen // left is what no refund has taken or reserved
	usage                  *limitUsage
}

// due is what an order's payment must come to.
func (o *modelOrder) due() fen { return o.parts.sum() - o.part.amount }

// earners returns the leaders by their index in parts. One that the order lacks is nil.
func (o *modelOrder) earners() [3]*modelLeader {
	return [3]*modelLeader{o.supplier, o.helper, o.inviter}
}

func (o *modelOrder) abandoned() bool {
	return o.status == order.Cancelled || o.status == order.Expired
}

// parts are the supplier's, the helper's, the inviter's and the platform's.
type parts [4]fen

// The indexes of parts and of roles.
const (
	supplierPart = iota
	helperPart
	inviterPart
	platformPart
)

var roles = [4]split.Role{split.Supplier, split.Helper, split.Inviter, split.Platform}

func partsOf(p split.Parts) parts { return parts{p.Supplier, p.Helper, p.Inviter, p.Platform} }

func (p parts) sum() fen { return p[0] + p[1] + p[2] + p[3] }

func (p parts) plus(sign fen, q parts) parts {
	return parts{p[0] + sign*q[0], p[1] + sign*q[1], p[2] + sign*q[2], p[3] + sign*q[3]}
}

func (w *world) placeOrder() bool {
	o, request := w.draftOrder(pick(w, w.leaders...), pick(w, w.leaders...), int64(w.between(1, 3)))
	var r refusals
	buyer := w.anyAccount()
	if w.chance(1, 4) {
		r = w.addCoupon(o, &request)
	}
	switch {
	case len(r) > 0:
	case w.chance(1, 4):
		request.Account = buyer.number
		r = w.buyerRefusals(buyer, o.due())
	case w.chance(1, 3):
		r = w.addWalletPart(o, &request, buyer)
	}
	if !w.submitOrder(o, r, request) {
		return true
	}
	if o.part.account != nil {
		w.freeze(buyer, o.part.amount)
		o.part.usage = w.countUsage(ledger.Consume, buyer, o.part.amount)
	}
	if request.Account != "" && o.part.account == nil {
		w.paidFromWallet(o, buyer)
	} else if w.chance(4, 5) {
		w.checkOut(o)
	}
	return true
}

// draftOrder returns a request for an order, and the order that the model expects of it.
func (w *world) draftOrder(supplier, helper *modelLeader, boxes int64) (*modelOrder, order.OrderRequest) {
	o := &modelOrder{campaign: supplier.campaign, supplier: supplier, helper: helper, status: order.Unpaid, quantity: boxes}
	o.dueAt = w.now().Add(30 * time.Minute)
	o.freeze = time.Duration(cmp.Or(w.commissionRule.FreezeDays, 7)) * day
	c := o.supplier.campaign
	quantity := fen(o.quantity)
	request := order.OrderRequest{
		Reference: w.reference(),
		Campaign:  c.number,
		Buyer:     "buyer",
		Items:     []split.Item{{SKU: sku, Quantity: o.quantity}},
		Freight:   pick(w, 0, c.Price/10),
	}
	var terms split.Terms
	if o.helper == o.supplier {
		o.helper = nil
	} else {
		request.Helper = o.helper.number
		terms = c.terms[o.helper]
	}
	byRate := proportion(c.Price*quantity, fen(terms.RateBP), 10000)
	o.parts = parts{
		supplierPart: c.SupplyPrice*quantity + request.Freight,
		helperPart:   terms.Markup*quantity + byRate,
		platformPart: (c.Price-c.SupplyPrice)*quantity - byRate,
	}
	funder := pick(w, supplierPart, platformPart)
	if w.chance(1, 4) {
		request.Discount = &split.Discount{Amount: c.Price / 100, FundedBy: roles[funder]}
		o.parts[funder] -= request.Discount.Amount
	}
	o.freight = request.Freight
	w.payInviter(o)
	return o, request
}

// payInviter gives the helper's inviter their rate. If that is the supplier, it is in the supplier's part.
func (w *world) payInviter(o *modelOrder) {
	earned := proportion(o.parts[helperPart], fen(w.commissionRule.InviterBP), 10000)
	if earned == 0 || o.helper.inviter == nil {
		return
	}
	o.parts[platformPart] -= earned
	if o.helper.inviter == o.supplier {
		o.parts[supplierPart] += earned
		return
	}
	o.inviter = o.helper.inviter
	o.parts[inviterPart] = earned
}

// addCoupon adds a discount of the platform's that passes its part.
func (w *world) addCoupon(o *modelOrder, request *order.OrderRequest) (r refusals) {
	beyond := w.between(1, o.supplier.campaign.Price/10)
	if request.Discount != nil {
		request.Discounts = []split.Discount{*request.Discount}
		request.Discount = nil
	}
	request.Discounts = append(request.Discounts, split.Discount{Amount: o.parts[platformPart] + beyond, FundedBy: split.Platform})
	o.parts[platformPart] = -beyond
	o.subsidised = true
	r.when(beyond > w.commissionRule.MaxSubsidy, "exceeds_part")
	return r
}

// addWalletPart has a wallet pay a little, which the platform's part covers, or much more than that.
func (w *world) addWalletPart(o *modelOrder, request *order.OrderRequest, buyer *account) refusals {
	amount := o.supplier.campaign.Price / 100
	if w.chance(1, 2) {
		amount = w.between(o.due()/4, o.due()*2/5)
		o.subsidised = true
	}
	o.part = walletPart{account: buyer, amount: amount, left: amount}
	request.Account = buyer.number
	request.AccountAmount = amount
	return w.buyerRefusals(buyer, amount)
}

// submitOrder reports whether the order was placed.
func (w *world) submitOrder(o *modelOrder, r refusals, request order.OrderRequest) bool {
	c := o.supplier.campaign
	r.when(c.Stock < o.quantity, "out_of_stock")
	placed, ok := expect[order.Order](w, r, "/v1/orders", request)
	if !ok {
		return false
	}
	require.Equal(w.t, o.parts, partsOf(placed.Parts))
	require.Equal(w.t, o.parts.sum(), placed.Total)
	o.number = placed.Number
	o.left = o.parts
	o.freightLeft = o.freight
	o.boxesLeft = o.quantity
	c.Stock -= o.quantity
	w.orders = append(w.orders, o)
	w.byNumber[o.number] = o
	return true
}

func (w *world) buyerRefusals(buyer *account, amount fen) refusals {
	r := w.accountRefusals(ledger.Consume, buyer, amount)
	r.unlessCovered(buyer, amount)
	r.when(buyer.points(), "unit_mismatch")
	return r
}

func (w *world) paidFromWallet(o *modelOrder, buyer *account) {
	o.wallet = buyer
	w.countUsage(ledger.Consume, buyer, o.due())
	w.post(buyer, -o.due())
	w.orderPaid(o)
}

func (w *world) orderPaid(o *modelOrder) {
	o.paid = true
	w.startDelivery(o)
	if o.part.account != nil {
		w.freeze(o.part.account, -o.part.amount)
		w.post(o.part.account, -o.part.amount)
	}
	for i, l := range o.earners() {
		if l != nil {
			l.gross += o.parts[i]
		}
	}
	w.bookPlatformsPart(o.parts[platformPart], 1)
}

// bookPlatformsPart books what the platform has of an order, or with a sign of -1 takes that back.
func (w *world) bookPlatformsPart(part, sign fen) {
	if part < 0 {
		w.post(w.platformAccount("marketing"), sign*part)
	} else {
		w.post(w.platformAccount("commission_income"), sign*part)
	}
}

func (w *world) payRefusals(o *modelOrder) (r refusals) {
	r.when(o.status != order.Unpaid || !w.now().Before(o.dueAt), "wrong_status")
	r.when(o.campaign.cancellation != "", "wrong_status")
	return r
}

// checkOut starts a payment for an order, and mostly has the buyer pay it at once.
func (w *world) checkOut(o *modelOrder) {
	p := w.startOrderPayment(o, pick(w, o.supplier.payModes...))
	if p != nil && p.payable && w.chance(2, 3) {
		w.pay(p)
	}
}

// startOrderPayment returns nil if the payment is refused.
func (w *world) startOrderPayment(o *modelOrder, way payMode) *modelPayment {
	request := payment.PaymentRequest{
		Reference:       w.reference(),
		Order:           o.number,
		Amount:          o.due(),
		Description:     "脐橙",
		MerchantAccount: way.merchantAccount,
		Method:          way.method,
	}
	if way.method == channel.JSAPI {
		request.Payer.OpenID = "074a1CcTG1LelxKe4xQC0zgNdId0nxi95b5lsNpazWYoCo5"
	}
	if way == inMiniProgram {
		request = harness.InMiniProgram(request)
	}
	r := w.payRefusals(o)
	r.when(o.subsidised && way.merchantAccount != "wechat-partner", "no_channel")
	made, ok := expect[payment.Payment](w, r, "/v1/payments", request)
	if !ok {
		return nil
	}
	p := w.addPayment(made)
	p.order = o
	w.followFeed()
	return p
}

type payMode struct {
	merchantAccount string
	method          channel.Method
}

func (w *world) advanceOrder() bool {
	o := pickRecent(w, w.orders, func(o *modelOrder) bool {
		return o.status == order.Unpaid || o.status == order.Paid || w.chance(1, 20)
	})
	if o == nil {
		return false
	}
	path := "/v1/orders/" + o.number
	buyer := w.anyAccount()
	switch {
	case (o.paid && w.chance(9, 10)) || w.chance(1, 10):
		w.completeOrder(o)
	case w.chance(1, 3):
		w.cancelOrder(o)
	case w.chance(1, 2) || buyer == o.wallet:
		w.checkOut(o)
	default:
		if _, ok := expect[order.Order](
			w,
			append(w.payRefusals(o), w.buyerRefusals(buyer, o.due())...),
			path+"/pay",
			api.WalletPayment{Account: buyer.number},
		); ok {
			w.paidFromWallet(o, buyer)
		}
	}
	return true
}

func (w *world) completeOrder(o *modelOrder) {
	var r refusals
	r.when(o.status != order.Paid && o.status != order.Completed, "wrong_status")
	r.when(o.unshipped(), "not_shipped")
	if _, ok := expect[order.Order](w, r, "/v1/orders/"+o.number+"/complete", nil); ok && w.now().Before(o.dueAt) {
		o.confirmed = true
		o.dueAt = w.now()
	}
}

func (w *world) openPaymentsOf(o *modelOrder) []*modelPayment {
	return filter(w.payments, func(p *modelPayment) bool { return p.order == o && !ended(p.status) })
}

// cancelOrder cancels an order. If a payment is open, the service asks the channel first,
// and may learn that the order is paid or get no answer.
func (w *world) cancelOrder(o *modelOrder) {
	path := "/v1/orders/" + o.number + "/cancel"
	if len(w.openPaymentsOf(o)) == 0 {
		var r refusals
		r.when(o.paid, "wrong_status")
		expect[order.Order](w, r, path, nil)
		return
	}
	status, answer := w.call(http.MethodPost, path, nil)
	w.followFeed()
	switch {
	case o.paid:
		w.checkRefusal(refusals{"wrong_status"}, parse[api.Problem](w, answer))
	case o.abandoned():
		require.Equal(w.t, http.StatusOK, status, "%s", answer)
	default:
		w.checkRefusal(refusals{"channel_unavailable"}, parse[api.Problem](w, answer))
	}
}

func (o *modelOrder) applyEvent(w *world, _ string, data []byte) {
	theirs := parse[order.Order](w, data)
	o.status = theirs.Status
	w.followDelivery(o, theirs)
	switch o.status {
	case order.Expired:
		require.False(w.t, w.now().Before(o.dueAt), "%s expired early", o.number)
		fallthrough
	case order.Cancelled:
		require.False(w.t, o.paid, "%s is paid and %s", o.number, o.status)
		require.Empty(w.t, w.openPaymentsOf(o), "%s is %s with a payment open", o.number, o.status)
		o.campaign.Stock += o.quantity
		if o.part.account != nil {
			w.freeze(o.part.account, -o.part.amount)
			o.part.usage.amount = 0
		}
	case order.Completed:
		o.completedAt = theirs.CompletedAt
		require.False(w.t, o.completedAt.After(o.dueAt), "%s completed late", o.number)
	default:
	}
}

// commissionChanged requires that nothing becomes settleable before its order's freeze has run out.
func (w *world) commissionChanged(status string, change order.StatusChange) {
	if o, ofOrder := w.byNumber[change.OrderNumber].(*modelOrder); ofOrder && status == string(order.Settleable) {
		require.False(w.t, o.completedAt.IsZero() || w.now().Before(o.completedAt.Add(o.freeze)), "%s was unfrozen early", change.Number)
	}
}
