package union

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// query is a page of a window.
type query struct {
	column       string
	from, to     string
	longest      time.Duration
	offset, size int
}

// errQuery is a fault of the caller's, which each network reports in its own form.
var errQuery = errors.New("invalid query")

func find[T any](ctx context.Context, d *db.DB, kind network.Name, q query) (page []T, more bool, err error) {
	from, badFrom := time.ParseInLocation(time.DateTime, q.from, clock.Beijing)
	to, badTo := time.ParseInLocation(time.DateTime, q.to, clock.Beijing)
	if badFrom != nil || badTo != nil || to.Before(from) || to.Sub(from) > q.longest || q.column == "" {
		return nil, false, fmt.Errorf("%w: give a known type, and times at most %s apart", errQuery, q.longest)
	}
	err = db.Each(ctx, d, func(row stored[T]) error {
		page = append(page, row.Content)
		return nil
	}, fmt.Sprintf(`SELECT content FROM sandbox_union_rows WHERE network = $1 AND %[1]s BETWEEN $2 AND $3 AND visible_at <= $4
		ORDER BY %[1]s, row_id LIMIT $5 OFFSET $6`, q.column), kind, from, to, d.Clock().Now(), q.size+1, q.offset)
	return page[:min(len(page), q.size)], len(page) > q.size, err
}
