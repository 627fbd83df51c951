package console

import (
	"fmt"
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
		tab:         tab{path: "transactions", title: words{"Transactions", "交易"}},
		noun:        words{"Transaction", "交易"},
		hasTimeline: true,
		empty:       words{"Every movement of money appears here. None has happened yet.", "每一笔资金变动都会显示在这里，目前还没有交易。"},
		list: func(v *visit, f ledger.TransactionFilter, p db.Paging) (db.Page[transaction], error) {
			return v.Ledger.ListTransactions(v.ctx, v.application, f, p)
		},
		key: func(t transaction) string { return t.Number },
		find: func(v *visit, n string) (transaction, error) {
			t, err := ledger.FindTransaction(v.ctx, v.DB, v.application, n)
			if fault.From(err) != nil { // what is booked from a bill belongs to the platform, and to no application
				return ledger.FindTransaction(v.ctx, v.DB, "", n)
			}
			return t, err
		},
		columns: []column[transaction]{
			col("Number", "交易单号", func(t transaction) cell { return number(t.Number) }),
			col("Kind", "类型", func(t transaction) cell { return term(t.Kind) }),
			col("From", "付款方", func(t transaction) cell { return nameOrNumber(t.From) }),
			col("To", "收款方", func(t transaction) cell { return nameOrNumber(t.To) }),
			col("Amount", "金额", func(t transaction) cell { return quantity(t.Amount, t.Unit) }),
			col("Fee", "手续费", func(t transaction) cell { return yuanOrBlank(t.Fee) }),
			detailCol("How the fee was worked out", "手续费计算", func(t transaction) cell { return cell{text: feeArithmetic(t.FeeBasis), look: asProse} }),
			detailCol("Given back", "已退回", func(t transaction) cell { return quantity(t.Refunded, t.Unit) }),
			col("Reference", "业务单号", func(t transaction) cell { return numberOrText(t.Reference) }),
			detailCol("Original", "原交易", func(t transaction) cell { return number(t.Original) }),
			detailCol("Caused by", "关联单号", func(t transaction) cell { return number(t.Source) }),
			detailCol("Remark", "备注", func(t transaction) cell { return text(t.Remark) }),
			detailCol("Labels", "附加信息", func(t transaction) cell { return labels(t.Metadata) }),
			detailCol("Actor", "操作者", func(t transaction) cell { return actor(t.Actor) }),
			col("Time", "时间", func(t transaction) cell { return timestamp(t.CreatedAt) }),
		},
		sections: func(v *visit, t transaction) ([]section, error) {
			found, err := ledger.CausedBy(v.ctx, v.DB, t.Number)
			if err != nil {
				return nil, fmt.Errorf("load the entries of transaction %s: %w", t.Number, err)
			}
			item, err := findIn(found, func(i ledger.JournalItem) string { return i.Number }, t.Number)
			if err != nil {
				return nil, err
			}
			return []section{{title: words{"Entries", "分录"}, table: journalTable(item.Entries, t.Unit)}}, nil
		},
		actions: []action[ledger.Transaction]{refundTransaction(), reverseTransaction()},
	}
}

// refundable reports whether a transaction can be refunded or reversed from its own page.
// One that another record caused is undone through that record, unless that record is a hold.
func refundable(t ledger.Transaction) bool {
	walletKind := slices.Contains([]ledger.Kind{ledger.Recharge, ledger.Consume, ledger.Transfer, ledger.Gift}, t.Kind)
	standsAlone := t.Source == "" || idempotency.Holds.Has(t.Source)
	return walletKind && standsAlone && t.Refundable() > 0
}

func readReversal(t ledger.Transaction, f *form) wallet.ReversalRequest {
	return wallet.ReversalRequest{
		Transaction:       t.Number,
		Reference:         f.reference,
		Remark:            f.reason(),
		ForgiveSpentGifts: f.ticked(forgiveField.name),
	}
}

func refundTransaction() action[ledger.Transaction] {
	return action[ledger.Transaction]{
		name:       "refund",
		title:      words{"Refund", "退款"},
		role:       user.Finance,
		danger:     true,
		about:      words{"The money goes back the way it came, with its share of the fee.", "款项原路退回，手续费按比例退还。"},
		offeredFor: func(t ledger.Transaction) bool { return refundable(t) && t.Unit == ledger.Yuan },
		fields: func(_ *visit, t ledger.Transaction) []field {
			return append([]field{yuanInput("amount", "Amount", "金额", t.Refundable())}, reversalFields(t)...)
		},
		do: func(v *visit, t ledger.Transaction, f *form) (outcome, error) {
			refund := wallet.RefundRequest{ReversalRequest: readReversal(t, f), Amount: f.amount()}
			if t.Unit != ledger.Yuan {
				f.reject("amount", yuanForPoints.With())
			}
			if err := validate(f, refund); err != nil {
				return outcome{}, err
			}
			return outcomeOf(v.Wallets.Refund(v.ctx, v.caller(), refund))
		},
	}
}

