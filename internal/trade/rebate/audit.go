package rebate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// AuditHour is how long after Beijing midnight the day before is audited.
const AuditHour = 2 * time.Hour

const (
	// secondLook is how old a day is when it is audited again, for the changes that a network shows late.
	secondLook = 7 * day
	auditActor = "job:audit-rebates"
)

// DayAudit is one comparison of a whole day with a network.
type DayAudit struct {
	ID          int64        `json:"-" db:"-"`
	Application string       `json:"-"`
	Network     network.Name `json:"network" enum:"taobao,jd"`
	Day         string       `json:"day" example:"2026-01-05"`
	Checked     int          `json:"checked" doc:"Sub-orders and claims that the network has for the day." example:"4210"`
	Missing     int          `json:"missing" doc:"Of those, what was absent here or out of date." example:"3"`
	Compensated int          `json:"compensated" doc:"Of those, what has now been booked." example:"3"`
	Error       string       `json:"error,omitempty" doc:"Why it did not finish."`
	Actor       string       `json:"actor"`
	CreatedAt   time.Time    `json:"created_at"`
}

// AuditDue reports whether it is past 02:00, and a network's yesterday has not been audited since.
func (d *Service) AuditDue(ctx context.Context) (bool, error) {
	application, err := d.polledApplication(ctx)
	now := d.DB.Clock().Now()
	due := clock.StartOfDay(now).Add(AuditHour)
	if err != nil || application == "" || now.Before(due) {
		return false, err
	}
	done, err := db.One[int](ctx, d.DB, `SELECT COUNT(DISTINCT network) FROM rebate_audits WHERE application = $1 AND day = $2 AND error = '' AND created_at >= $3`,
		application, clock.Date(now.Add(-day)), due)
	return done < len(d.Clients), err
}

// AuditDays audits yesterday, the days that were passed over, and those due for a second look. It then retries
// failed rebates and queues those that fail again. It says how many rows were missing.
func (d *Service) AuditDays(ctx context.Context) (missing int, err error) {
	application, err := d.polledApplication(ctx)
	for i := 0; i < len(d.Clients) && application != ""; i++ {
		found, failure := d.auditNetwork(ctx, idempotency.Caller{Application: application, Actor: auditActor}, d.Clients[i])
		missing, err = missing+found, errors.Join(err, failure)
	}
	_, sweeping := d.sweep(ctx, auditActor)
	_, reporting := d.revisit(ctx, Audit, auditActor, func(b *batch) error { return b.reportFailed(ctx) }, hasFailed)
	return missing, errors.Join(err, sweeping, reporting)
}

func (d *Service) auditNetwork(ctx context.Context, caller idempotency.Caller, client network.Client) (missing int, err error) {
	today := clock.StartOfDay(d.DB.Clock().Now())
	older, err := d.daysToAudit(ctx, caller.Application, client.Network(), today)
	if err != nil {
		return 0, err
	}
	yesterday, err := d.auditDay(ctx, caller, client, today.Add(-day))
	missing = yesterday.Missing
	if err != nil {
		return missing, err
	}
	// The network answers, so a day that fails is at fault itself and must not hold up the others.
	var failure error
	for _, start := range older {
		a, err := d.auditDay(ctx, caller, client, start)
		missing += a.Missing
		_, limited := errors.AsType[*network.LimitError](err)
		if limited || isOutage(ctx, err) {
			return missing, err
		}
		failure = cmp.Or(failure, err)
	}
	return missing, failure
}

// daysToAudit lists the days before yesterday that need an audit. The oldest come first, since the network drops them first.
func (d *Service) daysToAudit(ctx context.Context, application string, via network.Name, today time.Time) ([]time.Time, error) {
	yesterday, oldest := today.Add(-day), today.Add(day-history)
	// Audits by hand may be of any day, so only the job's own say since when it has been at work.
	first, err := db.One[string](ctx, d.DB, `SELECT COALESCE(MIN(day), $4) FROM rebate_audits WHERE application = $1 AND network = $2 AND actor = $3`,
		application, via, auditActor, clock.Date(yesterday))
	if err != nil {
		return nil, fmt.Errorf("find the first audit of %s: %w", via, err)
	}
	audited := map[string]time.Time{}
	err = db.Each(ctx, d.DB, func(a DayAudit) error {
		audited[a.Day] = a.CreatedAt
		return nil
	}, `SELECT day, MAX(created_at) AS created_at FROM rebate_audits WHERE application = $1 AND network = $2 AND error = '' AND day >= $3 GROUP BY day`,
		application, via, clock.Date(oldest))
	if err != nil {
		return nil, fmt.Errorf("list the audits of %s: %w", via, err)
	}
	var days []time.Time
	for start := oldest; start.Before(yesterday); start = start.Add(day) {
		date := clock.Date(start)
		if date >= first && needsAudit(start, audited[date], today) {
			days = append(days, start)
		}
	}
	return days, nil
}

