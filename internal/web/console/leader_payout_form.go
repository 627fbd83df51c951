package console

import (
	"fmt"
	"strings"

	"golang.org/x/text/width"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/approval"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
)

var (
	notAnOpenIDLine = reason.Define("console.not_an_openid_line",
		"must have an AppID and an openid on each line, with a space between them",
		"每行须填写一个 AppID 和一个 OpenID，中间用空格分隔")
	removalTakesNothing = reason.Define("console.removal_takes_nothing",
		"is to remove the account, so leave the other details empty",
		"选择了移除收款账户，请清空其余收款信息")
)

// The choices of a receiver's type, beyond the API's two.
const (
	subMerchantReceiver = "sub_merchant"
	noReceiver          = "none"
)

var (
	removalOption = option{noReceiver, words{"None: remove their account", "无：移除收款账户"}}
	payoutReason  = reasonField.withHint("Say how you know that it is theirs. It goes into the audit log.", "请说明如何核实该账户属于其本人。将记入审计日志。")
)

// changingPayout completes an action that proposes to change where a leader is paid. A thief would do just that, so it needs a second person.
func changingPayout(a action[leaderRow], read func(*form) (leader.PayoutChange, error)) action[leaderRow] {
	a.personal = true
	a.besideForm = func(_ *visit, l leaderRow, _ []field) (section, error) { return presentPayout(l), nil }
	return withApprovalOf(a, func(_ *visit, l leaderRow, f *form) (approval.Proposal, error) {
		change, err := read(f)
		return approval.PayoutChangeOf(l.Number, change, f.reason()), err
	})
}

func presentPayout(l leaderRow) section {
	s := section{title: words{"Where they are paid now", "当前收款信息"}}
	for _, c := range receiverColumns() {
		if shown := c.cell(l); shown.text.en != "" {
			s.facts = append(s.facts, fact{c.title, shown})
		}
	}
	s.facts = append(s.facts, factOf("Wallet", "钱包", nameOrNumber(l.Wallet)))
	return s
}

func setWeChatReceiver() action[leaderRow] {
	return changingPayout(action[leaderRow]{
		name:  "set-wechat",
		title: words{"Set the WeChat account", "设置微信收款"},
		about: words{"Their shares at WeChat Pay go to this account, and an alert is raised.", "其在微信支付的分账将转入此账户，并触发告警。"},
		fields: fields[leaderRow](
			input("payout.wechat.type", "Type of account", "账户类型").withOptions(
				option{string(channel.Person), words{"A person, by openid", "个人（OpenID）"}},
				option{string(channel.Merchant), words{"A merchant", "商户"}},
				option{subMerchantReceiver, words{"A sub-merchant of your 收付通 platform", "本平台的收付通二级商户"}},
				removalOption,
			),
			input("payout.wechat.account", "Openid or merchant number", "OpenID 或商户号").optional().withHint(
				"Needed unless you remove it. Afterwards it is masked.", "除移除外必填；提交后脱敏显示。"),
			input("payout.wechat.name", "Legal name", "姓名或商户全称").optional().withHint("Needed for a merchant.", "商户必填。"),
			input("payout.wechat.app_id", "The openid's AppID", "OpenID 所属的 AppID").optional().withHint(
				"Without it, the merchant account's own app.", "留空表示商户账户默认的应用。"),
			input("payout.wechat_openids", "Openids in other apps", "其他应用的 OpenID").ofKind(linesInput).optional().withHint(
				"One a line: the AppID, a space, and the openid. Those that they have now are removed unless you enter them again.",
				"每行一条：AppID、空格、OpenID。原有的如不重新填写，将被移除。"),
			payoutReason,
		),
	}, readWeChatChange)
}

func readWeChatChange(f *form) (leader.PayoutChange, error) {
	receiver, err := readReceiver(f, "payout.wechat.")
	if err != nil {
		return leader.PayoutChange{}, err
	}
	if receiver != nil && receiver.Type == channel.Merchant && receiver.Name == "" {
		return leader.PayoutChange{}, fault.Required("payout.wechat.name")
	}
	details := leader.PayoutDetails{WeChat: receiver}
	for line := range strings.Lines(width.Fold.String(f.text("payout.wechat_openids"))) {
		parts := strings.Fields(line)
		switch len(parts) {
		case 0: // a blank line
		case 2:
			details.WeChatOpenIDs = append(details.WeChatOpenIDs, leader.AppOpenID{AppID: parts[0], OpenID: parts[1]})
		default:
			return leader.PayoutChange{}, fault.BadField("payout.wechat_openids", notAnOpenIDLine.With())
		}
	}
	change := leader.PayoutChange{Channel: channel.WeChat, Receiver: receiver, OpenIDs: details.WeChatOpenIDs}
	return change, validate(f, leader.LeaderChange{Payout: &details})
}

