package app

import (
	"context"
	"sync"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
)

// raiseTimeout limits the storing of an alert, for which the work that met its cause has to wait.
const raiseTimeout = 5 * time.Second

// raise stores an alert whose cause has no transaction, even if whoever met that cause has gone.
func (a *App) raise(ctx context.Context, raised alert.Alert) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), raiseTimeout)
	defer cancel()
	return a.DB.Write(ctx, func(tx *db.Tx) error { return alert.Raise(ctx, tx, raised) })
}

// Bounds on what a channel can put into alerts.
const (
	maxCodeBytes    = 100
	maxMessageBytes = 500
	maxCodesADay    = 50 // of one merchant account on one instance, in case the code differs in every reply
)

type unlistedCodeFunc = func(context.Context, channel.UnlistedCode)

// alertOnUnlistedCode returns what a merchant account's client calls with an error code that it does not know.
// That raises one alert a day for each call and code, however many records meet it.
func (a *App) alertOnUnlistedCode(merchantAccount string) unlistedCodeFunc {
	var seen codesOfDay
	return func(ctx context.Context, unlisted channel.UnlistedCode) {
		day := clock.Date(a.DB.Clock().Now())
		code := alert.Excerpt(unlisted.Code, maxCodeBytes)
		key := day + " " + unlisted.Call + " " + code
		if !seen.add(day, key) {
			return
		}
		err := a.raise(ctx, alert.Alert{
			Application: alert.Installation,
			Kind:        alert.UnknownCode,
			Subject:     merchantAccount,
			DedupKey:    key,
			Message:     unknownCode.With(reason.Term(unlisted.Call), reason.Quoted(code), reason.Text(alert.Excerpt(unlisted.Message, maxMessageBytes))),
		})
		if err != nil {
			seen.remove(key)
			a.Log.Warn("the alert for an unknown code could not be stored", "merchant_account", merchantAccount, "code", code, "error", err)
		}
	}
}

// codesOfDay spares the database a write for each reply. Between instances, it is the alert's own key that prevents repeats.
type codesOfDay struct {
	mu   sync.Mutex
	day  string
	keys map[string]bool
}

// add reports whether the key is new, and the day has room for it.
func (c *codesOfDay) add(day, key string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if day != c.day {
		c.day = day
		c.keys = map[string]bool{}
	}
	if c.keys[key] || len(c.keys) >= maxCodesADay {
		return false
	}
	c.keys[key] = true
	return true
}

func (c *codesOfDay) remove(key string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.keys, key)
}
