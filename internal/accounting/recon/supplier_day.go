package recon

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// SupplierSource says what WeChat has told us of a day of its sub-merchants' money.
type SupplierSource string

// The sources.
const (
	FromBill    SupplierSource = "bill"    // their fund-flow bill (二级商户资金账单)
	FromBalance SupplierSource = "balance" // their end-of-day balances (日终余额)
)

// SupplierStatus is what came of comparing a sub-merchant's day.
type SupplierStatus string

// The statuses of a supplier's day.
const (
	SupplierWaiting     SupplierStatus = "waiting" // for the other suppliers' balances
	SupplierMatched     SupplierStatus = "matched"
	SupplierDiffers     SupplierStatus = "differs"
	SupplierUnavailable SupplierStatus = "unavailable"
)

// BalanceRefusal says why WeChat gave no end-of-day balance.
type BalanceRefusal string

// The reasons.
const (
	NoAccountThen   BalanceRefusal = "no_account_then"
	BalanceDenied   BalanceRefusal = "balance_denied"
	BalanceNoAnswer BalanceRefusal = "balance_no_answer"
)

// SupplierDay (二级商户日对账) compares one day of a sub-merchant's basic account with our records:
//
//	closing = opening + recorded + in transit + as earner + others + own + difference
type SupplierDay struct {
	ID              int64          `json:"-" db:"-"`
	Reconciliation  string         `json:"reconciliation" example:"RN3C8K1W6XH9M2Q7TA0VB5NE4D"`
	MerchantAccount string         `json:"merchant_account" example:"wechat-partner"`
	Day             string         `json:"day" example:"2026-01-05"`
	StartsAt        time.Time      `json:"-"`
	Leader          string         `json:"leader,omitempty" doc:"Absent if no leader has ever collected with this sub-merchant. Of several, the one who began last."`
	SubMerchant     string         `json:"sub_merchant" example:"1600000001"`
	Source          SupplierSource `json:"source" enum:"bill,balance" doc:"The sub-merchants' fund-flow bill, or else the end-of-day balance."`
	Status          SupplierStatus `json:"status" enum:"waiting,matched,differs,unavailable" doc:"waiting: other suppliers' balances are still being asked for. differs: the day has a discrepancy, which may have been resolved since. unavailable: WeChat gave no balance."`

	Opening    money.Fen `json:"opening" doc:"The last closing balance. Without one it is worked out from this day, whose total is then not checked."`
	Recorded   money.Fen `json:"recorded" doc:"What our payments, fees, refunds, shares, returns, subsidies, withdrawals and recovered advances moved."`
	InTransit  money.Fen `json:"in_transit" doc:"Without a bill: what records near midnight or under way account for."`
	AsEarner   money.Fen `json:"as_earner" doc:"Shares of others' orders, less their returns."`
	Others     money.Fen `json:"others" doc:"Other systems' sales, and other lines that have no record here."`
	Own        money.Fen `json:"own" doc:"The supplier's own top-ups and withdrawals. Without a bill, it is whatever is left over."`
	Difference money.Fen `json:"difference" doc:"What nothing explains."`
	Closing    money.Fen `json:"closing" doc:"At WeChat, frozen money included."`

	Frozen *FrozenMoney `json:"frozen,omitempty" doc:"Only an end-of-day balance tells this."`

	KnownShort  money.Fen `json:"-"` // how much of the held money is missing for a reason that has been reported
	UnlistedIn  money.Fen `json:"-"` // how much more than its lines the balance may have, by the discrepancies about those
	UnlistedOut money.Fen `json:"-"` // how much less; negative

	ReasonCode     BalanceRefusal `json:"reason_code,omitempty" enum:"no_account_then,balance_denied,balance_no_answer" doc:"Why it is unavailable."`
	ChannelMessage reason.Reason  `json:"channel_message,omitzero"`
}

// FrozenMoney compares what WeChat had frozen at midnight with what our orders held.
type FrozenMoney struct {
	Pending money.Fen `json:"pending" doc:"WeChat's 不可用余额. The rest of closing was available."`
	Held    money.Fen `json:"held" doc:"The least that our orders say was held. Less than this is a discrepancy, and more is not."`
}

// explained is the closing balance that the parts other than Difference lead to.
func (d SupplierDay) explained() money.Fen {
	return d.Opening + d.Recorded + d.InTransit + d.AsEarner + d.Others + d.Own
}

// hasBalance reports whether WeChat gave a closing balance.
func (d SupplierDay) hasBalance() bool { return d.Status != "" && d.Status != SupplierUnavailable }

// SupplierDayFilter narrows a list of suppliers' days.
type SupplierDayFilter struct {
	Reconciliation string         `query:"reconciliation"`
	Leader         string         `query:"leader"`
	SubMerchant    string         `query:"sub_merchant"`
	Status         SupplierStatus `query:"status" enum:"waiting,matched,differs,unavailable"`
}

var selectSupplierDays = "SELECT id, " + db.Columns[SupplierDay]("supplier_days") + " FROM supplier_days"

// ListSupplierDays lists suppliers' days by the day that they are of.
func ListSupplierDays(ctx context.Context, q db.Querier, f SupplierDayFilter, paging db.Paging) (db.Page[SupplierDay], error) {
	filter := db.Filter{}.
		If("reconciliation = ?", f.Reconciliation).
		If("leader = ?", f.Leader).
		If("sub_merchant = ?", f.SubMerchant).
		If("status = ?", f.Status)
	listing := db.Listing[SupplierDay]{
		Select:   selectSupplierDays,
		Time:     "starts_at",
		ID:       "id",
		Position: func(d SupplierDay) (time.Time, int64) { return d.StartsAt, d.ID },
	}
	page, err := listing.Page(ctx, q, filter, paging)
	if err != nil {
		return page, fmt.Errorf("list the suppliers' days: %w", err)
	}
	return page, nil
}
