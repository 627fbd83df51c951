package api

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/job"
)

type alertQuery struct {
	alert.Filter
	Window
}

func (s *Server) alertRoutes() {
	g := routeGroup{server: s, tag: "Alerts"}

	list(g, route{
		id:      "listAlerts",
		pattern: "GET /v1/alerts",
		scope:   auth.Read,
		summary: "List what needs an operator's attention",
		about: "A key that also has the scope `audit` sees the installation's alerts too, whose application is empty. " +
			"Messages follow `Accept-Language`, or else the configured language of alerts.",
	}, func(ctx context.Context, in alertQuery, paging db.Paging) (db.Page[alert.Alert], error) {
		applications := []string{callerOf(ctx).Application}
		if hasAnyScope(ctx, auth.Audit) {
			applications = append(applications, alert.Installation)
		}
		page, err := alert.List(ctx, s.DB, applications, in.Filter, paging)
		if err != nil {
			return page, err
		}
		language := requestOf(ctx).language(s.AlertLanguage)
		for i, a := range page.Items {
			page.Items[i] = a.In(language)
		}
		return page, nil
	})

	handle(g, route{
		id:      "listAlertDestinations",
		pattern: "GET /v1/alerts/destinations",
		scope:   auth.Admin,
		summary: "See how delivery to each robot and webhook stands",
	}, func(ctx context.Context, _ *struct{}) (db.Page[alert.Progress], error) {
		return s.alertDestinations(ctx)
	})

	handle(g, route{
		id:      "sendTestAlert",
		pattern: "POST /v1/alerts/test",
		scope:   auth.Admin,
		timeout: 2 * time.Minute,
		summary: "Send a test alert",
		about:   "It goes the way of every alert, behind those that are waiting, and ends any pause after a failure. The answer says how each destination then stands.",
	}, func(ctx context.Context, _ *struct{}) (db.Page[alert.Progress], error) {
		// A first run brings the destinations in line with the configuration.
		destinations, err := s.sendAlerts(ctx)
		if err != nil {
			return destinations, err
		}
		if len(destinations.Items) == 0 {
			return destinations, fault.Refuse("no_destination", noDestination.With())
		}
		if err := alert.RaiseTest(ctx, s.DB, callerOf(ctx).Actor); err != nil {
			return destinations, fmt.Errorf("raise a test alert: %w", err)
		}
		return s.sendAlerts(ctx)
	})
}

// sendAlerts runs the job that sends alerts, and returns how each destination then stands.
func (s *Server) sendAlerts(ctx context.Context) (db.Page[alert.Progress], error) {
	run, err := s.Jobs.RunNow(ctx, callerOf(ctx).Actor, alert.SendJob)
	if err != nil {
		return db.Page[alert.Progress]{}, fmt.Errorf("send alerts: %w", err)
	}
	if run.Status == job.Failed {
		return db.Page[alert.Progress]{}, fmt.Errorf("send alerts: %s", run.Error)
	}
	return s.alertDestinations(ctx)
}

func (s *Server) alertDestinations(ctx context.Context) (db.Page[alert.Progress], error) {
	return singlePage(alert.Destinations(ctx, s.DB))
}
