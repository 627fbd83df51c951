package rebate

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// NetworkPayout is money that a network paid the platform for one month (联盟回款). A month can have several.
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

// NetworkPayoutRequest is an operator's word that a network has paid.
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

func parseMonth(field, month string) (time.Time, error) {
	start, err := time.ParseInLocation(monthLayout, month, clock.Beijing)
	if err != nil {
		return start, fault.BadField(field, "must be a month such as 2026-01")
	}
	return start, nil
}

// checkMonth refuses a month for which the network cannot have paid yet.
func (r NetworkPayoutRequest) checkMonth(now time.Time) error {
	earliest, err := parseMonth("month", r.Month)
	if err != nil {
		return err
	}
	if r.Network == network.Taobao {
		earliest = earliest.AddDate(0, 1, 0)
	}
	if now.Before(earliest) {
		return fault.Refuse("payout_too_early", "%s cannot have paid for %s before %s; give the month in which the orders were settled", r.Network, r.Month, clock.Date(earliest)).On("month")
	}
	return nil
}

// check refuses a payout that cannot be recorded now, and returns what is expected.
func (r NetworkPayoutRequest) check(ctx context.Context, q db.Querier, application string, now time.Time) (money.Fen, error) {
	if err := cmp.Or(r.checkMonth(now), fault.CheckReason("evidence", r.Evidence)); err != nil {
		return 0, err
	}
	expected, err := expectedPayout(ctx, q, application, r.Network, r.Month)
	if err != nil {
		return 0, err
	}
	if r.Amount == 0 && expected == 0 && r.Month == monthOf(now) {
		return 0, fault.Refuse("payout_too_early", "nothing has been earned or paid for %s yet, and a payout would release all its later rebates", r.Month).On("month")
	}
	return expected, r.checkAmount(expected)
}

// PreviewPayout refuses what RecordPayout would, and returns what is expected.
func (d *Service) PreviewPayout(ctx context.Context, application string, r NetworkPayoutRequest) (money.Fen, error) {
	return r.check(ctx, d.DB, application, d.DB.Clock().Now())
}

// RecordPayout books a payout, compares it with what was expected, and releases the rebates that waited for it.
func (d *Service) RecordPayout(ctx context.Context, caller idempotency.Caller, r NetworkPayoutRequest) (written idempotency.Written[NetworkPayout], err error) {
	key, err := d.Directory.Key(idempotency.NetworkPayouts, caller, r.Reference, r)
	if err != nil {
		return written, err
	}
	load := func(ctx context.Context, q db.Querier, id int64) (NetworkPayout, error) {
		return db.One[NetworkPayout](ctx, q, selectPayouts+" WHERE id = $1", id)
	}
	written, err = idempotency.Once(ctx, d.DB, key, load, func(tx *db.Tx, id int64) (NetworkPayout, error) {
		p := NetworkPayout{
			ID: id, Number: key.Number, Application: caller.Application, Reference: r.Reference, Network: r.Network,
			Month: r.Month, Amount: r.Amount, Evidence: r.Evidence, Reason: r.Reason, Actor: caller.Actor, CreatedAt: tx.Now(),
		}
		err := d.savePayout(ctx, tx, &p, r)
		return p, err
	})
	if err != nil {
		return written, err
	}
	// In batches of their own, so that a large month blocks nobody. What a crash leaves, the next poll releases.
	_, err = d.releasePaid(ctx, caller.Actor)
	return written, err
}

func (d *Service) savePayout(ctx context.Context, tx *db.Tx, p *NetworkPayout, r NetworkPayoutRequest) (err error) {
	if err := lock(ctx, tx, p.Application); err != nil {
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
		if err := p.cover(ctx, tx); err != nil {
			return err
		}
	}
	if err := db.Insert(ctx, tx, "network_payouts", *p); err != nil {
		return fmt.Errorf("save payout %s: %w", p.Number, err)
	}
	if err := d.comparePayouts(ctx, tx, append(earlier, *p), "the further payout "+p.Number+" makes up the difference"); err != nil {
		return err
	}
	if err := event.Emit(ctx, tx, p.Application, "network_payout.recorded", p); err != nil {
		return err
	}
	return d.postPayout(ctx, tx, p)
}

// cover ties the sub-orders that a month's first payout is for to it.
func (p *NetworkPayout) cover(ctx context.Context, tx *db.Tx) error {
	_, err := tx.Exec(ctx, `UPDATE sub_orders SET covered = earned, payout_id = CASE payout_id WHEN 0 THEN $4 ELSE payout_id END`+payable,
		string(p.Network)+p.Application, p.Network, p.Month, p.ID)
	if err != nil {
		return fmt.Errorf("tie the sub-orders of %s to their payout: %w", p.Month, err)
	}
	return nil
}

// postPayout books the money that arrived. A difference stays on the receivable.
func (d *Service) postPayout(ctx context.Context, tx *db.Tx, p *NetworkPayout) error {
	if p.Amount == 0 {
		return nil
	}
	platform, err := d.accountsFor(ctx, tx, p.Network)
	if err != nil {
		return err
	}
	book, err := d.Ledger.Lock(ctx, tx, d.Ledger.Platform.Clearing, platform.receivable)
	if err != nil {
		return err
	}
	if _, err := transfer(book, ledger.Transaction{
		ID: p.ID, Number: p.Number, Application: p.Application, Reference: p.Reference, Kind: ledger.NetworkPayout,
		From: d.Ledger.Platform.Clearing, To: platform.receivable, Amount: p.Amount, Source: p.Number, Remark: p.Evidence, Actor: p.Actor,
	}, 0); err != nil {
		return err
	}
	return book.Save(ctx)
}

// FindPayout loads one of an application's payouts.
func (d *Service) FindPayout(ctx context.Context, application, number string) (NetworkPayout, error) {
	p, err := db.One[NetworkPayout](ctx, d.DB, selectPayouts+idempotency.ByNumber("network_payouts")+" AND application = $2", number, application)
	return p, db.OrMissing(err, fault.Missing("network payout", number))
}

// ListPayouts lists an application's payouts, or the one with a reference.
func (d *Service) ListPayouts(ctx context.Context, application, reference string, paging db.Paging) (db.Page[NetworkPayout], error) {
	return db.Listing[NetworkPayout]{
		Select: selectPayouts, Time: "created_at", ID: "id",
		Position: func(p NetworkPayout) (time.Time, int64) { return p.CreatedAt, p.ID },
	}.Page(ctx, d.DB, db.Filter{}.And("application = ?", application).If("reference = ?", reference), paging)
}
