package order

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
)

// Shortfall is the part of a supplier's commission that counts as paid, although it became a debt
// of the platform's or another earner's to them and has not reached them since. Its amounts say what became of it.
type Shortfall struct {
	Commission string
	EarnedAt   time.Time
	debt.Receivable
	FromEarners money.Fen // of Open, the shares that a refund took from the supplier's account and that have not come back
}

// shortfallOf gives a paid commission as much of the platform's debt on its order as refunds have left room for.
// The other earners' debts count whole, since a refund took that money from the supplier even if it left no commission.
func shortfallOf(c Commission, r, ofEarners debt.Receivable) Shortfall {
	room := max(c.Net-c.Netted, 0)
	s := Shortfall{Commission: c.Number, EarnedAt: c.CreatedAt}
	s.Open = min(r.Open, room)
	s.WrittenOff = min(r.WrittenOff, room-s.Open)
	s.SetOff = min(r.SetOff, room-s.Open-s.WrittenOff)
	s.Receivable = s.Plus(ofEarners)
	s.FromEarners = ofEarners.Open
	return s
}

// ShortfallsOf finds the shortfalls of a supplier's paid commissions.
func ShortfallsOf(ctx context.Context, q db.Querier, l leader.Leader) ([]Shortfall, error) {
	sources, err := db.All[string](ctx, q, `SELECT DISTINCT source FROM debts WHERE creditor = $1
		AND (status = 'open' OR EXISTS (SELECT 1 FROM debt_steps WHERE debt_id = debts.id AND kind IN ('offset', 'write_off')))`, l.Number)
	if err != nil {
		return nil, fmt.Errorf("load what others have not paid leader %s: %w", l.Number, err)
	}
	if len(sources) == 0 {
		return nil, nil
	}
	receivables, err := debt.ReceivablesOf(ctx, q, l.ID, sources...)
	if err != nil {
		return nil, err
	}
	located, err := idempotency.Locate(ctx, q, sources...)
	if err != nil {
		return nil, err
	}
	orderIDs := make([]int64, 0, len(located))
	for _, place := range located {
		orderIDs = append(orderIDs, place.ID)
	}
	ofEarners := map[string]debt.Receivable{}
	for key, r := range receivables {
		if key.DebtorID != platformID {
			ofEarners[key.Source] = ofEarners[key.Source].Plus(r)
		}
	}
	var shortfalls []Shortfall
	err = db.Each(ctx, q, func(c Commission) error {
		s := shortfallOf(c, receivables[debt.ReceivableKey{DebtorID: platformID, Source: c.OrderNumber}], ofEarners[c.OrderNumber])
		if s.Total() > 0 {
			shortfalls = append(shortfalls, s)
		}
		return nil
	}, selectCommissions+` WHERE leader_id = $1 AND order_id = ANY($2) AND role = 'supplier' AND source = 'order'
		AND (line_status = 'paid' OR net <= 0)`, l.ID, orderIDs)
	if err != nil {
		return nil, fmt.Errorf("load the commissions behind the debts to leader %s: %w", l.Number, err)
	}
	return shortfalls, nil
}
