package console

import (
	"slices"
	"strconv"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

// ruleType is what one type of rule adds to the pages that all have.
type ruleType[T any] struct {
	title, empty words
	role         user.Role // that may change them
	header       func(T) rule.Header
	columns      []column[T]
	fields       func(T) []field
	read         func(f *form, h rule.Header) T
}

// version is a rule, and the time at which it is looked at.
type version[T any] struct {
	body T
	rule.Header
	now time.Time
}

func (r version[T]) ended() bool { return !r.EndsAt.IsZero() && !r.EndsAt.After(r.now) }

func (r version[T]) toCome() bool { return r.StartsAt.After(r.now) }

func rulesOf[T any, P rule.Rule[T]](t ruleType[T]) register[version[T], rule.Filter] {
	path := string(P(new(T)).Type()) + "s"
	key := func(r version[T]) string { return strconv.FormatInt(r.Version, 10) }
	columns := []column[version[T]]{
		col("Version", "版本", func(r version[T]) cell { return text("#" + key(r)).to(pathTo(path, key(r))) }),
		col("Status", "状态", func(r version[T]) cell {
			switch {
			case r.InForce(r.now):
				return badge(good, "In force", "生效中")
			case r.ended():
				return badge(neutral, "Ended", "已结束")
			case r.toCome():
				return badge(busy, "To come", "未生效")
			default:
				return badge(busy, "Replaced for a while", "临时被取代")
			}
		}),
	}
	for _, c := range t.columns {
		columns = append(columns, column[version[T]]{c.title, func(r version[T]) cell { return c.cell(r.body) }, c.minor})
	}
	return register[version[T], rule.Filter]{
		tab: tab{path: path, title: t.title}, noun: t.title, empty: t.empty, key: key,
		list: func(v *visit, f rule.Filter, p db.Paging) (db.Page[version[T]], error) {
			page, err := rule.List[T, P](v.ctx, v.DB, v.application, f, p)
			return mapPage(page, func(r T) version[T] { return version[T]{r, t.header(r), v.now()} }), err
		},
		find: func(v *visit, key string) (none version[T], err error) {
			n, err := strconv.ParseInt(key, 10, 64)
			if err != nil {
				return none, fault.Missing("rule", key)
			}
			r, err := rule.Find[T, P](v.ctx, v.DB, v.application, n)
			return version[T]{r, t.header(r), v.now()}, err
		},
		columns: append(columns,
			col("Starts", "生效时间", func(r version[T]) cell { return when(r.StartsAt) }),
			minor("Ends", "结束时间", func(r version[T]) cell { return when(r.EndsAt) }),
			minor("Added by", "创建者", func(r version[T]) cell { return text(r.Actor) }),
			minor("Remark", "备注", func(r version[T]) cell { return text(r.Remark) })),
		actions: ruleActions[T, P](t, path),
	}
}

func ruleActions[T any, P rule.Rule[T]](t ruleType[T], path string) []action[version[T]] {
	standing := func(r version[T]) bool { return !r.ended() }
	add := action[version[T]]{
		name: "add", title: words{"Add a rule", "新增规则"}, role: t.role, alone: true,
		about: words{"It holds from its start, on every instance. What has already happened is not changed.", "规则自生效时间起在所有实例生效，不影响已发生的业务。"},
		fields: func(_ *visit, r version[T]) []field {
			var startsAt time.Time
			if r.toCome() {
				startsAt = r.StartsAt
			}
			return slices.Concat(t.fields(r.body), []field{
				timeField("starts_at", "Starts", "生效时间", startsAt).optional().hinted("Without it, now.", "留空表示立即生效。"),
				timeField("ends_at", "Ends", "结束时间", r.EndsAt).optional(), remarkField,
			})
		},
		do: func(v *visit, old version[T], f *form) (outcome, error) {
			r := t.read(f, rule.Header{Reference: f.reference, Replaces: old.Version, StartsAt: f.time("starts_at"), EndsAt: f.time("ends_at"), Remark: f.text("remark")})
			if old.toCome() && f.time("starts_at").After(old.StartsAt) { // the old version would hold in between
				f.reject("starts_at", "is later than the rule's; to postpone it, end it and add another")
			}
			if err := valid(f, r); err != nil {
				return outcome{}, err
			}
			_, err := rule.Add[T, P](v.ctx, v.DB, v.Directory, v.caller(), r)
			return outcome{next: v.address("/"+path, nil)}, err
		},
	}
	change := add
	change.name, change.title, change.alone, change.when = "change", words{"Change the rule", "修改规则"}, false, standing
	change.about = words{"A new version takes this one's place from its start. If it ends earlier, this one goes on afterwards. What has already happened is not changed.", "将生成新版本，并自生效时间起取代当前版本；若新版本先结束，当前版本随后继续生效。不影响已发生的业务。"}
	return []action[version[T]]{add, change, {
		name: "end", title: words{"End the rule", "结束规则"}, role: t.role, danger: true, when: standing, fields: fields[version[T]](reasonField),
		about: words{"It stops holding now, and stays on record. If it is temporary or has not started, the version that it replaces goes on.", "规则立即失效，记录仍会保留。若它是临时版本或尚未生效，被它取代的版本继续生效。"},
		do: func(v *visit, r version[T], f *form) (outcome, error) {
			return done(rule.End[T, P](v.ctx, v.DB, v.caller(), r.Version, f.reason()))
		},
	}}
}

// orAll shows a part of a rule's scope, which takes in everything if it is empty.
func orAll(c cell) cell { return either(c.text.en != "", c, said("All", "全部")) }

func levelField(level string) field {
	return input("level", "User level", "用户等级").holding(level).optional()
}
