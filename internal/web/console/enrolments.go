package console

import (
	"slices"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/enrolment"
)

func enrolments() register[enrolment.Enrolment, enrolment.Filter] {
	type record = enrolment.Enrolment
	return register[record, enrolment.Filter]{
		tab:   tab{path: "enrolments", title: words{"Enrolments", "进件"}},
		noun:  words{"Enrolment", "进件申请单"},
		empty: words{"No supplier has applied to WeChat yet.", "暂无进件申请。"},
		invitation: invitation{user.Operator, words{
			"To make a supplier a sub-merchant at WeChat, open their page under Leaders.",
			"如需为供货团长开通微信二级商户，请在“团长”中打开其页面并提交进件。",
		}},
		list: func(v *visit, f enrolment.Filter, p db.Paging) (db.Page[record], error) {
			return v.Enrolments.List(v.ctx, v.application, f, p)
		},
		key:  func(e record) string { return e.Number },
		find: func(v *visit, n string) (record, error) { return v.Enrolments.Find(v.ctx, v.application, n) },
		columns: []column[record]{
			col("Number", "单号", func(e record) cell { return number(e.Number) }),
			col("Status", "状态", func(e record) cell { return status(e.Status) }),
			col("Leader", "团长", func(e record) cell { return nameOrNumber(e.Leader) }),
			col("Short name", "商户简称", func(e record) cell { return text(e.ShortName) }),
			col("Type", "主体类型", func(e record) cell { return cell{text: organizationTypes[e.OrganizationType]} }),
			col("Sub-merchant", "二级商户号", func(e record) cell { return text(e.SubMerchant) }),
			detailCol("Replaces", "替换的二级商户号", func(e record) cell { return text(e.Replaces) }),
			detailCol("Signed", "签约状态", func(e record) cell {
				return cellIf(e.Signed, translated("Yes", "已签约"), translated("No", "未签约"))
			}),
			col("Problem", "异常", func(e record) cell { return term(e.ReasonCode) }),
			detailCol("Merchant account", "商户账户", func(e record) cell { return text(e.MerchantAccount) }),
			detailCol("Reference", "业务单号", func(e record) cell { return text(e.Reference) }),
			detailCol("WeChat's number", "微信申请单号", func(e record) cell { return text(e.ChannelNumber) }),
			detailCol("Submitted by", "操作者", func(e record) cell { return actor(e.Actor) }),
			col("Submitted", "提交时间", func(e record) cell { return timestamp(e.CreatedAt) }),
			detailCol("WeChat last answered", "微信最近应答时间", func(e record) cell { return timestamp(e.AnsweredAt) }),
			detailCol("What to do", "下一步", func(e record) cell { return because(e.NextStep()) }),
			detailCol("Channel's message", "渠道返回", func(e record) cell { return because(e.ChannelMessage) }),
		},
		sections: enrolmentSections,
		actions:  []action[record]{queryEnrolment(), amendEnrolment()},
	}
}

var organizationTypes = map[channel.OrganizationType]words{
	channel.MicroMerchant:      {"Micro merchant (小微)", "小微商户"},
	channel.PersonalSeller:     {"Personal seller (个人卖家)", "个人卖家"},
	channel.SoleProprietor:     {"Sole proprietor (个体工商户)", "个体工商户"},
	channel.Company:            {"Company", "企业"},
	channel.PublicInstitution:  {"Public institution", "事业单位"},
	channel.GovernmentAgency:   {"Government agency", "政府机关"},
	channel.SocialOrganization: {"Social organisation", "社会组织"},
}

