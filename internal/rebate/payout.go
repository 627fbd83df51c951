package rebate

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/db"
	"github.com/zhangfang-ledger/zhangfang/internal/directory"
	"github.com/zhangfang-ledger/zhangfang/internal/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/event"
	"github.com/zhangfang-ledger/zhangfang/internal/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/money"
	"github.com/zhangfang-ledger/zhangfang/internal/rebate/network"
)

// NetworkPayout is the money that a network paid the platform for one month.
type NetworkPayout struct {
	ID          int64        `json:"-"`
	Number      string       `json:"number" example:"NP8W1C4X7KQ0T3H6MB9N2VE5DZ"`
	Application string       `json:"-"`
	Reference   string       `json:"reference" example:"taobao-2026-01"`
	Network     network.Name `json:"network" enum:"taobao,jd"`
	Month       string       `json:"month" example:"2026-01"`
	Amount      money.Fen    `json:"amount" example:"42552"`
	Expected    money.Fen    `json:"expected" doc:"It rises when an order of that month arrives late." example:"42552"`
	Evidence    string       `json:"evidence"`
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
}

var selectPayouts = db.Select[NetworkPayout]("network_payouts")

// payable selects what a payout should bring: its month's sub-orders, and changes to those that earlier payouts covered.
const payable = ` WHERE month <> '' AND (payout_id = 0 OR earned <> covered) AND network = $2 AND network || application = $1
	AND (payout_id = 0 AND month = $3 OR payout_id > 0 AND month < $3)`

func expectedPayout(ctx context.Context, q db.Querier, application string, via network.Name, month string) (money.Fen, error) {
	return db.One[money.Fen](ctx, q, `SELECT COALESCE(SUM(earned - covered), 0) FROM sub_orders`+payable, string(via)+application, via, month)
}

func parseMonth(month string) (time.Time, error) {
	start, err := time.ParseInLocation(monthLayout, month, clock.Beijing)
	if err != nil {
		return start, fault.BadField("month", "must be a month such as 2026-01")
	}
	return start, nil
}

// ExpectedPayout is what a network should still pay for a month.
func (d *Desk) ExpectedPayout(ctx context.Context, application string, via network.Name, month string) (money.Fen, error) {
	if _, err := parseMonth(month); err != nil {
		return 0, err
	}
	return expectedPayout(ctx, d.DB, application, via, month)
}

// RecordPayout books a payout, compares it with what was expected, and releases the rebates that waited for it.
func (d *Desk) RecordPayout(ctx context.Context, caller directory.Caller, r NetworkPayoutRequest) (written directory.Written[NetworkPayout], err error) {
	start, err := parseMonth(r.Month)
	if err := cmp.Or(err, fault.CheckReason("evidence", r.Evidence)); err != nil {
		return written, err
	}
	key, err := d.Directory.Key(directory.NetworkPayouts, caller, r.Reference, r)
	if err != nil {
		return written, err
	}
	load := func(ctx context.Context, q db.Querier, id int64) (NetworkPayout, error) {
		return db.One[NetworkPayout](ctx, q, selectPayouts+" WHERE id = $1", id)
	}
	written, err = directory.Once(ctx, d.DB, key, load, func(tx *db.Tx, id int64) (p NetworkPayout, err error) {
		if err := lock(ctx, tx, caller.Application); err != nil {
			return p, err
		}
		p = NetworkPayout{
			ID: id, Number: key.Number, Application: caller.Application, Reference: r.Reference, Network: r.Network,
			Month: r.Month, Amount: r.Amount, Evidence: r.Evidence, Actor: caller.Actor, CreatedAt: tx.Now(),
		}
		if err := p.check(ctx, tx, start); err != nil {
			return p, err
		}
		err = d.cover(ctx, tx, &p)
		return p, err
	})
	if err == nil {
		// In batches of their own, so that a large month blocks nobody. What a crash leaves, the next poll releases.
		_, err = d.releasePaid(ctx, caller.Actor)
	}
	return written, err
}

func (p *NetworkPayout) check(ctx context.Context, tx *db.Tx, start time.Time) error {
	earliest := start
	if p.Network == network.Taobao {
		earliest = start.AddDate(0, 1, 0)
	}
	if tx.Now().Before(earliest) {
		return fault.Refuse("payout_too_early", "%s cannot have paid for %s before %s; give the month in which the orders were settled", p.Network, p.Month, clock.Date(earliest)).On("month")
	}
	other, err := db.One[string](ctx, tx, `SELECT number FROM network_payouts WHERE application = $1 AND network = $2 AND month = $3`, p.Application, p.Network, p.Month)
	if err == nil {
		return fault.Refuse("payout_recorded", "the payout for %s is recorded already, as %s", p.Month, other).On("month").About(other)
	}
	return db.OrMissing(err, nil)
}

