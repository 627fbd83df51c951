package console

import "github.com/zhangfang-ledger/zhangfang/internal/ops/user"

// masked shows at most the last third of a payout identifier, and no more than four characters.
func masked(secret string) cell {
	if secret == "" {
		return cell{}
	}
	letters := []rune(secret)
	shown := min(len(letters)/3, 4)
	return cell{text: plain("••••" + string(letters[len(letters)-shown:])), secret: secret}
}

// secretOnce shows a secret that is not kept.
func secretOnce(en, zh, secret, next string) outcome {
	return outcome{
		kind: user.Succeeded,
		next: next,
		shownOnce: []section{{
			title: words{"Copy this now", "请立即复制"},
			note:  words{"It is not shown again.", "离开本页后将无法再次查看。"},
			facts: []fact{factOf(en, zh, cell{text: plain(secret), look: asSecret})},
		}},
	}
}

// revealAction returns the action that shows masked columns in full. The user must give a reason, for the audit log.
func revealAction[T any](columns []column[T]) action[T] {
	return action[T]{
		name:       "reveal",
		title:      words{"Show payout details", "查看收款信息"},
		role:       user.Finance,
		repeatable: true,
		fields:     fields[T](reasonField),
		about:      words{"They are shown in full, once, and the audit log notes that you looked.", "完整信息仅显示一次，查看行为将记入审计日志。"},
		do: func(_ *visit, record T, _ *form) (outcome, error) {
			var shown section
			for _, c := range columns {
				if secret := c.cell(record).secret; secret != "" {
					shown.facts = append(shown.facts, fact{c.title, cell{text: plain(secret), look: asSecret}})
				}
			}
			if shown.facts == nil {
				shown.title = words{"There are none.", "没有收款信息。"}
			}
			return outcome{kind: user.Succeeded, shownOnce: []section{shown}}, nil
		},
	}
}
