package console

import (
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/export"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

var networkField = choice("network", "Network", "联盟", network.Taobao, optionsOf[rebate.Scope]("Network"))

func rebateImports() register[rebate.ImportedExport, noFilter] {
	type imported = rebate.ImportedExport
	return register[imported, noFilter]{
		tab: tab{path: "rebate-imports", title: words{"Imports", "导入"}}, noun: words{"Import", "导入记录"},
		empty: words{"Export the orders from a network's console, and import the file here.", "请从联盟后台导出订单明细，再到这里导入。"},
		list: func(v *visit, _ noFilter, p db.Paging) (db.Page[imported], error) {
			return v.Rebates.ListImports(v.ctx, v.application, p)
		},
		key:  func(i imported) string { return i.Number },
		find: func(v *visit, n string) (imported, error) { return v.Rebates.FindImport(v.ctx, v.application, n) },
		columns: []column[imported]{
			col("Number", "单号", func(i imported) cell { return number(i.Number) }),
			col("Network", "联盟", func(i imported) cell { return term(i.Network) }),
			col("Rows", "行数", func(i imported) cell { return count(i.Rows) }),
			col("New", "新增", func(i imported) cell { return count(i.Created) }),
			col("Changed", "更新", func(i imported) cell { return count(i.Updated) }),
			minor("Known already", "重复", func(i imported) cell { return count(i.Duplicates) }),
			minor("Older than ours", "已过时", func(i imported) cell { return count(i.Stale) }),
			minor("Only compared", "仅比对", func(i imported) cell { return count(i.Compared) }),
			col("Too old to credit", "早于起始月份，未入账", func(i imported) cell { return count(i.BeforeSettledFrom) }),
			col("Estimated", "预估佣金", func(i imported) cell { return yuan(i.Estimated) }),
			col("Actual", "结算佣金", func(i imported) cell { return yuan(i.Actual) }),
			col("Imported by", "操作者", func(i imported) cell { return text(i.Actor) }),
			col("Time", "导入时间", func(i imported) cell { return when(i.CreatedAt) }),
		},
		actions: []action[imported]{{
			name: "import", title: words{"Import a file", "导入文件"}, role: user.Finance, alone: true, upload: export.MaxFile,
			about: words{"Settled orders credit their promoters. Importing the same or an overlapping file again creates nothing twice.", "已结算的订单将为推广者入账；重复或有重叠的文件不会重复入账。"},
			fields: fields[imported](networkField, input("file", "File", "文件").as(fileInput).hinted("CSV or xlsx.", "支持 CSV 或 xlsx。"),
				timeField("exported_at", "Exported at", "导出时间", time.Time{}).optional().hinted("Without it, the file can lower a known commission, but not raise it.", "不填写时，文件只能调低已知佣金，不能调高。")),
			do: func(v *visit, _ imported, f *form) (outcome, error) {
				exportedAt := f.time("exported_at")
				if f.err != nil {
					return outcome{}, f.err
				}
				file, err := f.file.Open()
				if err != nil {
					return outcome{}, err
				}
				defer file.Close()
				source := tabular.Source{Name: strings.ToValidUTF8(f.file.Filename, "?"), Reader: file, MaxBytes: export.MaxUnpacked}
				made, err := v.Rebates.Import(v.ctx, v.caller(), network.Name(f.text("network")), source, exportedAt)
				return outcome{next: pageOf(made.Number)}, err
			},
		}},
	}
}

func networkPayouts() register[rebate.NetworkPayout, referenceFilter] {
	type payout = rebate.NetworkPayout
	return register[payout, referenceFilter]{
		tab: tab{path: "network-payouts", title: words{"Networks' payouts", "联盟回款"}}, noun: words{"Network's payout", "联盟回款"},
		empty: words{"When a network pays for a month, record it here. That releases the month's rebates.", "收到联盟的月度回款后请在这里登记，当月返利随之解冻。"},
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
			minor("Why it differs", "差额原因", func(p payout) cell { return text(p.Reason) }),
			minor("Actor", "操作者", func(p payout) cell { return text(p.Actor) }),
			col("Recorded", "登记时间", func(p payout) cell { return when(p.CreatedAt) }),
		},
		actions: []action[payout]{recordNetworkPayout()},
	}
}

func recordNetworkPayout() action[rebate.NetworkPayout] {
	return action[rebate.NetworkPayout]{
		name: "record", title: words{"Record a payout", "登记回款"}, role: user.Finance, alone: true, danger: true,
		about: words{"It releases that month's frozen rebates for good. A month can have further payouts.", "登记后解冻当月返利，且不可撤销。同一月份可以登记多笔回款。"},
		fields: fields[rebate.NetworkPayout](
			networkField,
			input("month", "Month of settlement", "结算月份").as(monthInput).hinted("Such as 2026-01.", "如 2026-01。"),
			yuanInput("amount", "Amount", "实收金额", 0),
			evidenceField,
			yuanInput("expected", "Expected", "应收金额", 0).optional().hinted("Only if the amount is not what is expected. A discrepancy is then raised.", "仅在实收与应收不符时填写，登记后将生成差异。"),
			reasonField.optional().hinted("Why the amount differs.", "实收与应收不符的原因。"),
		),
		preview: func(v *visit, _ rebate.NetworkPayout, f *form) (table, error) {
			r, err := networkPayoutOf(f)
			if err != nil {
				return table{}, err
			}
			expected, err := v.Rebates.PreviewPayout(v.ctx, v.application, r)
			t := headed(words{"Network", "联盟"}, words{"Result", "结果"}, words{"Paid", "实收"}, words{"Expected", "应收"}, words{"Gap", "差额"})
			t.add(term(r.Network), either(r.Amount == expected, badge(good, "Agree", "相符"), badge(bad, "Differ", "不符")), yuan(r.Amount), yuan(expected), yuan(r.Amount-expected))
			return t, explainUnexpectedPayout(v, err)
		},
		do: func(v *visit, _ rebate.NetworkPayout, f *form) (outcome, error) {
			r, err := networkPayoutOf(f)
			if err != nil {
				return outcome{}, err
			}
			_, err = v.Rebates.RecordPayout(v.ctx, v.caller(), r)
			return outcome{}, explainUnexpectedPayout(v, err)
		},
	}
}

func networkPayoutOf(f *form) (rebate.NetworkPayoutRequest, error) {
	r := rebate.NetworkPayoutRequest{
		Reference: f.reference, Network: network.Name(f.text("network")), Month: f.text("month"), Amount: f.yuan("amount"), Evidence: f.text("evidence"), Reason: f.reason(),
	}
	if f.text("expected") != "" {
		r.Expected = new(f.yuan("expected"))
	}
	return r, valid(f, r)
}

// explainUnexpectedPayout rewords the refusal of an amount in the form's terms, with yuan.
func explainUnexpectedPayout(v *visit, err error) error {
	if fault.Code(err) != "amount_changed" {
		return err
	}
	figures := fault.From(err).Figures
	advice := words{
		"%[2]s is expected, not %[1]s. If that is what arrived, enter %[2]s under Expected, and give the reason.",
		"应收 %[2]s，与实收 %[1]s 不符。如实收金额无误，请在“应收金额”中填写 %[2]s，并填写原因。",
	}.with(figures.Requested.Display(), figures.Available.Display())
	return fault.New(fault.Invalid, "invalid_request", "%s", v.say(advice)).On("expected")
}
