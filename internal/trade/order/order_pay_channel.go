package order

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// Offer implements payment.Orders. It refuses a payment that its order cannot take,
// and otherwise says through which merchant accounts the order can be paid.
func (s *Service) Offer(ctx context.Context, tx *db.Tx, p *payment.Payment) (payment.Offer, error) {
	o, err := lockOrder(ctx, tx, p.Application, p.OrderNumber)
	if fault.From(err) != nil {
		return payment.Offer{}, refuseUnknownOrder(p.OrderNumber)
	}
	if err != nil {
		return payment.Offer{}, err
	}
	if err := o.checkPayable(tx.Now()); err != nil {
		return payment.Offer{}, err
	}
	list, err := loadEarners(ctx, tx, &o)
	if err != nil {
		return payment.Offer{}, err
	}

	// The payer's address and device may not be those from which the order was placed, so both are checked.
	asPlaced := newPurchase(&o, list, "")
	asPaid := asPlaced
	asPaid.metadata = p.Metadata
	if err := s.checkPaying(ctx, tx, &o, asPlaced, asPaid); err != nil {
		return payment.Offer{}, err
	}

	collector := func(m payment.Merchant, fee money.Fen) (payment.Collection, payment.Verdict) {
		return collectorAt(m, p.Method, fee, &o, list, tx.Now())
	}
	return payment.Offer{Due: o.Due, Until: o.DueAt, Collector: collector}, nil
}

var verdicts = map[split.Obstacle]payment.Verdict{
	split.NotSuppliers:         payment.NotSuppliers,
	split.HelperCannotReceive:  payment.HelperCannotReceive,
	split.InviterCannotReceive: payment.InviterCannotReceive,
	split.NeedsSubsidy:         payment.NeedsSubsidy,
	split.FeeTooHigh:           payment.FeeTooHigh,
	split.OverShareCap:         payment.OverShareCap,
}

// collectorAt says how an order is collected through a merchant account, or else gives the verdict against that account.
func collectorAt(m payment.Merchant, method channel.Method, fee money.Fen, o *Order, list earners, now time.Time) (payment.Collection, payment.Verdict) {
	collector, collects := list.of(split.Supplier).Collector(m.Name)
	rules := m.Client.SharingRules(method)
	route := split.Route{
		SupplierCollects: collects,
		OwnAccount:       m.PlatformReceiver == nil,
		Fee:              fee,
		FeeSource:        m.FeeSourceAt(now),
		Cap:              rules.Cap,
		MaxSubsidy:       rules.MaxSubsidy,
	}
	for _, e := range list {
		if e.leader.Receiver(m, collector.SubMerchant) == nil {
			route.CannotReceive = append(route.CannotReceive, e.role)
		}
	}
	obstacle := route.Obstacle(o.sale())
	if obstacle != split.NoObstacle {
		return payment.Collection{}, verdicts[obstacle]
	}
	return payment.Collection{SubMerchant: collector.SubMerchant, Subsidy: route.Subsidy(o.sale())}, ""
}

// Unwanted implements payment.Orders. It says why a payment's order no longer wants the money, or nothing.
func (s *Service) Unwanted(ctx context.Context, p *payment.Payment) (reason.Reason, error) {
	o, err := s.FindOrder(ctx, p.Application, p.OrderNumber)
	if err != nil {
		return reason.Reason{}, err
	}
	switch {
	case o.Status != Unpaid:
		return unwantedByStatus.With(reason.Term(o.Status)), nil
	case o.Cancelling != "":
		return unwantedByCancel.With(), nil
	default:
		return reason.Reason{}, nil
	}
}

// Paid implements payment.Orders. It books each payment to its order, or says why it is a surplus.
// The channel's time of payment decides whether an unpaid order takes the money, however late we hear of it.
func (s *Service) Paid(ctx context.Context, tx *db.Tx, payments []payment.PaidPayment) ([]payment.OrderBooking, error) {
	keys, err := ordersOfPayments(ctx, tx, payments)
	if err != nil {
		return nil, err
	}
	funds, err := lockFunds(ctx, tx, keys...)
	if err != nil {
		return nil, err
	}
	orders, err := ordersByKey(ctx, tx, keys)
	if err != nil {
		return nil, err
	}

	escrows := map[string]string{} // by merchant account
	taken := make([]payment.OrderBooking, len(payments))
	for i, paid := range payments {
		o := orders[paid.OrderNumber]
		if err := wakeCancellations(ctx, tx, o); err != nil {
			return nil, err
		}
		switch {
		case o.Status == Cancelled, o.Status == Expired:
			taken[i].Surplus = payment.Late
		case o.Status != Unpaid:
			taken[i].Surplus = payment.AlreadyPaid
		case o.paidTooLate(paid.Payment):
			taken[i].Surplus = payment.Late
		default:
			taken[i].Posting, err = s.collectFromChannel(ctx, tx, o, funds[o.Key], paid, escrows)
			if err != nil {
				return nil, err
			}
			taken[i].Beside, err = s.captureWalletPart(ctx, tx, funds[o.Key], o.Metadata)
			if err != nil {
				return nil, err
			}
		}
	}
	return taken, nil
}

