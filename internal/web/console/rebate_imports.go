package console

import (
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/export"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

var networkField = choice("network", "Network", "联盟", network.Taobao, optionsOf[rebate.CommonFilter]("Network"))

func rebateImports() register[rebate.ImportedExport, noFilter] {
	type imported = rebate.ImportedExport
	return register[imported, noFilter]{
		tab:   tab{path: "rebate-imports", title: words{"Imports", "导入"}},
		noun:  words{"Import", "导入记录"},
		empty: words{"No network's export has been imported yet.", "暂无导入记录。"},
		invitation: invitation{user.Finance, words{
			"Export the orders from a network's console, and import the file here.",
			"请从联盟后台导出订单明细，再到这里导入。",
		}},
		list: func(v *visit, _ noFilter, p db.Paging) (db.Page[imported], error) {
			return v.Rebates.ListImports(v.ctx, v.application, p)
		},
		key:  func(i imported) string { return i.Number },
		find: func(v *visit, n string) (imported, error) { return v.Rebates.FindImport(v.ctx, v.application, n) },
		columns: []column[imported]{
			col("Number", "单号", func(i imported) cell { return number(i.Number) }),
			col("Network", "联盟", func(i imported) cell { return term(i.Network) }),
			col("Rows", "行数", func(i imported) cell { return count(i.Rows) }),
			col("New", "新增", func(i imported) cell { return count(i.Created) }),
			col("Changed", "更新", func(i imported) cell { return count(i.Updated) }),
			detailCol("Known already", "重复", func(i imported) cell { return count(i.Duplicates) }),
			detailCol("Older than ours", "已过时", func(i imported) cell { return count(i.Stale) }),
			detailCol("Only compared", "仅比对", func(i imported) cell { return count(i.Compared) }),
			col("Too old to credit", "早于起始月份，未入账", func(i imported) cell { return count(i.BeforeSettledFrom) }),
			col("Without a rule", "无适用规则，未入账", func(i imported) cell { return count(i.WithoutRule) }),
			col("Estimated", "预估佣金", func(i imported) cell { return yuan(i.Estimated) }),
			col("Actual", "结算佣金", func(i imported) cell { return yuan(i.Actual) }),
			col("Imported by", "操作者", func(i imported) cell { return actor(i.Actor) }),
			col("Time", "导入时间", func(i imported) cell { return timestamp(i.CreatedAt) }),
			detailCol("Warning at the time", "导入时的提示", func(i imported) cell { return because(i.Warning) }),
		},
		actions: []action[imported]{importRebates()},
	}
}

func importRebates() action[rebate.ImportedExport] {
	return action[rebate.ImportedExport]{
		name:          "import",
		title:         words{"Import a file", "导入文件"},
		role:          user.Finance,
		needsNoRecord: true,
		maxUpload:     export.MaxFile,
		about: words{
			"Settled orders credit their promoters. Importing the same or an overlapping file again creates nothing twice.",
			"已结算的订单将为推广者入账；重复或有重叠的文件不会重复入账。",
		},
		fields: fields[rebate.ImportedExport](
			networkField,
			input("file", "File", "文件").ofKind(fileInput).withHint("CSV or xlsx.", "支持 CSV 或 xlsx。"),
			timeField("exported_at", "Exported at", "导出时间", time.Time{}).optional().withHint(
				"Without it, the file can lower a known commission, but not raise it.",
				"不填写时，文件只能调低已知佣金，不能调高。",
			),
		),
		do: func(v *visit, _ rebate.ImportedExport, f *form) (outcome, error) {
			exportedAt := f.time("exported_at")
			if f.err != nil {
				return outcome{}, f.err
			}
			file, err := f.file().Open()
			if err != nil {
				return outcome{}, fmt.Errorf("open the uploaded file: %w", err)
			}
			defer file.Close()
			source := tabular.Source{Name: f.fileName(), Reader: file, MaxBytes: export.MaxUnpacked}
			made, err := v.Rebates.Import(v.ctx, v.caller(), network.Name(f.text("network")), source, exportedAt)
			if err != nil {
				return outcome{}, err
			}
			if !made.Warning.IsZero() {
				note := words{"The file was imported, but not all of it can be credited.", "文件已导入，但有订单暂不能入账。"}
				return waiting(note).because(made.Warning).leadingTo(pageOf(made.Number)), nil
			}
			return succeeded().leadingTo(pageOf(made.Number)), nil
		},
	}
}
