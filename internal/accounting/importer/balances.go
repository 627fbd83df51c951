package importer

import (
	"context"
	"maps"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// balance is an account's opening balance (期初余额).
type balance struct {
	walletName

	Available money.Fen `json:"available"`
	Frozen    money.Fen `json:"frozen"`
	Suspended bool      `json:"status"`

	accountExists bool
	accountClosed bool
}

// balances is the handler for a file of balances.
type balances struct{ *job }

// vagueBalanceTitles do not say whether the amount includes what is frozen.
var vagueBalanceTitles = []string{"balance", "余额", "账户余额", "当前余额", "期初余额"}

var balanceLayout = layout{identity: "owner", batch: 5000, fields: []field{
	required("owner", ownerTitles...),
	required("type", typeTitles...),
	required("available", append([]string{"available_balance", "available_amount", "可用余额", "可用金额", "可用"}, vagueBalanceTitles...)...),
	optional("frozen", "frozen_balance", "frozen_amount", "freeze_amount", "冻结金额", "冻结余额", "冻结"),
	optional("account", append(slices.Clone(accountColumn.titles), "reference")...),
	optional("status", "状态", "账户状态"),
}}

var suspendedWords = wordsFor(
	meaning[bool]{false, "active normal 正常 启用"},
	meaning[bool]{true, "suspended disabled frozen 停用 禁用 冻结 已冻结"},
)

func (balances) Layout() layout { return balanceLayout }

func (balances) Read(c *cells) balance {
	b := balance{walletName: c.wallet("owner")}
	c.require("type", "available")
	b.Available = c.quantity("available", b.Type)
	b.Frozen = c.quantity("frozen", b.Type)
	b.Suspended = suspendedWords.read(c, "status", false)
	if b.Frozen > 0 && c.column("available").Is(vagueBalanceTitles...) {
		c.reject("available", mayIncludeFrozen.With())
	}
	if _, err := b.Available.Add(b.Frozen); err != nil {
		c.reject("frozen", tooLarge.With())
	}
	return b
}

func (balances) Count(b balance, add addToTotal) {
	add(totalName{entry: &totalAvailable, accountType: b.Type}, b.unit(), b.Available)
	if b.Frozen > 0 {
		add(totalName{entry: &totalFrozen, accountType: b.Type}, b.unit(), b.Frozen)
	}
}

func (k balances) Resolve(ctx context.Context, rows []*row[balance]) error {
	accounts, err := walletsOf(ctx, k.job, rows, func(b balance) walletName { return b.walletName })
	if err != nil {
		return err
	}
	for _, r := range rows {
		b := &r.record
		if account := accounts.find(&r.place, "owner", b.walletName); account != nil {
			b.Reference = account.Reference
			b.accountExists = true
			b.accountClosed = account.Status == ledger.Closed
		} else if accounts.hasUsualAccount(b.walletName) {
			// This is most likely a file that was imported before, now with an account column.
			r.reject("account", secondAccount.With(reason.Quoted(b.Reference), reason.Term(b.Type), reason.Quoted(b.Owner), reason.Quoted(b.usualReference())))
		}
		accountNumber := k.number(idempotency.Accounts, b.reference())
		r.number = idempotency.Openings.Twin(accountNumber)
	}
	return nil
}

func (k balances) Check(ctx context.Context, rows []*row[balance]) error {
	freezing := map[string]*row[balance]{} // the rows that bring frozen money to an existing account, by its number
	for _, r := range rows {
		if r.record.accountClosed {
			r.reject("owner", accountClosed.With(reason.Quoted(r.record.Owner), reason.Term(r.record.Type)))
		}
		if r.record.accountExists && r.record.Frozen > 0 {
			freezing[idempotency.Accounts.Twin(r.number)] = r
		}
	}
	held, err := wallet.WithImportedHolds(ctx, k.DB, slices.AppendSeq([]string{}, maps.Keys(freezing)))
	if err != nil {
		return err
	}
	for _, account := range held {
		freezing[account].reject("frozen", holdsImported.With())
	}
	return checkNewAccounts(ctx, k.job, rows, "account", func(r *row[balance]) string {
		if r.record.accountExists {
			return ""
		}
		return idempotency.Accounts.Twin(r.number)
	})
}

func (k balances) Write(ctx context.Context, tx *db.Tx, rows []*row[balance], ids []int64) error {
	imported := make([]wallet.ImportedBalance, len(rows))
	for i, r := range rows {
		b := r.record
		imported[i] = wallet.ImportedBalance{
			Identity:       idempotency.Identity{ID: ids[i], Number: r.number},
			AccountRequest: wallet.AccountRequest{Reference: b.reference(), Owner: b.Owner, Type: b.Type},
			Account:        idempotency.Accounts.Twin(r.number),
			Available:      b.Available,
			Frozen:         b.Frozen,
			Suspended:      b.Suspended,
		}
	}
	return k.Wallets.ImportBalances(ctx, tx, k.caller, imported)
}
