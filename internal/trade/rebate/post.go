package rebate

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// accounts are the numbers of the platform's side of rebates.
type accounts struct {
	receivable string // from the network
	income     string // the network's commission
	expense    string // the promoters' share of it
	debts      string // what promoters owe
}

func (d *Service) accountsFor(ctx context.Context, tx *db.Tx, via network.Name) (a accounts, err error) {
	open := func(reference string, t ledger.Type) (number string) {
		if err == nil {
			number, err = d.Ledger.PlatformAccount(ctx, tx, reference, t, ledger.Yuan)
		}
		return number
	}
	a = accounts{
		income: open("rebate_income", ledger.Income), expense: open("rebate_expense", ledger.Expense),
		debts: open("promoter_debts", ledger.Receivable), receivable: open("receivable:"+string(via), ledger.Receivable),
	}
	return a, err
}

// posting is a batch with its accounts locked.
type posting struct {
	*batch
	accounts
	book    *ledger.Book
	wallets map[int64]string // by promoter
	debtors map[int64]bool
}

// post books the difference between what each line should have and what it has.
func (b *batch) post(ctx context.Context) error {
	if err := b.joinPayouts(ctx); err != nil {
		return err
	}
	lines := slices.DeleteFunc(slices.Clone(b.lines), func(l *line) bool {
		return l.due() == l.Earned && l.owing() == 0 && (!l.Withheld || !l.paidOut())
	})
	if len(lines) == 0 {
		return nil
	}
	p, err := b.lockAccounts(ctx, lines)
	if err != nil {
		return err
	}
	for _, l := range lines {
		for _, step := range []func(context.Context, *line) error{p.earn, p.clawBack, p.release, p.credit} {
			if err := step(ctx, l); err != nil {
				return fmt.Errorf("book %s: %w", l.Number, err)
			}
		}
	}
	return p.book.Save(ctx)
}

func (b *batch) lockAccounts(ctx context.Context, lines []*line) (p *posting, err error) {
	p = &posting{batch: b, wallets: map[int64]string{}, debtors: map[int64]bool{}}
	if p.accounts, err = b.accountsFor(ctx, b.tx, b.network); err != nil {
		return nil, err
	}
	ids := make([]int64, len(lines))
	for i, l := range lines {
		ids[i] = l.PromoterID
	}
	numbers := []string{p.receivable, p.income, p.expense, p.debts}
	if err := db.Each(ctx, b.tx, func(promoter Promoter) error {
		p.wallets[promoter.ID], numbers = promoter.Account, append(numbers, promoter.Account)
		return nil
	}, `SELECT id, account FROM promoters WHERE id = ANY($1)`, ids); err != nil {
		return nil, err
	}
	debtors, err := debt.LockDebtors(ctx, b.tx, slices.Collect(maps.Keys(p.wallets)))
	if err != nil {
		return nil, err
	}
	for _, id := range debtors {
		p.debtors[id] = true
	}
	p.book, err = b.Ledger.Lock(ctx, b.tx, numbers...)
	return p, err
}

// draft gives a line's next transaction its key.
func (p *posting) draft(ctx context.Context, l *line, kind ledger.Kind, from, to string, amount money.Fen) (ledger.Transaction, error) {
	l.Postings++
	identity, err := p.Directory.Derive(ctx, p.tx, idempotency.Postings, fmt.Sprint(l.Number, " ", l.Postings))
	return ledger.Transaction{
		ID: identity.ID, Number: identity.Number, Application: l.Application, Reference: l.OrderNo, Kind: kind,
		From: from, To: to, Amount: amount, Source: l.settled().Number, Remark: l.Title, Actor: p.Actor,
	}, err
}

// move posts a transaction that takes only available money.
func (p *posting) move(ctx context.Context, l *line, kind ledger.Kind, from, to string, amount money.Fen) (ledger.Transaction, error) {
	t, err := p.draft(ctx, l, kind, from, to, amount)
	if err != nil {
		return t, err
	}
	return transfer(p.book, t, 0)
}

// transfer posts a transaction, part of which may come out of the payer's frozen money.
func transfer(book *ledger.Book, t ledger.Transaction, frozen money.Fen) (ledger.Transaction, error) {
	from := book.Account(t.From)
	return book.Post(t, ledger.Leg{Account: book.Account(t.To), Amount: t.Amount},
		ledger.Leg{Account: from, Amount: -frozen, Frozen: true}, ledger.Leg{Account: from, Amount: frozen - t.Amount})
}

// earn books the platform's own commission, whether or not the line has a promoter.
func (p *posting) earn(ctx context.Context, l *line) error {
	change, from, to := l.due()-l.Earned, p.receivable, p.income
	if change == 0 {
		return nil
	} else if change < 0 {
		from, to = to, from
	}
	t, err := p.move(ctx, l, ledger.NetworkCommission, from, to, change.Abs())
	l.Earned += change
	p.note(l, Earned, change, t.Number)
	return err
}

