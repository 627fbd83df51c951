package console

import (
	"cmp"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/correction"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

// discrepancyRow is a discrepancy together with what to do about it.
type discrepancyRow struct {
	discrepancy.Discrepancy
	next correction.Suggestion // not in lists
}

func listDiscrepancies(v *visit, f discrepancy.Filter, p db.Paging) (db.Page[discrepancyRow], error) {
	f.ByBillDay = true
	page, err := discrepancy.List(v.ctx, v.DB, f, p)
	return mapPage(page, func(d discrepancy.Discrepancy) discrepancyRow { return discrepancyRow{Discrepancy: d} }), err
}

func findDiscrepancy(v *visit, number string) (discrepancyRow, error) {
	d, err := v.Discrepancies.Find(v.ctx, number)
	if err != nil {
		return discrepancyRow{}, err
	}
	next, err := v.Corrections.Suggest(v.ctx, d)
	return discrepancyRow{Discrepancy: d, next: next}, err
}

// billDay shows the run by its name, which is its day. A discrepancy that no bill raised shows the day on which it was found.
func (d discrepancyRow) billDay() cell {
	return cellIf(d.Reconciliation != "", nameOrNumber(d.Reconciliation), day(clock.Date(d.CreatedAt)))
}

func discrepancyIsOpen(d discrepancyRow) bool { return d.Status == discrepancy.Open }

// sideOf reads one value from the books' or the channel's side of a discrepancy. A side that has no record gives an empty cell.
func sideOf(s *discrepancy.Side, read func(discrepancy.Side) cell) cell {
	if s == nil {
		return cell{}
	}
	return read(*s)
}

func sideAmount(s discrepancy.Side) cell { return yuan(s.Amount) }

func sideStatus(s discrepancy.Side) cell { return term(s.Status) }

func discrepancies() register[discrepancyRow, discrepancy.Filter] {
	type record = discrepancyRow
	return register[record, discrepancy.Filter]{
		tab:              tab{path: "discrepancies", title: words{"Discrepancies", "差异"}},
		noun:             words{"Discrepancy", "差异"},
		installationWide: true,
		datedBy:          words{"Bill's day", "账单日期"},
		hasTimeline:      true,
		empty:            words{"The channels and the books have agreed so far. Nothing needs you.", "目前渠道与账本完全一致，无需处理。"},
		list:             listDiscrepancies,
		key:              func(d record) string { return d.Number },
		find:             findDiscrepancy,
		name:             func(d record) words { return term(d.Kind).text },
		lead:             discrepancyLead,
		columns: []column[record]{
			col("Kind", "差异类型", func(d record) cell { return term(d.Kind).linkedTo(pageOf(d.Number)) }),
			detailCol("Number", "差异单号", func(d record) cell { return number(d.Number) }),
			col("Status", "处理状态", func(d record) cell { return status(d.Status) }),
			col("At stake", "涉及金额", func(d record) cell { return yuanOrBlank(d.AtStake()) }),
			col("Channel", "渠道", func(d record) cell { return term(d.Channel) }),
			detailCol("Merchant account", "商户账户", func(d record) cell { return text(d.MerchantAccount) }),
			col("Type", "交易类型", func(d record) cell { return term(d.RecordType) }),
			col("Record", "单号", func(d record) cell { return number(d.Record) }),
			detailCol("Order", "订单", func(d record) cell { return number(d.Order) }),
			detailCol("Leader", "团长", func(d record) cell { return nameOrNumber(d.Leader) }),
			col("Books", "本地金额", func(d record) cell { return d.comparedAmount(d.Ours) }).shownInLead().withoutTotal(),
			col("At the channel", "渠道金额", func(d record) cell { return d.comparedAmount(d.Theirs) }).shownInLead().withoutTotal(),
			col("Difference", "差额", func(d record) cell { return yuanOrBlank(d.Difference()) }).shownInLead().withoutTotal(),
			detailCol("Corrected earlier", "此前已调账", func(d record) cell { return yuanOrBlank(d.Cleared) }),
			detailCol("Owed to the buyer", "尚欠买家", func(d record) cell { return yuanOrBlank(d.Owed) }),
			detailCol("Status in the books", "本地状态", func(d record) cell { return sideOf(d.Ours, sideStatus) }),
			detailCol("Status at the channel", "渠道状态", func(d record) cell { return sideOf(d.Theirs, sideStatus) }),
			detailCol("Run", "对账记录", func(d record) cell { return number(d.Reconciliation) }),
			col("Bill's day", "账单日期", discrepancyRow.billDay),
			detailCol("Found", "发现时间", func(d record) cell { return timestamp(d.CreatedAt) }),
			detailCol("Likely cause", "可能原因", likelyCause).shownInLead(),
			detailCol("Resolution", "处理结果", func(d record) cell { return because(d.Resolution) }),
		},
		sections: discrepancySections,
		actions:  []action[record]{queryDiscrepancy(), proposeCorrection(), dismissDiscrepancy()},
	}
}

func queryDiscrepancy() action[discrepancyRow] {
	return action[discrepancyRow]{
		name:       "query",
		repeatable: true,
		title:      words{"Query again", "重新查询"},
		role:       user.Operator,
		bulk:       true,
		about: words{
			"The channel is asked now. If the two sides then agree, the discrepancy is repaired.",
			"立即向渠道查询；若双方随即一致，差异自动修复。",
		},
		offeredFor: func(d discrepancyRow) bool {
			return !d.Resolved() && d.RecordType.Queryable() && d.Owed == 0
		},
		do: func(v *visit, d discrepancyRow, _ *form) (outcome, error) {
			after, err := v.Reconciler.Query(v.ctx, v.caller(), d.Number)
			if !after.Resolved() {
				return refused(words{"The channel has answered, and the two sides still differ.", "渠道已答复，但双方仍不一致，差异未解决。"}), err
			}
			return succeeded().saying(words{"The discrepancy is resolved.", "差异已解决。"}), err
		},
	}
}

var correctionAwaitsApproval = words{"Nothing changes until a second person approves it under Corrections.", "已提交，尚未生效。请他人在“调账”中复核。"}

func gapOf(_ *visit, d discrepancyRow) (string, error) {
	return d.Gap.Yuan() + " " + d.Owed.Yuan(), nil
}

func dismissDiscrepancy() action[discrepancyRow] {
	return action[discrepancyRow]{
		name:       "dismiss",
		title:      words{"Dismiss", "忽略"},
		role:       user.Finance,
		bulk:       true,
		danger:     true,
		offeredFor: discrepancyIsOpen,
		fields:     fields[discrepancyRow](reasonField),
		about: words{
			"It is closed with no entry, and is not raised again. One with a gap, or with money in suspense or owed, first waits for a second person under Corrections.",
			"不做任何账务处理直接关闭，且不会再次生成。有差额、挂账或尚欠买家款项的差异，须先由他人在“调账”中复核。",
		},
		dependsOn: gapOf,
		do: func(v *visit, d discrepancyRow, f *form) (outcome, error) {
			after, err := v.Corrections.DismissOrPropose(v.ctx, v.caller(), d.Number, f.reason())
			if err != nil {
				return outcome{}, err
			}
			if after.Status == discrepancy.Review { // show the correction that now awaits approval
				return waiting(correctionAwaitsApproval).leadingTo("/corrections?status=proposed&discrepancy=" + d.Number), nil
			}
			return succeeded(), nil
		},
	}
}

func discrepancySections(v *visit, d discrepancyRow) ([]section, error) {
	sections := []section{
		{title: words{"Both sides", "双方记录"}, table: sidesTable(d), halfWidth: true},
		{title: words{"History", "处理记录"}, table: historyTable(d), halfWidth: true},
	}
	proposed, err := corrections().section(v, correction.Filter{Discrepancy: d.Number}, "Discrepancy")
	if err != nil {
		return nil, err
	}
	if len(proposed.table.rows) > 0 {
		sections = append(sections, proposed)
	}
	return sections, nil
}

// sidesTable compares what the books and the channel say. It has a row for each thing that either side knows.
func sidesTable(d discrepancyRow) table {
	sides := tableWithHeadings(words{"Compared", "比对项"}, words{"Books", "本地"}, words{"At the channel", "渠道"})
	aspects := []column[discrepancy.Side]{
		col("Type", "类型", func(s discrepancy.Side) cell { return term(s.Type) }),
		col("Status", "状态", sideStatus),
		col("Amount", "金额", sideAmount),
		col("Channel's fee", "渠道手续费", func(s discrepancy.Side) cell { return optionalYuan(s.Fee) }),
		col("Number", "单号", func(s discrepancy.Side) cell { return numberOrText(s.Number) }),
		col("Receiver", "接收方", func(s discrepancy.Side) cell { return text(s.Receiver) }),
		col("Time", "时间", func(s discrepancy.Side) cell { return timestamp(s.At) }),
		col("Line of the bill", "账单行号", func(s discrepancy.Side) cell { return cellIf(s.Line > 0, count(s.Line), cell{}) }),
	}
	for _, aspect := range aspects {
		ours := sideOf(d.Ours, aspect.cell)
		theirs := sideOf(d.Theirs, aspect.cell)
		if ours.text.en != "" || theirs.text.en != "" {
			sides.add(cell{text: aspect.title}, asSide(ours), asSide(theirs))
		}
	}
	return sides
}

func historyTable(d discrepancyRow) table {
	return tableOf(d.History,
		col("Time", "时间", func(s discrepancy.HistoryStep) cell { return timestamp(s.CreatedAt) }),
		col("Step", "操作", func(s discrepancy.HistoryStep) cell {
			return cell{text: stepWords(s.Action).join(" · ", actor(s.Actor).text).join("\n", worded(s.Note)), look: asProse}
		}),
	)
}

// asSide prepares a cell for sidesTable. Its columns mix amounts with texts, so amounts are not aligned to the right.
func asSide(c cell) cell {
	switch {
	case c.text.en == "":
		return text("—")
	case c.look == asFigure:
		return cell{text: c.text}
	default:
		return c
	}
}

func stepWords(action string) words {
	if action == "proposed" {
		return words{"Correction proposed", "提交调账"}
	}
	return wordsOf(action)
}

// readCorrection reads a correction from its form. The caller that it returns acts in the application whose money is concerned.
func readCorrection(v *visit, d discrepancyRow, f *form) (correction.Proposal, idempotency.Caller, error) {
	p := correction.Proposal{Action: correction.Action(f.text("action")), Amount: f.amount(), Account: f.text("account")}
	if err := validate(f, p); err != nil {
		return p, idempotency.Caller{}, err
	}
	application, err := correction.ApplicationFor(v.ctx, v.DB, d.Discrepancy, p)
	if err != nil {
		return p, idempotency.Caller{}, fmt.Errorf("find the application of discrepancy %s: %w", d.Number, err)
	}
	return p, idempotency.Caller{Application: cmp.Or(application, v.application), Actor: v.user.Actor()}, nil
}

func proposeCorrection() action[discrepancyRow] {
	return action[discrepancyRow]{
		name:       "correct",
		dependsOn:  gapOf,
		title:      words{"Propose a correction", "提交调账"},
		role:       user.Finance,
		bulk:       true,
		offeredFor: isCorrectable,
		about: words{
			"You see the entries first, and the gap before and after. Nothing is posted until someone else approves.",
			"提交前可预览分录及调账前后的差额；须经他人复核后才会入账。",
		},
		fields: correctionFields,
		preview: func(v *visit, d discrepancyRow, f *form) (table, error) {
			p, caller, err := readCorrection(v, d, f)
			if err != nil {
				return table{}, err
			}
			c, err := v.Corrections.Preview(v.ctx, caller, d.Number, p)
			if err != nil {
				return table{}, err
			}
			return proposedEntries(c), nil
		},
		do: func(v *visit, d discrepancyRow, f *form) (outcome, error) {
			p, caller, err := readCorrection(v, d, f)
			if err != nil {
				return outcome{}, err
			}
			request := correction.CorrectionRequest{
				Discrepancy: d.Number,
				Reference:   f.reference,
				Proposal:    p,
				Reason:      f.reason(),
			}
			_, err = v.Corrections.Propose(v.ctx, caller, request)
			return waiting(correctionAwaitsApproval), err
		},
	}
}
