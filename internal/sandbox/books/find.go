package books

import (
	"context"
	"fmt"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// find returns the record that a call names: by the channel's number or, without one, by the merchant's.
func find[T any](ctx context.Context, q db.Querier, selectAll, merchant, number, channelNumber string) (T, error) {
	if channelNumber != "" {
		return db.One[T](ctx, q, selectAll+` WHERE channel_number = $1 AND merchant = $2`, channelNumber, merchant)
	}
	return db.One[T](ctx, q, selectAll+` WHERE number = $1 AND merchant = $2`, number, merchant)
}

// splitName reads how a control names a record: "number", or "merchant:number" where several merchants use it.
func splitName(name string) (merchant, number string) {
	if merchant, number, qualified := strings.Cut(name, ":"); qualified {
		return merchant, number
	}
	return "", name
}

// named returns the record that a control names.
func named[T any](ctx context.Context, q db.Querier, selectAll, what, name string) (T, error) {
	var zero T
	merchant, number := splitName(name)
	found, err := db.All[T](ctx, q, selectAll+` WHERE number = $1 AND $2 IN ('', merchant) LIMIT 2`, number, merchant)
	switch {
	case err != nil:
		return zero, fmt.Errorf("look for %s %q: %w", what, name, err)
	case len(found) == 0:
		return zero, fault.New(fault.NotFound, "not_found", neverHeardOf.With(reason.Term(what), reason.Quoted(name)))
	case len(found) > 1:
		return zero, fault.Refuse("ambiguous_number", ambiguousNumber.With(reason.Quoted(number)))
	}
	return found[0], nil
}