// needsAudit takes a day's start and its last complete audit, which is zero if it has had none.
func needsAudit(start, audited, today time.Time) bool {
	if audited.IsZero() {
		return true
	}
	again := start.Add(secondLook)
	return audited.Before(again) && !today.Before(again)
}

// AuditDay audits one past day on request. It also brings in the orders of days before polling began.
func (d *Service) AuditDay(ctx context.Context, caller idempotency.Caller, via network.Name, date string) (none DayAudit, err error) {
	now := d.DB.Clock().Now()
	start, err := clock.ParseDate(date)
	if err != nil || start.Add(day).After(now) || start.Before(now.Add(-history)) {
		return none, fault.BadField("day", "must be a day such as 2026-01-05 that has ended, and is at most %d days ago", history/day-1)
	}
	application, err := d.polledApplication(ctx)
	if err != nil {
		return none, err
	}
	i := slices.IndexFunc(d.Clients, func(c network.Client) bool { return c.Network() == via })
	if i < 0 || application != caller.Application {
		return none, fault.Refuse("network_not_configured", "this application has no access to %s: see [rebates] in the configuration", via).On("network")
	}
	a, err := d.auditDay(ctx, caller, d.Clients[i], start)
	if a.Error != "" {
		err = fault.New(fault.Unavailable, "network_unavailable", "the audit did not finish: %s", a.Error)
	}
	return a, err
}

// auditDay records even an audit that breaks off: what it has booked will not be found missing again.
func (d *Service) auditDay(ctx context.Context, caller idempotency.Caller, client network.Client, start time.Time) (DayAudit, error) {
	p := dayPull{Service: d, client: client, start: start, rows: map[string]time.Time{}, claims: map[network.ClaimRow]bool{}}
	p.origin = origin{Caller: caller, network: client.Network(), source: Audit, dueBy: start.Add(day), askedAt: d.DB.Clock().Now()}
	failure := p.run(ctx)
	a := DayAudit{
		Application: caller.Application, Network: p.origin.network, Day: clock.Date(start), Actor: caller.Actor,
		Checked: len(p.rows) + len(p.claims), Missing: p.intake.missing, Compensated: p.intake.compensated,
	}
	if failure != nil {
		a.Error, failure = failure.Error(), fmt.Errorf("audit %s for %s: %w", a.Network, a.Day, failure)
	}
	ctx = context.WithoutCancel(ctx)
	err := d.DB.Write(ctx, func(tx *db.Tx) error {
		a.CreatedAt = tx.Now()
		if err := db.Insert(ctx, tx, "rebate_audits", a); err != nil || failure != nil {
			return err
		}
		return d.watchRate(ctx, tx, a)
	})
	return a, errors.Join(failure, err)
}

func (d *Service) watchRate(ctx context.Context, tx *db.Tx, a DayAudit) error {
	missing, err := db.One[int64](ctx, tx, `SELECT SUM(missing) FROM rebate_audits WHERE application = $1 AND network = $2 AND day = $3`, a.Application, a.Network, a.Day)
	if err != nil || missing*int64(money.Whole) <= int64(d.MissingRate)*int64(a.Checked) {
		return err
	}
	return alert.Raise(ctx, tx, alert.Alert{
		Application: a.Application, Kind: alert.MissingRate, Subject: string(a.Network), DedupKey: a.Day,
		Message: fmt.Sprintf("%d of %d %s orders of %s were missing or out of date, which is more than %d.%02d%%. Check the polling and the reseller's callbacks.",
			missing, a.Checked, a.Network, a.Day, d.MissingRate/100, d.MissingRate%100),
	})
}

// ListAudits lists an application's audits.
func (d *Service) ListAudits(ctx context.Context, application string, paging db.Paging) (db.Page[DayAudit], error) {
	return db.Listing[DayAudit]{
		Select: "SELECT id, " + db.Columns[DayAudit]("rebate_audits") + " FROM rebate_audits", Time: "created_at", ID: "id",
		Position: func(a DayAudit) (time.Time, int64) { return a.CreatedAt, a.ID },
	}.Page(ctx, d.DB, db.Filter{}.And("application = ?", application), paging)
}
