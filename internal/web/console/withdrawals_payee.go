package console

import (
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
)

// cancelOutcomes says what has come of the wish to cancel a withdrawal.
var cancelOutcomes = map[payment.CancelStatus]words{
	payment.CancelPending: {
		"WeChat has not cancelled it yet. The money stays held and may still be paid, so do not pay it another way.",
		"微信尚未完成撤销。金额保持冻结，仍可能付给收款人，请勿另行付款。",
	},
	payment.Cancelled:     {"It is cancelled, and the money is back in the wallet.", "已撤销，金额已退回钱包。"},
	payment.CancelTooLate: {"The payee confirmed first, and has the money.", "收款人已先确认收款，款项已到账，未能撤销。"},
}

// receiptFailures says why a receipt has failed, and what to do next.
var receiptFailures = map[payment.ReceiptFailure]words{
	payment.ReceiptRefused: {"WeChat refused the request. Remove the cause that it gives, and ask again.", "微信拒绝了申请。请按其说明排除原因后重新申请。"},
	payment.ReceiptNotMade: {"WeChat could not make it. Ask again, or ask WeChat Pay's support.", "微信生成回单失败。请重新申请，或联系微信支付客服。"},
}

func cancelWithdrawal() action[payment.Withdrawal] {
	return action[payment.Withdrawal]{
		name:   "cancel",
		title:  words{"Cancel the transfer", "撤销转账"},
		role:   user.Finance,
		danger: true,
		fields: fields[payment.Withdrawal](reasonField),
		about: words{
			"The money comes back to the wallet once WeChat has cancelled the transfer. If the payee confirms first, they keep it.",
			"微信完成撤销后，金额退回钱包；若收款人先确认收款，则无法撤销。",
		},
		// One that has not been sent is rejected instead.
		offeredFor: func(w payment.Withdrawal) bool {
			return w.Channel == channel.WeChat && atChannel(w.Header) && w.Cancel.Status == ""
		},
		do: func(v *visit, w payment.Withdrawal, f *form) (outcome, error) {
			w, err := v.Payments.CancelWithdrawal(v.ctx, v.caller(), w.Number, f.reason())
			return cancellingOutcome(w), err
		},
	}
}

func cancellingOutcome(w payment.Withdrawal) outcome {
	note := cancelOutcomes[w.Cancel.Status]
	switch w.Cancel.Status {
	case payment.Cancelled:
		return succeeded().saying(note)
	case payment.CancelTooLate:
		return refused(note)
	case payment.CancelPending:
		return waiting(note).because(w.LastError)
	default:
		return outcome{kind: user.AlreadyDone, note: words{"It had already ended unpaid.", "该提现此前已结束，未付款。"}}
	}
}

func requestReceipt() action[payment.Withdrawal] {
	return action[payment.Withdrawal]{
		name:       "receipt",
		repeatable: true,
		title:      words{"Fetch the receipt", "申请电子回单"},
		role:       user.Finance,
		about: words{
			"WeChat usually makes it within an hour, and it is then kept here. Only a withdrawal of the last six months that had the payee's name has one.",
			"微信通常在 1 小时内生成，随后保存在本系统。仅六个月内、且传入了收款人姓名的提现可以申请。",
		},
		offeredFor: func(w payment.Withdrawal) bool { return w.Channel == channel.WeChat && w.Status == payment.Succeeded },
		do: func(v *visit, w payment.Withdrawal, _ *form) (outcome, error) {
			r, err := v.Payments.RequestReceipt(v.ctx, v.caller(), w.Number)
			return receiptOutcome(r), err
		},
	}
}

func receiptOutcome(r payment.WithdrawalReceipt) outcome {
	switch r.Status {
	case payment.Succeeded:
		return succeeded().saying(receiptWords(r))
	case payment.Failed:
		return refused(receiptWords(r))
	default:
		return waiting(receiptWords(r)).because(r.LastError)
	}
}

func receiptWords(r payment.WithdrawalReceipt) words {
	switch r.Status {
	case payment.Succeeded:
		return words{"It is ready to download.", "回单已生成，可以下载。"}
	case payment.Failed:
		return receiptFailures[r.Failure]
	case payment.Processing:
		return words{"WeChat has the request. The receipt will be fetched when it is ready.", "微信已受理，回单生成后将自动获取。"}
	default:
		return words{"WeChat has not taken the request yet. It will be tried again.", "微信尚未受理申请，系统将自动重试。"}
	}
}

// withdrawalSections shows a withdrawal's cancel and its receipt, if it has them.
func withdrawalSections(v *visit, w payment.Withdrawal) (sections []section, err error) {
	if w.Cancel.Status != "" {
		sections = append(sections, section{
			title: words{"Request to cancel", "撤销申请"},
			note:  cancelOutcomes[w.Cancel.Status],
			table: tableOf([]payment.WithdrawalCancel{w.Cancel},
				col("Status", "状态", func(c payment.WithdrawalCancel) cell { return status(c.Status) }),
				col("Asked by", "申请人", func(c payment.WithdrawalCancel) cell { return actor(c.Actor) }),
				col("Asked", "申请时间", func(c payment.WithdrawalCancel) cell { return timestamp(c.RequestedAt) }),
				col("Accepted by WeChat", "微信受理时间", func(c payment.WithdrawalCancel) cell { return timestamp(c.AcceptedAt) }),
				col("Reason", "原因", func(c payment.WithdrawalCancel) cell { return prose(c.Reason) }),
			),
		})
	}
	r, err := v.Payments.ReceiptOf(v.ctx, w)
	if err != nil {
		return nil, err
	}
	if r.Status != "" {
		sections = append(sections, receiptSection(v, r))
	}
	return sections, nil
}

func receiptSection(v *visit, r payment.WithdrawalReceipt) section {
	type receipt = payment.WithdrawalReceipt
	var file cell
	if r.Status == payment.Succeeded && v.may(user.Finance) {
		file = translated("Download the PDF", "下载 PDF").linkedTo(pathTo("withdrawals", r.Withdrawal) + "/receipt/file")
	}
	return section{
		title: words{"Electronic receipt", "电子回单"},
		note:  receiptWords(r),
		table: tableOf([]receipt{r},
			col("Status", "状态", func(r receipt) cell { return status(r.Status) }),
			col("File", "文件", func(receipt) cell { return file }),
			col("Asked by", "申请人", func(r receipt) cell { return actor(r.Actor) }),
			col("Asked", "申请时间", func(r receipt) cell { return timestamp(r.RequestedAt) }),
			col("WeChat's words", "微信的说明", func(r receipt) cell { return because(r.Reason) }),
			col("Last error", "最近错误", func(r receipt) cell { return because(r.LastError) }),
		),
	}
}

func downloadReceipt(v *visit) error {
	w, err := withdrawals().locate(v, v.r.PathValue("key"))
	if err != nil {
		return fmt.Errorf("find the withdrawal: %w", err)
	}
	pdf, err := v.Payments.ReceiptFile(v.ctx, w.Application, w.Number)
	if err != nil {
		return fmt.Errorf("load the receipt of %s: %w", w.Number, err)
	}
	return v.download(w.Number+".pdf", api.Contents(pdf))
}
