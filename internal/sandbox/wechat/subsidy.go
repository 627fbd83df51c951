package wechat

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/inject"
)

const (
	subsidyAPI = "/v3/ecommerce/subsidies"

	maxSubsidy money.Fen = 5000_00
	// subsidyRepeatWindow is how long a subsidy can be sent again under its number.
	subsidyRepeatWindow = 180 * books.Day
)

var (
	errNoSubsidy     = refuse("INVALID_REQUEST", "该笔订单非分账订单或者非补差订单")
	errAwaitsSubsidy = refuse("INVALID_REQUEST", "分账补贴还未到账，不能受理分账")
	errSubsidized    = refuse("INVALID_REQUEST", "该笔订单已经补差过了")
)

func (s *Server) mountSubsidies(mux *http.ServeMux) {
	mux.Handle("POST "+subsidyAPI+"/create", route(s, inject.Subsidy, s.subsidize))
	mux.Handle("POST "+subsidyAPI+"/cancel", route(s, inject.Subsidy, s.cancelSubsidy))
	mux.Handle("POST "+subsidyAPI+"/return", route(s, inject.SubsidyReturn, s.returnSubsidy))
}

// declaredSubsidy checks an order's subsidy_amount, and returns what counts of it: nothing, unless the order is marked for sharing.
func declaredSubsidy(m Merchant, shared bool, amount money.Fen) (money.Fen, error) {
	switch {
	case amount == 0:
		return 0, nil
	case !m.Partner:
		return 0, badParam("only a 收付通 platform can declare subsidy_amount")
	case amount < 0 || amount > maxSubsidy:
		return 0, badParam("subsidy_amount must be at most %d fen", maxSubsidy)
	case !shared:
		return 0, nil
	}
	return amount, nil
}

// subsidyHeader has the fields that every request and reply about a subsidy has.
type subsidyHeader struct {
	SubMchID      string `json:"sub_mchid"`
	TransactionID string `json:"transaction_id"`
	Description   string `json:"description"`
}

func (s *Server) checkSubsidyHeader(ctx context.Context, r *request, in subsidyHeader) error {
	if !r.merchant.Partner {
		return refuse("NO_AUTH", "only a 收付通 platform has subsidies")
	}
	if in.TransactionID == "" || !within(in.Description, 1, 80) {
		return badParam("transaction_id is needed, and description must have 1 to 80 characters")
	}
	return s.checkSubMerchant(ctx, r, in.SubMchID)
}

// findPayment returns the paid order that was declared to have a subsidy.
func (in subsidyHeader) findPayment(ctx context.Context, tx *books.Tx, r *request) (books.Payment, error) {
	p, err := findOrder(ctx, tx, r, in.SubMchID, "", in.TransactionID)
	switch {
	case err != nil:
		return p, db.OrMissing(err, errNoOrder)
	case p.Status != books.Succeeded:
		return p, errNoOrder
	case p.Subsidy == 0:
		return p, errNoSubsidy
	}
	return p, nil
}

type subsidyRequest struct {
	subsidyHeader
	OutSubsidyNo string    `json:"out_subsidy_no,omitempty"`
	Amount       money.Fen `json:"amount"`
}

type subsidyReply struct {
	subsidyRequest
	SubsidyID   string `json:"subsidy_id"`
	Result      string `json:"result"`
	SuccessTime string `json:"success_time"`
}

func (s *Server) subsidize(ctx context.Context, r *request) (subsidyReply, error) {
	in, err := decode[subsidyRequest](r)
	if err != nil {
		return subsidyReply{}, err
	}
	if err := s.checkSubsidyHeader(ctx, r, in.subsidyHeader); err != nil {
		return subsidyReply{}, err
	}
	badNumber := in.OutSubsidyNo != "" && !requestNumber.MatchString(in.OutSubsidyNo)
	if badNumber || in.Amount <= 0 {
		return subsidyReply{}, badParam("amount must be positive, and out_subsidy_no at most 64 letters, digits or _-|*@")
	}
	var subsidy books.Subsidy
	err = s.books.Change(ctx, func(tx *books.Tx) error {
		p, err := in.findPayment(ctx, tx, r)
		if err != nil {
			return err
		}
		subsidy, err = in.findEarlier(ctx, tx, p)
		switch {
		case errors.Is(err, db.ErrNoRows):
			subsidy, err = acceptSubsidy(ctx, tx, in, &p)
			return err
		case err != nil:
			return fmt.Errorf("look for subsidy %s: %w", in.OutSubsidyNo, err)
		case subsidy.PaymentNumber != p.Number || subsidy.Amount != in.Amount:
			return refuse("INVALID_REQUEST", "out_subsidy_no was used for another order or amount")
		case tx.At.Sub(subsidy.CreatedAt) > subsidyRepeatWindow:
			return refuse("INVALID_REQUEST", "超过最大重试周期")
		}
		return nil
	})
	return subsidyReply{subsidyRequest: in, SubsidyID: subsidy.ChannelNumber, Result: subsidyResult(subsidy), SuccessTime: stamp(subsidy.CreatedAt)}, err
}

