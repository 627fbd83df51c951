package console

import (
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
)

func paymentLists() register[payment.PaymentList, referenceFilter] {
	type list = payment.PaymentList
	return register[list, referenceFilter]{
		tab:   tab{path: "payment-lists", title: words{"Payment lists", "付款清单"}},
		noun:  words{"Payment list", "付款清单"},
		empty: words{"No payment list has been made yet.", "暂无付款清单。"},
		invitation: invitation{user.Finance, words{
			"Once withdrawals to bank cards are approved, make a list of them to pay at the bank.",
			"银行卡提现批准后，请生成付款清单，再到银行付款。",
		}},
		list: func(v *visit, f referenceFilter, p db.Paging) (db.Page[list], error) {
			return v.Payments.ListPaymentLists(v.ctx, v.application, f.Reference, p)
		},
		key:  func(l list) string { return l.Number },
		find: func(v *visit, n string) (list, error) { return v.Payments.FindPaymentList(v.ctx, v.application, n) },
		columns: []column[list]{
			col("Number", "单号", func(l list) cell { return number(l.Number) }),
			col("Withdrawals", "笔数", func(l list) cell { return count(l.ItemCount) }),
			col("To pay, after fees", "实付金额", func(l list) cell { return yuan(l.TotalAmount) }),
			col("Made by", "创建者", func(l list) cell { return actor(l.Actor) }),
			col("Created", "创建时间", func(l list) cell { return timestamp(l.CreatedAt) }),
		},
		links: func(v *visit, l list) []link {
			if !v.may(user.Finance) {
				return nil
			}
			return []link{{title: words{"Download for the bank", "下载付款文件"}, href: pathTo("payment-lists", l.Number) + "/file"}}
		},
		sections: paymentListSections,
		actions:  []action[list]{createPaymentList()},
		extraRoutes: func(c *Console) {
			c.handleFor(api.FileTimeout, "GET /payment-lists/{key}/file", user.Finance, downloadPaymentList)
		},
	}
}

func paymentListSections(v *visit, l payment.PaymentList) (sections []section, err error) {
	if len(l.Withheld) > 0 {
		sections = append(sections, section{
			title: words{"Withheld", "暂缓付款"},
			tone:  warningTone,
			table: withheldTable(l.Withheld),
			note:  words{"The file leaves these out. Do not pay them from one that was downloaded earlier.", "付款文件不含以下提现。请勿按此前下载的文件付款。"},
		})
	}
	leftOff, err := v.Payments.LeftOff(v.ctx, l)
	if err != nil {
		return nil, err
	}
	if len(leftOff) > 0 {
		sections = append(sections, section{
			title: words{"Left off the list", "未列入清单的提现"},
			tone:  warningTone,
			table: withheldTable(leftOff),
			note: words{
				"These are approved, but must not be paid now. They go on a later list once that is lifted, unless you reject them.",
				"以下提现已批准，但目前不能付款。限制解除后将列入下一份清单；也可将其驳回。",
			},
		})
	}
	// The amount before the fee is left out, so that the rows read as the bank's file does.
	listed, err := withdrawals().section(v, payment.WithdrawalFilter{PaymentList: l.Number}, "Amount")
	if err != nil {
		return nil, err
	}
	return append(sections, listed), nil
}

func createPaymentList() action[payment.PaymentList] {
	return action[payment.PaymentList]{
		name:          "create",
		title:         words{"Make a list", "生成清单"},
		role:          user.Finance,
		needsNoRecord: true,
		about: words{
			"It takes up to 500 approved withdrawals to bank cards, oldest first. They can then only be given a result.",
			"按时间先后列入最多 500 笔已批准的银行卡提现；列入后只能登记结果。",
		},
		do: func(v *visit, _ payment.PaymentList, f *form) (outcome, error) {
			made, err := v.Payments.MakePaymentList(v.ctx, v.caller(), payment.PaymentListRequest{Reference: f.reference})
			if err != nil {
				return outcome{}, err
			}
			return succeeded().leadingTo(pageOf(made.Record.Number)), nil
		},
	}
}

func downloadPaymentList(v *visit) error {
	l, err := paymentLists().locate(v, v.r.PathValue("key"))
	if err != nil {
		return fmt.Errorf("find the payment list: %w", err)
	}
	bankFile, err := v.Payments.BankFileOf(v.ctx, l)
	if err != nil {
		return fmt.Errorf("make the bank file of payment list %s: %w", l.Number, err)
	}
	name := safeFileName(v.t("Payment list", "付款清单") + "_" + clock.Date(l.CreatedAt) + "_" + l.Number)
	return v.download(name+".xlsx", bankFile.Save)
}

func withheldTable(all []payment.Withheld) table {
	return tableOf(all,
		col("Number", "单号", func(w payment.Withheld) cell { return number(w.Withdrawal) }),
		col("Account", "账户", func(w payment.Withheld) cell { return nameOrNumber(w.Account) }),
		col("After the fee", "实付金额", func(w payment.Withheld) cell { return yuan(w.Amount) }),
		col("Reason", "原因", func(w payment.Withheld) cell {
			return cellIf(w.Code == "blocked", translated("It is on the block list", "命中黑名单"), translated("The account is not active", "账户已暂停"))
		}),
	)
}
