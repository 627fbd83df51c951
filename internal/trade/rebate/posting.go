package rebate

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// platformAccounts are the numbers of the accounts on the platform's side of rebates.
type platformAccounts struct {
	income     string // the network commission
	expense    string // the promoters' rebates
	debts      string // what promoters owe
	receivable string // what the network owes
}

// accountsFor returns the platform's accounts for a network, and opens those that do not exist yet.
func (s *Service) accountsFor(ctx context.Context, tx *db.Tx, via network.Name) (platformAccounts, error) {
	var accounts platformAccounts
	for _, wanted := range []struct {
		number      *string
		reference   string
		accountType ledger.Type
	}{
		{&accounts.income, "rebate_income", ledger.Income},
		{&accounts.expense, "rebate_expense", ledger.Expense},
		{&accounts.debts, "promoter_debts", ledger.Receivable},
		{&accounts.receivable, "receivable:" + string(via), ledger.Receivable},
	} {
		number, err := s.Ledger.PlatformAccount(ctx, tx, wanted.reference, wanted.accountType, ledger.Yuan)
		if err != nil {
			return platformAccounts{}, fmt.Errorf("open account %s: %w", wanted.reference, err)
		}
		*wanted.number = number
	}
	return accounts, nil
}

// poster posts a batch's transactions. It holds the locks on their accounts.
type poster struct {
	*batch
	platform platformAccounts
	book     *ledger.Book
	wallets  map[int64]string // account numbers by promoter id
	mayOwe   map[int64]bool   // false for a promoter who is known to have no debt to collect
}

// post books the difference between what each sub-order should have and what it has.
func (b *batch) post(ctx context.Context) error {
	var subs []*workingOrder
	for _, sub := range b.subOrders {
		if sub.needsPosting() {
			subs = append(subs, sub)
		}
	}
	if len(subs) == 0 {
		return nil
	}
	p, err := b.lockAccounts(ctx, subs)
	if err != nil {
		return err
	}
	steps := []func(context.Context, *workingOrder) error{p.bookCommission, p.clawBack, p.release, p.freezeForPenalty, p.credit}
	for _, sub := range subs {
		for _, step := range steps {
			if err := step(ctx, sub); err != nil {
				return fmt.Errorf("book %s: %w", sub.Number, err)
			}
		}
	}
	if err := p.book.Save(ctx); err != nil {
		return fmt.Errorf("save the transactions of rebates: %w", err)
	}
	return nil
}

func (sub *workingOrder) needsPosting() bool {
	commissionChanged := sub.earnedCommission() != sub.Earned
	rebateChanged := sub.settled.unbooked() != 0
	return commissionChanged || rebateChanged || sub.needsRelease() || sub.needsFreeze()
}

func (sub *workingOrder) needsRelease() bool { return sub.Withheld && sub.isSpendable() }

// lockAccounts locks the promoters' debts, and then their wallets and the platform's accounts.
func (b *batch) lockAccounts(ctx context.Context, subs []*workingOrder) (*poster, error) {
	platform, err := b.accountsFor(ctx, b.tx, b.network)
	if err != nil {
		return nil, err
	}
	p := &poster{batch: b, platform: platform, wallets: map[int64]string{}, mayOwe: map[int64]bool{}}

	promoterIDs := make([]int64, len(subs))
	for i, sub := range subs {
		promoterIDs[i] = sub.PromoterID
	}
	promoters, err := db.All[Promoter](ctx, b.tx, `SELECT id, account FROM promoters WHERE id = ANY($1)`, promoterIDs)
	if err != nil {
		return nil, fmt.Errorf("find the promoters' wallets: %w", err)
	}
	accounts := []string{platform.receivable, platform.income, platform.expense, platform.debts}
	for _, promoter := range promoters {
		p.wallets[promoter.ID] = promoter.Account
		accounts = append(accounts, promoter.Account)
	}

	debtorIDs, err := debt.LockDebtors(ctx, b.tx, slices.Collect(maps.Keys(p.wallets)))
	if err != nil {
		return nil, err
	}
	for _, id := range debtorIDs {
		p.mayOwe[id] = true
	}

	p.book, err = b.Ledger.Lock(ctx, b.tx, accounts...)
	if err != nil {
		return nil, fmt.Errorf("lock the accounts of rebates: %w", err)
	}
	return p, nil
}

