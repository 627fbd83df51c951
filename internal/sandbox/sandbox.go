// Package sandbox runs stand-ins for WeChat Pay and Alipay that speak the real
// wire protocols, keep their own books in a database, and misbehave on request.
//
// Serve [Sandbox.Handler] on loopback, and point the production clients at it
// with [Sandbox.Credentials]: WeChat's base URL is the server's, and Alipay's
// gateway is that plus [AlipayGateway].
//
//	var c sandbox.Clock
//	d, err := db.Open(ctx, location, &c)
//	s, err := sandbox.Open(ctx, d, sandbox.Options{Clock: &c, NotifyURL: service.URL})
//	wire := httptest.NewServer(s.Handler())
//
//	s.Pay(ctx, number, sandbox.Paying{})                                              // one callback
//	s.Pay(ctx, number, sandbox.Paying{Sending: sandbox.Sending{Callbacks: new(0)}}) // a lost one
//	s.AddFault(ctx, sandbox.Fault{Operation: sandbox.OpTransfer, Effect: sandbox.ExecuteThenDrop})
//	s.Advance(ctx, time.Minute)
//
// Nothing happens by itself without [Sandbox.Run], so a test can leave that out
// and call [Sandbox.Advance] when it wants refunds to finish and callbacks to be retried.
//
// The channels' rules hold by the sandbox clock. Some that tests soon meet, and
// that [Sandbox.SetRules] changes: refunds of one WeChat payment must be a
// minute apart, a WeChat transfer is at most ¥200, sharing starts a minute after
// payment (Alipay: 30 seconds), and WeChat takes one share or release a second.
//
// Controls name a record by the merchant's number for it, or by
// "merchant:number" if several merchants use that number.
package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"sync"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/alipay"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/inject"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/miniprogram"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/notify"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/union"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/wechat"
)

// AlipayGateway is the path of Alipay's gateway under [Sandbox.Handler].
const AlipayGateway = alipay.GatewayPath

// Options connect a sandbox to the service that rehearses with it. All may be left out.
type Options struct {
	// Clock is set from the database. Give the service the same one.
	Clock *Clock
	// NotifyURL is the service's loopback base URL. Callbacks go only there, with
	// the path and query of the notify_url that the merchant sent.
	NotifyURL string
	// NotifyAsGiven sends each callback to its own notify_url instead, if that is a loopback URL.
	NotifyAsGiven bool
	Logger        *slog.Logger
	// Keys, from [Sandbox.SaveKeys], are what a new database gets instead of fresh ones.
	Keys string
	// Checkout returns the signed URL or order string of an Alipay page, wap or app
	// payment, which Alipay hears of only when the buyer opens it. It is asked when a
	// control names a payment that no channel knows, and returns "" if there is none.
	Checkout func(ctx context.Context, number string) (string, error)
}

// Sandbox is both stand-in channels, and the controls over them.
type Sandbox struct {
	Affiliates *union.Networks // the stand-ins for Taobao Union and JD Union

	options  Options
	keys     keys
	books    *books.Books
	script   *inject.Script
	notifier *notify.Notifier
	alipay   *alipay.Server
	mux      *http.ServeMux

	working sync.Mutex // held while catching up, so that Advance waits for what Run has begun
}

// Open creates the sandbox's tables and merchants in d, or picks up those that are there.
func Open(ctx context.Context, d *db.DB, options Options) (*Sandbox, error) {
	options.Clock, options.Logger = cmp.Or(options.Clock, &Clock{}), cmp.Or(options.Logger, slog.Default())
	b, err := books.Open(ctx, d, options.Clock)
	if err != nil {
		return nil, fmt.Errorf("open sandbox: %w", err)
	}
	s := &Sandbox{options: options, books: b, script: inject.NewScript(d), mux: http.NewServeMux()}
	s.keys, err = loadOrCreateKeys(ctx, b, options.Keys)
	if err != nil {
		return nil, fmt.Errorf("open sandbox: %w", err)
	}
	weChat := wechat.New(b, s.script, s.keys.WeChat, options.Logger)
	weChat.Mount(s.mux)
	miniprogram.New(b, s.script, s.keys.miniProgramSecret(), options.Logger).Mount(s.mux)
	s.alipay = alipay.New(b, s.script, s.keys.Alipay, options.Logger)
	s.alipay.Mount(s.mux)
	s.Affiliates, err = union.Open(ctx, d, b.Rules)
	if err != nil {
		return nil, fmt.Errorf("open sandbox: %w", err)
	}
	s.Affiliates.Mount(s.mux)
	route, err := options.callbackRoute()
	if err != nil {
		return nil, err
	}
	s.notifier = notify.New(b, route, map[channel.Name]notify.Sender{channel.WeChat: weChat, channel.Alipay: s.alipay})
	return s, nil
}

func (o Options) callbackRoute() (notify.Route, error) {
	switch {
	case o.NotifyAsGiven:
		return notify.AsGiven, nil
	case o.NotifyURL == "":
		return notify.Nowhere, nil
	default:
		return notify.ToService(o.NotifyURL)
	}
}

// Handler serves all the wire protocols. It must be at the root of its server.
func (s *Sandbox) Handler() http.Handler { return s.mux }

// Schemas are the stand-ins' tables.
var Schemas = []db.Schema{books.Schema, union.Schema}
