package user

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

var stillUnderWay = reason.Define("user.form_under_way",
	"this form was sent before and has not finished; look at the record before you try again",
	"该表单此前已提交，仍在处理中。请先查看记录，再决定是否重试")

// receiptLife is far longer than a browser keeps a page whose form could be sent again.
const receiptLife = 30 * 24 * time.Hour

// Once runs act for the first copy of a form. Other copies, on any instance, wait for its receipt
// until ctx ends. If act fails, the form can be sent again.
func (s *Service) Once(ctx context.Context, u User, token string, act func() (Receipt, error)) (Receipt, error) {
	for ctx.Err() == nil {
		first, err := s.acquireForm(ctx, u, token)
		if err != nil {
			return Receipt{}, err
		}
		if first {
			return s.runAndRecord(ctx, u, token, act)
		}
		receipt, err := s.AwaitReceipt(ctx, u, token)
		if err != nil {
			return Receipt{}, err
		}
		if receipt.Next != "" {
			return receipt, nil
		}
	}
	return Receipt{}, errUnderWay()
}

// AwaitReceipt returns a form's receipt, and waits for it while a copy of the form is under way.
// It returns the zero Receipt if no copy has acted or is acting.
func (s *Service) AwaitReceipt(ctx context.Context, u User, token string) (Receipt, error) {
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		receipt, sent, err := s.submission(ctx, u, token)
		if err != nil {
			return Receipt{}, err
		}
		if !sent || receipt.Next != "" {
			return receipt, nil
		}
		select {
		case <-ctx.Done():
			return Receipt{}, errUnderWay()
		case <-time.After(pause):
		}
	}
}

func errUnderWay() error { return fault.New(fault.Unavailable, "under_way", stillUnderWay.With()) }

// acquireForm stores a form's token, and reports whether this copy is the first to do so.
func (s *Service) acquireForm(ctx context.Context, u User, token string) (first bool, err error) {
	now := s.Wall.Now()
	err = s.DB.Write(ctx, func(tx *db.Tx) error {
		if _, err := tx.Exec(ctx, `DELETE FROM submissions WHERE user_name = $1 AND created_at < $2`, u.Name, now.Add(-receiptLife)); err != nil {
			return fmt.Errorf("delete old receipts: %w", err)
		}
		added, err := db.All[string](ctx, tx, `INSERT INTO submissions (user_name, token, receipt, created_at) VALUES ($1, $2, '', $3)
			ON CONFLICT DO NOTHING RETURNING token`, u.Name, token, now)
		if err != nil {
			return fmt.Errorf("store its token: %w", err)
		}
		first = len(added) > 0
		return nil
	})
	if err != nil {
		return false, fmt.Errorf("acquire the form: %w", err)
	}
	return first, nil
}

// runAndRecord runs act and stores its receipt. If act fails, it frees the token instead.
func (s *Service) runAndRecord(ctx context.Context, u User, token string, act func() (Receipt, error)) (Receipt, error) {
	receipt, actErr := act()
	// The deadline of ctx is for copies that wait. The action may take longer, and its outcome must still be stored.
	ctx = context.WithoutCancel(ctx)
	if actErr != nil {
		if err := s.exec(ctx, `DELETE FROM submissions WHERE user_name = $1 AND token = $2`, u.Name, token); err != nil {
			return receipt, errors.Join(actErr, fmt.Errorf("free the form's token: %w", err))
		}
		return receipt, actErr
	}
	text, err := json.Marshal(receipt)
	if err != nil {
		return receipt, fmt.Errorf("encode the form's receipt: %w", err)
	}
	if err := s.exec(ctx, `UPDATE submissions SET receipt = $3 WHERE user_name = $1 AND token = $2`, u.Name, token, string(text)); err != nil {
		return receipt, fmt.Errorf("store the form's receipt: %w", err)
	}
	return receipt, nil
}

// Receipt returns the receipt for one of a user's forms, or the zero Receipt if there is none yet.
func (s *Service) Receipt(ctx context.Context, u User, token string) (Receipt, error) {
	receipt, _, err := s.submission(ctx, u, token)
	return receipt, err
}

// submission loads a form's receipt. sent is true, with the zero Receipt, while its first copy is under way.
func (s *Service) submission(ctx context.Context, u User, token string) (receipt Receipt, sent bool, err error) {
	row, err := db.One[struct{ Receipt Receipt }](ctx, s.DB, `SELECT receipt FROM submissions WHERE user_name = $1 AND token = $2`, u.Name, token)
	if errors.Is(err, db.ErrNoRows) {
		return Receipt{}, false, nil
	}
	if err != nil {
		return Receipt{}, false, fmt.Errorf("load the form's receipt: %w", err)
	}
	return row.Receipt, true, nil
}
