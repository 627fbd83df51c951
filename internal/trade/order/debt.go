package order

import (
	"cmp"
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
)

// convertShortfallToDebt turns into debts what the channel will not move. The supplier is always the
// other party, since refunds came out of their account and unpaid shares stay in it.
// What a refund took from the supplier is therefore never their debt too.
func (p *orderFunds) convertShortfallToDebt(ctx context.Context) (err error) {
	for _, role := range []split.Role{split.Helper, split.Platform} {
		// Nothing more is shared to a line that is finished, or out of an order that holds nothing and whose supplier is.
		closed := role == split.Helper && p.helper.finished() || role == split.Platform && p.Held == 0 && p.supplier.finished()
		switch owed := p.owed(role); {
		case err != nil || !p.viaChannel() || p.returning(role) > 0:
		case owed < 0:
			_, err = p.owe(ctx, role, split.Supplier, -owed, overpaid[role])
		case owed > 0 && closed:
			err = p.shareBecomesDebt(ctx, role)
		}
	}
	return err
}

var overpaid = map[split.Role]string{
	split.Helper:   "the order was refunded out of the supplier's account after they had been paid, and their share did not come back",
	split.Platform: "the order was refunded out of the supplier's account, and the platform's share or the channel's fee did not come back",
}

// shareBecomesDebt leaves a party's money with the supplier, who then owes it to them.
func (p *orderFunds) shareBecomesDebt(ctx context.Context, role split.Role) error {
	cause := "their share could not be paid out of the order"
	if failed := p.find(func(i ShareOrder) bool { return i.Kind == Share && i.Role == role && i.Status == Failed }); failed != nil {
		cause += ": " + failed.Reason
	}
	d, err := p.owe(ctx, split.Supplier, role, p.owed(role), cause)
	if err != nil {
		return err
	}
	if l := p.line(role); l != nil && l.Status != RolledBack {
		l.LineStatus, l.Receipt, l.Waiting, l.RetryAt = LineOwed, d.Number, "", time.Time{}
	}
	return nil
}

// owe turns what one party has too much, and another too little, into a debt between them.
func (p *orderFunds) owe(ctx context.Context, debtor, creditor split.Role, amount money.Fen, cause string) (debt.Debt, error) {
	p.credit(debtor, -amount)
	p.credit(creditor, amount)
	claim := debt.Draft{Application: p.Application, Amount: amount, Source: p.OrderNumber, Cause: cause, Actor: p.actor}
	if l := p.line(debtor); l != nil {
		claim.Debtor = l.earner
	}
	if l := p.line(creditor); l != nil {
		claim.Creditor = l.earner
	}
	d, writtenOff, err := p.Debts.RecordForOrder(ctx, p.tx, claim)
	if err != nil {
		return d, err
	}
	income := p.Ledger.Platform.CommissionIncome
	p.post(d.Number, ledger.WriteOff, cmp.Or(claim.Creditor.Account, income), cmp.Or(claim.Debtor.Account, income), writtenOff)
	return d, nil
}
