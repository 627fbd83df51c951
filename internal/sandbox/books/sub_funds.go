package books

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

// SubFundsRules are about the fund-flow bill of a platform's sub-merchants (二级商户资金账单).
type SubFundsRules struct {
	WechatSubFundsGranted  bool           `json:"wechat_sub_funds_granted,omitempty" doc:"The 收付通 platform may download its sub-merchants' fund-flow bill."`
	WechatSubFundsLayout   SubFundsLayout `json:"wechat_sub_funds_layout,omitempty" enum:"merchant_first,merchant_last,unknown" doc:"Where that bill names the sub-merchant, or columns that no client knows. merchant_first if left out."`
	WechatSubFundsParts    SubFundsParts  `json:"wechat_sub_funds_parts,omitempty" enum:"one,cut,headed,whole" doc:"It comes as one file, which is the default, or as three: cut anywhere, each with the header, or each with the header and a summary."`
	WechatSubFundsGzipLast bool           `json:"wechat_sub_funds_gzip_last,omitempty" doc:"It is compressed after it is encrypted, and not before."`
}

// SubFundsLayout chooses the columns of the sub-merchants' bill.
type SubFundsLayout string

// The layouts. The zero value means MerchantFirst.
const (
	MerchantFirst   SubFundsLayout = "merchant_first"
	MerchantLast    SubFundsLayout = "merchant_last"
	UnknownSubFunds SubFundsLayout = "unknown"
)

// SubFundsParts chooses how the sub-merchants' bill is divided into files.
type SubFundsParts string

// The divisions. The zero value means OnePart.
const (
	OnePart     SubFundsParts = "one"
	CutParts    SubFundsParts = "cut"
	HeadedParts SubFundsParts = "headed"
	WholeParts  SubFundsParts = "whole"
)

// CheckSubFunds refuses a value that a rule cannot have.
func (r SubFundsRules) CheckSubFunds() error {
	if !slices.Contains([]SubFundsLayout{"", MerchantFirst, MerchantLast, UnknownSubFunds}, r.WechatSubFundsLayout) {
		return fault.NotOneOf("wechat_sub_funds_layout", MerchantFirst, MerchantLast, UnknownSubFunds)
	}
	if !slices.Contains([]SubFundsParts{"", OnePart, CutParts, HeadedParts, WholeParts}, r.WechatSubFundsParts) {
		return fault.NotOneOf("wechat_sub_funds_parts", OnePart, CutParts, HeadedParts, WholeParts)
	}
	return nil
}

// SubMerchantFlows calls fn with each line of the day in the journals of a platform's sub-merchants, one after another.
func (b *Books) SubMerchantFlows(ctx context.Context, platform string, day time.Time, fn func(Flow) error) error {
	accounts, err := db.All[Account](ctx, b, selectAccount+` WHERE platform = $1 ORDER BY merchant, purse`, platform)
	if err != nil {
		return fmt.Errorf("list the sub-merchants of %s: %w", platform, err)
	}
	for _, a := range accounts {
		if err := b.Flows(ctx, BillScope{Merchant: a.Merchant, Day: day}, a.Purse, fn); err != nil {
			return err
		}
	}
	return nil
}

// dayEnd is what a sub-merchant's account had at a midnight, and at each one since the change before that.
// Freezing leaves no line in the journal, so the journal cannot tell.
type dayEnd struct {
	Merchant string
	Purse    Purse
	Midnight time.Time
	Balance  money.Fen
	Frozen   money.Fen
}

// closeDay keeps a sub-merchant's balance before the day's first change to it.
func (tx *Tx) closeDay(ctx context.Context, merchant string, purse Purse) error {
	a := tx.accounts[accountKey{merchant, purse}]
	today := clock.StartOfDay(tx.At)
	if a.Platform == "" || !a.changedOn.Before(today) {
		return nil
	}
	a.changedOn = today
	return db.InsertNew(ctx, tx.Tx, "sandbox_day_ends", dayEnd{merchant, purse, today, a.Balance, a.Frozen})
}

// AccountAt returns a sub-merchant's basic account as it was at a midnight, and whether it had been opened by then.
func (b *Books) AccountAt(ctx context.Context, merchant string, midnight time.Time) (a Account, existed bool, err error) {
	// The account is read first. A change that comes between the two queries then shows in the second.
	stored, err := readAccount(ctx, b, merchant, BasicPurse)
	if err != nil {
		return a, false, err
	}
	a = stored.Account
	end, err := db.One[dayEnd](ctx, b, db.Select[dayEnd]("sandbox_day_ends")+`
		WHERE merchant = $1 AND purse = $2 AND midnight >= $3 ORDER BY midnight LIMIT 1`, merchant, BasicPurse, midnight)
	switch {
	case errors.Is(err, db.ErrNoRows):
	case err != nil:
		return a, false, fmt.Errorf("look for a past balance of %s: %w", merchant, err)
	default:
		a.Balance, a.Frozen = end.Balance, end.Frozen
	}
	return a, stored.OpenedAt.Before(midnight), nil
}

// Deduct takes money from a merchant's basic account, as WeChat does for a fine. With a payment, it takes from what that holds.
func (tx *Tx) Deduct(ctx context.Context, merchant string, from *Payment, amount money.Fen) error {
	flow := Flow{Kind: DeductionFlow, ChannelNumber: tx.channelNumber("19", ""), Amount: -amount}
	if from == nil {
		return tx.post(ctx, merchant, BasicPurse, 0, flow)
	}
	if amount > from.Frozen {
		return ErrInsufficientFunds
	}
	if err := tx.post(ctx, merchant, BasicPurse, -amount, flow); err != nil {
		return err
	}
	from.Frozen -= amount
	return tx.savePayment(ctx, from)
}
