package rebate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// AuditHour is how long after Beijing midnight the day before is audited.
const AuditHour = 2 * time.Hour

const (
	// reauditAfter is how old a day is when it is audited again, for the changes that a network shows late.
	reauditAfter = 7 * day
	auditActor   = "job:audit-rebates"
)

// DayAudit (每日核对) is one comparison of a whole day's orders with what the network has.
type DayAudit struct {
	ID          int64         `json:"-" db:"-"`
	Application string        `json:"-"`
	Network     network.Name  `json:"network" enum:"taobao,jd"`
	Day         string        `json:"day" example:"2026-01-05"`
	Checked     int           `json:"checked" doc:"Sub-orders and claims that the network has for the day." example:"4210"`
	Missing     int           `json:"missing" doc:"Of those, what was absent here or out of date." example:"3"`
	Compensated int           `json:"compensated" doc:"Of those, what has now been booked." example:"3"`
	Error       reason.Reason `json:"error,omitzero" doc:"Why it did not finish."`
	Actor       string        `json:"actor"`
	CreatedAt   time.Time     `json:"created_at"`
}

// AuditDue reports whether it is past 02:00, and yesterday has not been audited since at a network that is not paused.
func (s *Service) AuditDue(ctx context.Context) (bool, error) {
	application, err := s.polledApplication(ctx)
	if err != nil {
		return false, err
	}
	now := s.DB.Clock().Now()
	dueAt := clock.StartOfDay(now).Add(AuditHour)
	if application == "" || now.Before(dueAt) {
		return false, nil
	}
	notDue, err := db.One[int](ctx, s.DB, `SELECT COUNT(*) FROM (
		SELECT network FROM rebate_audits WHERE application = $1 AND day = $2 AND error = '' AND created_at >= $3
		UNION SELECT network FROM network_cursors WHERE application = $1 AND paused_until > $4) n`,
		application, clock.Date(now.Add(-day)), dueAt, now)
	if err != nil {
		return false, fmt.Errorf("count yesterday's audits: %w", err)
	}
	return notDue < len(s.Clients), nil
}

// AuditDays audits yesterday, the days that were skipped, and those that are due for their second audit. It then retries
// failed rebates, and raises a discrepancy for each that fails again. It returns how many rows were missing.
func (s *Service) AuditDays(ctx context.Context) (int, error) {
	application, err := s.polledApplication(ctx)
	errs := []error{err}
	var missing int
	if application != "" {
		caller := idempotency.Caller{Application: application, Actor: auditActor}
		for _, client := range s.Clients {
			found, err := s.auditNetwork(ctx, caller, client)
			missing += found
			errs = append(errs, err)
		}
	}
	_, sweepErr := s.sweep(ctx, auditActor)
	_, reportErr := s.reprocess(ctx, Audit, auditActor, func(b *batch) error { return b.reportFailed(ctx) }, hasFailedRebate)
	errs = append(errs, sweepErr, reportErr)
	return missing, errors.Join(errs...)
}

