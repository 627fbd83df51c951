package rebate

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/export"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// ImportedExport is one upload of a console export, and what became of its rows.
type ImportedExport struct {
	ID          int64        `json:"-"`
	Number      string       `json:"number" example:"RI2X5B8W1KQ4T7H0MC3N6VE9DZ"`
	Application string       `json:"-"`
	Network     network.Name `json:"network" enum:"taobao,jd"`
	Intake
	Orders     int                   `json:"orders" doc:"Different order numbers in the file." example:"150"`
	States     map[network.State]int `json:"states" doc:"The file's rows by state."`
	Estimated  money.Fen             `json:"estimated" doc:"The sum of the file's estimates, void rows included." example:"50623"`
	Actual     money.Fen             `json:"actual" doc:"The sum of its actual commissions." example:"42552"`
	Actor      string                `json:"actor"`
	ExportedAt time.Time             `json:"exported_at,omitzero"`
	CreatedAt  time.Time             `json:"created_at"`
	FinishedAt time.Time             `json:"finished_at,omitzero" doc:"Absent if it broke off: send the file again."`
}

// Import books a console export. It reads the whole file first, so one with a bad row changes nothing.
func (d *Service) Import(ctx context.Context, caller idempotency.Caller, via network.Name, file tabular.Source, exportedAt time.Time) (im ImportedExport, err error) {
	if exportedAt.After(d.DB.Clock().Now().Add(clockSkew)) {
		return im, fault.BadField("exported_at", "cannot be in the future")
	}
	parts, release, err := export.Read(ctx, via, file)
	defer release()
	if err != nil {
		return im, err
	}
	im = ImportedExport{Application: caller.Application, Network: via, Actor: caller.Actor, ExportedAt: exportedAt.UTC()}
	im.total(slices.Concat(parts...))
	err = d.DB.Write(ctx, func(tx *db.Tx) error {
		identity, err := d.Directory.Derive(ctx, tx, idempotency.RebateImports, rand.Text())
		if err != nil {
			return err
		}
		im.ID, im.Number, im.CreatedAt = identity.ID, identity.Number, tx.Now()
		return db.Insert(ctx, tx, "rebate_imports", im)
	})
	if err != nil {
		return im, err
	}
	for _, rows := range parts {
		for _, row := range rows {
			row.ModifiedAt = exportedAt
		}
		if err := d.receiveRows(ctx, origin{Caller: caller, network: via, source: Import, record: im.Number}, &im.Intake, rows); err != nil {
			return im, err
		}
	}
	err = d.DB.Write(ctx, func(tx *db.Tx) error {
		im.FinishedAt = tx.Now()
		return db.Update(ctx, tx, "rebate_imports", im, "id")
	})
	return im, err
}

func (im *ImportedExport) total(rows []*network.OrderRow) {
	im.Orders, im.States = len(byOrder(rows)), map[network.State]int{}
	for _, row := range rows {
		im.States[row.State]++
		im.Estimated += row.Estimate
		im.Actual += row.Commission
	}
}

var selectImports = db.Select[ImportedExport]("rebate_imports")

// FindImport loads one of an application's imports.
func (d *Service) FindImport(ctx context.Context, application, number string) (ImportedExport, error) {
	im, err := db.One[ImportedExport](ctx, d.DB, selectImports+idempotency.ByNumber("rebate_imports")+" AND application = $2", number, application)
	return im, db.OrMissing(err, fault.Missing("import", number))
}

// ListImports lists an application's imports.
func (d *Service) ListImports(ctx context.Context, application string, paging db.Paging) (db.Page[ImportedExport], error) {
	return db.Listing[ImportedExport]{
		Select: selectImports, Time: "created_at", ID: "id",
		Position: func(im ImportedExport) (time.Time, int64) { return im.CreatedAt, im.ID },
	}.Page(ctx, d.DB, db.Filter{}.And("application = ?", application), paging)
}