func ordersOfPayments(ctx context.Context, tx *db.Tx, payments []payment.PaidPayment) ([]Key, error) {
	numbers := make([]string, len(payments))
	for i, paid := range payments {
		numbers[i] = paid.OrderNumber
	}
	located, err := idempotency.Locate(ctx, tx, numbers...)
	if err != nil {
		return nil, fmt.Errorf("look up the payments' orders: %w", err)
	}
	keys := make([]Key, len(numbers))
	for i, number := range numbers {
		keys[i] = Key(located[number])
	}
	return keys, nil
}

// paidTooLate reports whether the channel took the money after the order's time and the payment's were both up.
// A payment that is started in the order's last minute outlasts the order.
func (o Order) paidTooLate(p *payment.Payment) bool {
	return p.SucceededAt.After(o.DueAt) && p.SucceededAt.After(p.ExpiresAt)
}

// collectFromChannel saves a locked order as paid, with its money held at the channel. The caller must post
// what it returns. It remembers escrow accounts in escrows, so that a batch looks each up once.
func (s *Service) collectFromChannel(
	ctx context.Context, tx *db.Tx, o *Order, f *orderFunds, paid payment.PaidPayment, escrows map[string]string,
) (ledger.Posting, error) {
	merchant, err := s.Payments.Merchant(paid.MerchantAccount)
	if err != nil {
		return ledger.Posting{}, err // it names the merchant account
	}
	if escrows[merchant.Name] == "" {
		escrows[merchant.Name], err = s.escrowAccount(ctx, tx, merchant)
		if err != nil {
			return ledger.Posting{}, err
		}
	}
	funding := Funding{
		Payment:         paid.Number,
		Channel:         paid.Channel,
		MerchantAccount: paid.MerchantAccount,
		SubMerchant:     paid.SubMerchant,
		ChannelNumber:   paid.ChannelNumber,
		Method:          paid.Method,
		MiniProgram:     shippingAppOf(merchant, paid.Method, paid.AppID),
		Fee:             paid.RateBP.Of(paid.Paid-paid.MerchantCoupon, money.HalfUp), // the channels charge on what they settle
		FeeSource:       paid.FeeSource,
		Subsidy:         paid.Subsidy,
		Escrow:          escrows[merchant.Name],
		Transaction:     s.Ledger.PostingNumber(paid.Number),
		PaidAt:          paid.SucceededAt,
	}
	funding.setCoupon(paid.MerchantCoupon, merchant)
	parts := o.Parts.AtChannel(o.AccountAmount).LessCoupon(funding.Coupon, funding.CouponBearer)
	escrow := split.NewEscrow(parts, funding.Fee, funding.FeeSource)
	f.actor = paid.Actor
	f.markFunded(funding)
	f.bearCoupon(funding.Coupon)
	f.Held = escrow.Held
	f.PlatformDue = escrow.PlatformDue
	f.addPaid(split.Supplier, -escrow.Advanced)
	f.Deadline = paid.SucceededAt.Add(merchant.Client.SharingRules(paid.Method).HeldFor)

	if err := saveRecords(ctx, tx, f); err != nil {
		return ledger.Posting{}, err
	}
	if err := changeStatus(ctx, tx, o, o.paid(funding, tx.Now(), s.CompleteAfter)); err != nil {
		return ledger.Posting{}, err
	}
	// What the platform's own fee account pays is booked from the bill, like the fee of any other payment.
	fee := split.FeeInOrder(funding.Fee, funding.FeeSource)
	costLegs := slices.Concat(
		ledger.Pair(s.Ledger.Platform.ChannelFees, funding.Escrow, fee, ledger.ChannelFee),
		s.couponLegs(f, funding.Coupon),
		ledger.Pair(funding.Escrow, s.accountOf(f, split.Supplier), escrow.Advanced, ledger.Advance),
	)
	return s.paymentPosting(f, paid.Number, funding.Escrow, costLegs...), nil
}

// orderPaidBy returns the key of the order that a payment has paid. If there is none, the error wraps db.ErrNoRows.
func orderPaidBy(ctx context.Context, q db.Querier, paymentNumber string) (Key, error) {
	key, err := db.One[Key](ctx, q, `SELECT shard_key AS leader_id, id FROM directory WHERE number = (
		SELECT order_number FROM payments`+idempotency.ByNumber("payments")+` AND status = 'succeeded' AND surplus = '')`, paymentNumber)
	if err != nil {
		return Key{}, fmt.Errorf("find the order that payment %s paid: %w", paymentNumber, err)
	}
	return key, nil
}