// findEarlier returns the subsidy that a request repeats, or [db.ErrNoRows]. Without a number, the order and the amount name it.
func (in subsidyRequest) findEarlier(ctx context.Context, tx *books.Tx, p books.Payment) (books.Subsidy, error) {
	if in.OutSubsidyNo != "" {
		return books.FindSubsidy(ctx, tx, p.Merchant, books.Subsidizing, in.OutSubsidyNo)
	}
	all, err := books.SubsidiesOf(ctx, tx, p)
	if err != nil {
		return books.Subsidy{}, err
	}
	for _, earlier := range all {
		if earlier.Number == "" && earlier.Amount == in.Amount {
			return earlier, nil
		}
	}
	return books.Subsidy{}, db.ErrNoRows
}

func subsidyResult(s books.Subsidy) string {
	switch {
	case s.Status == books.Succeeded:
		return "SUCCESS"
	case s.DueAt.IsZero():
		return "REFUND"
	}
	return "FAIL"
}

func acceptSubsidy(ctx context.Context, tx *books.Tx, in subsidyRequest, p *books.Payment) (books.Subsidy, error) {
	penalty, err := tx.PenaltyOf(ctx, p.Payee())
	if err != nil {
		return books.Subsidy{}, err
	}
	if penalty.Sharing {
		return books.Subsidy{}, refuse("NO_AUTH", "无分账权限，不能进行补差")
	}
	awaitsFee, err := books.AwaitsFee(ctx, tx, *p)
	if err != nil {
		return books.Subsidy{}, err
	}
	tooYoung := tx.At.Sub(p.PaidAt) < time.Duration(tx.Rules.WechatShareWaitSeconds)*time.Second
	switch {
	case p.SubsidyStatus == books.SubsidyPaid:
		return books.Subsidy{}, errSubsidized
	case p.SubsidyStatus == books.SubsidyCancelled:
		return books.Subsidy{}, refuse("INVALID_REQUEST", "the order's subsidy has been cancelled")
	case !p.Held():
		return books.Subsidy{}, refuse("INVALID_REQUEST", "the order has been released")
	case p.Unsettled, awaitsFee, tooYoung:
		return books.Subsidy{}, refuse("INVALID_REQUEST", "该笔订单还未完成结算")
	case in.Amount > p.Subsidy:
		return books.Subsidy{}, refuse("INVALID_REQUEST", "补差金额超过了下单时的补差金额")
	case in.Amount < p.Subsidy && p.Refunded == 0:
		return books.Subsidy{}, refuse("INVALID_REQUEST", "订单没有退款，补差金额不能小于下单时金额")
	}
	subsidy := books.Subsidy{Number: in.OutSubsidyNo, Amount: in.Amount, Description: in.Description}
	subsidy.Status, err = scriptedStatus(ctx, tx, inject.Subsidy, subsidy.Number, *p)
	if err != nil {
		return books.Subsidy{}, err
	}
	err = tx.AddSubsidy(ctx, p, &subsidy)
	return subsidy, err
}

// scriptedStatus says how a call ends that WeChat carries out at once.
func scriptedStatus(ctx context.Context, tx *books.Tx, operation inject.Operation, number string, p books.Payment) (books.Status, error) {
	f, err := inject.TakeOutcome(ctx, tx.Tx, inject.Call{Channel: channel.WeChat, Operation: operation, Number: number, PaymentNumber: p.Number})
	if err != nil {
		return "", err
	}
	if f.Effect == inject.Fail {
		return books.Failed, nil
	}
	return books.Succeeded, nil
}

type subsidyCancelReply struct {
	subsidyHeader
	Result string `json:"result"`
}

func (s *Server) cancelSubsidy(ctx context.Context, r *request) (subsidyCancelReply, error) {
	in, err := decode[subsidyHeader](r)
	if err != nil {
		return subsidyCancelReply{}, err
	}
	if err := s.checkSubsidyHeader(ctx, r, in); err != nil {
		return subsidyCancelReply{}, err
	}
	reply := subsidyCancelReply{subsidyHeader: in}
	err = s.books.Change(ctx, func(tx *books.Tx) error {
		reply.Result = "SUCCESS"
		p, err := in.findPayment(ctx, tx, r)
		switch {
		case err != nil:
			return err
		case p.SubsidyStatus == books.SubsidyCancelled:
			return nil
		case p.SubsidyStatus == books.SubsidyPaid:
			return errSubsidized
		case p.Refunded == 0:
			return refuse("INVALID_REQUEST", "订单未发生过退款，不能取消补差")
		}
		status, err := scriptedStatus(ctx, tx, inject.Subsidy, "", p)
		if err != nil {
			return err
		}
		if status == books.Failed {
			reply.Result = "FAIL"
			return nil
		}
		return tx.CancelSubsidy(ctx, &p)
	})
	return reply, err
}
