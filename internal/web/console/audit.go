package console

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

// What the record of one of the console's actions has, besides the values of its form.
const (
	auditedOutcome = "outcome"
	auditedWhy     = "outcome_reason"
)

// auditRow is an audit record with the name of its action.
type auditRow struct {
	audit.Record
	title words
}

// noted returns a value that the console kept with an action.
func (r auditRow) noted(name string) string { return gjson.GetBytes(r.After, name+".0").String() }

// outcomeCell is empty for what a service has audited: it does so in the transaction that makes the change.
func outcomeCell(r auditRow) cell {
	kind := user.Outcome(r.noted(auditedOutcome))
	if kind == "" {
		return cell{}
	}
	style := styleOf(kind)
	return cell{text: style.name, look: neutralBadge + look(" "+style.look)}
}

func auditLog() register[auditRow, audit.Filter] {
	return register[auditRow, audit.Filter]{
		tab:              tab{path: "audit-log", title: words{"Audit log", "审计日志"}, role: user.Finance},
		installationWide: true,
		list: func(v *visit, f audit.Filter, p db.Paging) (db.Page[auditRow], error) {
			page, err := audit.List(v.ctx, v.DB, f, p)
			return mapPage(page, func(r audit.Record) auditRow { return auditRow{r, v.actionWords(r.Action)} }), err
		},
		columns: []column[auditRow]{
			col("Time", "时间", func(r auditRow) cell { return timestamp(r.CreatedAt) }),
			col("Actor", "操作者", func(r auditRow) cell { return actor(r.Actor) }),
			col("Action", "操作", func(r auditRow) cell { return cell{text: r.title} }),
			col("Outcome", "结果", outcomeCell),
			col("Subject", "对象", func(r auditRow) cell { return numberOrText(r.Subject) }),
			col("Reason", "原因", func(r auditRow) cell { return because(r.Reason) }),
			col("Changes", "变更内容", func(r auditRow) cell { return code(changes(r.Record, 3)) }),
			detailCol("Why it waited or was refused", "等待或未成功的原因", func(r auditRow) cell {
				return because(reason.FromStored(r.noted(auditedWhy)))
			}),
			detailCol("Action's code", "操作代码", func(r auditRow) cell { return text(r.Action) }),
			detailCol("All changes", "全部变更", func(r auditRow) cell { return code(changes(r.Record, allChanges)) }),
		},
	}
}

const allChanges = 1000

// payoutPaths are where a record's JSON says who is paid, and where.
var payoutPaths = regexp.MustCompile(`\.(payout|payee|receiver|payer|confirmation)\b`)

// changes lists the values that an audit record changed, one on each line. It stops after most lines.
func changes(r audit.Record, most int) string {
	before, after := map[string]string{}, map[string]string{}
	flatten(before, "", gjson.ParseBytes(r.Before))
	flatten(after, "", gjson.ParseBytes(r.After))
	delete(after, "."+auditedOutcome+".0") // these have columns of their own
	delete(after, "."+auditedWhy+".0")
	paths := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(paths)
	var lines []string
	for _, path := range slices.Compact(paths) {
		was := before[path]
		is := after[path]
		if was == is {
			continue
		}
		if payoutPaths.MatchString(path) {
			was = masked(was).text.en
			is = masked(is).text.en
		}
		if len(before) > 0 {
			is = was + " → " + is
		}
		// A form's values are lists, usually of one item, so the index of the first is not shown.
		name := strings.TrimPrefix(strings.TrimSuffix(path, ".0"), ".")
		lines = append(lines, strings.TrimPrefix(name+": "+is, ": "))
	}
	if len(lines) > most {
		lines = append(lines[:most-1], lines[most-1]+" …")
	}
	return strings.Join(lines, "\n")
}

// flatten adds every non-empty value in some JSON to a map, under its path, such as ".payout.wechat.account".
func flatten(into map[string]string, path string, value gjson.Result) {
	if value.Type != gjson.JSON {
		if value.String() != "" {
			into[path] = value.String()
		}
		return
	}
	value.ForEach(func(key, member gjson.Result) bool {
		flatten(into, path+"."+key.String(), member)
		return true
	})
}
