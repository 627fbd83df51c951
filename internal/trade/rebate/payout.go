package rebate

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// NetworkPayout (联盟回款) is money that a network paid the platform for one month. A month can have several.
type NetworkPayout struct {
	ID          int64        `json:"-"`
	Number      string       `json:"number" example:"NP8W1C4X7KQ0T3H6MB9N2VE5DZ"`
	Application string       `json:"-"`
	Reference   string       `json:"reference" example:"taobao-2026-01"`
	Network     network.Name `json:"network" enum:"taobao,jd"`
	Month       string       `json:"month" example:"2026-01"`
	Instalment  int          `json:"instalment" doc:"Counts the month's payouts from 1." example:"1"`
	Amount      money.Fen    `json:"amount" example:"42552"`
	Expected    money.Fen    `json:"expected" doc:"What the network should still have paid for the month. On the first payout, it changes when an order or a claim arrives late." example:"42552"`
	Evidence    string       `json:"evidence"`
	Reason      string       `json:"reason,omitempty" doc:"Why the amount is not what was expected."`
	Actor       string       `json:"actor"`
	CreatedAt   time.Time    `json:"created_at"`
}

// NetworkPayoutRequest is an operator's statement that a network has paid.
type NetworkPayoutRequest struct {
	Reference string       `json:"reference" minLength:"1" maxLength:"64" doc:"Your own number for this, and the idempotency key." example:"taobao-2026-01"`
	Network   network.Name `json:"network" enum:"taobao,jd"`
	Month     string       `json:"month" doc:"In which the orders were settled. Taobao pays it in the month after, JD in the same." example:"2026-01"`
	Amount    money.Fen    `json:"amount" minimum:"0" maximum:"9007199254740991" doc:"What arrived." example:"42552"`
	Evidence  string       `json:"evidence" minLength:"1" maxLength:"1024" doc:"Such as the bank's number for it."`
	Expected  *money.Fen   `json:"expected,omitempty" doc:"What the network should still pay for the month. Needed, with reason, when amount differs from it."`
	Reason    string       `json:"reason,omitempty" maxLength:"256" doc:"Why amount differs from what is expected."`
}

var selectPayouts = db.Select[NetworkPayout]("network_payouts")

// check refuses a payout that cannot be recorded now, and returns what is expected.
func (r NetworkPayoutRequest) check(ctx context.Context, q db.Querier, application string, now time.Time) (money.Fen, error) {
	if err := r.checkMonth(now); err != nil {
		return 0, err
	}
	if err := fault.CheckReason("evidence", r.Evidence); err != nil {
		return 0, err
	}
	expected, err := expectedPayout(ctx, q, application, r.Network, r.Month)
	if err != nil {
		return 0, err
	}
	if r.Amount == 0 && expected == 0 && r.Month == monthOf(now) {
		return 0, fault.Refuse("payout_too_early", nothingEarned.With(reason.Text(r.Month))).On("month")
	}
	return expected, r.checkAmount(expected)
}

// PreviewPayout refuses what RecordPayout would refuse, and otherwise returns the expected amount. It records no payout,
// but reads the network's penalty list as RecordPayout does, since that decides what is expected.
func (s *Service) PreviewPayout(ctx context.Context, caller idempotency.Caller, r NetworkPayoutRequest) (money.Fen, error) {
	unread := s.refreshPenalties(ctx, caller, r)
	if err := fault.Internal(unread); err != nil {
		return 0, err
	}
	expected, err := r.check(ctx, s.DB, caller.Application, s.DB.Clock().Now())
	if err != nil {
		return 0, err
	}
	if r.Amount < expected {
		return expected, unread
	}
	return expected, nil
}

// RecordPayout books a payout, compares it with what was expected, and releases the rebates that waited for it.
// It first reads the network's penalty list. If that fails, it records only a payout from which nothing is missing.
func (s *Service) RecordPayout(
	ctx context.Context, caller idempotency.Caller, r NetworkPayoutRequest,
) (written idempotency.Written[NetworkPayout], err error) {
	key, err := s.Directory.Key(idempotency.NetworkPayouts, caller, r.Reference, r)
	if err != nil {
		return written, err
	}
	load := func(ctx context.Context, q db.Querier, id int64) (NetworkPayout, error) {
		return db.One[NetworkPayout](ctx, q, selectPayouts+" WHERE id = $1", id)
	}
	unread := s.refreshPenalties(ctx, caller, r)
	if err := fault.Internal(unread); err != nil {
		return written, err
	}
	written, err = idempotency.Once(ctx, s.DB, key, load, func(tx *db.Tx, id int64) (NetworkPayout, error) {
		p := NetworkPayout{
			ID: id, Number: key.Number, Application: caller.Application, Reference: r.Reference, Network: r.Network,
			Month: r.Month, Amount: r.Amount, Evidence: r.Evidence, Reason: r.Reason, Actor: caller.Actor, CreatedAt: tx.Now(),
		}
		if err := s.savePayout(ctx, tx, &p, r); err != nil {
			return p, err
		}
		if p.Amount < p.Expected {
			return p, unread
		}
		return p, nil
	})
	if err != nil {
		return written, err
	}
	// Rebates are released in batches of their own, so that a large month blocks nobody. After a crash, the next poll releases the rest.
	_, err = s.releasePaid(ctx, caller.Actor)
	return written, err
}

