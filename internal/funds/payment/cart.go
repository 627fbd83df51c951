package payment

import (
	"context"
	"fmt"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
)

// cart (合单) is the payments that share one checkout: one for each order, as the request listed them. It is never empty.
//
// A cart has a number among the payments', but no row and no money of its own, so whatever sums, refunds
// or reconciles payments need not know of it. Its payments are locked together and change their status together.
type cart []*Payment

// CartPayment (子单) is one order's own payment in a cart.
type CartPayment struct {
	Number        string    `json:"number" doc:"Refunds, shares and the channel's bills go by this number."`
	Order         string    `json:"order"`
	Amount        money.Fen `json:"amount"`
	Status        Status    `json:"status" enum:"created,processing,succeeded,failed,closed"`
	Surplus       Surplus   `json:"surplus,omitempty" enum:"late,already_paid,wrong_amount" doc:"Set if its order did not take the money."`
	SubMerchant   string    `json:"sub_merchant"`
	ChannelNumber string    `json:"channel_number,omitempty"`
}

// copiesOf returns payments to work on, so that the originals still show what was read.
func copiesOf(stored []Payment) []*Payment {
	copies := make([]*Payment, len(stored))
	for i, p := range stored {
		copies[i] = &p
	}
	return copies
}

func (c cart) number() string { return c[0].Cart }

// payment returns the cart's payment with that number, or else the whole cart.
func (c cart) payment(number string) Payment {
	i := slices.IndexFunc(c, func(p *Payment) bool { return p.Number == number })
	if i < 0 {
		return c.asPayment()
	}
	return *c[i]
}

// asPayment shows the cart as its caller asked for it: as one payment, of the sum.
func (c cart) asPayment() Payment {
	first := c[0]
	whole := Payment{
		Header: Header{
			Number:          first.Cart,
			Application:     first.Application,
			Reference:       first.Reference,
			Status:          first.Status,
			Channel:         first.Channel,
			MerchantAccount: first.MerchantAccount,
			Reason:          first.Reason,
			LastError:       first.LastError,
			Actor:           first.Actor,
			CreatedAt:       first.CreatedAt,
			UpdatedAt:       first.UpdatedAt,
			SucceededAt:     first.SucceededAt,
		},
		Description: first.Description,
		Method:      first.Method,
		AppID:       first.AppID,
		Payer:       first.Payer,
		Checkout:    first.Checkout,
		Routing:     slices.Clone(first.Routing),
		Metadata:    first.Metadata,
		Surplus:     first.Surplus,
		ExpiresAt:   first.ExpiresAt,
	}
	for i := range whole.Routing {
		whole.Routing[i].Fee = 0
	}
	for _, p := range c {
		whole.addCartPayment(p)
	}
	return whole
}

// addCartPayment lists one of a cart's payments in the whole, and adds it to the sums.
func (p *Payment) addCartPayment(part *Payment) {
	p.Payments = append(p.Payments, CartPayment{
		Number:        part.Number,
		Order:         part.OrderNumber,
		Amount:        part.Amount,
		Status:        part.Status,
		Surplus:       part.Surplus,
		SubMerchant:   part.SubMerchant,
		ChannelNumber: part.ChannelNumber,
	})
	p.Amount += part.Amount
	p.Subsidy += part.Subsidy
	p.Paid += part.Paid
	p.MerchantCoupon += part.MerchantCoupon
	p.Refunded += part.Refunded
	p.Refunding += part.Refunding
	for i, candidate := range part.Routing {
		p.Routing[i].Fee += candidate.Fee
	}
	if part.Surplus == "" {
		p.Surplus = "" // a cart is a surplus only if all of it is
	}
	// Statuses differ only if the cart was given up, and the channel then collected some of its numbers. See failIfOtherOrders.
	if p.Status == Succeeded && part.Status != Succeeded {
		p.Status = part.Status
		p.Reason = part.Reason
	}
}

func (c cart) forChannel() channel.Cart {
	asked := channel.Cart{Number: c.number()}
	for _, p := range c {
		asked.Payments = append(asked.Payments, p.forChannel())
	}
	return asked
}

// combinerOf returns the account's client, if the account can collect carts.
func combinerOf(m Merchant) (channel.Combiner, bool) {
	combiner, ok := m.Client.(channel.Combiner)
	return combiner, ok && combiner.CombinesPayments()
}

