package console

import (
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
)

var payeeColumns = []column[payment.Withdrawal]{
	col("Payee's account", "收款账号", func(w payment.Withdrawal) cell { return masked(w.Payee.Account) }),
	minor("Payee's name", "收款人", func(w payment.Withdrawal) cell { return masked(w.Payee.Name) }),
	minor("Bank", "开户行", func(w payment.Withdrawal) cell { return text(w.Payee.Bank) }),
}

func withdrawals() register[payment.Withdrawal, payment.WithdrawalFilter] {
	type withdrawal = payment.Withdrawal
	header := func(w withdrawal) payment.Header { return w.Header }
	return register[withdrawal, payment.WithdrawalFilter]{
		tab: tab{path: "withdrawals", title: words{"Withdrawals", "提现"}}, noun: words{"Withdrawal", "提现单"}, traced: true,
		empty: words{"Withdrawals appear here. Those that a risk rule holds wait for your review.", "提现会显示在这里；被风控规则拦下的提现需要人工审核。"},
		list: func(v *visit, f payment.WithdrawalFilter, p db.Paging) (db.Page[withdrawal], error) {
			return v.Payments.ListWithdrawals(v.ctx, v.application, f, p)
		},
		key: func(w withdrawal) string { return w.Number },
		find: func(v *visit, n string) (withdrawal, error) {
			return v.Payments.FindWithdrawal(v.ctx, v.application, n)
		},
		columns: cashierColumns("withdrawals", header, slices.Concat(
			[]column[withdrawal]{col("Account", "账户", func(w withdrawal) cell { return named(w.Account) })}, payeeColumns,
			[]column[withdrawal]{
				minor("Payment list", "付款清单", func(w withdrawal) cell { return number(w.PaymentList) }),
				minor("Evidence", "凭据", func(w withdrawal) cell { return text(w.Evidence) }),
				minor("Remark", "备注", func(w withdrawal) cell { return text(w.Remark) }),
			})...),
		actions: append(reviewActions(), queryChannel(header, (*payment.Service).QueryWithdrawal), abandon(header, (*payment.Service).AbandonWithdrawal), reveal(payeeColumns)),
	}
}

func reviewActions() []action[payment.Withdrawal] {
	return []action[payment.Withdrawal]{{
		name: "approve", title: words{"Approve", "批准"}, role: user.Finance, bulk: true, fields: fields[payment.Withdrawal](reasonField.optional()),
		about: words{"It is sent at once or, for a bank card, goes on the next payment list. You cannot approve one that a key of yours asked for.", "批准后立即出款；银行卡提现将列入下一份付款清单。不能批准由自己创建的密钥发起的提现。"},
		when:  func(w payment.Withdrawal) bool { return w.Status == payment.Review },
		shows: func(w payment.Withdrawal, _ []field) (section, error) {
			why := headed(words{"Number", "单号"}, words{"Reason", "原因"})
			why.add(number(w.Number), prose(w.Reason))
			return section{title: words{"Why they were held", "送审原因"}, table: why}, nil
		},
		do: func(v *visit, w payment.Withdrawal, f *form) (outcome, error) {
			return done(v.Payments.Approve(v.ctx, v.caller(), w.Number, f.reason()))
		},
	}, {
		name: "reject", title: words{"Reject", "驳回"}, role: user.Finance, bulk: true, danger: true, fields: fields[payment.Withdrawal](reasonField),
		about: words{"It is closed, and its money becomes available again.", "提现关闭，金额恢复为可用。"},
		when: func(w payment.Withdrawal) bool {
			return w.Status == payment.Review || w.Status == payment.Created && w.Channel == channel.Manual
		},
		do: func(v *visit, w payment.Withdrawal, f *form) (outcome, error) {
			return done(v.Payments.Reject(v.ctx, v.caller(), w.Number, f.reason()))
		},
	}, {
		name: "result", title: words{"Record the result", "登记付款结果"}, role: user.Finance, bulk: true,
		about: words{"Success takes the held money; failure gives it back. Neither can be changed afterwards.", "成功则扣除冻结金额，失败则退回钱包。登记后不可更改。"},
		when: func(w payment.Withdrawal) bool {
			return w.Channel == channel.Manual && w.Status == payment.Processing || w.Forgotten(w.NextQueryAt) // which is at most hours away
		},
		fields: fields[payment.Withdrawal](choice("status", "Result", "结果", payment.Succeeded, optionsOf[payment.ManualResult]("Status")), evidenceField),
		do: func(v *visit, w payment.Withdrawal, f *form) (outcome, error) {
			return done(v.Payments.RecordResult(v.ctx, v.caller(), w.Number, payment.ManualResult{Status: payment.Status(f.text("status")), Evidence: f.text("evidence")}))
		},
	}}
}

