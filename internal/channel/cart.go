package channel

import "context"

// MaxCartPayments is the most payments that one cart may have.
const MaxCartPayments = 50

// Combiner is a Client that can collect several payments with one checkout (合单支付). Client's rules hold for it.
// Such payments are placed, queried and closed only as a whole. Refunds and shares go by each payment's own numbers.
type Combiner interface {
	// CombinesPayments reports whether the merchant account may use the other methods.
	CombinesPayments() bool
	// CreateCart places a cart, and returns what the payer needs to pay it.
	CreateCart(ctx context.Context, cart Cart) (Checkout, error)
	// QueryCart asks how a cart stands.
	QueryCart(ctx context.Context, cart Cart) (CartResult, error)
	// CloseCart returns nil only if the cart can no longer be paid.
	CloseCart(ctx context.Context, cart Cart) error
}

// Cart (合单) is payments that the payer pays at once, all or none.
type Cart struct {
	Number   string    // combine_out_trade_no
	Payments []Payment // at least one; they have the same method, app, payer and expiry
}

// CartResult is what the channel reports about a cart.
type CartResult struct {
	Number   string
	State    State           // of every one of its payments
	Payments []PaymentResult // those that the channel has under the number, which may not be the ones asked about
}
