package console

import (
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
)

// ownIDField takes the reference of a new leader or promoter.
var ownIDField = input("reference", "Reference", "业务编号").withHint(
	"Their id in your own system, by which it finds them. It cannot be changed.",
	"其在业务系统中的编号，业务系统凭此查找；保存后不能修改。",
)

// existsAlready is the outcome of adding a leader or a promoter exactly as they had been added before.
func existsAlready(number string) outcome {
	return outcome{kind: user.AlreadyDone, note: words{"They had been added before.", "此前已添加，本次未做更改。"}, next: pageOf(number)}
}

func inviterField(inviter string) field {
	return recordInput("inviter", "Inviter", "邀请人", leaderRecord).withValue(inviter).optional().withHint(
		"The leader who earns a rate of their commissions as a helper.",
		"邀请人按比例获得其帮卖佣金的奖励。",
	)
}

func addLeader() action[leaderRow] {
	return action[leaderRow]{
		name:          "create",
		title:         words{"Add a leader", "添加团长"},
		role:          user.Finance,
		needsNoRecord: true,
		about: words{
			"A wallet is opened for them. Set where they are paid afterwards, on their page.",
			"将同时为其开立钱包。添加后，请在其页面设置收款信息。",
		},
		fields: fields[leaderRow](input("name", "Name", "名称"), ownIDField, inviterField("")),
		do: func(v *visit, _ leaderRow, f *form) (outcome, error) {
			request := leader.LeaderRequest{Reference: f.text("reference"), Name: f.text("name"), Inviter: f.text("inviter")}
			if err := validate(f, request); err != nil {
				return outcome{}, err
			}
			added, err := v.Leaders.Add(v.ctx, v.caller(), request)
			if err != nil {
				return outcome{}, err
			}
			if added.Replay {
				return existsAlready(added.Record.Number), nil
			}
			return succeeded().leadingTo(pageOf(added.Record.Number)), nil
		},
	}
}

func changeLeader() action[leaderRow] {
	return action[leaderRow]{
		name:  "change",
		title: words{"Change name or inviter", "修改资料"},
		role:  user.Finance,
		about: words{"Orders that are placed already keep their inviter.", "已下的订单仍按原邀请人分配。"},
		fields: func(_ *visit, l leaderRow) []field {
			return []field{input("name", "Name", "名称").withValue(l.Name), inviterField(l.Inviter), reasonField}
		},
		do: func(v *visit, l leaderRow, f *form) (outcome, error) {
			change := leader.LeaderChange{Name: f.text("name"), Inviter: new(f.text("inviter")), Reason: f.reason()}
			if err := validate(f, change); err != nil {
				return outcome{}, err
			}
			return outcomeOf(v.Leaders.Change(v.ctx, v.caller(), l.Number, change))
		},
	}
}