func (s *Service) auditNetwork(ctx context.Context, caller idempotency.Caller, client network.Client) (missing int, err error) {
	paused, err := s.isPaused(ctx, caller.Application, client.Network(), allCalls)
	if err != nil {
		return 0, err
	}
	if paused {
		return 0, nil
	}
	today := clock.StartOfDay(s.DB.Clock().Now())
	older, err := s.daysToAudit(ctx, caller.Application, client.Network(), today)
	if err != nil {
		return 0, err
	}
	yesterday, err := s.auditDay(ctx, caller, client, today.Add(-day))
	missing = yesterday.Missing
	if err != nil {
		return missing, err
	}
	// Yesterday's audit shows that the network is up. So an older day that fails has a problem of its own, and must not hold up the others.
	var firstErr error
	for _, start := range older {
		a, err := s.auditDay(ctx, caller, client, start)
		missing += a.Missing
		if isLimit(err) || isOutage(ctx, err) {
			return missing, err
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return missing, firstErr
}

// daysToAudit lists the days before yesterday that need an audit. The oldest come first, since the network drops them first.
func (s *Service) daysToAudit(ctx context.Context, application string, via network.Name, today time.Time) ([]time.Time, error) {
	yesterday := today.Add(-day)
	oldest := today.Add(day - networkRetention)
	// Days before the job began are left out. Only the job's own audits show when that was, since an operator may audit any day.
	first, err := db.One[string](ctx, s.DB, `SELECT COALESCE(MIN(day), $4) FROM rebate_audits WHERE application = $1 AND network = $2 AND actor = $3`,
		application, via, auditActor, clock.Date(yesterday))
	if err != nil {
		return nil, fmt.Errorf("find the first audit of %s: %w", via, err)
	}
	audited := map[string]time.Time{}
	err = db.Each(ctx, s.DB, func(a DayAudit) error {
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

// needsAudit reports whether a day has never been audited, or is due for its second audit.
// The argument audited is the time of its last complete audit, and is zero if it has had none.
func needsAudit(start, audited, today time.Time) bool {
	if audited.IsZero() {
		return true
	}
	again := start.Add(reauditAfter)
	return audited.Before(again) && !today.Before(again)
}

// AuditDay audits one past day on request. It also brings in the orders of days before polling began.
func (s *Service) AuditDay(ctx context.Context, caller idempotency.Caller, via network.Name, date string) (DayAudit, error) {
	start, err := parseAuditDay(date, s.DB.Clock().Now())
	if err != nil {
		return DayAudit{}, err
	}
	client, err := s.clientOf(ctx, caller.Application, via)
	if err != nil {
		return DayAudit{}, err
	}
	if client == nil {
		return DayAudit{}, fault.Refuse("network_not_configured", networkNotConfigured.With(reason.Term(via))).On("network")
	}
	a, err := s.auditDay(ctx, caller, client, start)
	if !a.Error.IsZero() {
		return a, fault.New(fault.Unavailable, "network_unavailable", auditUnfinished.With(a.Error))
	}
	return a, err
}

// parseAuditDay returns the start of a day that has ended, and that the networks still keep.
func parseAuditDay(date string, now time.Time) (time.Time, error) {
	refusal := fault.BadField("day", notAnAuditDay.With(reason.Count(networkRetention/day-1)))
	start, err := clock.ParseDate(date)
	if err != nil {
		return time.Time{}, refusal
	}
	hasEnded := !start.Add(day).After(now)
	isKept := !start.Before(now.Add(-networkRetention))
	if !hasEnded || !isKept {
		return time.Time{}, refusal
	}
	return start, nil
}

// auditDay audits one day and saves the result. It saves it even if the audit breaks off,
// because the next audit will not find the rows that this one has booked missing again.
func (s *Service) auditDay(ctx context.Context, caller idempotency.Caller, client network.Client, start time.Time) (DayAudit, error) {
	auditor := dayAuditor{
		Service: s,
		client:  client,
		origin:  origin{Caller: caller, network: client.Network(), source: Audit, dayEnd: start.Add(day), startedAt: s.DB.Clock().Now()},
		start:   start,
		rows:    map[string]time.Time{},
		claims:  map[network.ClaimRow]bool{},
	}
	runErr := auditor.run(ctx)
	refusalErr := s.recordRefusal(ctx, auditor.origin, allCalls, runErr)
	a := DayAudit{
		Application: caller.Application, Network: client.Network(), Day: clock.Date(start), Actor: caller.Actor,
		Checked: len(auditor.rows) + len(auditor.claims), Missing: auditor.counts.missing, Compensated: auditor.counts.compensated,
	}
	if runErr != nil {
		a.Error = reason.Of(runErr)
		runErr = fmt.Errorf("audit %s for %s: %w", a.Network, a.Day, runErr)
	}

	ctx = context.WithoutCancel(ctx)
	saveErr := s.DB.Write(ctx, func(tx *db.Tx) error {
		a.CreatedAt = tx.Now()
		if err := db.Insert(ctx, tx, "rebate_audits", a); err != nil {
			return fmt.Errorf("save the audit of %s: %w", a.Day, err)
		}
		if runErr == nil {
			return s.alertOnMissingRate(ctx, tx, a)
		}
		return nil
	})
	return a, errors.Join(runErr, saveErr, refusalErr)
}

// alertOnMissingRate raises an alert if all the audits of a day together found too many of its rows missing.
func (s *Service) alertOnMissingRate(ctx context.Context, tx *db.Tx, a DayAudit) error {
	missing, err := db.One[int64](ctx, tx, `SELECT SUM(missing) FROM rebate_audits WHERE application = $1 AND network = $2 AND day = $3`,
		a.Application, a.Network, a.Day)
	if err != nil {
		return fmt.Errorf("sum the missing rows of %s: %w", a.Day, err)
	}
	withinLimit := missing*int64(money.Whole) <= int64(s.MissingRate)*int64(a.Checked)
	if withinLimit {
		return nil
	}
	return alert.Raise(ctx, tx, alert.Alert{
		Application: a.Application, Kind: alert.MissingRate, Subject: string(a.Network), DedupKey: a.Day,
		Message: tooManyMissing.With(reason.Count(missing), reason.Count(a.Checked), reason.Term(a.Network), reason.Text(a.Day), reason.Percent(s.MissingRate)),
	})
}

// ListAudits lists an application's audits.
func (s *Service) ListAudits(ctx context.Context, application string, paging db.Paging) (db.Page[DayAudit], error) {
	return db.Listing[DayAudit]{
		Select: "SELECT id, " + db.Columns[DayAudit]("rebate_audits") + " FROM rebate_audits", Time: "created_at", ID: "id",
		Position: func(a DayAudit) (time.Time, int64) { return a.CreatedAt, a.ID },
	}.Page(ctx, s.DB, db.Filter{}.And("application = ?", application), paging)
}
