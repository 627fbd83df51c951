package console

import (
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/approval"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

// creditWallet proposes to put money or points into a wallet. Nothing here takes money out, as nothing in the API does:
// a mistake is undone on its own transaction, which caps the amount.
func creditWallet() action[ledger.Account] {
	return withApproval(action[ledger.Account]{
		name:  "adjust",
		title: words{"Adjust the balance", "调整余额"},
		about: words{
			"This adds to the account. To take something back, refund or reverse the transaction that brought it.",
			"为该账户增加余额。如需扣回，请对原交易退款或冲正。",
		},
		offeredFor: func(a ledger.Account) bool { return !a.IsPlatform() && a.Status == ledger.Active },
		fields:     creditFields,
	}, readCredit)
}

func creditFields(_ *visit, a ledger.Account) []field {
	why := reasonField.withHint(
		"It appears on the account's statement. For money received, give the bank's receipt number.",
		"会显示在账户明细中。线下收款请写明银行回单号。",
	)
	if a.Unit == ledger.Point {
		return []field{input("amount", "Points to give", "赠送积分数").ofKind(decimalInput), why}
	}
	kind := input("kind", "Where it comes from", "资金来源").unanswered().withOptions(
		option{string(approval.Gift), words{"A gift or compensation, out of marketing", "赠送或补偿：计入营销费用"}},
		option{string(approval.Recharge), words{"Money received outside the channels", "线下充值：已在渠道之外收到款项"}},
	)
	return []field{kind, yuanInput("amount", "Amount", "金额", 0), why}
}

func readCredit(a ledger.Account, f *form) approval.Proposal {
	if a.Unit == ledger.Point {
		return approval.Proposal{Kind: approval.PointsGift, Subject: a.Number, Amount: money.Fen(f.count("amount")), Reason: f.reason()}
	}
	return approval.Proposal{Kind: approval.Kind(f.text("kind")), Subject: a.Number, Amount: f.amount(), Reason: f.reason()}
}

// ownerLevel is the level by which rules treat an account's owner.
func ownerLevel(v *visit, a ledger.Account) (string, error) {
	owner, err := rule.FindOwner(v.ctx, v.DB, a.Application, a.Owner)
	if err != nil {
		return "", fmt.Errorf("load the owner of account %s: %w", a.Number, err)
	}
	return owner.Level, nil
}

func ownerLevelSection(v *visit, a ledger.Account) (section, error) {
	level, err := ownerLevel(v, a)
	if err != nil {
		return section{}, err
	}
	shown := cellIf(level != "", text(level), translated("None", "无"))
	return section{title: words{"Owner", "户主"}, facts: []fact{factOf("User level", "用户等级", shown)}}, nil
}

func setOwnerLevel() action[ledger.Account] {
	return action[ledger.Account]{
		name:       "set-level",
		title:      words{"Set the user level", "设置用户等级"},
		role:       user.Finance,
		about:      words{"Fees and limits for that level hold for all the owner's accounts, from now on.", "该等级的手续费和限额规则即刻适用于此户主的所有账户。"},
		offeredFor: func(a ledger.Account) bool { return !a.IsPlatform() },
		fields:     fields[ledger.Account](levelField("").withHint("Without one, they have no level.", "留空表示取消等级。"), reasonField),
		besideForm: func(v *visit, a ledger.Account, _ []field) (section, error) { return ownerLevelSection(v, a) },
		dependsOn:  ownerLevel,
		do: func(v *visit, a ledger.Account, f *form) (outcome, error) {
			return outcomeOf(rule.SetLevel(v.ctx, v.DB, v.caller(), a.Owner, f.text("level"), f.reason()))
		},
	}
}
