package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
)

type deliveryQuery struct {
	Number string `path:"number"`
	event.DeliveryFilter
	Window
}

type deliveryPath struct {
	Number string `path:"number"`
	Event  string `path:"event" doc:"The event's id."`
}

func (s *Server) webhookRoutes() {
	g := routeGroup{server: s, tag: "Webhooks"}

	// It takes no reference, since a replay would show the secret again.
	create := g.operation(route{
		id:      "createWebhook",
		pattern: "POST /v1/webhooks",
		scope:   auth.Admin,
		summary: "Add a webhook",
		about:   "It gets the events of the key's application from now on. The answer has its secret, which is not shown again.",
	})
	create.DefaultStatus = http.StatusCreated
	huma.Register(s.huma, create, func(ctx context.Context, in *body[event.WebhookRequest]) (*answer[event.WebhookSecret], error) {
		webhook, err := s.Events.CreateWebhook(ctx, callerOf(ctx), in.Body)
		if err != nil {
			return nil, err
		}
		return &answer[event.WebhookSecret]{Status: http.StatusCreated, Body: webhook}, nil
	})

	list(g, route{
		id:      "listWebhooks",
		pattern: "GET /v1/webhooks",
		scope:   auth.Admin,
		summary: "List webhooks",
	}, func(ctx context.Context, _ Window, paging db.Paging) (db.Page[event.Webhook], error) {
		return s.Events.ListWebhooks(ctx, callerOf(ctx).Application, paging)
	})

	handle(g, route{
		id:      "getWebhook",
		pattern: "GET /v1/webhooks/{number}",
		scope:   auth.Admin,
		summary: "Read a webhook",
	}, func(ctx context.Context, in *numberPath) (event.Webhook, error) {
		return s.Events.FindWebhook(ctx, callerOf(ctx).Application, in.Number)
	})

	handle(g, route{
		id:      "changeWebhook",
		pattern: "PATCH /v1/webhooks/{number}",
		scope:   auth.Admin,
		summary: "Change, disable or enable a webhook",
	}, func(ctx context.Context, in *numberedBody[event.WebhookChange]) (event.Webhook, error) {
		return s.Events.ChangeWebhook(ctx, callerOf(ctx), in.Number, in.Body)
	})

	handle(g, route{
		id:      "deleteWebhook",
		pattern: "DELETE /v1/webhooks/{number}",
		scope:   auth.Admin,
		summary: "Delete a webhook",
		about:   "Its pending deliveries are abandoned.",
	}, func(ctx context.Context, in *numberPath) (event.Webhook, error) {
		return s.Events.DeleteWebhook(ctx, callerOf(ctx), in.Number)
	})

	handle(g, route{
		id:      "rotateWebhookSecret",
		pattern: "POST /v1/webhooks/{number}/rotate",
		scope:   auth.Admin,
		summary: "Replace a webhook's secret",
		about:   "For 24 hours, requests are signed with both the new secret and the one before.",
	}, func(ctx context.Context, in *numberPath) (event.WebhookSecret, error) {
		return s.Events.RotateSecret(ctx, callerOf(ctx), in.Number)
	})

	s.deliveryRoutes(g)
}

func (s *Server) deliveryRoutes(g routeGroup) {
	list(g, route{
		id:      "listDeliveries",
		pattern: "GET /v1/webhooks/{number}/deliveries",
		scope:   auth.Admin,
		summary: "Read a webhook's delivery log",
	}, func(ctx context.Context, in deliveryQuery, paging db.Paging) (db.Page[event.Delivery], error) {
		webhook, err := s.Events.FindWebhook(ctx, callerOf(ctx).Application, in.Number)
		if err != nil {
			return db.Page[event.Delivery]{}, err
		}
		return s.Events.ListDeliveries(ctx, webhook, in.DeliveryFilter, paging)
	})

	handle(g, route{
		id:      "resendDelivery",
		pattern: "POST /v1/webhooks/{number}/deliveries/{event}/resend",
		scope:   auth.Admin,
		summary: "Send an event again",
		about:   "The delivery becomes pending and due now.",
	}, func(ctx context.Context, in *deliveryPath) (event.Delivery, error) {
		webhook, err := s.Events.FindWebhook(ctx, callerOf(ctx).Application, in.Number)
		if err != nil {
			return event.Delivery{}, err
		}
		return s.Events.Resend(ctx, callerOf(ctx), webhook, in.Event)
	})

	handle(g, route{
		id:      "resendDeliveries",
		pattern: "POST /v1/webhooks/{number}/resend",
		scope:   auth.Admin,
		timeout: FileTimeout,
		summary: "Send the events since a time again",
		about:   "The logged deliveries become pending and due now. The log has every delivery that has not succeeded, and the others for 31 days.",
	}, func(ctx context.Context, in *numberedBody[event.ResendRequest]) (event.ResendResult, error) {
		webhook, err := s.Events.FindWebhook(ctx, callerOf(ctx).Application, in.Number)
		if err != nil {
			return event.ResendResult{}, err
		}
		return s.Events.ResendSince(ctx, callerOf(ctx), webhook, in.Body)
	})
}
