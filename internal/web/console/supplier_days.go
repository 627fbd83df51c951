package console

import (
	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

func supplierDays() register[recon.SupplierDay, recon.SupplierDayFilter] {
	type record = recon.SupplierDay
	// figure is blank for a day of which WeChat has told nothing.
	figure := func(d record, amount money.Fen) cell {
		return cellIf(d.Status == recon.SupplierMatched || d.Status == recon.SupplierDiffers, yuan(amount), cell{})
	}
	frozen := func(d record, read func(recon.FrozenMoney) money.Fen) cell {
		if d.Frozen == nil {
			return cell{}
		}
		return figure(d, read(*d.Frozen))
	}
	return register[record, recon.SupplierDayFilter]{
		tab:              tab{path: "supplier-days", title: words{"Suppliers' money", "二级商户资金"}},
		installationWide: true,
		empty: words{
			"On 收付通, each supplier's money at WeChat Pay is compared with our records the morning after.",
			"收付通模式下，系统每天上午核对各供货团长前一日在微信支付的资金。",
		},
		list: func(v *visit, f recon.SupplierDayFilter, p db.Paging) (db.Page[record], error) {
			return recon.ListSupplierDays(v.ctx, v.DB, f, p)
		},
		columns: []column[record]{
			col("Day", "日期", func(d record) cell { return day(d.Day).linkedTo(pageOf(d.Reconciliation)) }),
			col("Leader", "团长", func(d record) cell { return nameOrNumber(d.Leader) }),
			col("Sub-merchant", "二级商户号", func(d record) cell { return text(d.SubMerchant) }),
			col("Result", "结果", supplierDayResult),
			col("Opening", "期初余额", func(d record) cell { return figure(d, d.Opening) }).withoutTotal(),
			col("Our records", "本地记录", func(d record) cell { return figure(d, d.Recorded) }),
			col("In transit", "在途", func(d record) cell { return yuanOrBlank(d.InTransit) }),
			col("As an earner", "分佣收入", func(d record) cell { return yuanOrBlank(d.AsEarner) }),
			col("Other systems", "其他系统", func(d record) cell { return yuanOrBlank(d.Others) }),
			col("Their own", "自行充提", func(d record) cell { return yuanOrBlank(d.Own) }),
			col("Unexplained", "无法解释", func(d record) cell { return figure(d, d.Difference) }).withoutTotal(),
			col("At the channel", "渠道余额", func(d record) cell { return figure(d, d.Closing) }).withoutTotal(),
			col("Of that, frozen", "其中不可用", func(d record) cell {
				return frozen(d, func(f recon.FrozenMoney) money.Fen { return f.Pending })
			}).withoutTotal(),
			col("Held by orders", "订单待分账", func(d record) cell {
				return frozen(d, func(f recon.FrozenMoney) money.Fen { return f.Held })
			}).withoutTotal(),
		},
	}
}

var balanceRefusals = map[recon.BalanceRefusal]words{
	recon.NoAccountThen: {"WeChat Pay says that the account did not exist then.", "微信支付答复该账户当日不存在。"},
	recon.BalanceDenied: {
		"WeChat Pay refuses this balance. Check that the sub-merchant still belongs to the platform, and check the day again.",
		"微信支付拒绝查询该余额。请确认平台与该二级商户的受理关系及接口权限，再对本日重新对账。",
	},
	recon.BalanceNoAnswer: {"WeChat Pay gave no balance for an hour. Check the day again.", "微信支付持续一小时未返回余额，请对本日重新对账。"},
}

func supplierDayResult(d recon.SupplierDay) cell {
	switch {
	case d.Status == recon.SupplierUnavailable:
		return cell{text: balanceRefusals[d.ReasonCode].join("\n", worded(d.ChannelMessage)), look: asProse}
	case d.Status == recon.SupplierWaiting:
		return badge(warningBadge, "Being checked", "核对中")
	case d.Status == recon.SupplierDiffers:
		return badge(badBadge, "Differs", "有差异").linkedTo("/discrepancies?reconciliation=" + d.Reconciliation)
	case d.Source == recon.FromBill:
		return badge(goodBadge, "Lines match", "明细相符")
	default:
		return badge(goodBadge, "Balance fits", "余额相符")
	}
}

// supplierDaySections shows suppliers' days on a run's or a leader's page, if there are any. It leaves out the named columns.
func supplierDaySections(v *visit, f recon.SupplierDayFilter, without ...string) ([]section, error) {
	s, err := supplierDays().section(v, f, without...)
	if err != nil {
		return nil, err
	}
	if len(s.table.rows) == 0 {
		return nil, nil
	}
	s.note = words{
		"Without the sub-merchants' bill, only the balances are compared, and what our records leave over counts as the supplier's own.",
		"未开通二级商户资金账单时只比对日终余额，本地记录之外的变动计入“自行充提”。",
	}
	return []section{s}, nil
}
