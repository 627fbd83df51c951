package console

import (
	"strconv"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/risk"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

func listEntries() register[risk.ListEntry, risk.EntryFilter] {
	type entry = risk.ListEntry
	return register[entry, risk.EntryFilter]{
		tab: tab{path: "lists", title: words{"Lists", "黑白名单"}}, noun: words{"List entry", "名单记录"},
		empty: words{"Nobody is blocked or exempt. Add an owner, an account, an IP address or a device.", "名单为空。可添加户主、账户、IP 地址或设备。"},
		list: func(v *visit, f risk.EntryFilter, p db.Paging) (db.Page[entry], error) {
			return risk.ListEntries(v.ctx, v.DB, v.application, f, p)
		},
		key: func(e entry) string { return strconv.FormatInt(e.ID, 10) },
		find: func(v *visit, key string) (entry, error) {
			id, _ := strconv.ParseInt(key, 10, 64) // no entry is 0
			return risk.FindEntry(v.ctx, v.DB, v.application, id)
		},
		columns: []column[entry]{
			col("List", "名单", func(e entry) cell { return status(e.List) }),
			col("Subject", "对象", func(e entry) cell { return term(e.Subject) }),
			col("Value", "值", func(e entry) cell { return text(e.Value).to(pathTo("lists", strconv.FormatInt(e.ID, 10))) }),
			col("Reason", "原因", func(e entry) cell { return text(e.Reason) }),
			col("Expires", "到期时间", func(e entry) cell { return when(e.ExpiresAt) }),
			col("Added by", "创建者", func(e entry) cell { return text(e.Actor) }),
			col("Added", "创建时间", func(e entry) cell { return when(e.CreatedAt) }),
		},
		actions: []action[entry]{{
			name: "add", title: words{"Add to a list", "加入名单"}, role: user.Operator, alone: true,
			about: words{"It holds at once. If it is there already, its reason and expiry are replaced.", "立即生效；若已在名单中，则更新原因和到期时间。"},
			fields: fields[entry](choice("list", "List", "名单", "", optionsOf[entry]("List")), choice("subject", "Subject", "对象", "", optionsOf[entry]("Subject")),
				input("value", "Value", "值").hinted("An IP address can be a range, such as 203.0.113.0/24.", "IP 地址可以是网段，如 203.0.113.0/24。"), reasonField,
				timeField("expires_at", "Expires", "到期时间", time.Time{}).optional()),
			do: func(v *visit, _ entry, f *form) (outcome, error) {
				e := entry{List: risk.List(f.text("list")), Subject: risk.Subject(f.text("subject")), Value: f.text("value"), Reason: f.reason(), ExpiresAt: f.time("expires_at")}
				if e.List == risk.Allow && !v.may(user.Finance) { // it spares withdrawals finance's review
					return outcome{}, fault.New(fault.Forbidden, "missing_role", "the allow list needs the role finance")
				}
				if err := valid(f, e); err != nil {
					return outcome{}, err
				}
				return done(risk.PutEntry(v.ctx, v.DB, v.caller(), e))
			},
		}, {
			name: "remove", title: words{"Remove", "移出名单"}, role: user.Operator, bulk: true, danger: true, about: words{"It holds at once.", "立即生效。"},
			do: func(v *visit, e entry, _ *form) (outcome, error) {
				_, err := risk.RemoveEntry(v.ctx, v.DB, v.caller(), e.ID)
				return outcome{next: v.address("/lists", nil)}, err
			},
		}},
	}
}

func riskHits() register[risk.Hit, risk.HitFilter] {
	return register[risk.Hit, risk.HitFilter]{
		tab:   tab{path: "risk-hits", title: words{"Hits", "命中记录"}},
		empty: words{"What a rule refuses, holds for review or observes appears here.", "被规则拒绝、转人工或记录的交易会显示在这里。"},
		list: func(v *visit, f risk.HitFilter, p db.Paging) (db.Page[risk.Hit], error) {
			return risk.ListHits(v.ctx, v.DB, v.application, f, p)
		},
		columns: []column[risk.Hit]{
			col("Time", "时间", func(h risk.Hit) cell { return when(h.CreatedAt) }),
			col("Result", "处置", func(h risk.Hit) cell { return status(h.Action) }),
			col("Kind", "交易类型", func(h risk.Hit) cell { return term(h.Kind) }),
			col("Owner", "户主", func(h risk.Hit) cell { return text(h.Owner).to(pageOf(h.Account)) }),
			col("Amount", "金额", func(h risk.Hit) cell { return yuan(h.Amount) }),
			col("Rule", "规则", func(h risk.Hit) cell { return text(h.Rule) }),
			minor("Reference", "业务单号", func(h risk.Hit) cell { return text(h.Reference) }),
			col("Detail", "详情", func(h risk.Hit) cell { return prose(h.Detail) }),
		},
	}
}
