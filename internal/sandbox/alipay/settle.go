package alipay

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/inject"
)

// settleLimits are by royalty_mode: the receivers of one call, and the calls on one trade.
var settleLimits = map[string]struct{ receivers, calls int }{"": {5, 50}, "sync": {5, 50}, "async": {50, 300}}

// royalty is a share that a request asks for, or asks back.
type royalty struct {
	RoyaltyType  string `json:"royalty_type"`
	TransOut     string `json:"trans_out"`
	TransOutType string `json:"trans_out_type"`
	TransIn      string `json:"trans_in"`
	TransInType  string `json:"trans_in_type"`
	TransInName  string `json:"trans_in_name"`
	Amount       yuan   `json:"amount"`
	Desc         string `json:"desc"`
}

func (y royalty) check() error {
	switch amount := money.Fen(y.Amount); {
	case cmp.Or(y.RoyaltyType, "transfer") != "transfer":
		return badParam("royalty_type must be transfer")
	case amount <= 0 || amount > books.MaxPayment:
		return badParam("a share's amount must be from 0.01 to 100000000")
	case strings.Contains(y.Desc+y.TransInName, "\x00"):
		return badParam("desc and trans_in_name must be text")
	}
	return nil
}

type settleRequest struct {
	OutRequestNo string    `json:"out_request_no"`
	TradeNo      string    `json:"trade_no"`
	Royalties    []royalty `json:"royalty_parameters"`
	Mode         string    `json:"royalty_mode"`
	ExtendParams struct {
		RoyaltyFinish flag `json:"royalty_finish"`
	} `json:"extend_params"`
}

func (in settleRequest) operation() inject.Operation {
	if len(in.Royalties) == 0 {
		return inject.Release
	}
	return inject.Share
}

// lines checks the request, and returns what it asks for.
func (in settleRequest) lines() (lines books.Shares, err error) {
	switch limits, known := settleLimits[in.Mode]; {
	case !merchantNumber.MatchString(in.OutRequestNo) || in.TradeNo == "":
		return nil, badParam("trade_no is needed, and out_request_no must be 1 to 64 letters, digits or _")
	case !known:
		return nil, badParam("royalty_mode must be sync or async")
	case len(in.Royalties) > limits.receivers, len(in.Royalties) == 0 && !bool(in.ExtendParams.RoyaltyFinish):
		return nil, badParam("royalty_parameters must have 1 to %d entries, or none with royalty_finish", limits.receivers)
	}
	for _, y := range in.Royalties {
		kind := cmp.Or(y.TransInType, byUserID)
		if err := cmp.Or(y.check(), checkReceiver(kind, y.TransIn)); err != nil {
			return nil, err
		}
		if lines.ByReceiver()[y.TransIn] > 0 {
			return nil, badParam("%q is among the receivers twice", y.TransIn)
		}
		lines = append(lines, books.Share{
			Kind: books.Sharing, Number: in.OutRequestNo, Receiver: y.TransIn, ReceiverType: kind, ReceiverName: y.TransInName,
			Description: y.Desc, Amount: money.Fen(y.Amount),
		})
	}
	if in.ExtendParams.RoyaltyFinish {
		lines = append(lines, books.Share{Kind: books.Releasing, Number: in.OutRequestNo, ReceiverType: byUserID})
	}
	return lines, nil
}

