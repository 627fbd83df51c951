// Package union stands in for Taobao Union and JD Union. It speaks their wire
// protocols, and reports the orders and claims that it is given.
package union

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"net/http"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/inject"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

//go:embed migrations/*.sql
var migrations embed.FS

// Schema is the networks' tables.
var Schema = db.Schema{Files: migrations, VersionTable: "sandbox_union_versions"}

// How to reach the stand-ins.
const (
	TaobaoPath   = "/router/rest"
	JDPath       = "/routerjson"
	AppKey       = "sandbox"
	AppSecret    = "sandbox-secret"
	TaobaoWindow = 3 * time.Hour
)

// claimsNetwork is the name under which Taobao's claims are stored, beside the two networks' orders.
const claimsNetwork network.Name = "taobao-claims"

// Networks is both stand-ins.
type Networks struct{ db *db.DB }

// Open creates the stand-ins' tables, or picks up those that are there.
func Open(ctx context.Context, d *db.DB) (*Networks, error) {
	return &Networks{d}, d.Migrate(ctx, Schema)
}

// Mount adds the two gateways.
func (n *Networks) Mount(mux *http.ServeMux) {
	mux.HandleFunc("POST "+TaobaoPath, serve(n.taobao))
	mux.HandleFunc(JDPath, serve(n.jd))
}

// AffiliateNews is what a network comes to know.
type AffiliateNews struct {
	Orders []network.OrderRow `json:"orders,omitempty" maxItems:"1000" doc:"Each replaces the row with its id."`
	Claims []network.ClaimRow `json:"claims,omitempty" maxItems:"1000" doc:"Taobao only."`
	Late   inject.Duration    `json:"late,omitempty" doc:"Queries leave these rows out for so long, such as 1h. Polls then pass them by."`
}

type stored[T any] struct {
	Network                          network.Name
	RowID                            string
	OrderedAt, ModifiedAt, VisibleAt time.Time
	Content                          T
}

// PutRows replaces rows and claims. The networks keep times in whole seconds.
func (n *Networks) PutRows(ctx context.Context, via network.Name, news AffiliateNews) error {
	if via != network.Taobao && len(news.Claims) > 0 {
		return fault.BadField("claims", "exist only at Taobao: JD lowers the row's commission")
	}
	visible := n.db.Clock().Now().Add(time.Duration(news.Late))
	return n.db.Write(ctx, func(tx *db.Tx) error {
		for _, row := range news.Orders {
			row.OrderedAt = cmp.Or(row.OrderedAt, row.ModifiedAt)
			err := put(ctx, tx, stored[network.OrderRow]{
				Network:    via,
				RowID:      row.RowID,
				OrderedAt:  row.OrderedAt.Truncate(time.Second),
				ModifiedAt: row.ModifiedAt.Truncate(time.Second),
				VisibleAt:  visible,
				Content:    row,
			})
			if err != nil {
				return fmt.Errorf("store order %s: %w", row.RowID, err)
			}
		}
		for _, claim := range news.Claims {
			err := put(ctx, tx, stored[network.ClaimRow]{
				Network:    claimsNetwork,
				RowID:      claim.ClaimID,
				ModifiedAt: claim.ModifiedAt.Truncate(time.Second),
				VisibleAt:  visible,
				Content:    claim,
			})
			if err != nil {
				return fmt.Errorf("store claim %s: %w", claim.ClaimID, err)
			}
		}
		return nil
	})
}

func put[T any](ctx context.Context, tx *db.Tx, row stored[T]) error {
	return db.ExecSet(ctx, tx, `
		INSERT INTO sandbox_union_rows SELECT network, row_id, ordered_at, modified_at, visible_at, content FROM {set} WHERE true
		ON CONFLICT (network, row_id) DO UPDATE SET modified_at = excluded.modified_at, visible_at = excluded.visible_at,
			ordered_at = excluded.ordered_at, content = excluded.content`, []stored[T]{row})
}

// Ban makes a network refuse calls for a while, as it does when an app has used up its quota.
func (n *Networks) Ban(ctx context.Context, via network.Name, length time.Duration) error {
	return n.db.Write(ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(ctx, `INSERT INTO sandbox_union_bans VALUES ($1, $2)
			ON CONFLICT (network) DO UPDATE SET ends_at = excluded.ends_at`, via, tx.Now().Add(length))
		if err != nil {
			return fmt.Errorf("store the ban: %w", err)
		}
		return nil
	})
}

// banned returns how much longer a ban lasts, if that is positive.
func (n *Networks) banned(ctx context.Context, via network.Name) (time.Duration, error) {
	end, err := db.One[time.Time](ctx, n.db, `SELECT ends_at FROM sandbox_union_bans WHERE network = $1`, via)
	return end.Sub(n.db.Clock().Now()), db.OrMissing(err, nil)
}
