package console

import (
	"maps"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

func transactions() register[ledger.Transaction, ledger.TransactionFilter] {
	type transaction = ledger.Transaction
	return register[transaction, ledger.TransactionFilter]{
		tab: tab{path: "transactions", title: words{"Transactions", "交易"}}, noun: words{"Transaction", "交易"}, traced: true,
		empty: words{"Every movement of money appears here. None has happened yet.", "每一笔资金变动都会显示在这里，目前还没有交易。"},
		list: func(v *visit, f ledger.TransactionFilter, p db.Paging) (db.Page[transaction], error) {
			return v.Ledger.ListTransactions(v.ctx, v.application, f, p)
		},
		key: func(t transaction) string { return t.Number },
		find: func(v *visit, n string) (transaction, error) {
			t, err := ledger.FindTransaction(v.ctx, v.DB, v.application, n)
			if fault.From(err) != nil { // what a bill books is no application's
				return ledger.FindTransaction(v.ctx, v.DB, "", n)
			}
			return t, err
		},
		columns: []column[transaction]{
			col("Number", "交易单号", func(t transaction) cell { return number(t.Number) }),
			col("Kind", "类型", func(t transaction) cell { return term(t.Kind) }),
			col("From", "付款方", func(t transaction) cell { return named(t.From) }),
			col("To", "收款方", func(t transaction) cell { return named(t.To) }),
			col("Amount", "金额", func(t transaction) cell { return quantity(t.Amount, t.Unit) }),
			col("Fee", "手续费", func(t transaction) cell { return someYuan(t.Fee) }),
			minor("How the fee was worked out", "手续费计算", func(t transaction) cell { return cell{text: feeArithmetic(t.FeeBasis), look: asProse} }),
			minor("Given back", "已退回", func(t transaction) cell { return quantity(t.Refunded, t.Unit) }),
			col("Reference", "业务单号", func(t transaction) cell { return text(t.Reference) }),
			minor("Original", "原交易", func(t transaction) cell { return number(t.Original) }),
			minor("Caused by", "关联单号", func(t transaction) cell { return number(t.Source) }),
			minor("Remark", "备注", func(t transaction) cell { return text(t.Remark) }),
			minor("Labels", "附加信息", func(t transaction) cell { return labels(t.Metadata) }),
			minor("Actor", "操作者", func(t transaction) cell { return text(t.Actor) }),
			col("Time", "时间", func(t transaction) cell { return when(t.CreatedAt) }),
		},
		sections: func(v *visit, t transaction) ([]section, error) {
			found, err := ledger.CausedBy(v.ctx, v.DB, t.Number)
			item, err := findIn(found, err, func(i ledger.JournalItem) string { return i.Number }, t.Number)
			return []section{{title: words{"Entries", "分录"}, table: journalTable(item.Entries, t.Unit)}}, err
		},
		actions: giveBack(),
	}
}

func giveBack() []action[ledger.Transaction] {
	refundable := func(t ledger.Transaction) bool {
		own := slices.Contains([]ledger.Kind{ledger.Recharge, ledger.Consume, ledger.Transfer, ledger.Gift}, t.Kind)
		return own && t.Refundable() > 0 && (t.Source == "" || idempotency.Holds.Has(t.Source))
	}
	request := func(t ledger.Transaction, f *form) wallet.ReversalRequest {
		return wallet.ReversalRequest{Transaction: t.Number, Reference: f.reference, Remark: f.reason(), ForgiveSpentGifts: f.ticked(forgiveField.name)}
	}
	return []action[ledger.Transaction]{{
		name: "refund", title: words{"Refund", "退款"}, role: user.Finance, danger: true,
		about: words{"The money goes back the way it came, with its share of the fee.", "款项原路退回，手续费按比例退还。"},
		when:  func(t ledger.Transaction) bool { return refundable(t) && t.Unit == ledger.Yuan },
		fields: func(_ *visit, t ledger.Transaction) []field {
			return []field{yuanInput("amount", "Amount", "金额", t.Refundable()), reasonField, forgiveField}
		},
		do: func(v *visit, t ledger.Transaction, f *form) (outcome, error) {
			refund := wallet.RefundRequest{ReversalRequest: request(t, f), Amount: f.amount()}
			if t.Unit != ledger.Yuan {
				f.reject("amount", "is in yuan, and this transaction is in points")
			}
			if err := valid(f, refund); err != nil {
				return outcome{}, err
			}
			return done(v.Wallets.Refund(v.ctx, v.caller(), refund))
		},
	}, {
		name: "reverse", title: words{"Reverse", "冲正"}, role: user.Finance, danger: true, when: refundable, fields: fields[ledger.Transaction](reasonField, forgiveField),
		about: words{"For a mistake: all that has not been refunded is taken back.", "用于纠正错误：尚未退回的金额将全部冲回。"},
		do: func(v *visit, t ledger.Transaction, f *form) (outcome, error) {
			return done(v.Wallets.Reverse(v.ctx, v.caller(), request(t, f)))
		},
	}}
}

var forgiveField = checkbox("forgive_spent_gifts", "Go on even if a gift that came with it has been spent", "随充值发放的赠送金即使已使用也继续", false)

func journalTable(lines []ledger.JournalEntry, unit ledger.Unit) table {
	side := func(amount money.Fen) cell { return either(amount != 0, quantity(amount, unit), someYuan(0)) }
	return tableOf(lines,
		col("Account", "账户", func(l ledger.JournalEntry) cell { return named(l.Account) }),
		col("Kind", "类型", func(l ledger.JournalEntry) cell { return term(l.Kind) }),
		col("Debit", "借方", func(l ledger.JournalEntry) cell { return side(l.Debit) }),
		col("Credit", "贷方", func(l ledger.JournalEntry) cell { return side(l.Credit) }),
	)
}

func feeArithmetic(b *ledger.FeeBasis) words {
	if b == nil {
		return words{}
	}
	w := words{"Rule %d: %s%% from %s gives %s", "规则 %[1]d：%[3]s 起费率 %[2]s%%，计得 %[4]s"}.with(b.RuleVersion, percentOf(b.RateBP), b.TierFrom.Display(), b.ByRate.Display())
	for _, part := range []struct {
		words
		amount money.Fen
	}{{words{"plus %s", "另加 %s"}, b.Fixed}, {words{"at least %s", "最低 %s"}, b.Minimum}, {words{"at most %s", "最高 %s"}, b.Maximum}} {
		if part.amount != 0 {
			w = w.and(" · ", part.with(part.amount.Display()))
		}
	}
	return w
}

func labels(m ledger.Metadata) cell {
	var all words
	for _, name := range slices.Sorted(maps.Keys(m)) {
		all = all.and("\n", plain(name+": "+m[name]))
	}
	return cell{text: all, look: asCode}
}
