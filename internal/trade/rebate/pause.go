package rebate

import (
	"context"
	"errors"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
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
var refusalAdvice = map[network.Outcome]reason.Reason{
	network.UnlistedCode:  adviceUnlisted.With(),
	network.Throttled:     adviceThrottled.With(),
	network.ShorterWindow: adviceWindow.With(),
	network.Misconfigured: adviceMisconfigured.With(),
	network.BadRequest:    adviceBadRequest.With(),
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
				o.network, o.Application, refusal.PausesUntil(now), reason.Of(failure))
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
			Message:     callRefused.With(reason.Term(o.network), reason.Of(failure), refusalAdvice[refusal.Outcome]),
		})
	})
}