func enrolmentSections(_ *visit, e enrolment.Enrolment) (all []section, err error) {
	for _, link := range []struct {
		url         string
		title, note words
	}{
		{e.SignURL, words{"Sign", "签约"}, words{"The application's contact scans this with their own WeChat.", "请超级管理员用本人实名微信扫码签约。"}},
		{e.VerifyURL, words{"Verify", "法人验证"}, words{"The legal representative scans this, instead of the remittance.", "请法定代表人用本人微信扫码验证，与汇款验证二选一。"}},
	} {
		if link.url == "" {
			continue
		}
		image, err := qrCode(link.url)
		if err != nil {
			return nil, err
		}
		facts := []fact{factOf("Link", "链接", code(link.url))}
		all = append(all, section{title: link.title, note: link.note, image: image, facts: facts, halfWidth: true})
	}
	if e.Remittance != nil {
		all = append(all, remittanceSection(*e.Remittance))
	}
	if len(e.Rejections) > 0 {
		reasons := tableWithHeadings(words{"Item", "资料项"}, words{"WeChat's reason", "驳回原因"})
		for _, r := range e.Rejections {
			reasons.add(cell{text: labelOfItem(r.Field)}, prose(r.Reason))
		}
		all = append(all, section{title: words{"Why it was not accepted", "未通过原因"}, table: reasons})
	}
	return all, nil
}

func remittanceSection(r channel.Remittance) section {
	return section{
		title: words{"Remittance", "汇款验证"},
		note:  words{"The seller pays exactly this, from the bank account in their application.", "请商户使用申请资料中的结算账户，按以下信息汇款。"},
		facts: []fact{
			factOf("Amount", "汇款金额", yuan(r.Amount)),
			factOf("Pay to", "收款户名", text(r.AccountName)),
			factOf("Account", "收款账号", text(r.AccountNumber)),
			factOf("Bank", "开户银行", text(r.Bank)),
			factOf("City", "省市", text(r.City)),
			factOf("Remark", "汇款备注", text(r.Remark)),
			factOf("Deadline", "截止时间", text(r.Deadline)),
		},
	}
}

// labelOfItem names an item of an application as the form does, or else as WeChat does.
func labelOfItem(name string) words {
	all := applicationFields()
	i := slices.IndexFunc(all, func(f field) bool { return f.name == name || strings.HasSuffix(f.name, "."+name) })
	if i < 0 {
		return plain(name)
	}
	return all[i].label
}

func queryEnrolment() action[enrolment.Enrolment] {
	return action[enrolment.Enrolment]{
		name:       "query",
		repeatable: true,
		title:      words{"Ask WeChat now", "立即查询"},
		about:      words{"It asks WeChat how the application stands.", "向微信查询申请单的最新状态。"},
		role:       user.Operator,
		offeredFor: func(e enrolment.Enrolment) bool { return !e.Status.Final() },
		do: func(v *visit, e enrolment.Enrolment, _ *form) (outcome, error) {
			e, answered, err := v.Enrolments.Query(v.ctx, v.application, e.Number)
			if err != nil {
				return outcome{}, err
			}
			if !answered {
				return outcome{}, fault.New(fault.Unavailable, "enrolment_unanswered", enrolmentUnanswered.With(reason.Record(e.Number)))
			}
			return enrolmentOutcome(e), nil
		},
	}
}

// enrolmentOutcome leads to the enrolment's page, and says how it stands.
func enrolmentOutcome(e enrolment.Enrolment) outcome {
	stands, next := term(e.Status).text, worded(e.NextStep())
	result := waiting(stands.joinedBy(words{". ", "。"}, next))
	notTaken := []enrolment.ReasonCode{enrolment.Lost, enrolment.Refused, enrolment.NotPermitted, enrolment.Throttled}
	switch {
	case e.Status == enrolment.Finished:
		result.kind = user.Succeeded
	case e.ReasonCode == enrolment.AmendmentUnconfirmed:
	// It still reads as rejected, but WeChat may have the amendment.
	case e.Status.Final(), e.Status == enrolment.Rejected, slices.Contains(notTaken, e.ReasonCode):
		result.kind = user.Refused
	}
	return result.leadingTo(pageOf(e.Number))
}
