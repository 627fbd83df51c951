package console

import (
	"cmp"
	"io"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/report"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
)

// reportForm is a report on the page Reports. Those that are the same as a list's export are not offered there.
type reportForm struct {
	name         string
	title, about words
	periods      []report.Period
	filters      []field
}

const hledger = "hledger"

var leaderField = recordInput("leader", "Leader", "团长", leaderRecord).optional()

var reportForms = []reportForm{
	{
		name:  "journal",
		title: words{"Journal", "序时账"},
		about: words{"Every entry, as debit and credit.", "全部分录，按借贷列示。"},
	},
	{
		name:  "trial-balance",
		title: words{"Trial balances", "试算平衡表"},
		about: words{"That of each daily close.", "每个日结日的试算平衡表。"},
	},
	{
		name:    "fees",
		title:   words{"Fees", "手续费"},
		about:   words{"Fee income, and what the channels charged.", "平台手续费收入与渠道手续费。"},
		periods: []report.Period{report.Day, report.Month, report.Quarter},
	},
	{
		name:    "earnings",
		title:   words{"Leaders' income", "团长收入"},
		about:   words{"Gross, refunded and net. No tax is withheld.", "毛收入、退款与净收入；未代扣任何税款。"},
		periods: []report.Period{report.Month, report.Quarter},
	},
	{
		name:    "orders",
		title:   words{"Orders", "订单明细"},
		about:   words{"With their goods and each party's part. A leader's are those they supply, and those they sold as a helper.", "含商品与各方分成；指定团长时，含其供货与帮卖的订单。"},
		filters: []field{leaderField, recordInput("campaign", "Campaign", "团购", campaignRecord).optional()},
	},
	{
		name:    "commissions",
		title:   words{"Commissions", "佣金明细"},
		about:   words{"Leader by leader, with why each waits and when it should arrive.", "按团长列示，含未出款原因与预计到账时间。"},
		filters: []field{leaderField},
	},
	{
		name:    "promoter-earnings",
		title:   words{"Promoters' income", "推广者收入"},
		about:   words{"Gross, clawed back and net. No tax is withheld.", "毛收入、追回与净收入；未代扣任何税款。"},
		periods: []report.Period{report.Month, report.Quarter},
	},
	{
		name:    "vouchers",
		title:   words{"Vouchers", "汇总凭证"},
		about:   words{"Summary vouchers under your account codes, to load into your accounting software.", "按会计科目汇总的凭证，可导入财务软件。"},
		periods: []report.Period{report.Day, report.Month},
	},
	{
		name:  hledger,
		title: words{"For an auditor", "审计导出"},
		about: words{"The journal in hledger's format, with every balance asserted.", "hledger 格式的日记账，附全部账户的余额断言。"},
	},
}

func reports() screen {
	title := words{"Reports", "报表"}
	return screen{
		tab:         tab{path: "reports", title: title},
		extraRoutes: func(c *Console) { c.handleFor(api.FileTimeout, "GET /reports/{name}", user.Viewer, downloadReport) },
		show: func(v *visit) error {
			yesterday := v.now().AddDate(0, 0, -1)
			var forms []queryForm
			for _, o := range reportForms {
				forms = append(forms, o.form(yesterday))
			}
			return v.show(queryFormsPage(v, title, forms))
		},
	}
}

// form returns the form that downloads a report. Its days run from the start of lastDay's month to lastDay.
func (o reportForm) form(lastDay time.Time) queryForm {
	fields := []field{
		input("from", "From", "开始日期").ofKind(dateInput).withValue(clock.Date(clock.StartOfMonth(lastDay))),
		input("to", "To", "结束日期").ofKind(dateInput).withValue(clock.Date(lastDay)),
	}
	fields = append(fields, o.filters...)
	if o.periods != nil {
		var periods []option
		for _, p := range o.periods {
			periods = append(periods, option{string(p), term(p).text})
		}
		fields = append(fields, input("by", "By", "汇总方式").withOptions(periods...))
	}
	buttons := []submitButton{
		{label: words{"Export to Excel", "导出 Excel"}, name: "format", value: string(tabular.XLSX)},
		{label: plain("CSV"), name: "format", value: string(tabular.CSV)},
	}
	if o.name == hledger {
		buttons = []submitButton{{label: words{"Download", "下载"}}}
	}
	return queryForm{title: o.title, about: o.about, path: "/reports/" + o.name, fields: fields, submit: buttons}
}

// downloadReport sends a report. If its form names a leader or campaign unclearly, it shows that form again instead.
func downloadReport(v *visit) error {
	name := v.r.PathValue("name")
	sent := &form{values: maps.Clone(v.query)}
	i := slices.IndexFunc(reportForms, func(o reportForm) bool { return o.name == name })
	if i < 0 {
		return sendReport(v, name, sent.values)
	}
	shown := reportForms[i].form(v.now())
	shown.fields = sent.filled(shown.fields)
	err := v.resolveRecords(sent, shown.fields)
	if fault.Internal(err) != nil {
		return err
	}
	if err != nil {
		shown.problem = new(v.problemOf(err, shown.fields...))
		return v.render(shown.problem.status, queryFormsPage(v, shown.title, []queryForm{shown}))
	}
	return sendReport(v, name, sent.values)
}

func sendReport(v *visit, name string, query url.Values) error {
	filter, days, err := readFilter[report.Filter](query)
	if err != nil {
		return err
	}
	if name == hledger {
		file, err := v.fileName(reportTitle(name), nil, days, "journal")
		if err != nil {
			return err
		}
		return v.download(file, func(out io.Writer) error { return v.Reporter.WriteHledger(v.ctx, days.Since, days.Until, out) })
	}
	i := slices.IndexFunc(report.Reports, func(r report.Report) bool { return r.Name == name })
	format := cmp.Or(tabular.Format(v.query.Get("format")), tabular.XLSX)
	knownFormat := format == tabular.XLSX || format == tabular.CSV
	if i < 0 || !knownFormat {
		return fault.Missing("report", name+"."+string(format))
	}
	request := report.Request{Filter: filter, Application: v.application, Since: days.Since, Until: days.Until, Format: format}
	request.Language = reason.Language(v.language)
	request.Presentation, err = v.presentationOf(name)
	if err != nil {
		return err
	}
	file, err := v.fileName(reportTitle(name), queryOf(filter), days, string(format))
	if err != nil {
		return err
	}
	return v.download(file, func(out io.Writer) error { return v.Reporter.Export(v.ctx, report.Reports[i], request, out) })
}

// reportTitle is what a report's file is called.
func reportTitle(name string) words {
	if i := slices.IndexFunc(reportForms, func(o reportForm) bool { return o.name == name }); i >= 0 {
		return reportForms[i].title
	}
	if name == "monthly-close" {
		return monthlyClose().title
	}
	return plain(name)
}
