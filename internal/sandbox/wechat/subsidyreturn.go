package wechat

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/inject"
)

const maxSubsidyReturns = 50

// The payee's balances that can fund the return of a subsidy.
const (
	availableBalance = "AVAILABLE"
	frozenBalance    = "UNAVAILABLE"
)

var subsidyReturnResults = map[books.Status]string{books.Succeeded: "SUCCESS", books.Failed: "FAIL"}

type subsidyReturnRequest struct {
	subsidyHeader
	OutOrderNo string    `json:"out_order_no"`
	RefundID   string    `json:"refund_id,omitempty"`
	SubsidyID  string    `json:"subsidy_id,omitempty"`
	Amount     money.Fen `json:"amount"`
	From       []struct {
		Account string    `json:"account"`
		Amount  money.Fen `json:"amount"`
	} `json:"from,omitempty"`
}

func (in subsidyReturnRequest) check() error {
	switch {
	case !requestNumber.MatchString(in.OutOrderNo) || in.Amount <= 0:
		return badParam("amount must be positive, and out_order_no 1 to 64 letters, digits or _-|*@")
	case len(in.From) == 0:
		return nil
	case len(in.From) > 1 || in.From[0].Amount != in.Amount:
		return badParam("from must name one account, for the whole amount")
	case in.From[0].Account != availableBalance && in.From[0].Account != frozenBalance:
		return badParam("from.account must be AVAILABLE or UNAVAILABLE")
	}
	return nil
}

// fromFrozen is how much comes out of the payment's frozen money. Unless the request names a balance, that money goes first.
func (in subsidyReturnRequest) fromFrozen(p books.Payment) money.Fen {
	switch {
	case len(in.From) == 0:
		return min(in.Amount, p.Frozen)
	case in.From[0].Account == frozenBalance:
		return in.Amount
	}
	return 0
}

type subsidyReturnReply struct {
	subsidyReturnRequest
	SubsidyRefundID string `json:"subsidy_refund_id"`
	Result          string `json:"result"`
	SuccessTime     string `json:"success_time"`
}

func (s *Server) returnSubsidy(ctx context.Context, r *request) (subsidyReturnReply, error) {
	in, err := decode[subsidyReturnRequest](r)
	if err != nil {
		return subsidyReturnReply{}, err
	}
	if err := s.checkSubsidyHeader(ctx, r, in.subsidyHeader); err != nil {
		return subsidyReturnReply{}, err
	}
	if err := in.check(); err != nil {
		return subsidyReturnReply{}, err
	}
	var back books.Subsidy
	err = s.books.Change(ctx, func(tx *books.Tx) error {
		p, err := in.findPayment(ctx, tx, r)
		if err != nil {
			return err
		}
		back, err = books.FindSubsidy(ctx, tx, p.Merchant, books.ReturningSubsidy, in.OutOrderNo)
		switch {
		case errors.Is(err, db.ErrNoRows):
			back, err = acceptSubsidyReturn(ctx, tx, in, &p)
			return err
		case err != nil:
			return fmt.Errorf("look for return %s: %w", in.OutOrderNo, err)
		case back.PaymentNumber != p.Number || back.Refund != in.RefundID || back.Amount != in.Amount:
			return refuse("INVALID_REQUEST", "out_order_no was used for another order, refund or amount")
		}
		return nil
	})
	return subsidyReturnReply{
		subsidyReturnRequest: in,
		SubsidyRefundID:      back.ChannelNumber,
		Result:               subsidyReturnResults[back.Status],
		SuccessTime:          stamp(back.CreatedAt),
	}, err
}

func acceptSubsidyReturn(ctx context.Context, tx *books.Tx, in subsidyReturnRequest, p *books.Payment) (books.Subsidy, error) {
	earlier, err := books.SubsidiesOf(ctx, tx, *p)
	if err != nil {
		return books.Subsidy{}, err
	}
	if err := in.fits(*p, earlier); err != nil {
		return books.Subsidy{}, err
	}
	refunds, err := books.RefundsOf(ctx, tx, *p)
	if err != nil {
		return books.Subsidy{}, err
	}
	if !slices.ContainsFunc(refunds, in.isFor) {
		return books.Subsidy{}, refuse("INVALID_REQUEST", "refund_id must be that of one of the order's refunds")
	}
	back := books.Subsidy{Number: in.OutOrderNo, Refund: in.RefundID, Description: in.Description, Amount: in.Amount, FromFrozen: in.fromFrozen(*p)}
	back.Status, err = scriptedStatus(ctx, tx, inject.SubsidyReturn, back.Number, *p)
	if err != nil {
		return books.Subsidy{}, err
	}
	err = tx.AddSubsidyReturn(ctx, p, &back)
	return back, err
}

// isFor reports whether a refund can be the cause of the return. Only one that cannot reach the buyer need not be named.
func (in subsidyReturnRequest) isFor(r books.Refund) bool {
	if in.RefundID == "" {
		return r.Status == books.Abnormal || r.Status == books.Failed
	}
	return r.ChannelNumber == in.RefundID && r.Status != books.Failed
}

// fits checks a new return against its payment's subsidy and earlier returns.
func (in subsidyReturnRequest) fits(p books.Payment, earlier []books.Subsidy) error {
	if p.SubsidyStatus != books.SubsidyPaid {
		return refuse("INVALID_REQUEST", "the order's subsidy has not been paid")
	}
	returns := 0
	for _, s := range earlier {
		switch {
		case s.Status == books.Failed:
		case s.Kind == books.Subsidizing:
			if in.SubsidyID != "" && in.SubsidyID != s.ChannelNumber {
				return refuse("INVALID_REQUEST", "subsidy_id is not that of the order's subsidy")
			}
		case s.Refund != "" && s.Refund == in.RefundID:
			return refuse("INVALID_REQUEST", "一笔微信退款单只允许补差回退一次")
		default:
			returns++
		}
	}
	if returns >= maxSubsidyReturns {
		return refuse("INVALID_REQUEST", "a subsidy can be returned %d times", maxSubsidyReturns)
	}
	if in.Amount > p.Subsidized {
		return refuse("INVALID_REQUEST", "only %d fen of the subsidy are left to return", p.Subsidized)
	}
	return nil
}