// bookCommission books the change in the network commission, whether or not the sub-order has a promoter.
func (p *poster) bookCommission(ctx context.Context, sub *workingOrder) error {
	change := sub.earnedCommission() - sub.Earned
	if change == 0 {
		return nil
	}
	from, to := p.platform.receivable, p.platform.income
	if change < 0 {
		from, to = to, from
	}
	t, err := p.move(ctx, sub, ledger.NetworkCommission, from, to, change.Abs())
	if err != nil {
		return err
	}
	sub.Earned += change
	p.addStep(sub, Earned, change, t.Number)
	return nil
}

// credit pays a promoter, even into a suspended wallet. Their debts come out of the credit first,
// and the rest is frozen if the terms say so.
func (p *poster) credit(ctx context.Context, sub *workingOrder) error {
	amount := sub.settled.unbooked()
	if amount <= 0 {
		return nil
	}
	wallet := p.book.Account(p.wallets[sub.PromoterID])
	if !canReceive(wallet, amount) {
		// Only this rebate fails. The rest of the batch goes on.
		p.markFailed(sub, &sub.settled, walletUnusable.With(reason.Record(wallet.Number)))
		return nil
	}
	t, err := p.move(ctx, sub, ledger.Rebate, p.platform.expense, wallet.Number, amount)
	if err != nil {
		return err
	}
	sub.settled.Booked += amount
	p.addStep(sub, Credited, amount, t.Number)

	repaid, err := p.repayDebts(ctx, sub, amount)
	if err != nil {
		return err
	}
	frozen := sub.amountToFreeze(amount, repaid)
	if frozen == 0 {
		return nil
	}
	sub.Withheld = true
	if err := p.Wallets.FreezeEarnings(ctx, p.tx, p.book, t, frozen); err != nil {
		return fmt.Errorf("freeze the rebate: %w", err)
	}
	return nil
}

// canReceive reports whether a wallet is open and has room for an amount.
func canReceive(wallet *ledger.Account, amount money.Fen) bool {
	if wallet.Status == ledger.Closed {
		return false
	}
	_, err := wallet.Total().Add(amount)
	return err == nil
}

// repayDebts takes a promoter's debts out of what they have just been credited, and returns how much it took.
func (p *poster) repayDebts(ctx context.Context, sub *workingOrder, credited money.Fen) (money.Fen, error) {
	var repaid money.Fen
	for p.mayOwe[sub.PromoterID] && repaid < credited {
		debts, err := debt.LockOwedBy(ctx, p.tx, sub.PromoterID)
		if err != nil {
			return 0, err
		}
		p.mayOwe[sub.PromoterID] = len(debts) > 0
		for _, part := range debt.Allocate(credited-repaid, debts) {
			step := debt.Step{Kind: debt.Netting, Amount: part.Amount, Source: sub.settled.Number, Actor: p.Actor}
			if err := part.Debt.Reduce(ctx, p.tx, step); err != nil {
				return 0, err
			}
			repaid += part.Amount
		}
	}
	if repaid == 0 {
		return 0, nil
	}
	t, err := p.move(ctx, sub, ledger.Repayment, p.wallets[sub.PromoterID], p.platform.debts, repaid)
	if err != nil {
		return 0, err
	}
	p.addStep(sub, Netted, repaid, t.Number)
	return repaid, nil
}

