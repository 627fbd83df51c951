package console

import (
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

var consentPayeeColumns = []column[payment.Consent]{
	col("Payee's openid", "收款人 openid", func(c payment.Consent) cell { return masked(c.OpenID) }),
	detailCol("Shown to the payee as", "用户看到的开通账号", func(c payment.Consent) cell { return masked(c.DisplayName) }),
}

// consentEndings says why a consent has ended, and what to do next.
var consentEndings = map[channel.ConsentEnding]words{
	channel.ConsentClosedByMerchant: {"We closed it. The payee can be asked again.", "由我方解除。如有需要，可重新发起授权。"},
	channel.ConsentClosedByPayee: {
		"The payee closed it in WeChat. They confirm each withdrawal until they agree again.",
		"用户已在微信中关闭授权。重新授权前，每笔提现需用户确认收款。",
	},
	channel.ConsentClosedByChannel: {
		"WeChat closed it, for a risk or the state of the payee's account. Have them check their WeChat Pay account before they are asked again.",
		"微信因转账风险或用户收款账户异常关闭了授权。请用户先检查微信支付账户，再重新发起授权。",
	},
	channel.ConsentLapsed: {"The payee did not agree within 24 hours. Ask again under a new reference.", "用户未在 24 小时内确认。请换一个业务单号重新发起。"},
	payment.ConsentRefused: {
		"WeChat refused the request. Remove the cause that it gives, and ask again under a new reference.",
		"微信拒绝了申请。请按其说明排除原因，再换一个业务单号重新发起。",
	},
	payment.ConsentOtherPayee: {"WeChat has another payee under this number. Ask again under a new reference.", "该单号在微信属于另一位用户。请换一个业务单号重新发起。"},
}

func consents() register[payment.Consent, payment.ConsentFilter] {
	type consent = payment.Consent
	return register[consent, payment.ConsentFilter]{
		tab:         tab{path: "consents", title: words{"Standing consents", "免确认收款授权"}},
		noun:        words{"Standing consent", "免确认收款授权"},
		hasTimeline: true,
		empty: words{
			"A payee who gives a standing consent in your mini-program need not confirm each withdrawal through WeChat.",
			"用户在小程序中完成免确认收款授权后，微信提现无需再逐笔确认。",
		},
		list: func(v *visit, f payment.ConsentFilter, p db.Paging) (db.Page[consent], error) {
			return v.Payments.ListConsents(v.ctx, v.application, f, p)
		},
		key:  func(c consent) string { return c.Number },
		find: func(v *visit, n string) (consent, error) { return v.Payments.FindConsent(v.ctx, v.application, n) },
		columns: []column[consent]{
			col("Number", "单号", func(c consent) cell { return number(c.Number) }),
			col("Status", "状态", func(c consent) cell { return status(c.Status) }),
			col("Account", "账户", func(c consent) cell { return nameOrNumber(c.Account) }),
			consentPayeeColumns[0],
			consentPayeeColumns[1],
			col("Merchant account", "商户账户", func(c consent) cell { return text(c.MerchantAccount) }),
			detailCol("App", "AppID", func(c consent) cell { return code(c.AppID) }),
			detailCol("Transfer scene", "转账场景", func(c consent) cell { return code(c.Scene) }),
			detailCol("Channel's number", "渠道单号", func(c consent) cell { return code(c.ChannelNumber) }),
			col("Reference", "业务单号", func(c consent) cell { return text(c.Reference) }),
			detailCol("Actor", "操作者", func(c consent) cell { return actor(c.Actor) }),
			col("Created", "创建时间", func(c consent) cell { return timestamp(c.CreatedAt) }),
			detailCol("Can be given until", "确认截止时间", func(c consent) cell { return cellIf(c.GivenAt.IsZero(), timestamp(c.ExpiresAt), cell{}) }),
			col("Given", "授权时间", func(c consent) cell { return timestamp(c.GivenAt) }),
			detailCol("Why it ended", "结束原因", func(c consent) cell { return cell{text: consentEndings[c.Ending], look: asProse} }),
			detailCol("WeChat's words", "微信的说明", func(c consent) cell { return because(c.Reason) }),
			detailCol("Last error", "最近错误", func(c consent) cell { return because(c.LastError) }),
		},
		actions: []action[consent]{queryConsent(), closeConsent(), revealAction(consentPayeeColumns)},
	}
}

func queryConsent() action[payment.Consent] {
	return action[payment.Consent]{
		name:       "query",
		repeatable: true,
		title:      words{"Query the channel", "查询渠道"},
		role:       user.Operator,
		about:      words{"WeChat is asked now, and its answer is applied.", "立即向微信查询，并按其结果更新。"},
		offeredFor: func(c payment.Consent) bool {
			return c.Status != payment.ConsentClosed && c.Status != payment.ConsentFailed
		},
		do: func(v *visit, c payment.Consent, _ *form) (outcome, error) {
			c, err := v.Payments.QueryConsent(v.ctx, v.caller(), c.Number)
			return consentOutcome(c), err
		},
	}
}

// consentOutcome says what a query has found.
func consentOutcome(c payment.Consent) outcome {
	why := c.LastError
	stands := words{"Its status", "授权状态"}.colon(status(c.Status).text)
	switch {
	case !why.IsZero():
		return waiting(words{"WeChat gave no result.", "微信未返回结果。"}).because(why)
	case c.Status == payment.ConsentFailed:
		return refused(stands)
	case c.Status == payment.ConsentActive || c.Status == payment.ConsentClosed:
		return succeeded().saying(stands)
	default:
		return waiting(stands)
	}
}

func closeConsent() action[payment.Consent] {
	return action[payment.Consent]{
		name:   "close",
		title:  words{"Close", "解除授权"},
		role:   user.Finance,
		danger: true,
		fields: fields[payment.Consent](reasonField),
		about:  words{"The payee must then confirm each withdrawal, until they agree again.", "解除后，在用户重新授权前，每笔提现都需要用户确认收款。"},
		offeredFor: func(c payment.Consent) bool {
			return c.Status == payment.ConsentCreated || c.Status == payment.ConsentAwaitsPayee || c.Status == payment.ConsentActive
		},
		do: func(v *visit, c payment.Consent, f *form) (outcome, error) {
			c, err := v.Payments.CloseConsent(v.ctx, v.caller(), c.Number, f.reason())
			if c.Status == payment.ConsentClosing {
				return waiting(words{
					"No new withdrawal uses it, but WeChat has not closed it yet. That will be tried again.",
					"新的提现不再使用该授权，但微信尚未解除，系统将自动重试。",
				}).because(c.LastError), err
			}
			return succeeded(), err
		},
	}
}
