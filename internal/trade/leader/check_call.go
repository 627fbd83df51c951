package leader

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
)

const (
	// checkTimeout bounds all the queries about one leader, so that a silent channel leaves time to save them.
	checkTimeout = 5 * time.Second
	// checksPerRun keeps a run of the job within its time, even if every query times out.
	checksPerRun = 300
)

var errNoChecker = noChecker.With().Err()

// ask queries the channels about some sub-merchants.
func (s *Service) ask(ctx context.Context, collectors []Collector) map[Collector]channelAnswer {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	answers := map[Collector]channelAnswer{}
	for _, c := range collectors {
		state, err := s.querySubMerchant(ctx, c)
		answers[c] = channelAnswer{state: state, err: err}
	}
	return answers
}

func (s *Service) querySubMerchant(ctx context.Context, c Collector) (channel.SubMerchantState, error) {
	merchants := s.Merchants()
	at := slices.IndexFunc(merchants, func(m payment.Merchant) bool { return m.Name == c.MerchantAccount && m.Partner })
	if at < 0 {
		return channel.SubMerchantState{}, errNoChecker
	}
	checker, ok := merchants[at].Client.(channel.SubMerchantChecker)
	if !ok {
		return channel.SubMerchantState{}, errNoChecker
	}
	return checker.QuerySubMerchant(ctx, c.SubMerchant)
}

// acceptSubMerchants records the answers about the sub-merchants that are being added to a leader. It refuses one that the channel has disowned.
func acceptSubMerchants(ctx context.Context, tx *db.Tx, l *Leader, added []Collector, answers map[Collector]channelAnswer) error {
	for _, c := range added {
		if answers[c].disowns() {
			field := fmt.Sprintf("payout.collects[%d].sub_merchant", slices.Index(l.Payout.Collects, c))
			why := notASubMerchant.With(reason.Field(field), reason.Text(c.SubMerchant), reason.Text(c.MerchantAccount), reason.Of(answers[c].err))
			return fault.Refuse("unknown_sub_merchant", why).On(field)
		}
	}
	l.updateChecks(added, answers, tx.Now())
	return alertOfChecks(ctx, tx, *l, answers)
}

// CheckSubMerchants asks the channels about all of a leader's sub-merchants now. It fails if one of them does not answer.
func (s *Service) CheckSubMerchants(ctx context.Context, application, number string) (Leader, error) {
	l, err := Find(ctx, s.DB, application, number)
	if err != nil {
		return Leader{}, err
	}
	collectors := l.Payout.subMerchants()
	if len(collectors) == 0 {
		return Leader{}, fault.Refuse("no_sub_merchant", nothingToCheck.With(reason.Record(number)))
	}
	answers := s.ask(ctx, collectors)
	l, err = s.saveChecks(ctx, l, collectors, answers)
	if err != nil {
		return Leader{}, err
	}
	for _, c := range collectors {
		if answers[c].err != nil && !answers[c].disowns() {
			why := checkUnanswered.With(reason.Text(c.SubMerchant), reason.Text(c.MerchantAccount), reason.Of(answers[c].err))
			return Leader{}, fault.New(fault.Unavailable, "sub_merchant_unchecked", why)
		}
	}
	return l, nil
}

const fromDueChecks = ` FROM leaders WHERE check_at > 0 AND check_at <= $1`

// HasDueChecks reports whether CheckDue has anything to do.
func (s *Service) HasDueChecks(ctx context.Context) (bool, error) {
	exists, err := db.One[bool](ctx, s.DB, `SELECT EXISTS (SELECT 1`+fromDueChecks+`)`, s.DB.Clock().Now())
	if err != nil {
		return false, fmt.Errorf("look for sub-merchants to check: %w", err)
	}
	return exists, nil
}

// CheckDue asks about sub-merchants that were imported, that met silence, or whose bank accounts are being verified.
// It says how many leaders it dealt with.
func (s *Service) CheckDue(ctx context.Context) (int, error) {
	now := s.DB.Clock().Now()
	ids, err := db.All[int64](ctx, s.DB, `SELECT id`+fromDueChecks+` ORDER BY check_at, id LIMIT $2`, now, checksPerRun)
	if err != nil {
		return 0, fmt.Errorf("find the sub-merchants to check: %w", err)
	}
	for done, id := range ids {
		l, err := ByID(ctx, s.DB, id)
		if err != nil {
			return done, err
		}
		var due []Collector
		for _, c := range l.SubMerchants {
			if !c.dueAt().IsZero() {
				due = append(due, c.Collector)
			}
		}
		if _, err := s.saveChecks(ctx, l, due, s.ask(ctx, due)); err != nil {
			return done, err
		}
	}
	return len(ids), nil
}

// saveChecks loads the leader again, since they may have been changed while the channel was asked.
func (s *Service) saveChecks(ctx context.Context, asked Leader, collectors []Collector, answers map[Collector]channelAnswer) (l Leader, err error) {
	err = s.DB.Write(ctx, func(tx *db.Tx) error {
		l, err = find(ctx, tx, asked.Application, asked.Number, " FOR UPDATE")
		if err != nil {
			return err
		}
		l.updateChecks(collectors, answers, tx.Now())
		if err := db.Update(ctx, tx, "leaders", l, "id"); err != nil {
			return fmt.Errorf("save the checks of leader %s: %w", l.Number, err)
		}
		return alertOfChecks(ctx, tx, l, answers)
	})
	return l, err
}

// alertOfChecks tells operators, once for each, of what is wrong with a leader's sub-merchants.
func alertOfChecks(ctx context.Context, tx *db.Tx, l Leader, answers map[Collector]channelAnswer) error {
	for _, c := range l.SubMerchants {
		problem := c.Problem()
		mayYetAnswer := c.Status == Unchecked && c.AskedAt.Sub(c.SavedAt) < uncheckedAlertAfter
		if problem.IsZero() || mayYetAnswer {
			continue
		}
		// The check keeps only an error's English.
		said := cmp.Or(reason.Of(answers[c.Collector].err), reason.Text(c.ChannelMessage))
		err := alert.Raise(ctx, tx, alert.Alert{
			Application: l.Application, Kind: alert.SubMerchantCheck, Subject: l.Number,
			DedupKey: fmt.Sprint(c.SubMerchant, " ", c.SavedAt.Unix(), " ", c.Status),
			Message:  checkAlert.With(reason.Text(c.SubMerchant), reason.Text(c.MerchantAccount), problem, said),
		})
		if err != nil {
			return err
		}
	}
	return nil
}
