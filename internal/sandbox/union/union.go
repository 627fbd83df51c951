// Package union stands in for Taobao Union and JD Union. It speaks their wire
// protocols, and reports the orders and claims that it is given.
package union

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/db"
	"github.com/zhangfang-ledger/zhangfang/internal/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/rebate/network"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/trouble"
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

// claimShelf is where Taobao's claims are kept, beside the two networks' orders.
const claimShelf network.Name = "taobao-claims"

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
	Late   trouble.Duration   `json:"late,omitempty" doc:"Queries leave these rows out for so long, such as 1h. Polls then pass them by."`
}

type stored[T any] struct {
	Network                          network.Name
	RowID                            string
	OrderedAt, ModifiedAt, VisibleAt time.Time
	Content                          T
}

// Learn replaces rows and claims. The networks keep times in whole seconds.
func (n *Networks) Learn(ctx context.Context, via network.Name, news AffiliateNews) error {
	if via != network.Taobao && len(news.Claims) > 0 {
		return fault.BadField("claims", "exist only at Taobao: JD lowers the row's commission")
	}
	visible := n.db.Clock().Now().Add(time.Duration(news.Late))
	return n.db.Write(ctx, func(tx *db.Tx) error {
		for _, row := range news.Orders {
			row.OrderedAt = cmp.Or(row.OrderedAt, row.ModifiedAt)
			if err := put(ctx, tx, stored[network.OrderRow]{via, row.RowID, row.OrderedAt.Truncate(time.Second), row.ModifiedAt.Truncate(time.Second), visible, row}); err != nil {
				return err
			}
		}
		for _, claim := range news.Claims {
			if err := put(ctx, tx, stored[network.ClaimRow]{claimShelf, claim.ClaimID, time.Time{}, claim.ModifiedAt.Truncate(time.Second), visible, claim}); err != nil {
				return err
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
		_, err := tx.Exec(ctx, `INSERT INTO sandbox_union_bans VALUES ($1, $2) ON CONFLICT (network) DO UPDATE SET ends_at = excluded.ends_at`, via, tx.Now().Add(length))
		return err
	})
}

// banned returns how much longer a ban lasts, if that is positive.
func (n *Networks) banned(ctx context.Context, via network.Name) (time.Duration, error) {
	end, err := db.One[time.Time](ctx, n.db, `SELECT ends_at FROM sandbox_union_bans WHERE network = $1`, via)
	return end.Sub(n.db.Clock().Now()), db.OrMissing(err, nil)
}

// query is a page of a window.
type query struct {
	column       string
	from, to     string
	longest      time.Duration
	offset, size int
}

// errQuery is a fault of the caller's, which each network reports in its own form.
var errQuery = errors.New("invalid query")

func find[T any](ctx context.Context, d *db.DB, shelf network.Name, q query) (page []T, more bool, err error) {
	from, badFrom := time.ParseInLocation(time.DateTime, q.from, clock.Beijing)
	to, badTo := time.ParseInLocation(time.DateTime, q.to, clock.Beijing)
	if badFrom != nil || badTo != nil || to.Before(from) || to.Sub(from) > q.longest || q.column == "" {
		return nil, false, fmt.Errorf("%w: give a known type, and times at most %s apart", errQuery, q.longest)
	}
	err = db.Each(ctx, d, func(row stored[T]) error {
		page = append(page, row.Content)
		return nil
	}, fmt.Sprintf(`SELECT content FROM sandbox_union_rows WHERE network = $1 AND %[1]s BETWEEN $2 AND $3 AND visible_at <= $4
		ORDER BY %[1]s, row_id LIMIT $5 OFFSET $6`, q.column), shelf, from, to, d.Clock().Now(), q.size+1, q.offset)
	return page[:min(len(page), q.size)], len(page) > q.size, err
}

// object is JSON on its way to the wire.
type object = map[string]any

// serve answers with HTTP 200 whatever the gateway has to say.
func serve(gateway func(context.Context, url.Values) (object, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		err := r.ParseForm()
		var reply object
		if err == nil {
			reply, err = gateway(r.Context(), r.Form)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "application/json;charset=UTF-8")
		_ = json.NewEncoder(w).Encode(reply) // the caller has gone
	}
}

// authentic checks the fields that every call has. Its time is the wall's.
func authentic(form url.Values, version string) bool {
	const tolerance = 10 * time.Minute
	sent, err := time.ParseInLocation(time.DateTime, form.Get("timestamp"), clock.Beijing)
	unsigned := maps.Clone(form)
	unsigned.Del("sign")
	return err == nil && time.Since(sent).Abs() <= tolerance && form.Get("app_key") == AppKey && form.Get("v") == version &&
		form.Get("format") == "json" && form.Get("sign_method") == "md5" && form.Get("sign") == network.Sign(unsigned, AppSecret)
}

// id writes an id as a JSON number where it can be one, as the networks do.
func id(text string) any {
	if n, err := strconv.ParseUint(cmp.Or(text, "0"), 10, 64); err == nil && (text == "" || text[0] != '0') {
		return n
	}
	return text
}
