package wechat

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/inject"
)

const (
	maxShareCalls = 50
	maxReceivers  = 50
)

var (
	errNotShared = refuse("INVALID_REQUEST", "非分账订单不支持分账")
	errNoShare   = refuse("RESOURCE_NOT_EXISTS", "记录不存在")
	errUnsettled = refuse("INVALID_REQUEST", "小程序交易被冻结，在用户主动/系统自动确认收货后才进行资金结算，详细规则可查看《交易类小程序运营规范》")
)

// shareRequest asks for shares or for a release. 收付通 has its own names for three fields.
type shareRequest struct {
	receiverApps
	SubMchID      string `json:"sub_mchid"`
	TransactionID string `json:"transaction_id"`
	OutOrderNo    string `json:"out_order_no"`
	Description   string `json:"description"`
	Receivers     []struct {
		Type            string    `json:"type"`
		Account         string    `json:"account"`
		Name            string    `json:"name"`
		ReceiverAccount string    `json:"receiver_account"`
		ReceiverName    string    `json:"receiver_name"`
		Amount          money.Fen `json:"amount"`
		Description     string    `json:"description"`
	} `json:"receivers"`
	UnfreezeUnsplit *bool `json:"unfreeze_unsplit"`
	Finish          *bool `json:"finish"`
}

func (s *Server) readShareRequest(ctx context.Context, r *request) (shareRequest, error) {
	if err := sharingAPI.check(r); err != nil {
		return shareRequest{}, err
	}
	in, err := decode[shareRequest](r)
	if err != nil {
		return in, err
	}
	if in.TransactionID == "" || !requestNumber.MatchString(in.OutOrderNo) {
		return in, badParam("transaction_id is needed, and out_order_no must be 1 to 64 letters, digits or _-|*@")
	}
	return in, s.checkSubMerchant(ctx, r, in.SubMchID)
}

func (in shareRequest) release(description string) books.Share {
	return books.Share{Kind: books.Releasing, Number: in.OutOrderNo, ReceiverType: merchantReceiver, Description: description}
}

// receiverLines checks the receivers, and returns a line for each.
func (s *Server) receiverLines(r *request, in shareRequest) (lines books.Shares, err error) {
	if len(in.Receivers) == 0 || len(in.Receivers) > maxReceivers {
		return nil, badParam("receivers must have 1 to %d entries", maxReceivers)
	}
	for _, to := range in.Receivers {
		if r.merchant.Partner {
			to.Account, to.Name = to.ReceiverAccount, to.ReceiverName
		}
		line := books.Share{
			Kind: books.Sharing, Number: in.OutOrderNo, Receiver: to.Account, ReceiverType: to.Type, Description: to.Description, Amount: to.Amount,
		}
		if err := in.check(r.merchant, in.SubMchID, to.Type, to.Account); err != nil {
			return nil, err
		}
		switch {
		case to.Amount <= 0 || to.Amount > books.MaxPayment || !within(to.Description, 1, 80):
			return nil, badParam("a receiver needs an amount of 1 to %d fen, and a description of 1 to 80 characters", books.MaxPayment)
		case lines.ByReceiver()[to.Account] > 0:
			return nil, badParam("%q is among the receivers twice", to.Account)
		}
		if to.Name != "" {
			line.ReceiverName, err = s.keys.reveal(r, "a receiver's name", to.Name)
			if err != nil {
				return nil, err
			}
		}
		lines = append(lines, line)
	}
	return lines, nil
}

func (s *Server) share(ctx context.Context, r *request) (shareReply, error) {
	in, err := s.readShareRequest(ctx, r)
	if err != nil {
		return shareReply{}, err
	}
	lines, err := s.receiverLines(r, in)
	if err != nil {
		return shareReply{}, err
	}
	if err := s.checkMerchantsNames(ctx, lines); err != nil {
		return shareReply{}, err
	}
	finish := in.UnfreezeUnsplit
	if r.merchant.Partner {
		finish = in.Finish
	}
	switch {
	case finish == nil:
		return shareReply{}, badParam("unfreeze_unsplit (收付通: finish) is missing")
	case *finish && r.merchant.Partner && slices.ContainsFunc(lines, func(l books.Share) bool { return l.Receiver != r.merchant.ID }):
		return shareReply{}, refuse("INVALID_REQUEST", "with finish, only the platform can be a receiver")
	case *finish:
		lines = append(lines, in.release("解冻给分账方"))
	}
	return s.placeShares(ctx, r, in, inject.Share, lines)
}

func (s *Server) release(ctx context.Context, r *request) (shareReply, error) {
	in, err := s.readShareRequest(ctx, r)
	if err != nil {
		return shareReply{}, err
	}
	if !within(in.Description, 1, 80) {
		return shareReply{}, badParam("description must have 1 to 80 characters")
	}
	reply, err := s.placeShares(ctx, r, in, inject.Release, books.Shares{in.release(in.Description)})
	if r.merchant.Partner { // finish-order answers without a status
		reply = shareReply{shareName: reply.shareName}
	}
	return reply, err
}