func (s *Service) savePayout(ctx context.Context, tx *db.Tx, p *NetworkPayout, r NetworkPayoutRequest) error {
	if err := lockRebates(ctx, tx, p.Application); err != nil {
		return err
	}
	earlier, err := payoutsFor(ctx, tx, p.Application, p.Network, p.Month)
	if err != nil {
		return err
	}
	p.Instalment = len(earlier) + 1
	p.Expected, err = r.check(ctx, tx, p.Application, tx.Now())
	if err != nil {
		return err
	}
	if p.Instalment == 1 {
		if err := p.linkSubOrders(ctx, tx); err != nil {
			return err
		}
	}
	if err := db.Insert(ctx, tx, "network_payouts", *p); err != nil {
		return fmt.Errorf("save payout %s: %w", p.Number, err)
	}
	if err := s.comparePayouts(ctx, tx, append(earlier, *p), furtherPayout.With(reason.Record(p.Number))); err != nil {
		return err
	}
	if err := event.Emit(ctx, tx, p.Application, "network_payout.recorded", p); err != nil {
		return err
	}
	return s.postPayout(ctx, tx, p)
}

// linkSubOrders links a month's first payout to the sub-orders that it pays for.
func (p *NetworkPayout) linkSubOrders(ctx context.Context, tx *db.Tx) error {
	_, err := tx.Exec(ctx, `UPDATE sub_orders SET covered = `+payable+`,
		payout_id = CASE payout_id WHEN 0 THEN $4 ELSE payout_id END`+wherePayable,
		string(p.Network)+p.Application, p.Network, p.Month, p.ID)
	if err != nil {
		return fmt.Errorf("link the sub-orders of %s to their payout: %w", p.Month, err)
	}
	return nil
}

// postPayout books the money that arrived. A difference stays on the receivable.
func (s *Service) postPayout(ctx context.Context, tx *db.Tx, p *NetworkPayout) error {
	if p.Amount == 0 {
		return nil
	}
	platform, err := s.accountsFor(ctx, tx, p.Network)
	if err != nil {
		return err
	}
	book, err := s.Ledger.Lock(ctx, tx, s.Ledger.Platform.Clearing, platform.receivable)
	if err != nil {
		return fmt.Errorf("lock the accounts of payout %s: %w", p.Number, err)
	}
	t := ledger.Transaction{
		ID: p.ID, Number: p.Number, Application: p.Application, Reference: p.Reference, Kind: ledger.NetworkPayout,
		From: s.Ledger.Platform.Clearing, To: platform.receivable, Amount: p.Amount, Source: p.Number, Remark: p.Evidence, Actor: p.Actor,
	}
	if _, err := postTransaction(book, t, 0); err != nil {
		return fmt.Errorf("post payout %s: %w", p.Number, err)
	}
	if err := book.Save(ctx); err != nil {
		return fmt.Errorf("save the transaction of payout %s: %w", p.Number, err)
	}
	return nil
}

// FindPayout loads one of an application's payouts.
func (s *Service) FindPayout(ctx context.Context, application, number string) (NetworkPayout, error) {
	p, err := db.One[NetworkPayout](ctx, s.DB, selectPayouts+idempotency.ByNumber("network_payouts")+" AND application = $2", number, application)
	if err != nil {
		return p, db.OrMissing(fmt.Errorf("load payout %s: %w", number, err), fault.Missing("network payout", number))
	}
	return p, nil
}

// ListPayouts lists an application's payouts, or the one with a reference.
func (s *Service) ListPayouts(ctx context.Context, application, reference string, paging db.Paging) (db.Page[NetworkPayout], error) {
	return db.Listing[NetworkPayout]{
		Select: selectPayouts, Time: "created_at", ID: "id",
		Position: func(p NetworkPayout) (time.Time, int64) { return p.CreatedAt, p.ID },
	}.Page(ctx, s.DB, db.Filter{}.And("application = ?", application).If("reference = ?", reference), paging)
}
