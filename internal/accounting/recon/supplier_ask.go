package recon

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
)

const (
	// WeChat names no rate for this call. It allows 40 withdrawals a second, on the same accounts.
	balancesPerSecond = 40
	// balancesPerRound ends a round after five minutes, half of the job's period. The next goes on from there.
	balancesPerRound = 5 * 60 * balancesPerSecond
	// balancesAtOnce are asked for together, and saved together.
	balancesAtOnce = 16
	// patienceForBalance is for how long one sub-merchant's errors may hold up the others' day.
	patienceForBalance = time.Hour
)

// balanceAllowance limits the calls of one round over an account's days.
type balanceAllowance struct {
	pace *rate.Limiter
	left int
}

func newBalanceAllowance() *balanceAllowance {
	return &balanceAllowance{pace: rate.NewLimiter(balancesPerSecond, balancesPerSecond), left: balancesPerRound}
}

// errBalancesPending ends a round in which not every balance could be had.
var errBalancesPending = errors.New("some balances have yet to be asked for")

// compareBalances compares each sub-merchant that had business on the day, or whose orders held money at its end.
func (c *supplierCheck) compareBalances(ctx context.Context, movements map[string][]supplierMovement) ([]supplierResult, error) {
	held, err := c.loadHeld(ctx)
	if err != nil {
		return nil, err
	}
	active := slices.Concat(slices.Collect(maps.Keys(held)), slices.Collect(maps.Keys(movements)))
	active = slices.DeleteFunc(active, func(subMerchant string) bool { return c.suppliers[subMerchant].Leader == "" })
	slices.Sort(active)
	active = slices.Compact(active)

	asked, err := c.askBalances(ctx, active)
	if err != nil {
		return nil, err
	}
	previous, err := c.loadPrevious(ctx, active)
	if err != nil {
		return nil, err
	}
	results := make([]supplierResult, len(active))
	for i, subMerchant := range active {
		answer := asked[subMerchant]
		if !answer.hasBalance() {
			answer.KnownShort = previous[subMerchant].KnownShort
			results[i] = supplierResult{day: answer}
			continue
		}
		end := dayEnd{
			startsAt:  c.run.StartsAt,
			balance:   channel.Balance{Available: answer.Closing - answer.Frozen.Pending, Pending: answer.Frozen.Pending},
			previous:  previous[subMerchant],
			movements: movements[subMerchant],
			held:      held[subMerchant],
		}
		if end.explainTotal().Own < 0 {
			end.watched, err = c.isWatched(ctx, subMerchant)
			if err != nil {
				return nil, err
			}
		}
		compared, findings := end.compare()
		results[i] = c.newResult(subMerchant, compared, findings)
	}
	return results, nil
}

// isWatched reports whether a supplier has withdrawn through us before the day, and no fall of another
// day waits for a person or has been dismissed. A dismissal says that they also withdraw by themselves.
func (c *supplierCheck) isWatched(ctx context.Context, subMerchant string) (bool, error) {
	watched, err := db.One[bool](ctx, c.DB, `
		SELECT EXISTS (SELECT 1 FROM supplier_withdrawals WHERE sub_merchant = $1 AND created_at < $2 AND status = 'succeeded')
		AND NOT EXISTS (SELECT 1 FROM discrepancies WHERE record = $1 AND occasion LIKE $3 AND reconciliation <> $4 AND status <> 'repaired')`,
		subMerchant, c.run.StartsAt, aboutTotal+"%", c.run.Number)
	if err != nil {
		return false, fmt.Errorf("look for withdrawals of %s: %w", subMerchant, err)
	}
	return watched, nil
}

// askBalances returns each sub-merchant's answer, as a day that has no other figures. It saves the answers
// as they come, and asks for none twice. It returns errBalancesPending if some are left for the next round.
func (c *supplierCheck) askBalances(ctx context.Context, subMerchants []string) (map[string]SupplierDay, error) {
	asked := map[string]SupplierDay{}
	err := db.Each(ctx, c.DB, func(d SupplierDay) error {
		asked[d.SubMerchant] = d
		return nil
	}, selectSupplierDays+` WHERE reconciliation = $1 AND source = $2`, c.run.Number, FromBalance)
	if err != nil {
		return nil, fmt.Errorf("load the balances of %s: %w", c.run.Day, err)
	}
	unasked := slices.DeleteFunc(slices.Clone(subMerchants), func(subMerchant string) bool { return asked[subMerchant].Status != "" })
	var lastFailure error
	for batch := range slices.Chunk(unasked, balancesAtOnce) {
		if c.allowance.left <= 0 {
			return nil, errBalancesPending
		}
		answers, failures := c.askBatch(ctx, batch)
		if err := c.saveAnswers(ctx, answers); err != nil {
			return nil, err
		}
		for _, answer := range answers {
			asked[answer.SubMerchant] = answer
		}
		if len(failures) > 0 {
			lastFailure = failures[0]
		}
		if slices.ContainsFunc(failures, stopsRound) {
			break
		}
	}
	if lastFailure != nil {
		return nil, c.keepAsking(ctx, lastFailure)
	}
	return asked, nil
}