func (s *Service) combinerFor(c cart) (channel.Combiner, error) {
	m, err := s.Merchant(c[0].MerchantAccount)
	if err != nil {
		return nil, err
	}
	combiner, ok := combinerOf(m)
	if !ok {
		return nil, fault.New(fault.Unavailable, "merchant_account_missing", cartsNoLonger.With(reason.Quoted(m.Name)))
	}
	return combiner, nil
}

// loadCart loads a cart of any application.
func loadCart(ctx context.Context, q db.Querier, number string) (cart, error) {
	stored, err := db.All[Payment](ctx, q, payments.query+" WHERE r.cart <> '' AND r.cart = $1 ORDER BY r.id", number)
	if err != nil {
		return nil, fmt.Errorf("load cart %s: %w", number, err)
	}
	if len(stored) == 0 {
		return nil, fault.Missing("payment", number)
	}
	return copiesOf(stored), nil
}

// findCart loads a cart for a caller, to whom another application's cart does not exist.
func findCart(ctx context.Context, q db.Querier, application, number string) (cart, error) {
	c, err := loadCart(ctx, q, number)
	if err != nil {
		return nil, err
	}
	if c[0].Application != application {
		return nil, fault.Missing("payment", number)
	}
	return c, nil
}

// paymentsOfCarts returns the numbers of the payments in some carts.
func paymentsOfCarts(ctx context.Context, q db.Querier, carts ...string) ([]string, error) {
	if len(carts) == 0 {
		return nil, nil
	}
	numbers, err := db.All[string](ctx, q, `SELECT number FROM payments WHERE cart <> '' AND cart = ANY($1)`, carts)
	if err != nil {
		return nil, fmt.Errorf("find the payments of carts %v: %w", carts, err)
	}
	return numbers, nil
}

// updateCart locks a cart, lets change alter it, and saves it, all in a transaction of its own.
func (s *Service) updateCart(ctx context.Context, number string, change func(*db.Tx, cart) error) (cart, error) {
	var after cart
	err := s.DB.Write(ctx, func(tx *db.Tx) error {
		numbers, err := paymentsOfCarts(ctx, tx, number)
		if err != nil {
			return err
		}
		stored, err := payments.lockAll(ctx, tx, numbers...)
		if err != nil {
			return err
		}
		after = copiesOf(stored)
		if err := change(tx, after); err != nil {
			return err
		}
		return savePayments(ctx, tx, stored, after)
	})
	if fault.Internal(err) != nil {
		return after, fmt.Errorf("update cart %s: %w", number, err)
	}
	return after, err
}

// savePayments saves locked payments, among which any cart is whole. A cart whose status is new gets its event after its payments'.
func savePayments(ctx context.Context, tx *db.Tx, before []Payment, after []*Payment) error {
	var changedCarts []string
	for i, p := range after {
		if err := payments.save(ctx, tx, before[i], p); err != nil {
			return err
		}
		if p.Cart != "" && p.Status != before[i].Status && !slices.Contains(changedCarts, p.Cart) {
			changedCarts = append(changedCarts, p.Cart)
		}
	}
	for _, number := range changedCarts {
		if err := cartAmong(after, number).emit(ctx, tx); err != nil {
			return err
		}
	}
	return nil
}

// cartAmong picks one cart out of some payments. It returns nil if the cart is not among them.
func cartAmong(locked []*Payment, number string) cart {
	var c cart
	for _, p := range locked {
		if p.Cart == number {
			c = append(c, p)
		}
	}
	return c
}

// emit gives the cart an event of its own type, so that a subscriber who adds up payments counts its money once.
func (c cart) emit(ctx context.Context, tx *db.Tx) error {
	whole := c.asPayment()
	eventType := "cart." + whole.eventType()
	if err := event.Emit(ctx, tx, whole.Application, eventType, &whole); err != nil {
		return fmt.Errorf("emit %s for %s: %w", eventType, whole.Number, err)
	}
	return nil
}

// refuseRefundOfCart returns the error for a refund of a number that is no payment's, and may be a cart's.
func refuseRefundOfCart(ctx context.Context, q db.Querier, application, number string) error {
	if _, err := findCart(ctx, q, application, number); err != nil {
		return err
	}
	return fault.Refuse("not_refundable", cartNotRefundable.With(reason.Record(number))).About(number)
}
