package importer

import (
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// hold is frozen money (冻结) in an account.
type hold struct {
	Imported  bool      `json:"imported"` // always true, so that its fingerprint differs from that of any API request
	Account   string    `json:"owner"`    // the account's number
	Amount    money.Fen `json:"amount"`
	ExpiresAt time.Time `json:"expires_at"`
	Remark    string    `json:"remark"`

	reference     string
	wallet        walletName
	accountClosed bool
}

// holds is the handler for a file of holds.
type holds struct{ *job }

var holdLayout = layout{identity: "reference", batch: 2000, fields: []field{
	required("reference", "hold_no", "hold_id", "冻结单号", "冻结编号", "单号"),
	required("owner", ownerTitles...),
	required("type", typeTitles...),
	required("amount", "冻结金额", "金额"),
	accountColumn,
	optional("expires_at", "expire_time", "到期时间", "过期时间"),
	optional("remark", "备注"),
}}

func (holds) Layout() layout { return holdLayout }

func (holds) Read(c *cells) hold {
	c.require("reference", "type")
	h := hold{Imported: true}
	h.reference = c.id("reference", idempotency.MaxReference)
	h.wallet = c.wallet("owner")
	h.Amount = c.positive("amount", c.quantity("amount", h.wallet.Type))
	h.ExpiresAt = c.time("expires_at")
	h.Remark = c.text("remark", 256)
	return h
}

func (holds) Count(h hold, add addToTotal) {
	add(totalName{entry: &totalFrozen, accountType: h.wallet.Type}, h.wallet.unit(), h.Amount)
}

func (k holds) Resolve(ctx context.Context, rows []*row[hold]) error {
	accounts, err := walletsOf(ctx, k.job, rows, func(h hold) walletName { return h.wallet })
	if err != nil {
		return err
	}
	for _, r := range rows {
		h := &r.record
		account := accounts.existing(&r.place, "owner", h.wallet)
		h.Account = account.Number
		h.accountClosed = account.Status == ledger.Closed
		r.number = k.number(idempotency.Holds, h.reference)
	}
	return nil
}

func (k holds) Check(ctx context.Context, rows []*row[hold]) error {
	// A file of balances puts an account's frozen money into one hold. These are the numbers that such holds would have.
	balanceHolds := mapRows(rows, func(r *row[hold]) string {
		return k.number(idempotency.Holds, wallet.OpeningHoldReference(r.record.Account))
	})
	taken, err := idempotency.FindTaken(ctx, k.DB, balanceHolds)
	if err != nil {
		return err
	}
	for i, r := range rows {
		h := r.record
		switch {
		case h.accountClosed:
			r.reject("owner", accountClosed.With(reason.Quoted(h.wallet.Owner), reason.Term(h.wallet.Type)))
		case taken.Has(balanceHolds[i]):
			r.reject("amount", frozenImported.With(reason.Quoted(h.wallet.Owner), reason.Record(balanceHolds[i])))
		}
	}
	return nil
}

func (k holds) Write(ctx context.Context, tx *db.Tx, rows []*row[hold], ids []int64) error {
	imported := make([]wallet.ImportedHold, len(rows))
	for i, r := range rows {
		h := r.record
		imported[i] = wallet.ImportedHold{
			Identity:  idempotency.Identity{ID: ids[i], Number: r.number},
			Reference: h.reference,
			Account:   h.Account,
			Amount:    h.Amount,
			ExpiresAt: h.ExpiresAt,
			Remark:    h.Remark,
		}
	}
	return k.Wallets.ImportHolds(ctx, tx, k.caller, imported)
}