// cover saves a payout, ties its sub-orders to it, and posts it. A difference stays on the receivable.
func (d *Desk) cover(ctx context.Context, tx *db.Tx, p *NetworkPayout) (err error) {
	if p.Expected, err = expectedPayout(ctx, tx, p.Application, p.Network, p.Month); err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, `UPDATE sub_orders SET covered = earned, payout_id = CASE payout_id WHEN 0 THEN $4 ELSE payout_id END`+payable,
		string(p.Network)+p.Application, p.Network, p.Month, p.ID); err != nil {
		return err
	}
	if err := db.Insert(ctx, tx, "network_payouts", *p); err != nil {
		return err
	}
	if err := d.comparePayout(ctx, tx, p); err != nil {
		return err
	}
	if err := event.Emit(ctx, tx, p.Application, "network_payout.recorded", p); err != nil || p.Amount == 0 {
		return err
	}
	platform, err := d.accountsFor(ctx, tx, p.Network)
	if err != nil {
		return err
	}
	book, err := ledger.Lock(ctx, tx, d.Ledger.Platform.Clearing, platform.receivable)
	if err != nil {
		return err
	}
	if _, err := transfer(book, ledger.Transaction{
		ID: p.ID, Number: p.Number, Application: p.Application, Reference: p.Reference, Kind: ledger.NetworkPayout,
		From: d.Ledger.Platform.Clearing, To: platform.receivable, Amount: p.Amount, Source: p.Number, Remark: p.Evidence, Actor: p.Actor,
	}, 0); err != nil {
		return err
	}
	return event.SaveBook(ctx, tx, book)
}

func (d *Desk) comparePayout(ctx context.Context, tx *db.Tx, p *NetworkPayout) error {
	if p.Amount == p.Expected {
		return d.Discrepancies.Repair(ctx, tx, p.Number, "orders that arrived late account for the difference", discrepancy.AmountMismatch)
	}
	return d.raise(ctx, tx, p.Network, discrepancy.Discrepancy{
		Kind: discrepancy.AmountMismatch, Record: p.Number,
		Ours: &discrepancy.Side{Status: "expected", Amount: p.Expected}, Theirs: &discrepancy.Side{Status: "paid", Amount: p.Amount, Number: p.Reference},
		Cause:   "The payout for " + p.Month + " is not what its orders earned. Import that month's export to find orders, claims or penalties that are missing here.",
		CauseZh: "联盟 " + p.Month + " 的结算款与该月订单的应得佣金不一致。请导入该月报表，查找本地缺少的订单、维权或处罚。",
	})
}

// joinPayouts ties a sub-order whose month has been paid already to that payout, which is then compared again.
func (b *batch) joinPayouts(ctx context.Context) error {
	late := map[string][]*line{}
	for _, l := range b.lines {
		if l.Month != "" && l.PayoutID == 0 {
			late[l.Month] = append(late[l.Month], l)
		}
	}
	if len(late) == 0 {
		return nil
	}
	payouts, err := db.All[NetworkPayout](ctx, b.tx, selectPayouts+" WHERE application = $1 AND network = $2 AND month = ANY($3)",
		b.origin.Application, b.network, slices.Collect(maps.Keys(late)))
	for i := 0; i < len(payouts) && err == nil; i++ {
		p := &payouts[i]
		for _, l := range late[p.Month] {
			l.PayoutID, l.Covered = p.ID, l.due()
			p.Expected += l.Covered
		}
		if err = db.Update(ctx, b.tx, "network_payouts", *p, "id"); err == nil {
			err = b.comparePayout(ctx, b.tx, p)
		}
	}
	return err
}

// FindPayout loads one of an application's payouts.
func (d *Desk) FindPayout(ctx context.Context, application, number string) (NetworkPayout, error) {
	p, err := db.One[NetworkPayout](ctx, d.DB, selectPayouts+directory.ByNumber("network_payouts")+" AND application = $2", number, application)
	return p, db.OrMissing(err, fault.Missing("network payout", number))
}

// ListPayouts lists an application's payouts, or the one with a reference.
func (d *Desk) ListPayouts(ctx context.Context, application, reference string, paging db.Paging) (db.Page[NetworkPayout], error) {
	return db.Listing[NetworkPayout]{
		Select: selectPayouts, Time: "created_at", ID: "id",
		Position: func(p NetworkPayout) (time.Time, int64) { return p.CreatedAt, p.ID },
	}.Page(ctx, d.DB, db.Filter{}.And("application = ?", application).If("reference = ?", reference), paging)
}
