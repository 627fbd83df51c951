package sandbox

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
)

// ConsoleRedirection is what someone does about an abnormal refund in WeChat's own console.
type ConsoleRedirection struct {
	Card string `json:"card,omitempty" maxLength:"64" example:"招商银行借记卡0403" doc:"The buyer's other card, as WeChat words it. The merchant's bank account if left out."`
}

// RedirectRefund redirects an abnormal refund behind the merchant's system's back. It is then held until it is resolved.
func (s *Sandbox) RedirectRefund(ctx context.Context, number string, to ConsoleRedirection) (r Refund, err error) {
	err = s.books.Change(ctx, func(tx *books.Tx) error {
		r, err = books.NamedRefund(ctx, tx, number)
		if err != nil {
			return err
		}
		if r.Status != Abnormal {
			return fault.Refuse("wrong_status", notAbnormal.With(reason.Text(r.Number), reason.Term(r.Status)))
		}
		r.ToMerchant = to.Card == ""
		return tx.RedirectRefund(ctx, &r, books.Redirection{Card: to.Card})
	})
	return r, err
}