// stopsRound reports whether the next call would fare no better.
func stopsRound(failure error) bool {
	return isUnreachable(failure) || channel.OutcomeOf(failure) == channel.Throttled || errors.Is(failure, context.Canceled)
}

// askBatch returns the answers that stand, and the errors of the sub-merchants that are to be asked about again.
func (c *supplierCheck) askBatch(ctx context.Context, subMerchants []string) (answers []SupplierDay, failures []error) {
	c.allowance.left -= len(subMerchants)
	balances := make([]channel.Balance, len(subMerchants))
	errs := make([]error, len(subMerchants))
	var calls errgroup.Group
	for i, subMerchant := range subMerchants {
		calls.Go(func() error {
			balances[i], errs[i] = c.askBalance(ctx, subMerchant)
			return nil
		})
	}
	_ = calls.Wait() // each call has its own error

	outOfPatience := c.DB.Clock().Now().Sub(c.StartedAt) >= patienceForBalance
	for i, subMerchant := range subMerchants {
		answer, stands := balanceAnswer(balances[i], errs[i], outOfPatience)
		if stands {
			answers = append(answers, c.identify(answer, subMerchant))
		} else {
			failures = append(failures, errs[i])
		}
	}
	return answers, failures
}

var notOfferedByChannel = reason.Define("recon.balances_not_offered", "this channel has no end-of-day balances", "该渠道不提供日终余额")

func (c *supplierCheck) askBalance(ctx context.Context, subMerchant string) (channel.Balance, error) {
	client, ok := c.account.Client.(channel.DayEndClient)
	if !ok {
		return channel.Balance{}, &channel.Error{Outcome: channel.Misconfigured, Code: "NO_AUTH", Finding: notOfferedByChannel.With()}
	}
	if err := c.allowance.pace.Wait(ctx); err != nil {
		return channel.Balance{}, errors.Join(context.Canceled, err)
	}
	return client.QueryDayEndBalance(ctx, subMerchant, c.run.StartsAt)
}

// balanceAnswer turns a call's result into a day, and reports whether that stands. A balance
// that is late may be said not to exist, so that answer, like an error, stands only after some tries.
func balanceAnswer(balance channel.Balance, failure error, outOfPatience bool) (d SupplierDay, stands bool) {
	if failure == nil {
		frozen := &FrozenMoney{Pending: balance.Pending}
		return SupplierDay{Source: FromBalance, Status: SupplierWaiting, Closing: balance.Available + balance.Pending, Frozen: frozen}, true
	}
	d = SupplierDay{Source: FromBalance, Status: SupplierUnavailable, ReasonCode: BalanceNoAnswer, ChannelMessage: reason.Of(failure)}
	switch channel.OutcomeOf(failure) {
	case channel.Misconfigured:
		d.ReasonCode = BalanceDenied
		return d, true
	case channel.NotFound:
		d.ReasonCode = NoAccountThen
	default:
	}
	return d, outOfPatience && !stopsRound(failure)
}

func (c *supplierCheck) saveAnswers(ctx context.Context, answers []SupplierDay) error {
	return c.DB.Write(ctx, func(tx *db.Tx) error {
		if err := db.InsertNew(ctx, tx, "supplier_days", answers...); err != nil {
			return fmt.Errorf("save the balances of %s: %w", c.run.Day, err)
		}
		for _, d := range answers {
			if d.hasBalance() || d.ReasonCode == NoAccountThen {
				continue
			}
			// One cause can refuse every supplier every day, so it is told once a month.
			err := c.raiseAlert(ctx, tx, fmt.Sprint(d.ReasonCode, " ", c.run.Day[:len("2006-01")]),
				noSupplierBalance.With(reason.Text(d.SubMerchant), reason.Text(d.Day), d.ChannelMessage))
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// keepAsking returns errBalancesPending, after an alert if the errors have lasted.
func (c *supplierCheck) keepAsking(ctx context.Context, failure error) error {
	if c.DB.Clock().Now().Sub(c.StartedAt) < patienceForBalance {
		return errBalancesPending
	}
	err := c.DB.Write(ctx, func(tx *db.Tx) error {
		return c.raiseAlert(ctx, tx, c.run.Day, supplierBalancesLate.With(reason.Text(c.account.Name), reason.Text(c.run.Day), reason.Of(failure)))
	})
	if err != nil {
		return err
	}
	return errBalancesPending
}

func (c *supplierCheck) raiseAlert(ctx context.Context, tx *db.Tx, dedupKey string, message reason.Reason) error {
	return alert.Raise(ctx, tx, alert.Alert{Kind: alert.SuppliersUnchecked, Subject: c.account.Name, DedupKey: dedupKey, Message: message})
}
