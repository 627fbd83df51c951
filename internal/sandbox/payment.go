package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
)

// Payment is an order as its channel knows it, with its refunds and its profit sharing.
type Payment struct {
	books.Payment
	SubOrders []string `json:"sub_orders,omitempty" doc:"Their numbers, if it is a combined order (合单). Its amounts are their sums, and each has its own refunds and shares."`
	Refunds   []Refund `json:"refunds"`
	Shares    []Share  `json:"shares" doc:"Its shares and releases, a line for each receiver."`
	Returns   []Share  `json:"returns"`

	Subsidies []Subsidy       `json:"subsidies,omitempty" doc:"Its subsidies (补差) and their returns."`
	Shipment  *books.Shipment `json:"shipment,omitempty" doc:"If it was made in the mini-program that must report its shipments."`
}

// Payment reads a payment from the channel's books.
func (s *Sandbox) Payment(ctx context.Context, number string) (p Payment, err error) {
	err = s.books.Snapshot(ctx, func(tx *db.Tx) error {
		p.Payment, err = books.NamedPayment(ctx, tx, number)
		if err != nil {
			return err
		}
		if p.CombinedNumber != "" && strings.HasSuffix(":"+number, ":"+p.CombinedNumber) {
			p, err = combinedPayment(ctx, tx, p.Payment)
			return err
		}
		p.Refunds, err = books.RefundsOf(ctx, tx, p.Payment)
		if err != nil {
			return fmt.Errorf("list the refunds of %s: %w", number, err)
		}
		lines, err := books.SharesOf(ctx, tx, p.Payment)
		if err != nil {
			return fmt.Errorf("list the shares of %s: %w", number, err)
		}
		p.Shares = lines.Of(KindShare, KindRelease)
		p.Returns = lines.Of(KindReturn)
		p.Shipment, err = books.ShipmentOf(ctx, tx, p.Payment)
		if err != nil {
			return err
		}
		p.Subsidies, err = books.SubsidiesOf(ctx, tx, p.Payment)
		if err != nil {
			return fmt.Errorf("list the subsidies of %s: %w", number, err)
		}
		return nil
	})
	return p, err
}

// combinedPayment shows the combined order of a sub-order as one payment.
func combinedPayment(ctx context.Context, q db.Querier, first books.Payment) (Payment, error) {
	subOrders, err := books.SubOrders(ctx, q, first.Merchant, first.CombinedNumber)
	if err != nil {
		return Payment{}, err
	}
	whole := books.Payment{
		Number: first.CombinedNumber, Channel: first.Channel, Merchant: first.Merchant, AppID: first.AppID, Method: first.Method,
		Payer: first.Payer, NotifyURL: first.NotifyURL, Status: first.Status, FeeRate: first.FeeRate,
		CreatedAt: first.CreatedAt, ExpiresAt: first.ExpiresAt, OpenedAt: first.OpenedAt, PaidAt: first.PaidAt,
	}
	var numbers []string
	for _, p := range subOrders {
		numbers = append(numbers, p.Number)
		whole.Amount += p.Amount
		whole.Coupon += p.Coupon
		whole.Fee += p.Fee
		whole.Refunded += p.Refunded
		whole.Frozen += p.Frozen
	}
	return Payment{Payment: whole, SubOrders: numbers, Refunds: []Refund{}, Shares: []Share{}, Returns: []Share{}}, nil
}

// Paying says how a buyer pays. The zero value pays in full and in time, with one callback.
type Paying struct {
	Sending
	Late           bool      `json:"late,omitempty" doc:"Pay although the order has expired or been closed."`
	Amount         money.Fen `json:"amount,omitempty" minimum:"0" doc:"Make the channel's order total differ from the one that was asked for."`
	Coupon         money.Fen `json:"coupon,omitempty" minimum:"0" doc:"The part of the total that a coupon covers."`
	MerchantCoupon bool      `json:"merchant_coupon,omitempty" doc:"The merchant bears the coupon (NOCASH, 商家优惠), and receives that much less."`
}