func paymentLists() register[payment.PaymentList, referenceFilter] {
	type list = payment.PaymentList
	r := register[list, referenceFilter]{
		tab: tab{path: "payment-lists", title: words{"Payment lists", "付款清单"}}, noun: words{"Payment list", "付款清单"},
		empty: words{"Once withdrawals to bank cards are approved, make a list of them to pay at the bank.", "银行卡提现批准后，请生成付款清单，再到银行付款。"},
		list: func(v *visit, f referenceFilter, p db.Paging) (db.Page[list], error) {
			return v.Payments.ListPaymentLists(v.ctx, v.application, f.Reference, p)
		},
		key:  func(l list) string { return l.Number },
		find: func(v *visit, n string) (list, error) { return v.Payments.FindPaymentList(v.ctx, v.application, n) },
		columns: []column[list]{
			col("Number", "单号", func(l list) cell { return number(l.Number) }),
			col("Withdrawals", "笔数", func(l list) cell { return count(l.ItemCount) }),
			col("Amount", "金额", func(l list) cell { return yuan(l.TotalAmount) }),
			col("Made by", "创建者", func(l list) cell { return text(l.Actor) }),
			col("Created", "创建时间", func(l list) cell { return when(l.CreatedAt) }),
		},
		links: func(v *visit, l list) []link {
			if !v.may(user.Finance) {
				return nil
			}
			return []link{{title: words{"Download for the bank", "下载付款文件"}, href: pathTo("payment-lists", l.Number) + "/file"}}
		},
		sections: func(v *visit, l list) ([]section, error) {
			listed, err := withdrawals().section(v, payment.WithdrawalFilter{PaymentList: l.Number})
			if len(l.Withheld) == 0 {
				return []section{listed}, err
			}
			return []section{withheldSection(l.Withheld), listed}, err
		},
		actions: []action[list]{{
			name: "create", title: words{"Make a list", "生成清单"}, role: user.Finance, alone: true,
			about: words{"It takes up to 500 approved withdrawals to bank cards, oldest first. They can then only be given a result.", "按时间先后列入最多 500 笔已批准的银行卡提现；列入后只能登记结果。"},
			do: func(v *visit, _ list, f *form) (outcome, error) {
				made, err := v.Payments.MakePaymentList(v.ctx, v.caller(), payment.PaymentListRequest{Reference: f.reference})
				return outcome{next: pageOf(made.Record.Number)}, err
			},
		}},
	}
	r.more = func(c *Console) {
		c.handleFor(api.FileTimeout, "GET /payment-lists/{key}/file", user.Finance, func(v *visit) error {
			l, err := r.locate(v, v.r.PathValue("key"))
			if err != nil {
				return err
			}
			bankFile, err := v.Payments.BankFileOf(v.ctx, l)
			if err != nil {
				return err
			}
			return v.download(l.Number+".xlsx", bankFile.Save)
		})
	}
	return r
}

func withheldSection(all []payment.Withheld) section {
	rows := headed(words{"Number", "单号"}, words{"Amount", "金额"}, words{"Reason", "原因"})
	for _, w := range all {
		why := said("The account is not active", "账户已暂停")
		if w.Code == "blocked" {
			why = said("It is on the block list", "命中黑名单")
		}
		rows.add(number(w.Withdrawal), yuan(w.Amount), why)
	}
	return section{title: words{"Withheld", "暂缓付款"}, table: rows, note: words{
		"The file leaves these out. Do not pay them from one that was downloaded earlier.", "付款文件不含以下提现。请勿按此前下载的文件付款。",
	}}
}
