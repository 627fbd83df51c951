package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/zhangfang-ledger/zhangfang/internal/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/api"
	"github.com/zhangfang-ledger/zhangfang/internal/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/config"
	"github.com/zhangfang-ledger/zhangfang/internal/db"
	"github.com/zhangfang-ledger/zhangfang/internal/job"
	"github.com/zhangfang-ledger/zhangfang/internal/metrics"
)

const (
	verifyJob  = "verify"
	verifyHour = 4 * time.Hour // into the Beijing day, when trade is at its lowest
)

// Load is how many bytes are set aside for the calls under way.
func (a *App) Load() int { return a.handler.Load() }

func (a *App) wireMetrics() {
	queue := prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "zhangfang_write_queue", Help: "Transactions, orders and payment results that are waiting for their commit."},
		func() float64 { return float64(a.Wallets.Waiting() + a.Shop.Waiting() + a.Cashier.Waiting()) })
	load := prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "zhangfang_call_memory_bytes", Help: "Memory that is set aside for the calls under way."},
		func() float64 { return float64(a.Load()) })
	own := append(slices.Concat(api.Collectors(), db.Collectors()), queue, load)
	a.handler.Monitor(metrics.Page(a.DB, a.Log, slices.Concat(metrics.Books, metrics.Jobs(a.Jobs)), own...))
}

func (a *App) monitorJobs(settings config.Config) []job.Job {
	outbox := a.newOutbox(settings.Alerts)
	return []job.Job{
		{
			Name: alert.SendJob, Description: "Sends alerts to the robots and webhooks.",
			Every: 2 * time.Second, Due: outbox.Due, Run: outbox.Send,
		},
		{
			Name: "watch-sheets", Description: "Raises an alert for each sheet that has been unpaid for a day.",
			Every: time.Hour, Run: a.Paymaster.WarnOfBlocked,
		},
		{
			Name: verifyJob, Description: "Checks once a day that the books are whole, and raises an alert if they are not.",
			Every: 10 * time.Minute, Due: a.verifyDue, Run: a.verify,
		},
		{
			Name: "tally", Description: "Stores the counts behind the metrics, so that a scrape reads only the newest rows.",
			Every: time.Minute, Run: metrics.NewTallies(a.DB, metrics.Books).Update,
		},
	}
}

func (a *App) newOutbox(settings config.Alerts) *alert.Outbox {
	var destinations []alert.Destination
	for _, r := range settings.Robots {
		destinations = append(destinations, alert.Destination{Name: r.Name, Type: alert.Robot, URL: r.URL.Reveal()})
	}
	for _, w := range settings.Webhooks {
		destinations = append(destinations, alert.Destination{Name: w.Name, Type: alert.Webhook, URL: w.URL.Reveal(), Secret: w.Secret.Reveal()})
	}
	title := cmp.Or(strings.TrimSpace(settings.Title), "Zhangfang")
	if a.Sandbox != nil { // a rehearsal must not pass for the real thing
		title += " (sandbox)"
	}
	return alert.NewOutbox(a.DB, a.Log, title, destinations)
}

// verifyDue goes by the last run and not by an interval, so a restart neither repeats the check nor puts it off.
func (a *App) verifyDue(ctx context.Context) (bool, error) {
	state, err := a.Jobs.State(ctx, verifyJob)
	appointed := clock.StartOfDay(time.Now().Add(-verifyHour)).Add(verifyHour)
	return err == nil && state.FinishedAt.Before(appointed), err
}

// verify fails, and raises an alert, if the books are not whole or cannot be checked. It says how many invariants it checked.
func (a *App) verify(ctx context.Context) (int, error) {
	findings, err := Verify(ctx, a.DB)
	if errors.Is(ctx.Err(), context.Canceled) { // a shutdown
		return 0, ctx.Err()
	}
	var broken, examples []string
	for _, f := range findings {
		if len(f.Breaches) > 0 {
			broken, examples = append(broken, f.Invariant), append(examples, fmt.Sprintf("Broken: %s (%s).", f.Invariant, f.Breaches[0]))
		}
	}
	if err != nil {
		examples = append(examples, "The check could not be finished.")
	}
	if len(examples) == 0 {
		return len(findings), nil
	}
	message := "Run zhangfang verify for the details. " + strings.Join(examples, " ")
	// The check may have used up the run's time.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), api.Timeout)
	defer cancel()
	raiseErr := a.DB.Write(ctx, func(tx *db.Tx) error {
		// Once a day, and again if something else breaks.
		occasion := fmt.Sprint(clock.Date(tx.Now()), " ", crc32.ChecksumIEEE(fmt.Append(nil, broken)))
		return alert.Raise(ctx, tx, alert.Alert{Kind: alert.VerifyFailed, Subject: "books", Occasion: occasion, Message: message})
	})
	return len(findings), errors.Join(errors.New(message), err, raiseErr)
}
