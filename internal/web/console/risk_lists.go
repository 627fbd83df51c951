package console

import (
	"cmp"
	"strconv"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/risk"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

func listEntries() register[risk.ListEntry, risk.EntryFilter] {
	type entry = risk.ListEntry
	return register[entry, risk.EntryFilter]{
		tab:   tab{path: "lists", title: words{"Lists", "黑白名单"}},
		noun:  words{"List entry", "名单记录"},
		empty: words{"Nobody is blocked or exempt.", "名单为空。"},
		invitation: invitation{user.Operator, words{
			"Add an owner, an account, an IP address or a device.",
			"可添加户主、账户、IP 地址或设备。",
		}},
		list: func(v *visit, f risk.EntryFilter, p db.Paging) (db.Page[entry], error) {
			return risk.ListEntries(v.ctx, v.DB, v.application, f, p)
		},
		key: func(e entry) string { return strconv.FormatInt(e.ID, 10) },
		find: func(v *visit, key string) (entry, error) {
			id, _ := strconv.ParseInt(key, 10, 64) // a key that is no number gives 0, which no entry has
			return risk.FindEntry(v.ctx, v.DB, v.application, id)
		},
		columns: []column[entry]{
			col("List", "名单", func(e entry) cell { return status(e.List) }),
			col("Subject", "对象", func(e entry) cell { return term(e.Subject) }),
			col("Value", "值", func(e entry) cell { return text(e.Value).linkedTo(pathTo("lists", strconv.FormatInt(e.ID, 10))) }),
			col("Reason", "原因", func(e entry) cell { return text(e.Reason) }),
			col("Expires", "到期时间", func(e entry) cell { return timestamp(e.ExpiresAt) }),
			col("Added by", "创建者", func(e entry) cell { return actor(e.Actor) }),
			col("Added", "创建时间", func(e entry) cell { return timestamp(e.CreatedAt) }),
		},
		actions: []action[entry]{addListEntry(), removeListEntry()},
	}
}

func addListEntry() action[risk.ListEntry] {
	return action[risk.ListEntry]{
		name:          "add",
		title:         words{"Add to a list", "加入名单"},
		role:          user.Operator,
		needsNoRecord: true,
		about: words{
			"It holds at once. If it is there already, its reason and expiry are replaced.",
			"立即生效；若已在名单中，则更新原因和到期时间。",
		},
		fields: fields[risk.ListEntry](
			choice("list", "List", "名单", "", optionsOf[risk.ListEntry]("List")),
			choice("subject", "Subject", "对象", "", optionsOf[risk.ListEntry]("Subject")),
			input("value", "Owner, IP address or device", "户主、IP 地址或设备").optional().
				withHint("An IP address can be a range, such as 203.0.113.0/24.", "IP 地址可以是网段，如 203.0.113.0/24。"),
			recordInput("account", "Account", "账户", accountRecord).optional().withHint("If the subject is an account.", "对象为账户时填写。"),
			reasonField,
			timeField("expires_at", "Expires", "到期时间", time.Time{}).optional(),
		),
		do: func(v *visit, _ risk.ListEntry, f *form) (outcome, error) {
			e := risk.ListEntry{
				List:      risk.List(f.text("list")),
				Subject:   risk.Subject(f.text("subject")),
				Value:     listedValue(f),
				Reason:    f.reason(),
				ExpiresAt: f.time("expires_at"),
			}
			if e.List == risk.Allow && !v.may(user.Finance) { // the allow list lets withdrawals skip finance's review
				return outcome{}, fault.New(fault.Forbidden, "missing_role", allowListNeedsFinance.With())
			}
			if err := validate(f, e); err != nil {
				return outcome{}, err
			}
			return outcomeOf(risk.PutEntry(v.ctx, v.DB, v.caller(), e))
		},
	}
}

// listedValue reads the one field that goes with the subject.
func listedValue(f *form) string {
	value, account := f.text("value"), f.text("account")
	switch {
	case account == "" && value == "":
		f.err = cmp.Or[error](f.err, fault.Required("value"))
	case account != "" && value != "":
		f.err = cmp.Or[error](f.err, fault.Exclusive("account", "value"))
	case account != "" && risk.Subject(f.text("subject")) != risk.ByAccount:
		f.err = cmp.Or[error](f.err, fault.BadField("account", onlyForAccounts.With()))
	}
	return cmp.Or(account, value)
}

var onlyForAccounts = reason.Define("list.only_for_accounts", "is only for an entry whose subject is an account", "仅在对象为“账户”时填写")

func removeListEntry() action[risk.ListEntry] {
	return action[risk.ListEntry]{
		name:   "remove",
		title:  words{"Remove", "移出名单"},
		role:   user.Operator,
		bulk:   true,
		danger: true,
		about:  words{"It holds at once.", "立即生效。"},
		do: func(v *visit, e risk.ListEntry, _ *form) (outcome, error) {
			_, err := risk.RemoveEntry(v.ctx, v.DB, v.caller(), e.ID)
			if err != nil {
				return outcome{}, err
			}
			return succeeded().leadingTo(v.address("/lists", nil)), nil
		},
	}
}
