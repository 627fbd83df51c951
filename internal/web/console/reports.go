package console

import (
	"cmp"
	"io"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/report"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
)

// offer is a report that no list's export gives.
type offer struct {
	name         string
	title, about words
	periods      []report.Period
}

const hledger = "hledger"

var offers = []offer{
	{"journal", words{"Journal", "序时账"}, words{"Every entry, as debit and credit.", "全部分录，按借贷列示。"}, nil},
	{"trial-balance", words{"Trial balances", "试算平衡表"}, words{"That of each daily close.", "每个日结日的试算平衡表。"}, nil},
	{"fees", words{"Fees", "手续费"}, words{"Fee income, and what the channels charged.", "平台手续费收入与渠道手续费。"}, []report.Period{report.Day, report.Month, report.Quarter}},
	{"earnings", words{"Leaders' income", "团长收入"}, words{"Gross, refunded and net. No tax is withheld.", "毛收入、退款与净收入；未代扣任何税款。"}, []report.Period{report.Month, report.Quarter}},
	{"promoter-earnings", words{"Promoters' income", "推广者收入"}, words{"Gross, clawed back and net. No tax is withheld.", "毛收入、追回与净收入；未代扣任何税款。"}, []report.Period{report.Month, report.Quarter}},
	{"vouchers", words{"Vouchers", "汇总凭证"}, words{"Summary vouchers under your account codes, to load into your accounting software.", "按会计科目汇总的凭证，可导入财务软件。"}, []report.Period{report.Day, report.Month}},
	{hledger, words{"For an auditor", "审计导出"}, words{"The journal in hledger's format, with every balance asserted.", "hledger 格式的日记账，附全部账户的余额断言。"}, nil},
}

func reports() screen {
	title := words{"Reports", "报表"}
	return screen{
		tab:  tab{path: "reports", title: title},
		more: func(c *Console) { c.handleFor(api.FileTimeout, "GET /reports/{name}", user.Viewer, downloadReport) },
		show: func(v *visit) error {
			yesterday := v.now().AddDate(0, 0, -1)
			var tools []tool
			for _, o := range offers {
				t := tool{title: o.title, about: o.about, path: "/reports/" + o.name, fields: []field{
					input("from", "From", "开始日期").as(dateInput).holding(clock.Date(clock.StartOfMonth(yesterday))), input("to", "To", "结束日期").as(dateInput).holding(clock.Date(yesterday)),
				}, submit: []submitter{{words{"Export to Excel", "导出 Excel"}, "format", string(tabular.XLSX)}, {plain("CSV"), "format", string(tabular.CSV)}}}
				if o.name == hledger {
					t.submit = []submitter{{label: words{"Download", "下载"}}}
				}
				if by := input("by", "By", "汇总方式").among(); o.periods != nil {
					for _, p := range o.periods {
						by.options = append(by.options, option{string(p), term(p).text})
					}
					t.fields = append(t.fields, by)
				}
				tools = append(tools, t)
			}
			return v.show(toolsPage(v, title, tools))
		},
	}
}

func downloadReport(v *visit) error {
	filter, span, err := readFilter[report.Filter](v.query)
	if err != nil {
		return err
	}
	name := v.r.PathValue("name")
	if name == hledger {
		return v.download("zhangfang.journal", func(out io.Writer) error { return v.Reporter.WriteHledger(v.ctx, span.Since, span.Until, out) })
	}
	i := slices.IndexFunc(report.Reports, func(r report.Report) bool { return r.Name == name })
	format := cmp.Or(tabular.Format(v.query.Get("format")), tabular.XLSX)
	if i < 0 || format != tabular.XLSX && format != tabular.CSV {
		return fault.Missing("report", name+"."+string(format))
	}
	request := report.Request{Filter: filter, Application: v.application, Since: span.Since, Until: span.Until, Format: format}
	return v.download(name+"."+string(format), func(out io.Writer) error { return v.Reporter.Export(v.ctx, report.Reports[i], request, out) })
}
