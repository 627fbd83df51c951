package rebate

import (
	"context"
	"errors"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// pause names the calls that a network's limit stops. It is the column of the network's
// cursor that says until when, where polls, audits and payouts all see it.
type pause string

const (
	allCalls pause = "paused_until"
	// The penalty list may have a quota of its own, which must not stop the orders.
	// A limit on the whole account shows in their next call anyway.
	penaltyCalls pause = "penalties_paused_until"
)

// refusalAdvice says what an operator can do about a refusal.
var refusalAdvice = map[network.Outcome]string{
	network.UnlistedCode:  "We do not know this code. Look it up in the network's documents.",
	network.Throttled:     "Calls resume tomorrow. Lower calls_per_second, and check what else uses the account.",
	network.ShorterWindow: "Even a window of one second was refused. Ask the network's support.",
	network.Misconfigured: "Check the app's key, secret and permissions, and this machine's clock.",
	network.BadRequest:    "The network may have changed its API.",
}

// isPaused reports whether a network has asked not to get some calls for now.
func (s *Service) isPaused(ctx context.Context, application string, via network.Name, calls pause) (bool, error) {
	paused, err := db.One[int](ctx, s.DB, `SELECT COUNT(*) FROM network_cursors
		WHERE network = $1 AND application = $2 AND (paused_until > $3 OR `+string(calls)+` > $3)`,
		via, application, s.DB.Clock().Now())
	if err != nil {
		return false, fmt.Errorf("ask whether %s is paused: %w", via, err)
	}
	return paused > 0, nil
}

// isLimit reports whether an error pauses its network.
func isLimit(err error) bool {
	return network.RefusalIn(err, network.RateLimited, network.Throttled) != nil
}

// recordRefusal pauses a network's calls and alerts operators, as far as the outcome of a failed call asks for that.
func (s *Service) recordRefusal(ctx context.Context, o origin, calls pause, failure error) error {
	refusal, refused := errors.AsType[*network.Refusal](failure)
	if !refused {
		return nil
	}
	now := s.DB.Clock().Now()
	cursor, err := s.loadCursor(ctx, o, now)
	if err != nil {
		return err
	}
	return s.DB.Write(ctx, func(tx *db.Tx) error {
		if isLimit(refusal) {
			if err := db.InsertNew(ctx, tx, "network_cursors", cursor); err != nil {
				return fmt.Errorf("insert the cursor: %w", err)
			}
			_, err := tx.Exec(ctx, `UPDATE network_cursors SET `+string(calls)+` = $3, last_error = $4
				WHERE network = $1 AND application = $2 AND `+string(calls)+` < $3`,
				o.network, o.Application, refusal.PausesUntil(now), failure.Error())
			if err != nil {
				return fmt.Errorf("pause %s: %w", o.network, err)
			}
		}
		if !refusal.NeedsOperator() {
			return nil
		}
		kind := alert.NetworkRefused
		if refusal.Outcome == network.UnlistedCode {
			kind = alert.UnknownCode
		}
		return alert.Raise(ctx, tx, alert.Alert{
			Application: o.Application,
			Kind:        kind,
			Subject:     string(o.network),
			DedupKey:    fmt.Sprintf("%s %q %q", clock.Date(now), o.Application, refusal.Code),
			Message:     fault.English(fmt.Sprintf("%s refused a call, which will be made again: %s. %s", o.network, failure, refusalAdvice[refusal.Outcome])),
		})
	})
}