// Pay plays the buyer, and returns after the callbacks have been answered.
// Paying again moves no money, and sends the same callback again.
// A combined order is paid whole. Amount and coupon are then for the sub-order that is named, or else the first.
func (s *Sandbox) Pay(ctx context.Context, number string, paying Paying) ([]Delivery, error) {
	find, err := s.paymentFinder(ctx, number)
	if err != nil {
		return nil, err
	}
	return s.notifier.Raise(ctx, paying.Sending, func(tx *books.Tx) (Callback, error) {
		p, err := find(tx)
		if err != nil {
			return Callback{}, err
		}
		if p.Status == Succeeded {
			return tx.SuccessCallback(ctx, p)
		}
		p.Amount = cmp.Or(paying.Amount, p.Amount)
		p.Coupon = paying.Coupon
		p.MerchantCoupon = paying.MerchantCoupon
		switch {
		case p.Amount < 0 || p.Amount > books.MaxPayment:
			return Callback{}, fault.AmountOutOfRange("amount", 1, books.MaxPayment)
		case p.Coupon < 0 || p.Coupon >= p.Amount:
			return Callback{}, fault.BadField("coupon", couponTooLarge.With())
		case !paying.Late && !payable(tx, p):
			return Callback{}, fault.Refuse("payment_closed", paymentClosed.With(reason.Text(p.Number)))
		}
		return tx.Pay(ctx, &p)
	})
}

func payable(tx *books.Tx, p books.Payment) bool {
	return p.Status == Waiting && tx.At.Before(p.ExpiresAt)
}

// Scan plays a buyer who opens a payment and does not pay. From then on Alipay admits that the trade exists.
func (s *Sandbox) Scan(ctx context.Context, number string) (Payment, error) {
	find, err := s.paymentFinder(ctx, number)
	if err != nil {
		return Payment{}, err
	}
	err = s.books.Change(ctx, func(tx *books.Tx) error {
		p, err := find(tx)
		if err != nil {
			return err
		}
		if !payable(tx, p) {
			return fault.Refuse("payment_closed", paymentEnded.With(reason.Text(p.Number)))
		}
		return tx.OpenPayment(ctx, &p)
	})
	if err != nil {
		return Payment{}, err
	}
	return s.Payment(ctx, number)
}

// Notice is a callback about a payment, which need not match where the payment stands now.
type Notice struct {
	Sending
	Says Status `json:"says" enum:"waiting,succeeded,finished,closed,failed" example:"closed" doc:"finished is Alipay's TRADE_FINISHED, and failed is WeChat's PAYERROR."`
}

var callbackStatuses = map[channel.Name][]Status{
	channel.WeChat: {Waiting, Succeeded, Closed, Failed},
	channel.Alipay: {Waiting, Succeeded, Closed, Finished},
}

// Notify sends a new callback about a payment and leaves its status alone, so that a test
// can play a stale callback. Only a paid payment can be said to have succeeded or finished.
func (s *Sandbox) Notify(ctx context.Context, number string, notice Notice) ([]Delivery, error) {
	find, err := s.paymentFinder(ctx, number)
	if err != nil {
		return nil, err
	}
	return s.notifier.Raise(ctx, notice.Sending, func(tx *books.Tx) (Callback, error) {
		p, err := find(tx)
		if err != nil {
			return Callback{}, err
		}
		switch {
		case !slices.Contains(callbackStatuses[p.Channel], notice.Says):
			return Callback{}, fault.NotOneOf("says", callbackStatuses[p.Channel]...)
		case (notice.Says == Succeeded || notice.Says == Finished) && p.Status != Succeeded:
			return Callback{}, fault.Refuse("not_paid", payItFirst.With(reason.Text(p.Number)))
		default:
			return tx.RaisePaymentCallback(ctx, p, notice.Says)
		}
	})
}

// paymentFinder returns a way to find a payment inside a transaction. If no channel has
// heard of it, the finder opens its Alipay checkout, which is asked for here, outside.
func (s *Sandbox) paymentFinder(ctx context.Context, number string) (func(*books.Tx) (books.Payment, error), error) {
	var checkout string
	if _, err := books.NamedPayment(ctx, s.books, number); fault.Code(err) == "not_found" && s.options.Checkout != nil {
		checkout, err = s.options.Checkout(ctx, number)
		if err != nil {
			return nil, err
		}
	}
	return func(tx *books.Tx) (books.Payment, error) {
		p, err := books.NamedPayment(ctx, tx, number)
		switch {
		case fault.Code(err) != "not_found":
			return p, err
		case checkout != "":
			return s.alipay.ReadCheckout(ctx, tx, checkout)
		case s.options.Checkout == nil:
			return p, fault.New(fault.NotFound, "not_found", paymentNotOpened.With(reason.Text(number), reason.Text(AlipayGateway)))
		default:
			return p, err
		}
	}, nil
}