// clawBack takes back what a promoter has been credited too much. See splitClawback for where it comes from.
func (p *poster) clawBack(ctx context.Context, sub *workingOrder) error {
	amount := -sub.settled.unbooked()
	if amount <= 0 {
		return nil
	}
	sub.settled.Booked -= amount
	wallet := p.book.Account(p.wallets[sub.PromoterID])
	debit := ledger.Transaction{Reference: sub.OrderNo, From: wallet.Number, Amount: amount, Source: sub.settled.Number, Actor: p.Actor}
	frozen, err := p.Wallets.CaptureEarnings(ctx, p.tx, p.book, debit, idempotency.Rebates)
	if err != nil {
		return fmt.Errorf("take frozen rebates: %w", err)
	}
	split := splitClawback(amount, frozen, wallet.Available)
	if split.fromWallet() > 0 {
		t, err := p.nextTransaction(ctx, sub, ledger.RebateClawback, wallet.Number, p.platform.expense, split.fromWallet())
		if err != nil {
			return err
		}
		if _, err := postTransaction(p.book, t, split.fromFrozen); err != nil {
			return err
		}
		p.addStep(sub, ClawedBack, split.fromWallet(), t.Number)
	}
	if split.asDebt == 0 {
		return nil
	}
	return p.recordDebt(ctx, sub, split.asDebt)
}

// recordDebt books the part of a clawback that the wallet could not give, as the promoter's debt to the platform.
func (p *poster) recordDebt(ctx context.Context, sub *workingOrder, amount money.Fen) error {
	t, err := p.move(ctx, sub, ledger.RebateClawback, p.platform.debts, p.platform.expense, amount)
	if err != nil {
		return err
	}
	p.addStep(sub, ClawedBack, amount, t.Number)
	p.mayOwe[sub.PromoterID] = true
	_, err = p.Debts.RecordForPromoter(ctx, p.tx, debt.Debt{
		Application: sub.Application, DebtorID: sub.PromoterID, Debtor: sub.Promoter, Amount: amount, Source: sub.settled.Number,
		Cause:    loweredAfterSpent.With(reason.Term(sub.Network), reason.Text(sub.OrderNo)),
		Accounts: debt.Accounts{CarriedOn: p.platform.debts, WrittenOffTo: p.platform.expense},
	})
	return err
}

// release makes a rebate spendable once the network has paid for it, and no penalty holds it.
func (p *poster) release(ctx context.Context, sub *workingOrder) error {
	if !sub.needsRelease() {
		return nil
	}
	sub.Withheld = false
	amount, err := p.Wallets.ReleaseEarnings(ctx, p.tx, p.book, sub.settled.Number, p.Actor)
	if err != nil {
		return fmt.Errorf("release the rebate: %w", err)
	}
	if amount > 0 {
		p.addStep(sub, Released, amount, "")
	}
	return nil
}

// move posts a sub-order's next transaction, which takes only available money.
func (p *poster) move(ctx context.Context, sub *workingOrder, kind ledger.Kind, from, to string, amount money.Fen) (ledger.Transaction, error) {
	t, err := p.nextTransaction(ctx, sub, kind, from, to, amount)
	if err != nil {
		return t, err
	}
	return postTransaction(p.book, t, 0)
}

// nextTransaction numbers a sub-order's next transaction, and does not post it.
func (p *poster) nextTransaction(
	ctx context.Context, sub *workingOrder, kind ledger.Kind, from, to string, amount money.Fen,
) (ledger.Transaction, error) {
	sub.Postings++
	identity, err := p.Directory.Derive(ctx, p.tx, idempotency.Postings, fmt.Sprint(sub.Number, " ", sub.Postings))
	if err != nil {
		return ledger.Transaction{}, fmt.Errorf("number a %s transaction: %w", kind, err)
	}
	return ledger.Transaction{
		ID: identity.ID, Number: identity.Number, Application: sub.Application, Reference: sub.OrderNo, Kind: kind,
		From: from, To: to, Amount: amount, Source: sub.settled.Number, Remark: sub.Title, Actor: p.Actor,
	}, nil
}

// postTransaction posts a transaction. The part fromFrozen comes out of the payer's frozen money, and the rest out of their available money.
func postTransaction(book *ledger.Book, t ledger.Transaction, fromFrozen money.Fen) (ledger.Transaction, error) {
	payer := book.Account(t.From)
	fromAvailable := t.Amount - fromFrozen
	return book.Post(t,
		ledger.Leg{Account: book.Account(t.To), Amount: t.Amount},
		ledger.Leg{Account: payer, Amount: -fromFrozen, Frozen: true},
		ledger.Leg{Account: payer, Amount: -fromAvailable},
	)
}
