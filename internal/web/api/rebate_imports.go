package api

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/export"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

type exportUpload struct {
	Network    network.Name `query:"network" required:"true" enum:"taobao,jd"`
	ExportedAt string       `query:"exported_at" doc:"When the file was exported. Without it, a file can lower a commission that is known, but not raise it." example:"2026-01-05T09:30:00+08:00"`
	Upload
}

func (s *Server) rebateImportRoutes(g routeGroup) {
	upload(g, route{
		id:      "importRebates",
		pattern: "POST /v1/rebates/imports",
		scope:   auth.Rebates,
		maxBody: export.MaxFile,
		summary: "Import a console export",
		about:   "The body is the file, CSV or xlsx, or a multipart form with one file. The answer is 201 if it had a new row, and else 200.",
	}, func(ctx context.Context, in *exportUpload) (written idempotency.Written[rebate.ImportedExport], err error) {
		exportedAt, err := parseInstant("exported_at", in.ExportedAt)
		if err != nil {
			return written, err
		}
		source := tabular.Source{Name: in.name, Reader: &in.Upload, MaxBytes: export.MaxUnpacked}
		written.Record, err = s.Rebates.Import(ctx, callerOf(ctx), in.Network, source, exportedAt)
		written.Replay = written.Record.Created == 0
		return written, err
	})

	list(g, route{
		id:      "listRebateImports",
		pattern: "GET /v1/rebates/imports",
		scope:   auth.Read,
		summary: "List imports",
	}, func(ctx context.Context, _ struct{ Window }, paging db.Paging) (db.Page[rebate.ImportedExport], error) {
		return s.Rebates.ListImports(ctx, callerOf(ctx).Application, paging)
	})

	read(g, route{
		id:      "getRebateImport",
		pattern: "GET /v1/rebates/imports/{number}",
		summary: "Read an import",
	}, s.Rebates.FindImport)
}
