package payment

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

func TestWhenCollectedMoneyIsASurplus(t *testing.T) {
	for _, c := range []struct {
		name      string
		status    Status
		collected money.Fen
		want      Surplus
	}{
		{"the ¥100.00 that was asked for", Processing, 100_00, ""},
		{"paid before the checkout was saved", Created, 100_00, ""},
		{"one fen too little", Processing, 99_99, WrongAmount},
		{"one fen too much", Processing, 100_01, WrongAmount},
		{"paid after it was closed", Closed, 100_00, Late},
		{"paid after it had failed", Failed, 100_00, Late},
		{"both late and wrong waits for a person", Closed, 99_99, WrongAmount},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := Payment{Header: Header{Status: c.status, Amount: 100_00}}
			require.Equal(t, c.want, p.surplusFor(c.collected))
		})
	}
}

func TestOnlyACallbackOfSuccessIsBelieved(t *testing.T) {
	for _, c := range []struct {
		name     string
		status   Status
		reported channel.State
		want     callbackAction
	}{
		{"paid", Processing, channel.Succeeded, bookPayment},
		{"paid after it was closed", Closed, channel.Succeeded, bookPayment},
		{"paid, a second time", Succeeded, channel.Succeeded, ignoreCallback},
		{"closed may be older than a success", Processing, channel.Closed, queryNow},
		{"failed may be older than a success", Processing, channel.Failed, queryNow},
		{"still waiting for the payer", Processing, channel.Pending, ignoreCallback},
		{"closed at both ends", Closed, channel.Closed, ignoreCallback},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := Payment{Header: Header{Status: c.status}}
			require.Equal(t, c.want, p.actionOnCallback(c.reported))
		})
	}
}

func TestPaymentExpiry(t *testing.T) {
	const week = 7 * 24 * time.Hour
	for _, c := range []struct {
		name      string
		requested time.Time
		want      time.Time // zero if the request is refused
	}{
		{"the default of 30 minutes", time.Time{}, now.Add(30 * time.Minute)},
		{"a minute", now.Add(time.Minute), now.Add(time.Minute)},
		{"under a minute", now.Add(59 * time.Second), time.Time{}},
		{"7 days", now.Add(week), now.Add(week)},
		{"over 7 days", now.Add(week + time.Second), time.Time{}},
		{"cut to whole seconds", now.Add(90*time.Second + 999*time.Millisecond), now.Add(90 * time.Second)},
	} {
		t.Run(c.name, func(t *testing.T) {
			got, err := paymentExpiry(now, c.requested, 30*time.Minute)
			require.Equal(t, c.want, got)
			require.Equal(t, c.want.IsZero(), refusedField(err) == "expires_at")
		})
	}
}

func TestPaymentExpiresWithItsOrder(t *testing.T) {
	for _, c := range []struct {
		name            string
		orderLeft, want time.Duration
	}{
		{"the order outlives the payment's 30 minutes", time.Hour, 30 * time.Minute},
		{"the order ends first", 10 * time.Minute, 10 * time.Minute},
		{"the order has less left than the channels' minute", 20 * time.Second, 61 * time.Second},
	} {
		t.Run(c.name, func(t *testing.T) {
			require.Equal(t, now.Add(c.want), orderPaymentExpiry(now, now.Add(30*time.Minute), now.Add(c.orderLeft)))
		})
	}
}

func TestWhenAPaymentNeedsACheckout(t *testing.T) {
	for _, c := range []struct {
		name   string
		change func(*Payment)
		want   bool
	}{
		{"its checkout is 5 minutes old", func(*Payment) {}, true},
		{"its checkout is 4 minutes old", func(p *Payment) { p.SentAt = now.Add(-4 * time.Minute) }, false},
		{"it has no checkout", func(p *Payment) { p.Checkout = nil }, true},
		{"it expires now", func(p *Payment) { p.ExpiresAt = now }, false},
		{"the caller has asked to close it", func(p *Payment) { p.CloseRequested = true }, false},
		{"it is paid", func(p *Payment) { p.Status = Succeeded }, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := Payment{
				Header:    Header{Status: Processing, SentAt: now.Add(-5 * time.Minute)},
				Checkout:  &channel.Checkout{QRCode: "code"},
				ExpiresAt: now.Add(time.Hour),
			}
			c.change(&p)
			require.Equal(t, c.want, p.needsCheckout(now))
		})
	}
}

func TestRefundsNeverExceedWhatWasPaid(t *testing.T) {
	paid := Header{Status: Succeeded}
	for _, c := range []struct {
		name    string
		payment Payment
		amount  money.Fen
		code    string
	}{
		{"all of ¥100.00", Payment{Header: paid, Paid: 100_00}, 100_00, ""},
		{"¥50.00 after ¥30.00 refunded and ¥20.00 under way", Payment{Header: paid, Paid: 100_00, Refunded: 30_00, Refunding: 20_00}, 50_00, ""},
		{"one fen more than that", Payment{Header: paid, Paid: 100_00, Refunded: 30_00, Refunding: 20_00}, 50_01, "exceeds_original"},
		{"not paid yet", Payment{Header: Header{Status: Processing}}, 1, "wrong_status"},
		{"it paid an order", Payment{Header: paid, Paid: 100_00, OrderNumber: "OR1"}, 1, "not_refundable"},
		{"its order did not accept it", Payment{Header: paid, Paid: 99_00, OrderNumber: "OR1", Surplus: WrongAmount}, 99_00, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			require.Equal(t, c.code, fault.Code(c.payment.checkRefund(c.amount)))
		})
	}
}
