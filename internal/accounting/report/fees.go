package report

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

var fees = Report{
	Name:      "fees",
	Title:     "fee income and the channels' fees",
	Worksheet: "手续费",
	Audit:     true,
	WholeDays: true,
	Filters:   []string{"channel", "kind", "by"},
	kinds:     transactions.kinds,
	headings: []tabular.Heading{
		column("期间 period", short),
		column("应用 application", medium),
		column("类型 kind", short),
		column("渠道 channel", short),
		column("商户账户 merchant account", medium),
		column("笔数 count", short),
		column("金额 amount", short),
		column("平台手续费收入 fee income", long),
		column("渠道手续费 channel fee", long),
		column("高于合同 above contract", long),
	},
	rows: writeFees,
}

// writeFees writes the platform's fee income, which has no channel, and then the channels' fees, which have no kind.
// A filter on either leaves out the part that lacks it.
func writeFees(ctx context.Context, e *export) error {
	e.By = cmp.Or(e.By, Day)
	if e.Channel == "" {
		if err := e.feeIncome(ctx); err != nil {
			return err
		}
	}
	if e.Kind == "" {
		return e.channelFees(ctx)
	}
	return nil
}

type feeTotal struct {
	Transactions        int
	Amount, Fee, Excess money.Fen
}

func (t *feeTotal) add(u feeTotal) {
	t.Transactions += u.Transactions
	t.Amount += u.Amount
	t.Fee += u.Fee
	t.Excess += u.Excess
}

func (e *export) feeIncome(ctx context.Context) error {
	closed, until, err := e.splitAtLastClose(ctx)
	if err != nil {
		return err
	}
	type row struct {
		feeTotal
		StartsAt    time.Time
		Application string
		Kind        ledger.Kind
	}
	type group struct {
		period, application string
		kind                ledger.Kind
	}
	var totals sums[group, feeTotal]
	err = db.Each(ctx, e.DB, func(r row) error {
		if r.Kind == ledger.Refund || r.Kind == ledger.Reversal { // these give a fee back
			r.Fee = -r.Fee
		}
		totals.of(group{e.By.of(r.StartsAt), r.Application, r.Kind}).add(r.feeTotal)
		return nil
	}, `SELECT * FROM (
		SELECT starts_at, application, kind, transactions, amount, fee FROM daily_transactions
			WHERE unit = 'CNY' AND starts_at >= $1 AND starts_at < $2
		UNION ALL SELECT `+dayOf("t.created_at")+`, t.application, t.kind, COUNT(*), SUM(t.amount), SUM(t.fee)
			FROM transactions t JOIN accounts a ON a.id = t.to_id
			WHERE a.unit = 'CNY' AND t.created_at >= $2 AND t.created_at < $3 GROUP BY 1, 2, 3
		) d WHERE $4 IN ('', kind) ORDER BY 1, 2, 3`, e.Since, closed, until, e.Kind)
	if err != nil {
		return fmt.Errorf("add up the fee income: %w", err)
	}
	for _, key := range totals.keys {
		t := totals.of(key)
		if t.Fee == 0 {
			continue
		}
		err := e.Row(text(key.period), text(key.application), text(key.kind), text(""), text(""),
			tabular.CountCell(t.Transactions), yuan(t.Amount), yuan(t.Fee), text(""), text(""))
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *export) channelFees(ctx context.Context) error {
	type group struct {
		period          string
		channel         channel.Name
		merchantAccount string
	}
	var totals sums[group, feeTotal]
	list := func(p db.Paging) (db.Page[recon.Reconciliation], error) {
		return recon.List(ctx, e.DB, recon.Filter{Channel: e.Channel}, p)
	}
	err := eachPage(e.Since, e.end(), list, func(runs []recon.Reconciliation) error {
		for _, run := range runs {
			s := run.Summary
			if s.Fee == 0 && s.Payments.Count == 0 {
				continue
			}
			key := group{e.By.of(run.StartsAt), run.Channel, run.MerchantAccount}
			totals.of(key).add(feeTotal{Transactions: s.Payments.Count, Amount: s.Payments.Amount, Fee: s.Fee, Excess: s.ExcessFee})
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("add up the channels' fees: %w", err)
	}
	for _, key := range totals.keys {
		t := totals.of(key)
		err := e.Row(text(key.period), text(""), text(""), text(key.channel), text(key.merchantAccount),
			tabular.CountCell(t.Transactions), yuan(t.Amount), text(""), yuan(t.Fee), yuan(t.Excess))
		if err != nil {
			return err
		}
	}
	return nil
}
