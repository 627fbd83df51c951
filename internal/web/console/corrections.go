package console

import (
	"github.com/zhangfang-ledger/zhangfang/internal/accounting/correction"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

// proposedEntries lists a correction's entries, with what it does to the gap beside the first.
func proposedEntries(c correction.Correction) table {
	type line = correction.ProposedEntry
	entries := c.Entries
	if len(entries) == 0 {
		entries = []line{{}} // a dismissal has a row for its gap
	}
	t := tableOf(entries,
		col("Discrepancy", "差异", func(line) cell { return number(c.Discrepancy) }),
		col("Account", "账户", func(l line) cell { return nameOrNumber(l.Account) }),
		col("Type", "账户类型", func(l line) cell { return term(l.Type) }),
		col("Debit", "借方", func(l line) cell { return yuanOrBlank(l.Debit) }),
		col("Credit", "贷方", func(l line) cell { return yuanOrBlank(l.Credit) }),
	)
	t.headings = append(t.headings, gapBefore, gapAfter, words{"The discrepancy", "差异状态"})
	for i := range t.rows {
		effect := make([]cell, 3)
		if i == 0 {
			effect = []cell{yuan(c.GapBefore), yuan(c.GapAfter), discrepancyAfter(c)}
		}
		t.rows[i].cells = append(t.rows[i].cells, effect...)
	}
	return t
}

var (
	gapBefore = words{"Gap before", "调账前差额"}
	gapAfter  = words{"Gap after", "调账后差额"}
)

// discrepancyAfter says what approving a correction does to its discrepancy.
func discrepancyAfter(c correction.Correction) cell {
	switch {
	case c.Action == correction.Dismiss && c.SuspenseAfter != 0:
		return cell{text: words{"Dismissed, with %s in suspense", "忽略，挂账余 %s"}.format(c.SuspenseAfter.Display()), look: warningBadge}
	case c.Action == correction.Dismiss:
		return badge(warningBadge, "Dismissed, with no entry", "忽略，不入账")
	case c.LeavesNothing():
		return badge(goodBadge, "Closed", "结清")
	case c.GapAfter.Abs() > c.GapBefore.Abs():
		return badge(badBadge, "Stays open, and the gap grows", "仍待处理，且差额扩大")
	case c.SuspenseAfter != 0:
		return cell{text: words{"Stays open, with %s in suspense", "仍待处理，挂账余 %s"}.format(c.SuspenseAfter.Display()), look: warningBadge}
	default:
		return badge(warningBadge, "Stays open", "仍待处理")
	}
}

func corrections() register[correction.Correction, correction.Filter] {
	type proposal = correction.Correction
	return register[proposal, correction.Filter]{
		tab:              tab{path: "corrections", title: words{"Corrections", "调账"}},
		noun:             words{"Correction", "调账单"},
		installationWide: true,
		hasTimeline:      true,
		empty: words{
			"A correction is proposed from its discrepancy, and waits here for a second person.",
			"调账需从差异中提交，并在这里等待他人复核。",
		},
		list: func(v *visit, f correction.Filter, p db.Paging) (db.Page[proposal], error) {
			return correction.List(v.ctx, v.DB, f, p)
		},
		key:  func(c proposal) string { return c.Number },
		find: func(v *visit, n string) (proposal, error) { return correction.Find(v.ctx, v.DB, n) },
		columns: []column[proposal]{
			col("Number", "单号", func(c proposal) cell { return number(c.Number) }),
			col("Status", "状态", func(c proposal) cell { return status(c.Status) }),
			col("Action", "方式", func(c proposal) cell { return term(c.Action) }),
			col("Amount", "金额", func(c proposal) cell { return yuanOrBlank(c.Amount) }),
			{title: gapBefore, unsummed: true, cell: func(c proposal) cell { return yuan(c.GapBefore) }},
			{title: gapAfter, unsummed: true, cell: func(c proposal) cell { return yuan(c.GapAfter) }},
			detailCol("Account", "账户", func(c proposal) cell { return nameOrNumber(c.Account) }),
			col("Discrepancy", "差异", func(c proposal) cell { return number(c.Discrepancy) }),
			col("Reason", "原因", func(c proposal) cell { return text(c.Reason) }),
			col("Proposed by", "提交人", func(c proposal) cell { return actor(c.Actor) }),
			col("Proposed", "提交时间", func(c proposal) cell { return timestamp(c.CreatedAt) }),
			detailCol("Decided by", "复核人", func(c proposal) cell { return actor(c.DecidedBy) }),
			detailCol("Decided", "复核时间", func(c proposal) cell { return timestamp(c.DecidedAt) }),
		},
		sections: func(_ *visit, c proposal) ([]section, error) { return []section{correctionEntries(c)}, nil },
		actions:  []action[proposal]{approveCorrection(), rejectCorrection()},
	}
}

func approveCorrection() action[correction.Correction] {
	return action[correction.Correction]{
		name:       "approve",
		title:      words{"Approve and post", "复核并入账"},
		role:       user.Finance,
		bulk:       true,
		offeredFor: correctionIsProposed,
		fields:     fields[correction.Correction](reasonField.optional()),
		about: words{
			"Exactly these entries are posted, once, on today's date. What they leave of the gap stays open. You cannot approve your own.",
			"以下分录将记入当日账务，且只入账一次；未结清的差额仍待处理。不能复核自己提交的调账。",
		},
		besideForm: func(_ *visit, c correction.Correction, _ []field) (section, error) { return correctionEntries(c), nil },
		do: func(v *visit, c correction.Correction, f *form) (outcome, error) {
			if _, err := v.Corrections.Approve(v.ctx, correctionCaller(v, c), c.Number, f.reason()); err != nil {
				return outcome{}, err
			}
			return v.unlessDoneByAnother("correction.applied", c.Number, succeeded())
		},
	}
}

func rejectCorrection() action[correction.Correction] {
	return action[correction.Correction]{
		name:       "reject",
		title:      words{"Reject", "驳回"},
		role:       user.Finance,
		bulk:       true,
		danger:     true,
		offeredFor: correctionIsProposed,
		fields:     fields[correction.Correction](reasonField),
		about:      words{"Nothing is posted, and its discrepancy is open again.", "不入账，差异恢复为待处理。"},
		do: func(v *visit, c correction.Correction, f *form) (outcome, error) {
			if _, err := v.Corrections.Reject(v.ctx, correctionCaller(v, c), c.Number, f.reason()); err != nil {
				return outcome{}, err
			}
			return v.unlessDoneByAnother("correction.rejected", c.Number, succeeded())
		},
	}
}

func correctionIsProposed(c correction.Correction) bool { return c.Status == correction.Proposed }

// correctionCaller is the user, acting in the correction's own application and not in the one that they are viewing.
func correctionCaller(v *visit, c correction.Correction) idempotency.Caller {
	return idempotency.Caller{Application: c.Application, Actor: v.user.Actor()}
}

func correctionEntries(c correction.Correction) section {
	return section{title: words{"Entries", "分录"}, table: proposedEntries(c)}
}
