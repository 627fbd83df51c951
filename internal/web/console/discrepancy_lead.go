package console

import (
	"net/url"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/correction"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

// nextSteps says each next step as advice.
var nextSteps = map[correction.NextStep]words{
	correction.AwaitApproval: {"A correction waits for a second person in finance.", "已提交调账，等待另一位财务复核。"},
	correction.AwaitRefund:   {"Wait. The money is being refunded, and this closes once all of it has been.", "无需处理。款项正在退回，全额退回后差异自动关闭。"},
	correction.FinishRecord:  {"Open its record, which has not ended. Nothing can be corrected until it has.", "该单据尚未完结，请先打开单据处理；完结前不能调账。"},
	correction.QueryChannel:  {"Query the channel. If the two sides then agree, this closes by itself.", "重新查询渠道；若双方随即一致，差异自动关闭。"},
	correction.RefundSurplus: {
		"Refund the payment to its payer. To keep the money, move it from suspense to their wallet with a correction.",
		"将这笔款项退回付款人；如需留下，可通过调账从挂账转入其钱包。",
	},
	correction.ClearSuspense: {"Settle suspense with a correction, against the account whose money it is.", "提交调账，将挂账转入款项归属的账户，或从该账户扣回。"},
	correction.ReverseRecord: {
		"Reverse it with a correction. The channel is asked first, and that is refused if it confirms the money.",
		"提交调账予以冲正。系统会先查询渠道，若渠道确认该笔成功，则不能冲正。",
	},
	correction.BookGap: {"Find out whose money it is, and book the gap with a correction.", "核实款项归属后，提交调账补记差额。"},
	correction.CheckRate: {
		"The fee is booked as charged, so no correction is needed. Check the rate with the channel, and then dismiss this.",
		"手续费已按实收入账，无需调账。请向渠道核实费率，然后忽略此差异。",
	},
	correction.SettleOutside: {"No entry can settle it. Settle it with the other party, and then dismiss this.", "此差异无法通过调账处理。请与对方线下结清，然后忽略此差异。"},
	correction.FollowCause:   {"Do as the likely cause says. If nothing is to be booked, dismiss this.", "请按“可能原因”中的说明处理；确认无需入账后，可忽略此差异。"},
}

// discrepancyLead says how much money is in question, and what to do next.
func discrepancyLead(v *visit, d discrepancyRow) ([]section, error) {
	lead := section{answer: stakeAnswer(d), tone: warningTone, figures: stakeFigures(d), buttons: nextStepButtons(v, d)}
	if d.Resolved() {
		lead.tone = goodTone
	} else {
		lead.facts = []fact{factOf("Next step", "下一步", cell{text: nextSteps[d.next.Step], look: asProse})}
	}
	lead.facts = append(lead.facts, factOf("Likely cause", "可能原因", likelyCause(d)))
	return []section{lead}, nil
}

func likelyCause(d discrepancyRow) cell {
	return cell{text: words{d.CauseIn(reason.English), d.CauseIn(reason.Chinese)}, look: asProse}
}

func stakeAnswer(d discrepancyRow) words {
	stake := d.AtStake().Display()
	switch {
	case d.Resolved():
		return term(d.Status).text.join("", words{". Nothing more needs doing.", "，无需再处理。"})
	case d.AtStake() == 0:
		return words{"How much is at stake is not known.", "涉及金额尚不明确。"}
	case d.Owed != 0:
		return words{"%s is at stake: the buyer has not had it.", "涉及 %s：买家尚未收到这笔退款。"}.format(stake)
	case d.ComparesFees() && d.Difference() < 0:
		return words{"%s is at stake: the channel charged that much above the contract.", "涉及 %s：渠道多收了手续费。"}.format(stake)
	case d.ComparesFees():
		return words{"%s is at stake: the channel charged that much below the contract.", "涉及 %s：渠道少收了手续费。"}.format(stake)
	case d.Gap > 0:
		return words{"%s is at stake: the channel has that much more than the books.", "涉及 %s：渠道比账面多。"}.format(stake)
	case d.Gap < 0:
		return words{"%s is at stake: the channel has that much less than the books.", "涉及 %s：渠道比账面少。"}.format(stake)
	case d.Difference() != 0:
		const en, zh = "%s is at stake: we have %s, and the channel has %s.", "涉及 %s：本地为 %s，渠道为 %s。"
		return words{en, zh}.format(stake, d.Ours.Amount.Display(), d.Theirs.Amount.Display())
	default:
		return words{"%s is at stake.", "涉及 %s。"}.format(stake)
	}
}

func stakeFigures(d discrepancyRow) (figures []fact) {
	ours, theirs := words{"Books", "本地金额"}, words{"At the channel", "渠道金额"}
	if d.ComparesFees() {
		ours, theirs = words{"Fee by the contract", "按合同应收手续费"}, words{"Fee charged", "渠道实收手续费"}
	}
	for _, f := range []fact{
		{ours, d.comparedAmount(d.Ours)},
		{theirs, d.comparedAmount(d.Theirs)},
		factOf("Difference", "差额", yuanOrBlank(d.Difference())),
		factOf("In suspense", "挂账金额", yuanOrBlank(d.next.InSuspense)),
	} {
		if f.text.en != "" {
			figures = append(figures, f)
		}
	}
	return figures
}

// comparedAmount is the figure in which one side differs from the other.
func (d discrepancyRow) comparedAmount(s *discrepancy.Side) cell {
	switch {
	case s == nil:
		return cell{look: asFigure}
	case d.ComparesFees():
		return optionalYuan(s.Fee)
	default:
		return yuan(s.Amount)
	}
}

// nextStepButtons leads to the next step, as far as the user's role goes.
func nextStepButtons(v *visit, d discrepancyRow) []link {
	form := func(role user.Role, title words, path, key string) []link {
		if !v.may(role) {
			return nil
		}
		return []link{{title: title, href: v.address(path, url.Values{"id": {key}})}}
	}
	own := func(a action[discrepancyRow]) []link {
		if !a.appliesTo(d) {
			return nil
		}
		return form(a.role, a.title, discrepancies().pathOf(a), d.Number)
	}
	switch d.next.Step {
	case correction.AwaitApproval:
		return []link{{title: words{"See the correction", "查看调账单"}, href: "/corrections?status=proposed&discrepancy=" + d.Number}}
	case correction.AwaitRefund, correction.FinishRecord:
		return []link{{title: words{"Open the record", "打开单据"}, href: number(d.Record).href}}
	case correction.QueryChannel:
		return own(queryDiscrepancy())
	case correction.RefundSurplus:
		refund := refundPayment()
		return append(form(refund.role, refund.title, payments().pathOf(refund), d.Record), own(proposeCorrection())...)
	case correction.ClearSuspense, correction.ReverseRecord, correction.BookGap:
		return own(proposeCorrection())
	case correction.CheckRate:
		rate := link{title: words{"See the contract rate", "查看合同费率"}, href: pathTo("channels", d.MerchantAccount)}
		return append([]link{rate}, own(dismissDiscrepancy())...)
	case correction.SettleOutside:
		return own(dismissDiscrepancy())
	default:
		return nil
	}
}
