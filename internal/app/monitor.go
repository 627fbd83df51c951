package app

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/zhangfang-ledger/zhangfang/internal/app/config"
	"github.com/zhangfang-ledger/zhangfang/internal/app/metrics"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/job"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
)

// Load is how many bytes are set aside for the calls under way.
func (a *App) Load() int { return a.handler.Load() }

func (a *App) wireMetrics() {
	queue := prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "zhangfang_write_queue",
		Help: "Transactions, orders and payment results that are waiting for their commit.",
	}, func() float64 { return float64(a.Wallets.Waiting() + a.Orders.Waiting() + a.Payments.Waiting()) })
	load := prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "zhangfang_call_memory_bytes",
		Help: "Memory that is set aside for the calls under way.",
	}, func() float64 { return float64(a.Load()) })

	ofInstance := append(slices.Concat(api.Collectors(), db.Collectors()), queue, load)
	ofBooks := slices.Concat(metrics.Books, metrics.Jobs(a.Jobs))
	a.handler.Monitor(metrics.Page(a.DB, a.Log, ofBooks, ofInstance...))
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
			Every: time.Hour, Run: a.Orders.WarnOfBlocked,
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
	if a.Sandbox != nil { // nobody must mistake a sandbox's alert for a real one
		title += " (sandbox)"
	}
	return alert.NewOutbox(a.DB, a.Log, alert.Style{Title: title, Language: settings.WordedIn()}, destinations)
}
