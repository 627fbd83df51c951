package importer

import (
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

type hold struct {
	Imported  bool      `json:"imported"` // tells its key from a caller's
	Account   string    `json:"owner"`
	Amount    money.Fen `json:"amount"`
	ExpiresAt time.Time `json:"expires_at"`
	Remark    string    `json:"remark"`

	reference string
	wallet    walletName
	closed    bool
}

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
	c.need("reference", "type")
	h := hold{Imported: true, reference: c.id("reference", idempotency.MaxReference), wallet: c.wallet("owner")}
	h.Amount, h.ExpiresAt, h.Remark = c.positive("amount", c.quantity("amount", h.wallet.Type)), c.time("expires_at"), c.text("remark", 256)
	return h
}

func (holds) Count(h hold, add func(string, ledger.Unit, money.Fen)) {
	add(string(h.wallet.Type)+" frozen", h.wallet.unit(), h.Amount)
}

func (k holds) Resolve(ctx context.Context, rows []*row[hold]) error {
	accounts, err := walletsOf(ctx, k.job, rows, func(h hold) walletName { return h.wallet })
	for _, r := range rows {
		a := accounts.existing(&r.place, "owner", r.record.wallet)
		r.record.Account, r.record.closed, r.number = a.Number, a.Status == ledger.Closed, k.number(idempotency.Holds, r.record.reference)
	}
	return err
}

func (k holds) Admit(ctx context.Context, rows []*row[hold]) error {
	lumps := each(rows, func(r *row[hold]) string { return k.number(idempotency.Holds, wallet.LumpHold(r.record.Account)) })
	taken, err := idempotency.Recall(ctx, k.DB, lumps)
	for i, r := range rows {
		switch h := r.record; {
		case h.closed:
			r.reject("owner", "%q has closed their %s account", h.wallet.Owner, h.wallet.Type)
		case taken.Has(lumps[i]):
			r.reject("amount", "would count twice: the frozen money of %q came with the balances, as hold %s", h.wallet.Owner, lumps[i])
		}
	}
	return err
}

func (k holds) Write(ctx context.Context, tx *db.Tx, rows []*row[hold], ids []int64) error {
	imported := make([]wallet.ImportedHold, len(rows))
	for i, r := range rows {
		h := r.record
		imported[i] = wallet.ImportedHold{
			Identity: idempotency.Identity{ID: ids[i], Number: r.number}, Reference: h.reference, Account: h.Account, Amount: h.Amount, ExpiresAt: h.ExpiresAt, Remark: h.Remark,
		}
	}
	return k.Wallets.ImportHolds(ctx, tx, k.caller, imported)
}
