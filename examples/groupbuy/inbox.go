package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/zhangfang-ledger/zhangfang/client"
)

// inbox is the shop's webhook.
type inbox struct {
	books   *client.Client
	webhook client.WebhookSecret
	server  http.Server
	events  chan client.Event
}

func openInbox(ctx context.Context, books *client.Client) (*inbox, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	in := &inbox{books: books, events: make(chan client.Event, 100)}
	in.webhook, err = books.CreateWebhook(ctx, client.WebhookRequest{
		URL: "http://" + listener.Addr().String(), Types: []string{"order.paid", "order_refund.succeeded"},
	})
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	in.server.Handler, in.server.ReadTimeout = in, 10*time.Second
	go in.server.Serve(listener) //nolint:errcheck // it ends when it is closed
	return in, nil
}

// ServeHTTP takes an event. A real shop would store it under its ID before answering, and ignore one that it has.
func (in *inbox) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	event, err := client.VerifyWebhook(r, in.webhook.Secret)
	if err != nil {
		http.Error(w, "not verified", http.StatusUnauthorized)
		return
	}
	select {
	case in.events <- event:
	default:
		http.Error(w, "busy", http.StatusServiceUnavailable) // it will come again
	}
}

// await returns once an event of a type has come about a record.
func (in *inbox) await(ctx context.Context, eventType, number string) error {
	for {
		select {
		case event := <-in.events:
			var record struct{ Number string }
			if err := json.Unmarshal(event.Data, &record); err != nil {
				return fmt.Errorf("read a %s event: %w", event.Type, err)
			}
			if event.Type == eventType && record.Number == number {
				return nil
			}
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s: %w", eventType, ctx.Err())
		}
	}
}

func (in *inbox) close(ctx context.Context) error {
	_, err := in.books.DeleteWebhook(context.WithoutCancel(ctx), in.webhook.Number)
	return errors.Join(err, in.server.Close())
}
