package ledger

import (
	"context"
	"errors"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

// Entry is one line of an account's statement.
type Entry struct {
	AccountID     int64     `json:"-"`
	TransactionID int64     `json:"-"`
	Sequence      int64     `json:"sequence" doc:"Counts the account's entries from 1, with no gap." example:"2"`
	Kind          Kind      `json:"kind" example:"consume"`
	Amount        money.Fen `json:"amount" doc:"Positive into the account, negative out of it." example:"-3200"`
	BalanceBefore money.Fen `json:"balance_before" db:"-" doc:"Available and frozen together." example:"10000"`
	BalanceAfter  money.Fen `json:"balance_after" example:"6800"`
	Transaction   string    `json:"transaction" db:"-" example:"TX5R2W8N0DKQ7H3YB6MVC9JE1T"`
	Reference     string    `json:"reference" db:"-" example:"order-20260105-0001"`
	Remark        string    `json:"remark" db:"-" example:"两箱赣南脐橙"`
	CreatedAt     time.Time `json:"created_at"`
}

// EntryFilter narrows a statement.
type EntryFilter struct {
	Kind      Kind   `query:"kind" enum:"recharge,consume,transfer,gift,refund,reversal,reclaim,withdrawal,surplus,shortfall,order,order_refund,payout,clawback,adjustment,repayment,write_off,opening,rebate,rebate_clawback,network_commission,network_payout,channel_flow,correction,fee,channel_fee,advance"`
	Direction string `query:"direction" enum:"in,out"`
}

var statement = db.Listing[Entry]{
	Select: `SELECT ` + db.Columns[Entry]("e") + `, e.balance_after - e.amount AS balance_before FROM entries e`,
	Time:   "e.created_at", ID: "e.sequence",
	Position: func(e Entry) (time.Time, int64) { return e.CreatedAt, e.Sequence },
}

// Statement lists an account's entries.
func (l *Ledger) Statement(ctx context.Context, a Account, f EntryFilter, paging db.Paging) (db.Page[Entry], error) {
	filter := db.Filter{}.And("e.account_id = ?", a.ID).If("e.kind = ?", f.Kind)
	if f.Direction != "" {
		filter = filter.And("(e.amount > 0) = ?", f.Direction == "in")
	}
	return ReadStatement(ctx, l.db, filter, paging)
}

// ReadStatement lists entries. The filter calls them e. Their transactions are read apart, since on Citus they are on another node.
func ReadStatement(ctx context.Context, q db.Querier, filter db.Filter, paging db.Paging) (page db.Page[Entry], err error) {
	if !paging.Since.IsZero() || !paging.Until.IsZero() {
		if err := RefuseArchived(ctx, q, paging.Since); err != nil {
			return page, err
		}
	}
	if page, err = statement.Page(ctx, q, filter, paging); err != nil {
		return page, err
	}
	ids := make([]int64, len(page.Items))
	for i, e := range page.Items {
		ids[i] = e.TransactionID
	}
	transactions := make(map[int64]Entry, len(ids))
	err = db.Each(ctx, q, func(t Entry) error {
		transactions[t.TransactionID] = t
		return nil
	}, `SELECT id AS transaction_id, number AS "transaction", reference, remark FROM transactions WHERE id = ANY($1)`, ids)
	for i, e := range page.Items {
		t := transactions[e.TransactionID]
		page.Items[i].Transaction, page.Items[i].Reference, page.Items[i].Remark = t.Transaction, t.Reference, t.Remark
	}
	return page, err
}

// TotalAt returns an account's balance after every entry up to and including an instant.
func TotalAt(ctx context.Context, q db.Querier, a Account, at time.Time) (money.Fen, error) {
	last, err := StandingBefore(ctx, q, a.ID, at.Add(time.Microsecond))
	return last.Balance, err
}

// Standing is where an account's entries have come to. Before the first it is zero.
type Standing struct {
	Sequence int64
	Balance  money.Fen
}

// StandingBefore reads an account's last entry before an instant.
func StandingBefore(ctx context.Context, q db.Querier, accountID int64, before time.Time) (Standing, error) {
	last, err := db.One[Standing](ctx, q, `SELECT sequence, balance_after AS balance FROM entries
		WHERE account_id = $1 AND created_at < $2 ORDER BY created_at DESC, sequence DESC LIMIT 1`, accountID, before)
	if errors.Is(err, db.ErrNoRows) {
		return archivedStanding(ctx, q, accountID, before)
	}
	return last, err
}
