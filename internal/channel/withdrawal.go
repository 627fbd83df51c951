package channel

import (
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

// WeChat Pay's limits on a sub-merchant's withdrawal.
const (
	MaxWithdrawal money.Fen = 800_000_000_00
	// WithdrawalGuard is how long a number guards against repeats. A later repeat is paid again.
	WithdrawalGuard = 6 * 24 * time.Hour
	// WithdrawalQueryWindow is how far back a query looks. NotFound proves nothing about an older withdrawal.
	WithdrawalQueryWindow = 90 * 24 * time.Hour
)

// Withdrawer is a Client that can read its sub-merchants' balances, and pay them out to those sub-merchants' own banks.
// Client's rules hold for it, except that a number may be sent again only within [WithdrawalGuard].
type Withdrawer interface {
	// WithdrawsForSubMerchants reports whether the merchant account may use the other methods.
	WithdrawsForSubMerchants() bool
	// QuerySubMerchantBalance asks what a sub-merchant has in their basic account now.
	QuerySubMerchantBalance(ctx context.Context, subMerchant string) (Balance, error)
	// Withdraw asks for a withdrawal. Its result is Pending, and has only the numbers.
	Withdraw(ctx context.Context, withdrawal Withdrawal) (WithdrawalResult, error)
	// QueryWithdrawal asks how a withdrawal stands. It needs only the number and the sub-merchant.
	QueryWithdrawal(ctx context.Context, withdrawal Withdrawal) (WithdrawalResult, error)
}

// Balance is what a merchant has at a channel.
type Balance struct {
	Available money.Fen
	Pending   money.Fen // 不可用余额, such as what is held for sharing
}

// Withdrawal (二级商户提现) is money to be paid from a sub-merchant's balance to their settlement bank account.
type Withdrawal struct {
	Number      string // out_request_no
	SubMerchant string
	Amount      money.Fen
	Remark      string
}

// The states that only a withdrawal has.
const (
	Unaccepted State = "unaccepted" // the channel has noted the number, and does nothing until it is sent again
	Returned   State = "returned"   // it succeeded, and the bank then sent the money back to the balance (退票)
)

// WithdrawalResult is what the channel reports about a withdrawal.
type WithdrawalResult struct {
	Number        string
	SubMerchant   string
	State         State // Unaccepted, Pending, Succeeded, Failed, Closed or Returned
	ChannelNumber string
	Amount        money.Fen // 0 where the message leaves it out, like the fields below
	CreatedAt     time.Time
	UpdatedAt     time.Time
	Reason        string
	Bank          string
	BankAccount   string // its last four digits
}

// Bar is a reason why a channel withdraws nothing for a sub-merchant until they have put it right.
type Bar string

// The bars.
const (
	NoBankAccount         Bar = "no_bank_account"
	BankAccountUnverified Bar = "bank_account_unverified"
	WithdrawalsOff        Bar = "withdrawals_off"
	WithdrawalsFrozen     Bar = "withdrawals_frozen"
)

// BarError is a refusal that comes from a Bar.
type BarError struct {
	Bar     Bar
	Refusal *Error
}

// Error returns the refusal's text.
func (e *BarError) Error() string { return e.Refusal.Error() }

// Unwrap returns the refusal, which has the reason.
func (e *BarError) Unwrap() error { return e.Refusal }
