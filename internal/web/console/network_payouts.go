package console

import (
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

func networkPayouts() register[rebate.NetworkPayout, referenceFilter] {
	type payout = rebate.NetworkPayout
	return register[payout, referenceFilter]{
		tab:   tab{path: "network-payouts", title: words{"Networks' payouts", "联盟回款"}},
		noun:  words{"Network's payout", "联盟回款"},
		empty: words{"No network's payout has been recorded yet.", "暂无联盟回款记录。"},
		invitation: invitation{user.Finance, words{
			"When a network pays for a month, record it here. That releases the month's rebates.",
			"收到联盟的月度回款后请在这里登记，当月返利随之解冻。",
		}},
		list: func(v *visit, f referenceFilter, p db.Paging) (db.Page[payout], error) {
			return v.Rebates.ListPayouts(v.ctx, v.application, f.Reference, p)
		},
		key:  func(p payout) string { return p.Number },
		find: func(v *visit, n string) (payout, error) { return v.Rebates.FindPayout(v.ctx, v.application, n) },
		columns: []column[payout]{
			col("Number", "单号", func(p payout) cell { return number(p.Number) }),
			col("Network", "联盟", func(p payout) cell { return term(p.Network) }),
			col("Month", "月份", func(p payout) cell { return text(p.Month) }),
			col("Paid", "实收", func(p payout) cell { return yuan(p.Amount) }),
			col("Expected", "应收", func(p payout) cell { return yuan(p.Expected) }),
			col("Evidence", "凭据", func(p payout) cell { return text(p.Evidence) }),
			detailCol("Why it differs", "差额原因", func(p payout) cell { return text(p.Reason) }),
			detailCol("Actor", "操作者", func(p payout) cell { return actor(p.Actor) }),
			col("Recorded", "登记时间", func(p payout) cell { return timestamp(p.CreatedAt) }),
		},
		actions: []action[payout]{recordNetworkPayout()},
	}
}

func recordNetworkPayout() action[rebate.NetworkPayout] {
	return action[rebate.NetworkPayout]{
		name:          "record",
		title:         words{"Record a payout", "登记回款"},
		role:          user.Finance,
		needsNoRecord: true,
		danger:        true,
		about: words{
			"It releases that month's frozen rebates for good, except those under a penalty. A month can have further payouts.",
			"登记后解冻当月返利（处罚冻结的除外），且不可撤销。同一月份可以登记多笔回款。",
		},
		fields: fields[rebate.NetworkPayout](
			networkField,
			input("month", "Month of settlement", "结算月份").ofKind(monthInput).withHint("Such as 2026-01.", "如 2026-01。"),
			yuanInput("amount", "Amount", "实收金额", 0),
			evidenceField,
			yuanInput("expected", "Expected", "应收金额", 0).optional().withHint(
				"Only if the amount is not what is expected. A discrepancy is then raised.",
				"仅在实收与应收不符时填写，登记后将生成差异。",
			),
			reasonField.optional().withHint("Why the amount differs.", "实收与应收不符的原因。"),
		),
		preview: func(v *visit, _ rebate.NetworkPayout, f *form) (table, error) {
			r, err := networkPayoutOf(f)
			if err != nil {
				return table{}, err
			}
			expected, err := v.Rebates.PreviewPayout(v.ctx, v.caller(), r)
			if err != nil {
				return table{}, explainUnexpectedPayout(err)
			}
			frozen, err := v.Rebates.FrozenCommission(v.ctx, v.application, r.Network, r.Month)
			if err != nil {
				return table{}, err
			}
			t := tableWithHeadings(
				words{"Network", "联盟"}, words{"Result", "结果"}, words{"Paid", "实收"}, words{"Expected", "应收"}, words{"Gap", "差额"},
				words{"Left out for penalties", "处罚冻结（不计入应收）"},
			)
			t.add(term(r.Network), agreementBadge(r.Amount == expected), yuan(r.Amount), yuan(expected), yuan(r.Amount-expected), yuan(frozen))
			return t, nil
		},
		do: func(v *visit, _ rebate.NetworkPayout, f *form) (outcome, error) {
			r, err := networkPayoutOf(f)
			if err != nil {
				return outcome{}, err
			}
			_, err = v.Rebates.RecordPayout(v.ctx, v.caller(), r)
			return succeeded(), explainUnexpectedPayout(err)
		},
	}
}

func networkPayoutOf(f *form) (rebate.NetworkPayoutRequest, error) {
	r := rebate.NetworkPayoutRequest{
		Reference: f.reference,
		Network:   network.Name(f.text("network")),
		Month:     f.text("month"),
		Amount:    f.yuan("amount"),
		Evidence:  f.text("evidence"),
		Reason:    f.reason(),
	}
	if f.text("expected") != "" {
		r.Expected = new(f.yuan("expected"))
	}
	return r, validate(f, r)
}

// explainUnexpectedPayout rewords the refusal of an amount in the form's terms.
func explainUnexpectedPayout(err error) error {
	if fault.Code(err) != "amount_changed" {
		return err
	}
	figures := fault.From(err).Figures
	why := unexpectedPayout.With(reason.Yuan(*figures.Available), reason.Yuan(*figures.Requested), reason.Field("expected"))
	return fault.New(fault.Invalid, "invalid_request", why).On("expected")
}
