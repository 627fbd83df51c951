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

// ruleType holds what differs between the types of rule. rulesOf makes their pages, which are otherwise alike.
type ruleType[T any] struct {
	title, empty words
	invitation   words     // what an empty list adds for those who may add a rule
	role         user.Role // who may change these rules
	header       func(T) rule.Header
	columns      []column[T]
	fields       func(T) []field
	read         func(f *form, h rule.Header) T
}

// version is one version of a rule, with the time at which the page shows its status.
type version[T any] struct {
	body T
	rule.Header
	now time.Time
}

func (r version[T]) ended() bool { return !r.EndsAt.IsZero() && !r.EndsAt.After(r.now) }

func (r version[T]) notEnded() bool { return !r.ended() }

func (r version[T]) startsLater() bool { return r.StartsAt.After(r.now) }

func (r version[T]) statusBadge() cell {
	switch {
	case r.InForce(r.now):
		return badge(goodBadge, "In force", "生效中")
	case r.ended():
		return badge(neutralBadge, "Ended", "已结束")
	case r.startsLater():
		return badge(busyBadge, "To come", "未生效")
	default:
		return badge(busyBadge, "Replaced for a while", "临时被取代")
	}
}

func (t ruleType[T]) versionAt(body T, now time.Time) version[T] {
	return version[T]{body: body, Header: t.header(body), now: now}
}

// rulesOf returns the register of one type of rule.
func rulesOf[T any, P rule.Rule[T]](t ruleType[T]) register[version[T], rule.Filter] {
	path := string(P(new(T)).Type()) + "s"
	key := func(r version[T]) string { return strconv.FormatInt(r.Version, 10) }
	columns := []column[version[T]]{
		col("Version", "版本", func(r version[T]) cell { return text("#" + key(r)).linkedTo(pathTo(path, key(r))) }),
		col("Status", "状态", version[T].statusBadge),
	}
	for _, c := range t.columns {
		columns = append(columns, column[version[T]]{
			title:      c.title,
			cell:       func(r version[T]) cell { return c.cell(r.body) },
			detailOnly: c.detailOnly,
			unsummed:   true,
		})
	}
	return register[version[T], rule.Filter]{
		tab:        tab{path: path, title: t.title},
		noun:       t.title,
		empty:      t.empty,
		invitation: invitation{t.role, t.invitation},
		datedBy:    words{"Starts", "生效时间"},
		key:        key,
		list: func(v *visit, f rule.Filter, p db.Paging) (db.Page[version[T]], error) {
			f.ByStart = true
			page, err := rule.List[T, P](v.ctx, v.DB, v.application, f, p)
			if err != nil {
				return db.Page[version[T]]{}, err
			}
			return mapPage(page, func(r T) version[T] { return t.versionAt(r, v.now()) }), nil
		},
		find: func(v *visit, key string) (version[T], error) {
			n, err := strconv.ParseInt(key, 10, 64)
			if err != nil {
				return version[T]{}, fault.Missing("rule", key)
			}
			r, err := rule.Find[T, P](v.ctx, v.DB, v.application, n)
			if err != nil {
				return version[T]{}, err
			}
			return t.versionAt(r, v.now()), nil
		},
		columns: append(columns,
			col("Starts", "生效时间", func(r version[T]) cell { return timestamp(r.StartsAt) }),
			col("Ends", "结束时间", func(r version[T]) cell { return timestamp(r.EndsAt) }),
			detailCol("Added by", "创建者", func(r version[T]) cell { return actor(r.Actor) }),
			detailCol("Remark", "备注", func(r version[T]) cell { return text(r.Remark) })),
		actions: []action[version[T]]{addRule[T, P](t, path), changeRule[T, P](t, path), endRule[T, P](t)},
	}
}

func addRule[T any, P rule.Rule[T]](t ruleType[T], path string) action[version[T]] {
	return action[version[T]]{
		name:          "add",
		title:         words{"Add a rule", "新增规则"},
		role:          t.role,
		needsNoRecord: true,
		about: words{
			"It holds from its start, on every instance. What has already happened is not changed.",
			"规则自生效时间起在所有实例生效，不影响已发生的业务。",
		},
		fields: func(_ *visit, r version[T]) []field {
			var startsAt time.Time
			if r.startsLater() {
				startsAt = r.StartsAt
			}
			return slices.Concat(t.fields(r.body), []field{
				timeField("starts_at", "Starts", "生效时间", startsAt).optional().withHint("Without it, now.", "留空表示立即生效。"),
				timeField("ends_at", "Ends", "结束时间", r.EndsAt).optional(),
				remarkField,
			})
		},
		do: func(v *visit, old version[T], f *form) (outcome, error) {
			header := rule.Header{
				Reference: f.reference,
				Replaces:  old.Version,
				StartsAt:  f.time("starts_at"),
				EndsAt:    f.time("ends_at"),
				Remark:    f.text("remark"),
			}
			r := t.read(f, header)
			if old.startsLater() && header.StartsAt.After(old.StartsAt) { // the old version would hold in between
				f.reject("starts_at", startsTooLate.With())
			}
			if err := validate(f, r); err != nil {
				return outcome{}, err
			}
			_, err := rule.Add[T, P](v.ctx, v.DB, v.Directory, v.caller(), r)
			if err != nil {
				return outcome{}, err
			}
			return succeeded().leadingTo(v.address("/"+path, nil)), nil
		},
	}
}

// changeRule is addRule for an existing version, which fills in the form and is then replaced.
func changeRule[T any, P rule.Rule[T]](t ruleType[T], path string) action[version[T]] {
	change := addRule[T, P](t, path)
	change.name = "change"
	change.title = words{"Change the rule", "修改规则"}
	change.needsNoRecord = false
	change.offeredFor = version[T].notEnded
	change.about = words{
		"A new version takes this one's place from its start. If it ends earlier, this one goes on afterwards. What has already happened is not changed.",
		"将生成新版本，并自生效时间起取代当前版本；若新版本先结束，当前版本随后继续生效。不影响已发生的业务。",
	}
	return change
}

func endRule[T any, P rule.Rule[T]](t ruleType[T]) action[version[T]] {
	return action[version[T]]{
		name:       "end",
		title:      words{"End the rule", "结束规则"},
		role:       t.role,
		danger:     true,
		offeredFor: version[T].notEnded,
		fields:     fields[version[T]](reasonField),
		about: words{
			"It stops holding now, and stays on record. If it is temporary or has not started, the version that it replaces goes on.",
			"规则立即失效，记录仍会保留。若它是临时版本或尚未生效，被它取代的版本继续生效。",
		},
		do: func(v *visit, r version[T], f *form) (outcome, error) {
			return outcomeOf(rule.End[T, P](v.ctx, v.DB, v.caller(), r.Version, f.reason()))
		},
	}
}

// orAll shows one part of a rule's scope. An empty part matches everything, and is shown as "All".
func orAll(c cell) cell { return cellIf(c.text.en != "", c, translated("All", "全部")) }

func levelField(level string) field {
	return input("level", "User level", "用户等级").withValue(level).optional()
}
