package api

import (
	"bytes"
	"context"
	"maps"
	"mime"
	"mime/multipart"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/zhangfang-ledger/zhangfang/internal/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/db"
	"github.com/zhangfang-ledger/zhangfang/internal/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/rebate"
	"github.com/zhangfang-ledger/zhangfang/internal/rebate/export"
	"github.com/zhangfang-ledger/zhangfang/internal/rebate/network"
	"github.com/zhangfang-ledger/zhangfang/internal/tabular"
)

type exportUpload struct {
	Network     network.Name `query:"network" required:"true" enum:"taobao,jd"`
	ExportedAt  string       `query:"exported_at" doc:"When the file was exported. Without it, a file can lower a commission that is known, but not raise it." example:"2026-01-05T09:30:00+08:00"`
	ContentType string       `header:"Content-Type" hidden:"true"`
	RawBody     []byte       `contentType:"application/octet-stream"`
}

func (s *Server) rebateImportRoutes(g routes) {
	operation := creating[rebate.ImportedExport](g, route{
		id: "importRebates", pattern: "POST /v1/rebates/imports", scope: auth.Rebates, maxBody: export.MaxFile, timeout: FileTimeout, turn: Uploading, summary: "Import a console export",
		about: "The body is the file, CSV or xlsx, or a multipart form with one file. The answer is 201 if it had a new row, and else 200.",
	})
	huma.Register(s.huma, operation, func(ctx context.Context, in *exportUpload) (*answer[rebate.ImportedExport], error) {
		exportedAt, err := instant("exported_at", in.ExportedAt)
		if err != nil {
			return nil, err
		}
		file, err := in.file()
		if err != nil {
			return nil, err
		}
		imported, err := s.Rebates.Import(ctx, callerOf(ctx), in.Network, file, exportedAt)
		return &answer[rebate.ImportedExport]{writtenStatus(imported.Created == 0), imported}, err
	})
	list(g, route{id: "listRebateImports", pattern: "GET /v1/rebates/imports", scope: auth.Read, summary: "List imports"},
		func(ctx context.Context, _ struct{ Window }, paging db.Paging) (db.Page[rebate.ImportedExport], error) {
			return s.Rebates.ListImports(ctx, callerOf(ctx).Application, paging)
		})
	read(g, route{id: "getRebateImport", pattern: "GET /v1/rebates/imports/{number}", summary: "Read an import"}, s.Rebates.FindImport)
}

// file is the body itself, or the one file in a multipart body.
func (u *exportUpload) file() (tabular.Source, error) {
	source := tabular.Source{Name: "the file", Reader: bytes.NewReader(u.RawBody), MaxBytes: export.MaxUnpacked}
	mediaType, parameters, _ := mime.ParseMediaType(u.ContentType)
	if !strings.HasPrefix(mediaType, "multipart/") || parameters["boundary"] == "" {
		return source, nil
	}
	form, err := multipart.NewReader(source.Reader, parameters["boundary"]).ReadForm(export.MaxFile) // so none of it goes to disk
	if err != nil {
		return source, fault.BadField("body", "is not a whole multipart form: %v", err)
	}
	files := slices.Concat(slices.Collect(maps.Values(form.File))...)
	if len(files) != 1 {
		return source, fault.BadField("body", "must hold one file, and has %d", len(files))
	}
	source.Name = files[0].Filename
	source.Reader, err = files[0].Open()
	return source, err
}
