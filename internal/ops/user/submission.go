package user

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
)

// Receipt says what came of a form.
type Receipt struct {
	Next    string   `json:"next"` // the page to go on to
	Summary string   `json:"summary"`
	Refused []string `json:"refused,omitempty"`
}

// keepReceipts is far longer than a browser keeps a page whose form could be sent again.
const keepReceipts = 30 * 24 * time.Hour

// Once runs act for the first copy of a form. Other copies, on any instance, wait for its receipt
// until ctx ends. If act fails, the form can be sent again.
func (r *Service) Once(ctx context.Context, u User, token string, act func() (Receipt, error)) (Receipt, error) {
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		if first, err := r.claim(ctx, u, token); err != nil {
			return Receipt{}, err
		} else if first {
			return r.carryOut(ctx, u, token, act)
		}
		if receipt, err := r.Receipt(ctx, u, token); err != nil || receipt.Next != "" {
			return receipt, err
		}
		select {
		case <-ctx.Done():
			return Receipt{}, fault.New(fault.Unavailable, "under_way", "this form was sent before and has not finished; look at the record before you try again")
		case <-time.After(pause):
		}
	}
}

func (r *Service) claim(ctx context.Context, u User, token string) (first bool, err error) {
	now := r.Wall.Now()
	err = r.DB.Write(ctx, func(tx *db.Tx) error {
		if _, err := tx.Exec(ctx, `DELETE FROM submissions WHERE user_name = $1 AND created_at < $2`, u.Name, now.Add(-keepReceipts)); err != nil {
			return err
		}
		added, err := db.All[string](ctx, tx, `INSERT INTO submissions (user_name, token, receipt, created_at) VALUES ($1, $2, '', $3)
			ON CONFLICT DO NOTHING RETURNING token`, u.Name, token, now)
		first = len(added) > 0
		return err
	})
	return first, err
}

func (r *Service) carryOut(ctx context.Context, u User, token string, act func() (Receipt, error)) (Receipt, error) {
	receipt, err := act()
	ctx = context.WithoutCancel(ctx) // act may take longer than copies wait
	if err != nil {
		return receipt, errors.Join(err, r.exec(ctx, `DELETE FROM submissions WHERE user_name = $1 AND token = $2`, u.Name, token))
	}
	text, err := json.Marshal(receipt)
	if err != nil {
		return receipt, err
	}
	return receipt, r.exec(ctx, `UPDATE submissions SET receipt = $3 WHERE user_name = $1 AND token = $2`, u.Name, token, string(text))
}

// Receipt returns the receipt for one of a user's forms, or the zero Receipt if there is none yet.
func (r *Service) Receipt(ctx context.Context, u User, token string) (Receipt, error) {
	row, err := db.One[struct{ Receipt Receipt }](ctx, r.DB, `SELECT receipt FROM submissions WHERE user_name = $1 AND token = $2`, u.Name, token)
	return row.Receipt, db.OrMissing(err, nil)
}
