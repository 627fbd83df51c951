package rebate

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/export"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// ImportedExport is one upload of a report (导出报表) from a network's console, and what became of its rows.
type ImportedExport struct {
	ID          int64        `json:"-"`
	Number      string       `json:"number" example:"RI2X5B8W1KQ4T7H0MC3N6VE9DZ"`
	Application string       `json:"-"`
	Network     network.Name `json:"network" enum:"taobao,jd"`
	RowCounts
	Orders     int                   `json:"orders" doc:"Different order numbers in the file." example:"150"`
	States     map[network.State]int `json:"states" doc:"The file's rows by state."`
	Estimated  money.Fen             `json:"estimated" doc:"The sum of the file's estimates, void rows included." example:"50623"`
	Actual     money.Fen             `json:"actual" doc:"The sum of its actual commissions." example:"42552"`
	Actor      string                `json:"actor"`
	ExportedAt time.Time             `json:"exported_at,omitzero"`
	CreatedAt  time.Time             `json:"created_at"`
	FinishedAt time.Time             `json:"finished_at,omitzero" doc:"Absent if it broke off: send the file again."`
	Warning    reason.Reason         `json:"warning,omitzero" doc:"What must be done for the rows to be credited, as things stood at the import."`
}

// Import books a console export. It reads the whole file first, so one with a bad row changes nothing.
func (s *Service) Import(
	ctx context.Context, caller idempotency.Caller, via network.Name, file tabular.Source, exportedAt time.Time,
) (ImportedExport, error) {
	if exportedAt.After(s.DB.Clock().Now().Add(clockSkew)) {
		return ImportedExport{}, fault.BadField("exported_at", inFuture.With())
	}
	parts, release, err := export.Read(ctx, via, file)
	defer release()
	if err != nil {
		return ImportedExport{}, err // it names the file and the lines at fault
	}

	upload := ImportedExport{Application: caller.Application, Network: via, Actor: caller.Actor, ExportedAt: exportedAt.UTC()}
	upload.sumRows(slices.Concat(parts...))
	if err := s.startImport(ctx, &upload); err != nil {
		return upload, fmt.Errorf("record the import: %w", err)
	}
	o := origin{Caller: caller, network: via, source: Import, importNumber: upload.Number}
	for _, rows := range parts {
		for _, row := range rows {
			row.ModifiedAt = exportedAt
		}
		if err := s.receiveRows(ctx, o, &upload.RowCounts, rows); err != nil {
			return upload, fmt.Errorf("book import %s: %w", upload.Number, err)
		}
	}
	if err := s.finishImport(ctx, &upload); err != nil {
		return upload, fmt.Errorf("finish import %s: %w", upload.Number, err)
	}
	return upload, nil
}

// startImport numbers an import and saves it as unfinished.
func (s *Service) startImport(ctx context.Context, upload *ImportedExport) error {
	return s.DB.Write(ctx, func(tx *db.Tx) error {
		identity, err := s.Directory.Derive(ctx, tx, idempotency.RebateImports, rand.Text())
		if err != nil {
			return err
		}
		upload.ID = identity.ID
		upload.Number = identity.Number
		upload.CreatedAt = tx.Now()
		return db.Insert(ctx, tx, "rebate_imports", *upload)
	})
}

func (s *Service) finishImport(ctx context.Context, upload *ImportedExport) error {
	return s.DB.Write(ctx, func(tx *db.Tx) error {
		upload.FinishedAt = tx.Now()
		if upload.WithoutRule > 0 {
			upload.Warning = rowsWithoutRule.With(reason.Count(upload.WithoutRule))
		}
		return db.Update(ctx, tx, "rebate_imports", *upload, "id")
	})
}

// sumRows sets the file's own totals, which an operator can compare with the network's console.
func (upload *ImportedExport) sumRows(rows []*network.OrderRow) {
	upload.Orders = len(byOrder(rows))
	upload.States = map[network.State]int{}
	for _, row := range rows {
		upload.States[row.State]++
		upload.Estimated += row.Estimate
		upload.Actual += row.Commission
	}
}

var selectImports = db.Select[ImportedExport]("rebate_imports")

// FindImport loads one of an application's imports.
func (s *Service) FindImport(ctx context.Context, application, number string) (ImportedExport, error) {
	upload, err := db.One[ImportedExport](ctx, s.DB, selectImports+idempotency.ByNumber("rebate_imports")+" AND application = $2", number, application)
	if err != nil {
		return upload, db.OrMissing(fmt.Errorf("load import %s: %w", number, err), fault.Missing("import", number))
	}
	return upload, nil
}

// ListImports lists an application's imports.
func (s *Service) ListImports(ctx context.Context, application string, paging db.Paging) (db.Page[ImportedExport], error) {
	return db.Listing[ImportedExport]{
		Select: selectImports, Time: "created_at", ID: "id",
		Position: func(upload ImportedExport) (time.Time, int64) { return upload.CreatedAt, upload.ID },
	}.Page(ctx, s.DB, db.Filter{}.And("application = ?", application), paging)
}
