package console

import (
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
)

var payeeColumns = []column[payment.Withdrawal]{
	col("Payee's account", "收款账号", func(w payment.Withdrawal) cell { return masked(w.Payee.Account) }),
	detailCol("Payee's name", "收款人", func(w payment.Withdrawal) cell { return masked(w.Payee.Name) }),
	detailCol("Bank", "开户行", func(w payment.Withdrawal) cell { return text(w.Payee.Bank) }),
}

func withdrawals() register[payment.Withdrawal, payment.WithdrawalFilter] {
	type withdrawal = payment.Withdrawal
	header := func(w withdrawal) payment.Header { return w.Header }
	ownColumns := []column[withdrawal]{
		col("To pay, after the fee", "实付金额", func(w withdrawal) cell { return yuan(w.Net()) }),
		col("Account", "账户", func(w withdrawal) cell { return nameOrNumber(w.Account) }),
	}
	ownColumns = append(ownColumns, payeeColumns...)
	ownColumns = append(ownColumns,
		detailCol("How it is received", "收款方式", func(w withdrawal) cell { return term(w.Way) }),
		detailCol("Standing consent", "授权单号", func(w withdrawal) cell { return number(w.Consent) }),
		detailCol("Payment list", "付款清单", func(w withdrawal) cell { return number(w.PaymentList) }),
		detailCol("Evidence", "凭据", func(w withdrawal) cell { return text(w.Evidence) }),
		detailCol("Remark", "备注", func(w withdrawal) cell { return text(w.Remark) }),
	)
	return register[withdrawal, payment.WithdrawalFilter]{
		tab:         tab{path: "withdrawals", title: words{"Withdrawals", "提现"}},
		noun:        words{"Withdrawal", "提现单"},
		hasTimeline: true,
		empty: words{
			"Withdrawals appear here. Those that a risk rule holds wait for finance to review them.",
			"提现会显示在这里；被风控规则拦下的提现需要人工审核。",
		},
		list: func(v *visit, f payment.WithdrawalFilter, p db.Paging) (db.Page[withdrawal], error) {
			return v.Payments.ListWithdrawals(v.ctx, v.application, f, p)
		},
		key: func(w withdrawal) string { return w.Number },
		find: func(v *visit, n string) (withdrawal, error) {
			return v.Payments.FindWithdrawal(v.ctx, v.application, n)
		},
		columns:  paymentColumnsWith("withdrawals", header, withdrawalStatus, ownColumns...),
		sections: withdrawalSections,
		extraRoutes: func(c *Console) {
			c.handleFor(api.FileTimeout, "GET /withdrawals/{key}/receipt/file", user.Finance, downloadReceipt)
		},
		actions: []action[payment.Withdrawal]{
			approveWithdrawal(),
			rejectWithdrawal(),
			cancelWithdrawal(),
			requestReceipt(),
			recordWithdrawalResult(),
			queryChannel(header, (*payment.Service).QueryWithdrawal, transferOutcome),
			abandon(header, (*payment.Service).AbandonWithdrawal),
			revealAction(payeeColumns),
		},
	}
}

func approveWithdrawal() action[payment.Withdrawal] {
	return action[payment.Withdrawal]{
		name:   "approve",
		title:  words{"Approve", "批准"},
		role:   user.Finance,
		bulk:   true,
		fields: fields[payment.Withdrawal](reasonField.optional()),
		about: words{
			"It is sent at once or, for a bank card, goes on the next payment list. You cannot approve one that a key of yours asked for.",
			"批准后立即出款；银行卡提现将列入下一份付款清单。不能批准由自己创建的密钥发起的提现。",
		},
		offeredFor: func(w payment.Withdrawal) bool { return w.Status == payment.Review },
		besideForm: func(_ *visit, w payment.Withdrawal, _ []field) (section, error) {
			why := tableWithHeadings(words{"Number", "单号"}, words{"Reason", "原因"})
			why.add(number(w.Number), because(w.Reason))
			return section{title: words{"Why they were held", "送审原因"}, table: why}, nil
		},
		do: func(v *visit, w payment.Withdrawal, f *form) (outcome, error) {
			after, err := v.Payments.Approve(v.ctx, v.caller(), w.Number, f.reason())
			if err != nil {
				return outcome{}, err
			}
			return v.unlessDoneByAnother("withdrawal.approved", w.Number, transferOutcome(after))
		},
	}
}

func rejectWithdrawal() action[payment.Withdrawal] {
	return action[payment.Withdrawal]{
		name:   "reject",
		title:  words{"Reject", "驳回"},
		role:   user.Finance,
		bulk:   true,
		danger: true,
		fields: fields[payment.Withdrawal](reasonField),
		about:  words{"It is closed, and its money becomes available again.", "提现关闭，金额恢复为可用。"},
		offeredFor: func(w payment.Withdrawal) bool {
			notYetListed := w.Channel == channel.Manual && w.Status == payment.Created
			return w.Status == payment.Review || notYetListed
		},
		do: func(v *visit, w payment.Withdrawal, f *form) (outcome, error) {
			if _, err := v.Payments.Reject(v.ctx, v.caller(), w.Number, f.reason()); err != nil {
				return outcome{}, err
			}
			return v.unlessDoneByAnother("withdrawal.rejected", w.Number, succeeded())
		},
	}
}

func recordWithdrawalResult() action[payment.Withdrawal] {
	return action[payment.Withdrawal]{
		name:  "result",
		title: words{"Record the result", "登记付款结果"},
		role:  user.Finance,
		bulk:  true,
		about: words{
			"Success takes the held money; failure gives it back. Neither can be changed afterwards.",
			"成功则扣除冻结金额，失败则退回钱包。登记后不可更改。",
		},
		offeredFor: func(w payment.Withdrawal) bool {
			atBank := w.Channel == channel.Manual && w.Status == payment.Processing
			// This function has no clock, so it uses the time of the next query, which is at most hours away.
			return atBank || w.TooOldToQuery(w.NextQueryAt)
		},
		fields: fields[payment.Withdrawal](
			choice("status", "Result", "结果", "", optionsOf[payment.ManualResult]("Status")).unanswered(),
			evidenceField,
		),
		do: func(v *visit, w payment.Withdrawal, f *form) (outcome, error) {
			request := payment.ManualResult{Status: payment.Status(f.text("status")), Evidence: f.text("evidence")}
			if _, err := v.Payments.RecordResult(v.ctx, v.caller(), w.Number, request); err != nil {
				return outcome{}, err
			}
			return v.unlessDoneByAnother("withdrawal.recorded", w.Number, succeeded())
		},
	}
}
