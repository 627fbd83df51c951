package importer

import (
	"context"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
)

// debtRow is a debt (欠款) that is still owed.
type debtRow struct {
	Debtor   string    `json:"debtor"` // a leader's reference, or "" for the platform
	Creditor string    `json:"creditor"`
	Amount   money.Fen `json:"amount"`
	Cause    string    `json:"cause"`

	reference string
}

// debts is the handler for a file of debts.
type debts struct{ *job }

var debtLayout = layout{identity: "reference", batch: 1000, fields: []field{
	required("reference", "debt_no", "debt_id", "欠款单号", "欠款编号", "单号"),
	required("debtor", "欠款方", "欠款人", "债务人"),
	required("creditor", "债权方", "债权人"),
	required("amount", "欠款金额", "金额"),
	optional("cause", "reason", "原因", "remark", "备注"),
}}

func (debts) Layout() layout { return debtLayout }

func (debts) Read(c *cells) debtRow {
	c.require("reference", "debtor", "creditor")
	d := debtRow{
		reference: c.id("reference", idempotency.MaxReference),
		Debtor:    c.debtParty("debtor"),
		Creditor:  c.debtParty("creditor"),
		Amount:    c.positive("amount", c.amount("amount")),
		Cause:     c.text("cause", 256),
	}
	if d.Debtor == d.Creditor {
		c.reject("creditor", ownDebtor.With())
	}
	return d
}

// debtParty reads a leader's reference, or "" for the platform.
func (c *cells) debtParty(field string) string {
	name := c.id(field, idempotency.MaxReference)
	if strings.EqualFold(name, debt.Platform) || name == "平台" {
		return ""
	}
	return name
}

func (debts) Count(d debtRow, add addToTotal) {
	switch {
	case d.Creditor == "":
		add(totalName{entry: &totalOwedToPlatform}, ledger.Yuan, d.Amount)
	case d.Debtor == "":
		add(totalName{entry: &totalOwedByPlatform}, ledger.Yuan, d.Amount)
	default:
		add(totalName{entry: &totalOwedBetweenLeaders}, ledger.Yuan, d.Amount)
	}
}

func (k debts) Resolve(ctx context.Context, rows []*row[debtRow]) error {
	for _, r := range rows {
		r.number = k.number(idempotency.Debts, r.record.reference)
		if err := k.findLeader(ctx, &r.place, "debtor", r.record.Debtor); err != nil {
			return err
		}
		if err := k.findLeader(ctx, &r.place, "creditor", r.record.Creditor); err != nil {
			return err
		}
	}
	return nil
}

func (debts) Check(context.Context, []*row[debtRow]) error { return nil }

func (k debts) Write(ctx context.Context, tx *db.Tx, rows []*row[debtRow], ids []int64) error {
	imported := make([]debt.Imported, len(rows))
	for i, r := range rows {
		d := r.record
		imported[i] = debt.Imported{
			Identity: idempotency.Identity{ID: ids[i], Number: r.number},
			Draft: debt.Draft{
				Debtor:   k.leaders[d.Debtor],
				Creditor: k.leaders[d.Creditor],
				Amount:   d.Amount,
				Source:   d.reference,
				Cause:    reason.Text(d.Cause),
			},
		}
	}
	return k.Debts.Import(ctx, tx, k.caller, imported)
}
