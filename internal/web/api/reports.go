package api

import (
	"context"
	"io"
	"slices"

	"github.com/danielgtaylor/huma/v2"
	"github.com/stoewer/go-strcase"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/report"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/web"
)

// FileFormat is the query parameter of every export.
type FileFormat struct {
	Format tabular.Format `query:"format" enum:"csv,xlsx" default:"csv"`
}

type reportQuery struct {
	FileFormat
	Span
	report.Filter
}

type dailyStatementQuery struct {
	DayPath
	FileFormat
	Owner string `query:"owner" doc:"A merchant's entries, instead of the application's transactions."`
}

type timelineQuery struct {
	Q string `query:"q" required:"true" maxLength:"128" doc:"One of our numbers, a caller's reference or a channel's number."`
}

func (s *Server) reportRoutes() {
	g := routeGroup{server: s, tag: "Reports"}

	for _, r := range report.Reports {
		s.reportRoute(g, r)
	}

	download(g, route{
		id:      "exportHledger",
		pattern: "GET /v1/journal/hledger",
		scope:   auth.Audit,
		summary: "Export the journal for hledger",
		about:   "It begins with the balances brought forward, and ends with an assertion of every account's balance.",
	}, func(ctx context.Context, in *Span) (file, error) {
		since, until, err := in.bounds()
		if err != nil {
			return file{}, err
		}
		write := func(out io.Writer) error { return s.Reporter.WriteHledger(ctx, since, until, out) }
		return file{name: "zhangfang.journal", write: write}, nil
	})

	download(g, route{
		id:      "exportDailyStatement",
		pattern: "GET /v1/daily-statements/{day}",
		scope:   auth.Read,
		summary: "Download the platform's own bill for a day",
	}, func(ctx context.Context, in *dailyStatementQuery) (file, error) {
		startsAt, err := web.ParseDay("day", in.Day)
		if err != nil {
			return file{}, err
		}
		write := func(out io.Writer) error {
			return s.Reporter.WriteDailyStatement(ctx, callerOf(ctx).Application, in.Owner, startsAt, in.Format, out)
		}
		return file{name: "statement-" + in.Day + "." + string(in.Format), write: write}, nil
	})

	handle(g, route{
		id:      "getTimeline",
		pattern: "GET /v1/timeline",
		scope:   auth.Audit,
		summary: "See everything that happened to a piece of money",
	}, func(ctx context.Context, in *timelineQuery) (db.Page[report.TimelineItem], error) {
		return singlePage(s.Reporter.Timeline(ctx, in.Q))
	})
}

// reportRoute adds the route that exports one report.
func (s *Server) reportRoute(g routeGroup, r report.Report) {
	scope := auth.Read
	if r.Audit {
		scope = auth.Audit
	}
	path := "/v1/reports/" + r.Name
	download(g, route{
		id:      "export" + strcase.UpperCamelCase(r.Name),
		pattern: "GET " + path,
		scope:   scope,
		summary: "Export " + r.Title,
		about:   r.Usage(),
	}, func(ctx context.Context, in *reportQuery) (file, error) { return s.reportFile(ctx, r, in) })

	// All reports share one input type, so the document is corrected to show only the parameters that this one takes.
	operation := s.huma.OpenAPI().Paths[path].Get
	operation.Parameters = slices.DeleteFunc(operation.Parameters, func(p *huma.Param) bool { return r.Refuses(p.Name) })
	for _, p := range operation.Parameters {
		p.Required = p.Name == r.Needs
	}
}

func (s *Server) reportFile(ctx context.Context, r report.Report, in *reportQuery) (file, error) {
	request := report.Request{Filter: in.Filter, Application: callerOf(ctx).Application, Format: in.Format}
	request.Language = requestOf(ctx).language(reason.Chinese)
	if in.Account != "" && !r.Refuses("account") {
		account, err := s.account(ctx, in.Account)
		if err != nil {
			return file{}, err
		}
		request.Application = account.Application // an auditor may have named one of the platform's accounts
	}
	var err error
	request.Since, request.Until, err = in.bounds()
	if err != nil {
		return file{}, err
	}
	write := func(out io.Writer) error { return s.Reporter.Export(ctx, r, request, out) }
	return file{name: r.Name + "." + string(in.Format), write: write}, nil
}
