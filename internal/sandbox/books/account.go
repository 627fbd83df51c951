package books

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// OpeningBalance is what a merchant's account is topped up with when it opens: ¥10,000,000.
const OpeningBalance money.Fen = 10_000_000_00

// ErrInsufficientFunds reports that an account's available money does not cover a debit.
var ErrInsufficientFunds = errors.New("the merchant's available balance is too low")

// Purse tells a merchant's accounts apart.
type Purse string

// The purses.
const (
	BasicPurse     Purse = "basic"     // sales and refunds; Alipay's only one
	OperationPurse Purse = "operation" // pays WeChat transfers and subsidies
	FeePurse       Purse = "fees"      // pays the fees of a WeChat merchant that has opened it
)

// Account is money that a channel holds for a merchant, or for a receiver of shares.
type Account struct {
	Channel  channel.Name `json:"channel" example:"wechat"`
	Merchant string       `json:"merchant" example:"1900000001" doc:"WeChat's mchid, Alipay's seller id, or a receiver's account."`
	Platform string       `json:"platform,omitempty" doc:"The platform that a sub-merchant belongs to."`
	Purse    Purse        `json:"purse" enum:"basic,operation,fees"`
	Balance  money.Fen    `json:"balance" doc:"All of the money, frozen included."`
	Frozen   money.Fen    `json:"frozen" doc:"Held for profit sharing."`
}

var (
	selectAccount       = db.Select[Account]("sandbox_accounts")
	selectStoredAccount = db.Select[storedAccount]("sandbox_accounts")
)

// Accounts lists every account.
func (b *Books) Accounts(ctx context.Context) ([]Account, error) {
	return db.All[Account](ctx, b, selectAccount+` ORDER BY merchant, purse`)
}

type accountKey struct {
	merchant string
	purse    Purse
}

// heldAccount is an account that a commit has read. Its row is out of date until saveAccounts.
type heldAccount struct {
	Account
	stored    storedAccount
	changedOn time.Time
}

// storedAccount is an account's whole row.
type storedAccount struct {
	Account
	OpenedAt  time.Time
	ChangedOn time.Time // see closeDay
}

// FindAccount returns one account, or a not-found fault.
func FindAccount(ctx context.Context, q db.Querier, merchant string, purse Purse) (Account, error) {
	tx, inChange := q.(*Tx)
	if !inChange {
		stored, err := readAccount(ctx, q, merchant, purse)
		return stored.Account, err
	}
	key := accountKey{merchant, purse}
	if held := tx.accounts[key]; held != nil {
		return held.Account, nil
	}
	a, err := readAccount(ctx, tx, merchant, purse)
	if err != nil {
		return a.Account, err
	}
	tx.accounts[key] = &heldAccount{Account: a.Account, stored: a, changedOn: a.ChangedOn}
	return a.Account, nil
}

func readAccount(ctx context.Context, q db.Querier, merchant string, purse Purse) (storedAccount, error) {
	a, err := db.One[storedAccount](ctx, q, selectStoredAccount+` WHERE merchant = $1 AND purse = $2`, merchant, purse)
	return a, db.OrMissing(err, fault.New(fault.NotFound, "not_found", noSuchAccount.With(reason.Text(purse), reason.Quoted(merchant))))
}

// setAccount changes an account that the change has found.
func (p *pending) setAccount(a Account) {
	p.accounts[accountKey{a.Merchant, a.Purse}].Account = a
	p.postings++
}

func (p *pending) saveAccounts(ctx context.Context, tx *db.Tx) error {
	for _, a := range p.accounts {
		if a.Account == a.stored.Account {
			continue
		}
		err := tx.Send(ctx, `UPDATE sandbox_accounts SET balance = $3, frozen = $4, changed_on = $5 WHERE merchant = $1 AND purse = $2`,
			a.Merchant, a.Purse, a.Balance, a.Frozen, a.changedOn)
		if err != nil {
			return fmt.Errorf("update the account of %s: %w", a.Merchant, err)
		}
	}
	return nil
}

// PlatformOf returns the platform that a sub-merchant belongs to, or "". A sub-merchant never moves to another.
func (b *Books) PlatformOf(ctx context.Context, merchant string) (string, error) {
	if platform, known := b.platforms.Load(merchant); known {
		return platform.(string), nil
	}
	account, err := FindAccount(ctx, b, merchant, BasicPurse)
	if fault.Internal(err) != nil {
		return "", fmt.Errorf("look for sub-merchant %s: %w", merchant, err)
	}
	if account.Platform != "" {
		b.platforms.Store(merchant, account.Platform)
	}
	return account.Platform, nil
}

// OpenAccount opens an account with [OpeningBalance], unless it is open already.
func (tx *Tx) OpenAccount(ctx context.Context, a Account) error {
	opened, err := tx.openEmpty(ctx, a)
	if err != nil {
		return err
	}
	if !opened {
		return nil
	}
	return tx.Bank(ctx, a.Merchant, a.Purse, OpeningBalance)
}

func (tx *Tx) openEmpty(ctx context.Context, a Account) (opened bool, err error) {
	rows, err := tx.Exec(ctx, `
		INSERT INTO sandbox_accounts (merchant, purse, channel, platform, balance, frozen, opened_at)
		VALUES ($1, $2, $3, $4, 0, 0, $5) ON CONFLICT DO NOTHING`, a.Merchant, a.Purse, a.Channel, a.Platform, tx.At)
	if err != nil {
		return false, fmt.Errorf("open the account of %s: %w", a.Merchant, err)
	}
	return rows > 0, nil
}

// Bank moves money from the merchant's bank, or to it if amount is negative.
func (tx *Tx) Bank(ctx context.Context, merchant string, purse Purse, amount money.Fen) error {
	flow := Flow{Kind: TopUpFlow, ChannelNumber: tx.channelNumber("18", ""), Amount: amount}
	if amount < 0 {
		flow.Kind = WithdrawalFlow
	}
	if purse == FeePurse && amount > 0 {
		return tx.creditFeeAccount(ctx, merchant, flow)
	}
	return tx.post(ctx, merchant, purse, 0, flow)
}
