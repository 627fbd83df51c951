package console

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

func auditLog() register[audit.Record, audit.Filter] {
	return register[audit.Record, audit.Filter]{
		tab: tab{path: "audit-log", title: words{"Audit log", "审计日志"}, role: user.Finance}, shared: true,
		list: func(v *visit, f audit.Filter, p db.Paging) (db.Page[audit.Record], error) {
			return audit.List(v.ctx, v.DB, f, p)
		},
		columns: []column[audit.Record]{
			col("Time", "时间", func(r audit.Record) cell { return when(r.CreatedAt) }),
			col("Actor", "操作者", func(r audit.Record) cell { return text(r.Actor) }),
			col("Action", "操作", func(r audit.Record) cell { return cell{text: plain(r.Action), look: asNumber} }),
			col("Subject", "对象", func(r audit.Record) cell { return numberOrText(r.Subject) }),
			col("Reason", "原因", func(r audit.Record) cell { return text(r.Reason) }),
			col("Changes", "变更内容", func(r audit.Record) cell { return code(changes(r, 3)) }),
			minor("All changes", "全部变更", func(r audit.Record) cell { return code(changes(r, allChanges)) }),
		},
	}
}

const allChanges = 1000

// payoutPaths are where a record's JSON says who is paid, and where.
var payoutPaths = regexp.MustCompile(`\.(payout|payee|receiver|payer|confirmation)\b`)

// changes lists up to so many of the values that differ between before and after, one a line.
func changes(r audit.Record, most int) string {
	before, after := map[string]string{}, map[string]string{}
	flatten(before, "", gjson.ParseBytes(r.Before))
	flatten(after, "", gjson.ParseBytes(r.After))
	paths := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(paths)
	var lines []string
	for _, path := range slices.Compact(paths) {
		was, is := before[path], after[path]
		if was == is {
			continue
		}
		if payoutPaths.MatchString(path) {
			was, is = masked(was).text.en, masked(is).text.en
		}
		if len(before) > 0 {
			is = was + " → " + is
		}
		lines = append(lines, strings.TrimPrefix(strings.TrimPrefix(strings.TrimSuffix(path, ".0"), ".")+": "+is, ": "))
	}
	if len(lines) > most {
		lines = append(lines[:most-1], lines[most-1]+" …")
	}
	return strings.Join(lines, "\n")
}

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
