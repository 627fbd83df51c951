package rebate

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// clockSkew is how far ahead a sender's clock may be. If we accepted a later time, every true update would look stale.
const clockSkew = 10 * time.Minute

// Updates are the rows and claims that a reseller pushes to us. They need no reference, because each row has its own key.
type Updates struct {
	Network network.Name       `json:"network" enum:"taobao,jd"`
	Orders  []network.OrderRow `json:"orders,omitempty" maxItems:"1000"`
	Claims  []network.ClaimRow `json:"claims,omitempty" maxItems:"1000"`
}

// Push books a reseller's updates. If any of them is malformed, it books none.
func (s *Service) Push(ctx context.Context, caller idempotency.Caller, u Updates) (RowCounts, error) {
	latest := s.DB.Clock().Now().Add(clockSkew)
	for i, row := range u.Orders {
		if err := checkPushedOrder(row, latest); err != nil {
			return RowCounts{}, fault.Within(fmt.Sprintf("orders[%d]", i), err)
		}
	}
	for i, claim := range u.Claims {
		if err := checkPushedClaim(claim, latest); err != nil {
			return RowCounts{}, fault.Within(fmt.Sprintf("claims[%d]", i), err)
		}
	}
	var counts RowCounts
	err := s.receive(ctx, origin{Caller: caller, network: u.Network, source: Push}, &counts, u.Orders, u.Claims)
	return counts, err
}

func checkPushedOrder(row network.OrderRow, latest time.Time) error {
	if err := checkID("row_id", row.RowID); err != nil {
		return err
	}
	if err := checkID("order_no", row.OrderNo); err != nil {
		return err
	}
	if err := checkModified(row.ModifiedAt, latest); err != nil {
		return err
	}
	return checkFacts(row.Facts)
}

func checkPushedClaim(claim network.ClaimRow, latest time.Time) error {
	if err := checkID("claim_id", claim.ClaimID); err != nil {
		return err
	}
	if err := checkID("row_id", claim.RowID); err != nil {
		return err
	}
	return checkModified(claim.ModifiedAt, latest)
}

func checkID(field, id string) error { return fault.CheckName(field, id, idempotency.MaxReference) }

func checkModified(at, latest time.Time) error {
	if at.IsZero() || at.After(latest) {
		return fault.BadField("modified_at", modifiedInFuture.With())
	}
	return nil
}

func checkFacts(f network.Facts) error {
	if f.State != network.Settled {
		return nil
	}
	if f.SettledAt.IsZero() {
		return fault.BadField("settled_at", settledAtRequired.With())
	}
	if f.Commission > 0 && f.ServiceFee > f.Commission {
		return fault.BadField("service_fee", feeOverCommission.With())
	}
	return nil
}
