package order

import (
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// sideQueryTimeout limits a question whose answer is only a help, so that it never delays a call for long.
const sideQueryTimeout = 3 * time.Second

// shareCall is a call that is ready for its channel: some shares, a release, a subsidy or a return.
// It is used outside any database transaction.
//
// The errors of send and query are not wrapped, because their text is stored as the share orders' reason.
type shareCall struct {
	number string
	lines  []ShareOrder // only shares can be several
	sends  int          // how often it has been sent

	client        channel.Client
	payment       channel.SharedPayment
	description   string // what the receivers see
	list          receiverList
	funds         split.Funds // as they stood when the call was planned
	takenBack     ShareOrder  // for a return: the share or subsidy that it takes back
	refundReceipt string      // for a subsidy's return: the channel's number for its refund
	queuedRefunds []money.Fen // what each refund that has yet to go to the channel will take there, oldest first
	// earnersCalls are numbers that we have not sent, under which its shares could have gone with another earner's.
	earnersCalls []string
}

func (s *Service) newShareCall(f *orderFunds, number string, now time.Time) shareCall {
	call := shareCall{
		number:      number,
		lines:       f.sentInCall(number),
		client:      f.merchant.Client,
		payment:     f.Funding.sharedPayment(),
		description: "订单分账 " + f.OrderNumber,
		list:        f.receiverList(),
		funds:       f.snapshot(now),
	}
	for _, o := range f.openInCall(number) {
		call.sends = o.Sends
		if o.Share != "" {
			call.takenBack = shareTakenBackBy(f, *o)
		}
		if o.Kind == split.SubsidyReturn {
			call.refundReceipt = first(f.refunds, func(r OrderRefund) bool { return r.Number == o.Refund }).Receipt
		}
	}
	for _, r := range f.refunds {
		if r.Status == Created {
			call.queuedRefunds = append(call.queuedRefunds, r.atChannel().Sum())
		}
	}
	if len(call.lines) > 0 && call.kind() == split.Share && call.lines[0].DebtID == 0 {
		call.earnersCalls = s.unsentEarnersCalls(f, call.lines[0].Role)
	}
	return call
}

func (c shareCall) kind() split.Kind { return c.lines[0].Kind }

func lineOf(share ShareOrder) channel.ShareLine {
	return channel.ShareLine{Receiver: *share.Receiver, Amount: share.Amount}
}

func (c shareCall) shareRequest() channel.Share {
	request := channel.Share{Number: c.number, From: c.payment, Description: c.description}
	for _, share := range c.lines {
		request.Lines = append(request.Lines, lineOf(share))
	}
	return request
}

func (c shareCall) releaseRequest() channel.Release {
	return channel.Release{Number: c.number, From: c.payment}
}

func (c shareCall) returnRequest() channel.ShareReturn {
	return channel.ShareReturn{
		Number:      c.number,
		From:        c.payment,
		ShareNumber: c.takenBack.CallNumber,
		Line:        lineOf(c.takenBack),
		Amount:      c.lines[0].Amount,
	}
}

// reportOf makes the report of any call but a share, which has one line.
func reportOf(result channel.ShareResult, err error) (channel.ShareReport, error) {
	return channel.ShareReport{Results: []channel.ShareResult{result}}, err
}

// send expects that the shares' receivers have been added.
func (c shareCall) send(ctx context.Context) (channel.ShareReport, error) {
	switch c.kind() {
	case split.Release:
		return reportOf(c.client.Release(ctx, c.releaseRequest()))
	case split.Return:
		return reportOf(c.client.ReturnShare(ctx, c.returnRequest()))
	case split.Subsidy, split.SubsidyReturn:
		return reportOf(c.sendSubsidy(ctx))
	default:
		return c.client.Share(ctx, c.shareRequest())
	}
}

func (c shareCall) query(ctx context.Context) (channel.ShareReport, error) {
	switch c.kind() {
	case split.Release:
		result, err := c.client.QueryRelease(ctx, c.releaseRequest())
		if err == nil && result.Inferred {
			// A send that is under way empties the payment too, and a second query finds it.
			result, err = c.client.QueryRelease(ctx, c.releaseRequest())
		}
		return reportOf(result, err)
	case split.Return:
		return reportOf(c.client.QueryReturn(ctx, c.returnRequest()))
	case split.Subsidy, split.SubsidyReturn:
		return channel.ShareReport{}, c.querySubsidy(ctx)
	default:
		return c.client.QueryShare(ctx, c.shareRequest())
	}
}

// askHeld asks the channel how much it holds of the payment. If it will not say, our books' figure has to do.
func (c shareCall) askHeld(ctx context.Context) split.ChannelHeld {
	ctx, cancel := context.WithTimeout(ctx, sideQueryTimeout)
	defer cancel()
	amount, err := c.client.QueryHeld(ctx, c.payment)
	return split.ChannelHeld{Known: err == nil, Amount: amount}
}

// refusalOf gathers what the channel can tell about its refusal of the call's shares.
func (c shareCall) refusalOf(ctx context.Context, failure error, held split.ChannelHeld) split.Refusal {
	if !held.Known && c.kind() == split.Share {
		held = c.askHeld(ctx)
	}
	refusal := split.Refusal{OverCap: channel.ClaimOf(failure) == channel.OverCap, Cap: c.funds.Rules.Cap, Held: held}
	if !refusal.OverCap {
		return refusal
	}
	ctx, cancel := context.WithTimeout(ctx, sideQueryTimeout)
	defer cancel()
	if granted, err := c.client.QueryCap(ctx, c.payment.SubMerchant); err == nil {
		refusal.Cap = granted
	}
	return refusal
}