func reverseTransaction() action[ledger.Transaction] {
	return action[ledger.Transaction]{
		name:       "reverse",
		title:      words{"Reverse", "冲正"},
		role:       user.Finance,
		danger:     true,
		offeredFor: refundable,
		fields:     func(_ *visit, t ledger.Transaction) []field { return reversalFields(t) },
		about:      words{"For a mistake: all that has not been refunded is taken back.", "用于纠正错误：尚未退回的金额将全部冲回。"},
		besideForm: leftToReverseSection,
		dependsOn:  func(_ *visit, t ledger.Transaction) (string, error) { return t.Refundable().Yuan(), nil },
		preview:    previewReversal,
		do: func(v *visit, t ledger.Transaction, f *form) (outcome, error) {
			return outcomeOf(v.Wallets.Reverse(v.ctx, v.caller(), readReversal(t, f)))
		},
	}
}

// leftToReverseSection says how much a reversal moves, which is less than the transaction's amount after a refund.
func leftToReverseSection(_ *visit, t ledger.Transaction, _ []field) (section, error) {
	return section{title: words{"How much moves", "冲正金额"}, figures: []fact{
		factOf("To be reversed", "本次冲回", quantity(t.Refundable(), t.Unit)),
		factOf("Original amount", "原交易金额", quantity(t.Amount, t.Unit)),
		factOf("Refunded already", "此前已退", quantity(t.Refunded, t.Unit)),
	}}, nil
}

func previewReversal(v *visit, t ledger.Transaction, f *form) (table, error) {
	reversal, err := v.Wallets.PreviewReversal(v.ctx, v.caller(), readReversal(t, f))
	if err != nil {
		return table{}, err
	}
	moves := tableWithHeadings(words{"Amount", "冲回金额"}, words{"Fee returned", "退还手续费"}, words{"Taken from", "扣款账户"}, words{"Given back to", "退回账户"})
	moves.add(quantity(reversal.Amount, t.Unit), quantity(reversal.Fee, t.Unit), nameOrNumber(reversal.From), nameOrNumber(reversal.To))
	return moves, nil
}

// reversalFields asks about gifts only for a recharge, since they come with nothing else.
func reversalFields(t ledger.Transaction) []field {
	if t.Kind == ledger.Recharge {
		return []field{reasonField, forgiveField}
	}
	return []field{reasonField}
}

var forgiveField = checkbox("forgive_spent_gifts", "Go on even if a gift that came with it has been spent", "随充值发放的赠送金即使已使用也继续", false)

func journalTable(lines []ledger.JournalEntry, unit ledger.Unit) table {
	side := func(amount money.Fen) cell { return cellIf(amount != 0, quantity(amount, unit), yuanOrBlank(0)) }
	return tableOf(lines,
		col("Account", "账户", func(l ledger.JournalEntry) cell { return nameOrNumber(l.Account) }),
		col("Kind", "类型", func(l ledger.JournalEntry) cell { return term(l.Kind) }),
		col("Debit", "借方", func(l ledger.JournalEntry) cell { return side(l.Debit) }),
		col("Credit", "贷方", func(l ledger.JournalEntry) cell { return side(l.Credit) }),
	)
}

// feeArithmetic explains how a fee was worked out.
func feeArithmetic(b *ledger.FeeBasis) words {
	if b == nil {
		return words{}
	}
	byRate := words{"Rule %d: %s%% from %s gives %s", "规则 %[1]d：%[3]s 起费率 %[2]s%%，计得 %[4]s"}
	w := byRate.format(b.RuleVersion, percentOf(b.RateBP), b.TierFrom.Display(), b.ByRate.Display())
	if b.Fixed != 0 {
		w = w.join(" · ", words{"plus %s", "另加 %s"}.format(b.Fixed.Display()))
	}
	if b.Minimum != 0 {
		w = w.join(" · ", words{"at least %s", "最低 %s"}.format(b.Minimum.Display()))
	}
	if b.Maximum != 0 {
		w = w.join(" · ", words{"at most %s", "最高 %s"}.format(b.Maximum.Display()))
	}
	return w
}

func labels(m ledger.Metadata) cell {
	var all words
	for _, name := range slices.Sorted(maps.Keys(m)) {
		all = all.join("\n", plain(name+": "+m[name]))
	}
	return cell{text: all, look: asCode}
}