// placeShares records a new call, or answers with the one that has its number. So a release
// under a share's number seems to succeed, and releases nothing.
func (s *Server) placeShares(
	ctx context.Context, r *request, in shareRequest, operation inject.Operation, asked books.Shares,
) (reply shareReply, err error) {
	err = s.books.Change(ctx, func(tx *books.Tx) error {
		p, err := findOrder(ctx, tx, r, in.SubMchID, "", in.TransactionID)
		if err != nil {
			return db.OrMissing(err, refuse("INVALID_REQUEST", "订单不存在"))
		}
		if operation == inject.Share { // a release needs no right to share
			if err := checkRightToShare(ctx, tx, p); err != nil {
				return err
			}
		}
		lines, err := books.FindShares(ctx, tx, p.Merchant, in.OutOrderNo, "")
		if err != nil {
			return fmt.Errorf("look for share %s: %w", in.OutOrderNo, err)
		}
		lines = lines.Of(books.Sharing, books.Releasing)
		switch {
		case len(lines) == 0:
			lines = slices.Clone(asked)
			err = acceptShares(ctx, tx, &p, operation, lines)
		case lines[0].PaymentNumber != p.Number:
			return refuse("INVALID_REQUEST", "out_order_no was used for another order")
		case operation == inject.Share:
			err = checkRepeat(lines.Of(books.Sharing), asked.Of(books.Sharing))
		}
		reply = describeShares(p, lines)
		return err
	})
	return reply, err
}

// checkRightToShare refuses a call about a payment whose payee is penalised.
func checkRightToShare(ctx context.Context, tx *books.Tx, p books.Payment) error {
	penalty, err := tx.PenaltyOf(ctx, p.Payee())
	if err != nil {
		return err
	}
	if penalty.Sharing {
		return refuse("NO_AUTH", "分账权限被处罚，请尽快处理违规记录")
	}
	return nil
}

// checkRepeat makes sure that a share which is sent again has the same receivers and amounts, in any order.
func checkRepeat(first, again books.Shares) error {
	was, is := first.ByReceiver(), again.ByReceiver()
	if !slices.Equal(slices.Sorted(maps.Keys(was)), slices.Sorted(maps.Keys(is))) {
		return refuse("INVALID_REQUEST", "分账接收方与原请求不一致")
	}
	if !maps.Equal(was, is) {
		return refuse("INVALID_REQUEST", "分账接收方金额与原请求不一致")
	}
	return nil
}

func acceptShares(ctx context.Context, tx *books.Tx, p *books.Payment, operation inject.Operation, lines books.Shares) error {
	earlier, err := books.SharesOf(ctx, tx, *p)
	if err != nil {
		return err
	}
	awaitsFee, err := books.AwaitsFee(ctx, tx, *p)
	if err != nil {
		return err
	}
	if awaitsFee {
		return refuse("INVALID_REQUEST", "订单处理中，请稍后重试")
	}
	if err := sharesFit(tx, *p, lines.Of(books.Sharing), earlier.Of(books.Sharing, books.Releasing)); err != nil {
		return err
	}
	for _, line := range lines.Of(books.Sharing) {
		if err := checkRelation(ctx, tx, *p, line); err != nil {
			return err
		}
	}
	if err := tx.PlanOutcomes(ctx, *p, operation, lines); err != nil {
		return err
	}
	return tx.AddShares(ctx, p, lines)
}

// sharesFit checks new shares, or a release if there are none, against their payment and its earlier calls.
func sharesFit(tx *books.Tx, p books.Payment, shares, earlier books.Shares) error {
	wait, gap := time.Duration(tx.Rules.WechatShareWaitSeconds)*time.Second, time.Duration(tx.Rules.WechatShareGapSeconds)*time.Second
	needsSubsidy := len(shares) > 0 || !tx.Rules.WechatReleasesWithoutSubsidy
	switch {
	case p.Status != books.Succeeded:
		return refuse("INVALID_REQUEST", "the order has not been paid")
	case !p.Shared:
		return errNotShared
	case p.Unsettled:
		return errUnsettled
	case tx.At.Sub(p.PaidAt) < wait:
		return refuse("INVALID_REQUEST", "订单处理中，请稍后重试: wait %v after payment", wait)
	case p.AwaitsSubsidy() && p.Held() && needsSubsidy:
		return errAwaitsSubsidy
	case len(earlier) > 0 && tx.At.Sub(earlier[len(earlier)-1].CreatedAt) < gap:
		return refuse("FREQUENCY_LIMITED", "calls on one order must be %v apart", gap)
	case p.Frozen == 0:
		return refuse("NOT_ENOUGH", "nothing of the order is frozen any more")
	case len(shares) == 0:
		return nil
	case earlier.Of(books.Sharing).Calls() >= maxShareCalls:
		return refuse("INVALID_REQUEST", "an order can be shared %d times", maxShareCalls)
	case tx.OverCap(p, slices.Concat(earlier, shares)):
		return overCap(tx.Rules)
	case shares.Total() > p.Frozen:
		return refuse("NOT_ENOUGH", "分账金额不足: only %d fen of the order are left to share", p.Frozen)
	}
	return nil
}

// overCap is the documented refusal or, where refunds lower the cap, the one that merchants have reported.
func overCap(rules books.Rules) *refusal {
	if rules.ShareCapBase == books.CapLessRefunds || rules.ShareCapBase == books.CapLessRefundsAndFee {
		return refuse("INVALID_REQUEST", "分账金额超出最大分账比例，最大可分账金额需等比例扣除退款与补差回退等逆向交易金额")
	}
	return refuse("RULE_LIMIT", "分账金额超出最大分账比例")
}

// partlyShared reports whether shares among a payment's lines have taken some of its frozen money.
func partlyShared(rules books.Rules, lines books.Shares) bool {
	shares := lines.Of(books.Sharing)
	if rules.UnfreezeFailedShare {
		return len(shares) > 0
	}
	return shares.Total() > 0
}
