package console

import (
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/supplier"
)

func supplierWithdrawals() register[supplier.Withdrawal, supplier.Filter] {
	type withdrawal = supplier.Withdrawal
	return register[withdrawal, supplier.Filter]{
		tab:         tab{path: "supplier-withdrawals", title: words{"Suppliers' withdrawals", "供货团长提现"}},
		noun:        words{"Supplier's withdrawal", "供货团长提现单"},
		hasTimeline: true,
		empty:       words{"Withdrawals from suppliers' balances at WeChat Pay appear here.", "供货团长微信余额的提现会显示在这里。"},
		invitation: invitation{user.Finance, words{
			"Start one on a leader's page.",
			"可在团长页面发起。",
		}},
		list: func(v *visit, f supplier.Filter, p db.Paging) (db.Page[withdrawal], error) {
			return v.Suppliers.ListWithdrawals(v.ctx, v.application, f, p)
		},
		key: func(w withdrawal) string { return w.Number },
		find: func(v *visit, n string) (withdrawal, error) {
			return v.Suppliers.FindWithdrawal(v.ctx, v.application, n)
		},
		columns: []column[withdrawal]{
			col("Number", "单号", func(w withdrawal) cell { return number(w.Number) }),
			col("Created", "创建时间", func(w withdrawal) cell { return timestamp(w.CreatedAt) }),
			col("Leader", "团长", func(w withdrawal) cell { return nameOrNumber(w.Leader) }),
			col("Amount", "金额", func(w withdrawal) cell { return yuan(w.Amount) }),
			col("Status", "状态", func(w withdrawal) cell { return status(w.Status) }),
			col("Made", "发起方式", func(w withdrawal) cell {
				return cellIf(w.Automatic, translated("Automatically", "自动提现"), translated("On request", "申请提现"))
			}),
			col("Reason", "原因", func(w withdrawal) cell { return because(w.ReasonCode.Reason()) }),
			detailCol("The channel's words", "渠道返回信息", func(w withdrawal) cell { return because(w.ChannelMessage) }),
			detailCol("Reference", "业务单号", func(w withdrawal) cell { return text(w.Reference) }),
			detailCol("Merchant account", "商户账户", func(w withdrawal) cell { return text(w.MerchantAccount) }),
			detailCol("Sub-merchant", "二级商户号", func(w withdrawal) cell { return text(w.SubMerchant) }),
			detailCol("Channel's number", "渠道单号", func(w withdrawal) cell { return text(w.ChannelNumber) }),
			detailCol("Bank", "入账银行", func(w withdrawal) cell { return text(w.Bank) }),
			detailCol("Account ending in", "银行账号后四位", func(w withdrawal) cell { return text(w.BankAccount) }),
			detailCol("Remark", "备注", func(w withdrawal) cell { return text(w.Remark) }),
			detailCol("Sends", "发送次数", func(w withdrawal) cell { return count(w.Sends) }),
			detailCol("Accepted", "受理时间", func(w withdrawal) cell { return timestamp(w.AcceptedAt) }),
			detailCol("Paid", "到账时间", func(w withdrawal) cell { return timestamp(w.PaidAt) }),
			detailCol("Ended", "结束时间", func(w withdrawal) cell { return timestamp(w.EndedAt) }),
			detailCol("Next query", "下次查询", func(w withdrawal) cell { return timestamp(w.NextQueryAt) }),
			detailCol("Actor", "操作者", func(w withdrawal) cell { return actor(w.Actor) }),
		},
		actions: []action[withdrawal]{querySupplierWithdrawal(), cancelSupplierWithdrawal()},
	}
}

// withdrawalOutcome leads to a withdrawal's page, and says where its money is.
func withdrawalOutcome(w supplier.Withdrawal, err error) (outcome, error) {
	kind := user.Waiting
	var result words
	switch {
	case w.AwaitsSend():
		result = words{"the channel has not accepted it yet", "渠道尚未受理"}
	case w.Open():
		result = words{"the channel has accepted it, and the bank usually pays on the next working day", "渠道已受理，预计下个工作日到账"}
	case w.Status == supplier.Succeeded:
		kind = user.Succeeded
		result = words{"the bank has been paid, and may still return it within 7 working days", "已出款至银行，7 个工作日内仍可能退票"}
	case w.Status == supplier.Closed && !w.AcceptedAt.IsZero():
		result = words{"it was closed here, but the channel has accepted it; do not withdraw again", "本系统已关闭，但渠道已受理，请勿重复提现"}
	case w.Status == supplier.Unknown:
		result = words{"its outcome is not known", "结果未知"}
	default:
		kind = user.Refused
		result = words{"it has not been paid", "未到账"}
	}
	result = result.join(" · ", worded(w.ReasonCode.Reason()))
	return outcome{kind: kind, next: pageOf(w.Number), note: words{result.en + ".", result.zh + "。"}}, err
}

func querySupplierWithdrawal() action[supplier.Withdrawal] {
	return action[supplier.Withdrawal]{
		name:       "query",
		repeatable: true,
		title:      words{"Query the channel", "查询渠道"},
		role:       user.Operator,
		about: words{
			"The channel is asked now, and its answer is applied. One that it has not accepted is sent again, if that is safe.",
			"立即向渠道查询，并按其结果更新；渠道尚未受理的，在确保不会重复出款时重新发送。",
		},
		offeredFor: func(w supplier.Withdrawal) bool { return !w.NextQueryAt.IsZero() },
		do: func(v *visit, w supplier.Withdrawal, _ *form) (outcome, error) {
			return withdrawalOutcome(v.Suppliers.QueryWithdrawal(v.ctx, v.caller(), w.Number))
		},
	}
}

func cancelSupplierWithdrawal() action[supplier.Withdrawal] {
	return action[supplier.Withdrawal]{
		name:       "cancel",
		title:      words{"Cancel", "撤销"},
		role:       user.Finance,
		danger:     true,
		fields:     fields[supplier.Withdrawal](reasonField),
		about:      words{"It is never sent again. This works only if the channel says that it has not accepted it.", "撤销后不再发送。仅当渠道确认尚未受理时才会生效。"},
		offeredFor: supplier.Withdrawal.AwaitsSend,
		do: func(v *visit, w supplier.Withdrawal, f *form) (outcome, error) {
			after, err := v.Suppliers.CancelWithdrawal(v.ctx, v.caller(), w.Number, f.reason())
			result, err := withdrawalOutcome(after, err)
			result.kind = user.Refused
			if after.Status == supplier.Closed && after.AcceptedAt.IsZero() {
				result.kind = user.Succeeded
			}
			return result, err
		},
	}
}
