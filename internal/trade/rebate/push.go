package rebate

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// clockSkew is how far ahead a sender's clock may be. A later time would make every true update look stale.
const clockSkew = 10 * time.Minute

// Updates are what a reseller's callback brings. They need no reference: each row has its key.
type Updates struct {
	Network network.Name       `json:"network" enum:"taobao,jd"`
	Orders  []network.OrderRow `json:"orders,omitempty" maxItems:"1000"`
	Claims  []network.ClaimRow `json:"claims,omitempty" maxItems:"1000"`
}

// Push takes in updates. If any is malformed, none is taken.
func (d *Service) Push(ctx context.Context, caller idempotency.Caller, u Updates) (in Intake, err error) {
	latest := d.DB.Clock().Now().Add(clockSkew)
	for i, row := range u.Orders {
		if err := cmp.Or(checkID("row_id", row.RowID), checkID("order_no", row.OrderNo), checkModified(row.ModifiedAt, latest), checkFacts(row.Facts)); err != nil {
			return in, fault.Within(fmt.Sprintf("orders[%d]", i), err)
		}
	}
	for i, claim := range u.Claims {
		if err := cmp.Or(checkID("claim_id", claim.ClaimID), checkID("row_id", claim.RowID), checkModified(claim.ModifiedAt, latest)); err != nil {
			return in, fault.Within(fmt.Sprintf("claims[%d]", i), err)
		}
	}
	err = d.receive(ctx, origin{Caller: caller, network: u.Network, source: Push}, &in, u.Orders, u.Claims)
	return in, err
}

func checkID(field, id string) error { return fault.CheckName(field, id, idempotency.MaxReference) }

func checkModified(at, latest time.Time) error {
	if at.IsZero() || at.After(latest) {
		return fault.BadField("modified_at", "must be when the network changed the row, which cannot be in the future")
	}
	return nil
}

func checkFacts(f network.Facts) error {
	switch {
	case f.State == network.Settled && f.SettledAt.IsZero():
		return fault.BadField("settled_at", "is required on a settled row: it decides the month of the payout")
	case f.State == network.Settled && f.Commission > 0 && f.ServiceFee > f.Commission:
		return fault.BadField("service_fee", "is part of the commission, and cannot be more")
	}
	return nil
}
