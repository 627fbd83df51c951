// Package union stands in for Taobao Union and JD Union. It speaks their wire
// protocols, and reports the orders, claims and penalties that it is given.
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
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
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

// The names under which Taobao's claims and penalties are stored, beside the two networks' orders.
const (
	claimsNetwork    network.Name = "taobao-claims"
	penaltiesNetwork network.Name = "taobao-penalties"
)

// Networks is both stand-ins.
type Networks struct {
	db    *db.DB
	rules func(context.Context) (books.Rules, error)
}

// Open creates the stand-ins' tables, or picks up those that are there. The function returns the sandbox's rules in force.
func Open(ctx context.Context, d *db.DB, rules func(context.Context) (books.Rules, error)) (*Networks, error) {
	return &Networks{db: d, rules: rules}, d.Migrate(ctx, Schema)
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

	Penalties []AffiliatePenalty `json:"penalties,omitempty" maxItems:"1000" doc:"Taobao only."`
	ValidCode int                `json:"valid_code,omitempty" doc:"JD only. The orders are reported with this validCode, whatever their state."`
}

func (news AffiliateNews) check(via network.Name) error {
	switch {
	case via != network.Taobao && len(news.Claims) > 0:
		return fault.BadField("claims", claimsOnlyAtTaobao.With())
	case via != network.Taobao && len(news.Penalties) > 0:
		return fault.BadField("penalties", penaltiesOnlyAtTaobao.With())
	case via != network.JD && news.ValidCode != 0:
		return fault.BadField("valid_code", onlyAtJD.With())
	}
	return nil
}

// order is a row as a network keeps it.
type order struct {
	network.OrderRow
	ValidCode int          `json:"valid_code,omitempty"` // JD's, if it does not follow from the state
	Changes   []settlement `json:"changes,omitempty"`    // to JD's commission, after it was settled
}

type stored[T any] struct {
	Network                          network.Name
	RowID                            string
	OrderedAt, ModifiedAt, VisibleAt time.Time
	Content                          T
}

// PutRows replaces rows, claims and penalties. The networks keep times in whole seconds.
func (n *Networks) PutRows(ctx context.Context, via network.Name, news AffiliateNews) error {
	if err := news.check(via); err != nil {
		return err
	}
	visible := n.db.Clock().Now().Add(time.Duration(news.Late))
	return n.db.Write(ctx, func(tx *db.Tx) error {
		for _, row := range news.Orders {
			if err := putOrder(ctx, tx, via, order{OrderRow: row, ValidCode: news.ValidCode}, visible); err != nil {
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
		for _, p := range news.Penalties {
			if err := putPenalty(ctx, tx, p, visible); err != nil {
				return err
			}
		}
		return nil
	})
}

func putOrder(ctx context.Context, tx *db.Tx, via network.Name, row order, visible time.Time) error {
	row.OrderedAt = cmp.Or(row.OrderedAt, row.ModifiedAt)
	if via == network.JD {
		last, err := findOrder(ctx, tx, via, row.RowID)
		if err != nil {
			return err
		}
		row.Changes = row.changesSince(last, tx.Now())
	}
	return put(ctx, tx, stored[order]{
		Network:    via,
		RowID:      row.RowID,
		OrderedAt:  row.OrderedAt.Truncate(time.Second),
		ModifiedAt: row.ModifiedAt.Truncate(time.Second),
		VisibleAt:  visible,
		Content:    row,
	})
}

func put[T any](ctx context.Context, tx *db.Tx, row stored[T]) error {
	return db.ExecSet(ctx, tx, `
		INSERT INTO sandbox_union_rows SELECT network, row_id, ordered_at, modified_at, visible_at, content FROM {set} WHERE true
		ON CONFLICT (network, row_id) DO UPDATE SET modified_at = excluded.modified_at, visible_at = excluded.visible_at,
			ordered_at = excluded.ordered_at, content = excluded.content`, []stored[T]{row})
}