func setAlipayReceiver() action[leaderRow] {
	return changingPayout(action[leaderRow]{
		name:  "set-alipay",
		title: words{"Set the Alipay account", "设置支付宝收款"},
		about: words{"Their shares at Alipay go to this account, and an alert is raised.", "其在支付宝的分账将转入此账户，并触发告警。"},
		fields: fields[leaderRow](
			input("payout.alipay.type", "Type of account", "账户类型").withOptions(
				option{string(channel.Person), words{"A person", "个人"}},
				option{string(channel.Merchant), words{"A merchant", "商户"}},
				removalOption,
			),
			input("payout.alipay.account", "Alipay account", "支付宝账号").optional().withHint(
				"Their user id (2088…), login or openid. Needed unless you remove it. Afterwards it is masked.",
				"2088 开头的用户号、登录账号或 OpenID。除移除外必填；提交后脱敏显示。"),
			input("payout.alipay.name", "Legal name", "姓名或商户全称").optional().withHint("Needed with a login.", "填写登录账号时必填。"),
			payoutReason,
		),
	}, func(f *form) (leader.PayoutChange, error) {
		receiver, err := readReceiver(f, "payout.alipay.")
		if err != nil {
			return leader.PayoutChange{}, err
		}
		change := leader.PayoutChange{Channel: channel.Alipay, Receiver: receiver}
		return change, validate(f, leader.LeaderChange{Payout: &leader.PayoutDetails{Alipay: receiver}})
	})
}

// readReceiver reads the fields whose names begin with a prefix. It returns nil if the receiver is to be removed.
func readReceiver(f *form, prefix string) (*channel.Receiver, error) {
	r := channel.Receiver{
		Account: width.Fold.String(f.text(prefix + "account")),
		Name:    f.text(prefix + "name"),
		AppID:   width.Fold.String(f.text(prefix + "app_id")),
	}
	switch f.text(prefix + "type") {
	case noReceiver:
		if r != (channel.Receiver{}) {
			return nil, fault.BadField(prefix+"type", removalTakesNothing.With())
		}
		return nil, nil
	case subMerchantReceiver:
		r.Type = channel.Merchant
		r.SubMerchant = true
	default:
		r.Type = channel.ReceiverType(f.text(prefix + "type"))
	}
	if r.Account == "" {
		return nil, fault.Required(prefix + "account")
	}
	return &r, nil
}

func setLeaderWallet() action[leaderRow] {
	return changingPayout(action[leaderRow]{
		name:   "set-wallet",
		title:  words{"Change the wallet", "更换钱包"},
		about:  words{"What they earn on wallet-paid orders goes to this wallet, and an alert is raised.", "其余额支付订单的收入将转入此钱包，并触发告警。"},
		fields: fields[leaderRow](recordInput("wallet", "New wallet", "新钱包", accountRecord), payoutReason),
	}, func(f *form) (leader.PayoutChange, error) {
		return leader.PayoutChange{Wallet: f.text("wallet")}, f.err
	})
}

// payoutChangeCell says where a proposal would have a leader paid. The change is masked already.
func payoutChangeCell(c leader.PayoutChange) cell {
	switch {
	case c.Channel == "":
		return nameOrNumber(c.Wallet)
	case c.Receiver == nil:
		return cell{text: term(c.Channel).text.join(" · ", words{"no account", "移除收款账户"})}
	}
	described := term(c.Channel).text.join(" · ", term(c.Receiver.Type).text).join(" · ", plain(receiverText(c)))
	return cell{text: described, look: asProse}
}

func receiverText(c leader.PayoutChange) string {
	text := plain(c.Receiver.Name).join(" ", plain(c.Receiver.AppID)).join(" ", plain(c.Receiver.Account))
	for _, other := range c.OpenIDs {
		text = text.join(", ", plain(other.AppID+" "+other.OpenID))
	}
	return text.en
}

func hasProposedReceiver(a approval.Approval) bool {
	return a.UnmaskedPayout != nil && a.UnmaskedPayout.Receiver != nil
}

// revealProposedPayout lets an approver compare all of a proposed account with what the leader gave.
func revealProposedPayout() action[approval.Approval] {
	reveal := revealAction([]column[approval.Approval]{col("Proposed account", "拟改为", func(a approval.Approval) cell {
		if !hasProposedReceiver(a) {
			return cell{}
		}
		return cell{secret: receiverText(*a.UnmaskedPayout)}
	})})
	reveal.offeredFor = hasProposedReceiver
	return reveal
}

// approvePayoutChange takes one approval at a time, so that each account is looked at.
func approvePayoutChange() action[approval.Approval] {
	return action[approval.Approval]{
		name:   "approve-payout",
		title:  words{"Approve the change", "复核并生效"},
		role:   user.Finance,
		danger: true,
		about: words{
			"Check the account with the leader yourself. Their money goes to it from now on. You cannot approve your own.",
			"请亲自与团长核对账户。生效后其款项将转入该账户。不能复核自己提交的申请。",
		},
		offeredFor: func(a approval.Approval) bool { return a.Open() && a.Kind == approval.PayoutDetails },
		fields:     fields[approval.Approval](reasonField.optional()),
		besideForm: func(v *visit, a approval.Approval, _ []field) (section, error) {
			if a.Kind != approval.PayoutDetails {
				return section{}, nil
			}
			l, err := leader.Find(v.ctx, v.DB, a.Application, a.Subject)
			if err != nil {
				return section{}, fmt.Errorf("load the leader of approval %s: %w", a.Number, err)
			}
			return presentPayout(leaderRow{Leader: l}), nil
		},
		do: func(v *visit, a approval.Approval, f *form) (outcome, error) {
			if a.Kind != approval.PayoutDetails {
				return outcome{}, errOtherApproval(a)
			}
			return outcomeOf(v.approvals().Approve(v.ctx, v.caller(), a.Number, f.reason()))
		},
	}
}