// credit pays a promoter, even on a suspended wallet. Their debts come out of it first, and the rest is frozen if the terms say so.
func (p *posting) credit(ctx context.Context, l *line) error {
	amount := l.owing()
	if amount <= 0 {
		return nil
	}
	wallet := p.book.Account(p.wallets[l.PromoterID])
	if _, err := wallet.Total().Add(amount); err != nil || wallet.Status == ledger.Closed {
		p.fail(l, l.settled(), fmt.Sprintf("wallet %s is closed or full; give the promoter another", wallet.Number))
		return nil //nolint:nilerr // the rebate has failed, and the rest of the batch goes on
	}
	t, err := p.move(ctx, l, ledger.Rebate, p.expense, wallet.Number, amount)
	if err != nil {
		return err
	}
	l.settled().Booked += amount
	p.note(l, Credited, amount, t.Number)
	repaid, err := p.repay(ctx, l, amount)
	if err != nil || l.Spendable == AtOnce || l.paidOut() || repaid == amount {
		return err
	}
	l.Withheld = true
	return p.Wallets.Withhold(ctx, p.tx, p.book, t, amount-repaid)
}

// repay takes a promoter's debts, oldest first, out of what they have just been credited.
func (p *posting) repay(ctx context.Context, l *line, credit money.Fen) (repaid money.Fen, err error) {
	for p.debtors[l.PromoterID] && repaid < credit {
		debts, err := debt.LockOwedBy(ctx, p.tx, l.PromoterID)
		if err != nil {
			return 0, err
		}
		p.debtors[l.PromoterID] = len(debts) > 0
		for _, d := range debts {
			amount := min(d.Remaining, credit-repaid)
			if err := d.Reduce(ctx, p.tx, debt.Step{Kind: debt.Netting, Amount: amount, Source: l.settled().Number, Actor: p.Actor}); err != nil {
				return 0, err
			}
			repaid += amount
		}
	}
	if repaid == 0 {
		return 0, nil
	}
	t, err := p.move(ctx, l, ledger.Repayment, p.wallets[l.PromoterID], p.debts, repaid)
	p.note(l, Netted, repaid, t.Number)
	return repaid, err
}

// clawBack takes frozen rebates first, then available money. What is still short becomes a debt.
func (p *posting) clawBack(ctx context.Context, l *line) error {
	amount := -l.owing()
	if amount <= 0 {
		return nil
	}
	l.settled().Booked -= amount
	wallet := p.book.Account(p.wallets[l.PromoterID])
	debit := ledger.Transaction{Reference: l.OrderNo, From: wallet.Number, Amount: amount, Source: l.settled().Number, Actor: p.Actor}
	frozen, err := p.Wallets.TakeWithheld(ctx, p.tx, p.book, debit, idempotency.Rebates)
	if err != nil {
		return err
	}
	taken := min(amount, frozen+wallet.Available)
	if taken > 0 {
		t, err := p.draft(ctx, l, ledger.RebateClawback, wallet.Number, p.expense, taken)
		if err != nil {
			return err
		}
		if _, err := transfer(p.book, t, frozen); err != nil {
			return err
		}
		p.note(l, ClawedBack, taken, t.Number)
	}
	if taken == amount {
		return nil
	}
	return p.recordDebt(ctx, l, amount-taken)
}

func (p *posting) recordDebt(ctx context.Context, l *line, amount money.Fen) error {
	t, err := p.move(ctx, l, ledger.RebateClawback, p.debts, p.expense, amount)
	if err != nil {
		return err
	}
	p.note(l, ClawedBack, amount, t.Number)
	p.debtors[l.PromoterID] = true
	_, err = p.Debts.RecordForPromoter(ctx, p.tx, debt.Debt{
		Application: l.Application, DebtorID: l.PromoterID, Debtor: l.Promoter, Amount: amount, Source: l.settled().Number,
		Cause:    fmt.Sprintf("%s lowered the commission on order %s after the rebate had been spent", l.Network, l.OrderNo),
		Accounts: debt.Accounts{CarriedOn: p.debts, WrittenOffTo: p.expense},
	})
	return err
}

// release makes a rebate spendable once the network has paid for it.
func (p *posting) release(ctx context.Context, l *line) error {
	if !l.Withheld || !l.paidOut() {
		return nil
	}
	l.Withheld = false
	amount, err := p.Wallets.ReleaseWithheld(ctx, p.tx, p.book, l.settled().Number, p.Actor)
	if amount > 0 {
		p.note(l, Released, amount, "")
	}
	return err
}