// fits checks new shares, or a release if there are none, against their trade and its earlier lines.
func (in settleRequest) fits(tx *books.Tx, p books.Payment, shares, earlier books.Shares) error {
	switch wait := time.Duration(tx.Rules.AlipayShareWaitSeconds) * time.Second; {
	case p.Status != books.Succeeded:
		return refuse("ACQ.TRADE_STATUS_ERROR", "交易状态不合法")
	case !p.Shared:
		return refuse("ACQ.TRADE_SETTLE_ERROR", "the trade was made without royalty_freeze")
	case p.Refunded == p.Amount:
		return refuse("ACQ.ALLOC_REFUSE_AFTER_REFUND", "the trade has been refunded in full")
	case !p.Held():
		return refuse("ACQ.ALREADY_FINISH_ALLOC", "分账已完结")
	case tx.At.Sub(p.PaidAt) < wait:
		return refuse("ACQ.TRADE_STATUS_ERROR", "wait %v after payment", wait)
	case len(shares) == 0:
		return nil
	case earlier.Of(books.Sharing).Calls() >= settleLimits[in.Mode].calls:
		return refuse("ACQ.TRADE_SETTLE_ERROR", "a trade can be shared %d times", settleLimits[in.Mode].calls)
	case tx.OverCap(p, slices.Concat(earlier, shares)):
		return refuse("ACQ.ALLOC_AMOUNT_VALIDATE_ERROR", "分账金额超过最大可分账金额")
	case shares.Total() > p.Frozen:
		return refuse("ACQ.ALLOC_AMOUNT_VALIDATE_ERROR", "only %s of the trade is left to share", p.Frozen.Yuan())
	}
	return nil
}

type settleReply struct {
	result
	TradeNo  string `json:"trade_no"`
	SettleNo string `json:"settle_no"`
}

func (s *Server) settle(ctx context.Context, r *request, in settleRequest) (settleReply, error) {
	asked, err := in.lines()
	if err != nil {
		return settleReply{}, err
	}
	var lines books.Shares
	err = s.books.Change(ctx, func(tx *books.Tx) error {
		p, all, err := tradeName{TradeNo: in.TradeNo}.findShared(ctx, tx, r)
		if err != nil {
			return err
		}
		lines = all.Of(books.Sharing, books.Releasing).Numbered(in.OutRequestNo)
		switch {
		case len(lines) == 0:
			lines = slices.Clone(asked)
			return acceptSettle(ctx, tx, in, &p, lines, all)
		case len(lines) != len(asked) || !maps.Equal(lines.Of(books.Sharing).ByReceiver(), asked.Of(books.Sharing).ByReceiver()):
			return refuse("ACQ.DUP_OUT_REQUEST_NO", "out_request_no was used for other receivers or amounts")
		}
		return nil
	})
	switch {
	case err != nil:
		return settleReply{}, err
	case in.Mode == "async":
	case lines[0].Status == books.Failed:
		return settleReply{}, refuse(lines[0].Reason, "a sandbox fault")
	case lines[0].Status == books.Processing: // success would say that the money has moved
		return settleReply{}, refuse("ACQ.SYSTEM_ERROR", "a sandbox fault")
	}
	return settleReply{success, in.TradeNo, lines[0].CallNumber}, nil
}

func acceptSettle(ctx context.Context, tx *books.Tx, in settleRequest, p *books.Payment, lines, earlier books.Shares) error {
	if err := in.fits(tx, *p, lines.Of(books.Sharing), earlier); err != nil {
		return err
	}
	for _, line := range lines.Of(books.Sharing) {
		bound, err := tx.HasReceiver(ctx, p.Merchant, line)
		if err != nil {
			return err
		}
		if !bound || line.Receiver == p.Merchant {
			return refuse("ACQ.ROYALTY_RECEIVER_INVALID", "%q is the seller, or has not been bound", line.Receiver)
		}
	}
	if in.Mode != "async" {
		return settleTogether(ctx, tx, p, in.operation(), lines)
	}
	if err := tx.PlanOutcomes(ctx, *p, in.operation(), lines); err != nil {
		return err
	}
	return tx.AddShares(ctx, p, lines)
}

// settleTogether carries out a synchronous call, which is all or nothing: a fault on one line applies to them all.
func settleTogether(ctx context.Context, tx *books.Tx, p *books.Payment, operation inject.Operation, lines books.Shares) error {
	if err := tx.PlanOutcomes(ctx, *p, operation, lines); err != nil {
		return err
	}
	if faulted := lines.Where(func(s books.Share) bool { return s.Outcome != books.Succeeded }); len(faulted) > 0 {
		for i := range lines {
			lines[i].Outcome, lines[i].Reason = faulted[0].Outcome, faulted[0].Reason
		}
	}
	if err := tx.AddShares(ctx, p, lines); err != nil {
		return err
	}
	return tx.ApplyOutcomes(ctx, lines)
}
