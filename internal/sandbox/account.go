package sandbox

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"strconv"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
)

// Accounts lists every merchant's money at the channels.
func (s *Sandbox) Accounts(ctx context.Context) ([]Account, error) { return s.books.Accounts(ctx) }

// Account reads one account. The merchant is WeChat's mchid or sub_mchid, Alipay's seller id,
// or the account of a receiver of shares, as it was added.
func (s *Sandbox) Account(ctx context.Context, merchant string, purse Purse) (Account, error) {
	return books.FindAccount(ctx, s.books, merchant, purse)
}

var merchantID = regexp.MustCompile(`^\d{8,10}$`)

// EnrolSubMerchant gives the 收付通 platform a sub-merchant with that id, or with a new one if id is empty.
// Enrolling one again changes nothing.
func (s *Sandbox) EnrolSubMerchant(ctx context.Context, id string) (Account, error) {
	return s.enrol(ctx, s.keys.WeChat.Platform.ID, id)
}

// EnrolWithProvider is [Sandbox.EnrolSubMerchant] for the ordinary service provider.
func (s *Sandbox) EnrolWithProvider(ctx context.Context, id string) (Account, error) {
	return s.enrol(ctx, s.keys.WeChat.Provider.ID, id)
}

func (s *Sandbox) enrol(ctx context.Context, partner, id string) (account Account, err error) {
	if id != "" && !merchantID.MatchString(id) {
		return account, fault.BadField("merchant", notMerchantNumber.With())
	}
	err = s.books.Change(ctx, func(tx *books.Tx) error {
		wanted := subMerchantOf(partner, cmp.Or(id, strconv.FormatInt(1_600_000_000+tx.NextSerial(), 10)))
		if err := tx.OpenAccount(ctx, wanted); err != nil {
			return err
		}
		account, err = books.FindAccount(ctx, tx, wanted.Merchant, BasicPurse)
		if err != nil {
			return err
		}
		if account.Platform == "" {
			return fault.Refuse("merchant_exists", directMerchant.With(reason.Text(id)))
		}
		if account.Platform != partner {
			return fault.Refuse("merchant_exists", othersSubMerchant.With(reason.Text(id), reason.Text(account.Platform)))
		}
		return nil
	})
	return account, err
}

// maxTopUp leaves room under [money.Max] for whatever else an account is credited with.
const maxTopUp money.Fen = 1e15

// TopUp moves money from the merchant's bank into an account.
func (s *Sandbox) TopUp(ctx context.Context, merchant string, purse Purse, amount money.Fen) (Account, error) {
	return s.moveToOrFromBank(ctx, merchant, purse, amount, 1)
}

// Withdraw moves money from an account to the merchant's bank, so that a test can play a lack of funds.
func (s *Sandbox) Withdraw(ctx context.Context, merchant string, purse Purse, amount money.Fen) (Account, error) {
	return s.moveToOrFromBank(ctx, merchant, purse, amount, -1)
}

func (s *Sandbox) moveToOrFromBank(ctx context.Context, merchant string, purse Purse, amount, sign money.Fen) (account Account, err error) {
	if amount <= 0 {
		return account, fault.NotPositive("amount")
	}
	err = s.books.Change(ctx, func(tx *books.Tx) error {
		account, err = books.FindAccount(ctx, tx, merchant, purse)
		if err != nil {
			return err
		}
		if sign > 0 && amount > maxTopUp-account.Balance {
			return fault.BadField("amount", balanceTooHigh.With(reason.Yuan(maxTopUp)))
		}
		return tx.Bank(ctx, merchant, purse, sign*amount)
	})
	switch {
	case errors.Is(err, books.ErrInsufficientFunds):
		return Account{}, fault.Refuse("insufficient_funds", tooLittleToTake.With(reason.Yuan(amount))).Short(amount, account.Balance-account.Frozen)
	case errors.Is(err, money.ErrOverflow):
		return Account{}, fault.BadField("amount", tooLarge.With())
	}
	account.Balance += sign * amount
	return account, err
}
