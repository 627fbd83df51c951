package alipay

import (
	"cmp"
	"context"
	"errors"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

const maxRefundReason = 256

type refundRequest struct {
	PaymentNumber string   `json:"out_trade_no"`
	Number        string   `json:"out_request_no"`
	Amount        yuan     `json:"refund_amount,omitempty"`
	Reason        string   `json:"refund_reason,omitempty"`
	QueryOptions  []string `json:"query_options,omitempty"`
}

// Refund implements channel.Client. Alipay gives a refund no number of its own. The result is
// Pending if this call moved no money, as happens on a repeat; only a query then tells more.
// The reply does not say which shares went back, so a refund that may have taken some is queried at once.
func (c *Client) Refund(ctx context.Context, refund channel.Refund) (channel.RefundResult, error) {
	if refund.Amount <= 0 || refund.Number == "" {
		return channel.RefundResult{}, wire.Unsendable(badRefund.With())
	}
	content := refundRequest{
		PaymentNumber: refund.PaymentNumber,
		Number:        refund.Number,
		Amount:        yuan(refund.Amount),
		Reason:        fitText(refund.Reason, maxRefundReason),
	}
	var answer struct {
		PaymentNumber string    `json:"out_trade_no"`
		FundChange    string    `json:"fund_change"`
		RunningTotal  yuan      `json:"refund_fee"`
		RefundedAt    timestamp `json:"gmt_refund_pay"`
		Buyer         string    `json:"buyer_logon_id"`
	}
	r := request{method: "alipay.trade.refund", content: content, codes: refundCodes, movesMoney: true}
	if err := c.call(ctx, r, &answer); err != nil {
		return channel.RefundResult{}, err
	}
	if err := wire.Expect("out_trade_no", answer.PaymentNumber, refund.PaymentNumber); err != nil {
		return channel.RefundResult{}, err
	}
	result := channel.RefundResult{Number: refund.Number, PaymentNumber: refund.PaymentNumber, State: channel.Pending}
	if answer.FundChange != "Y" || answer.RunningTotal < content.Amount {
		return result, nil
	}
	if mayTakeSharesBack(refund) {
		queried, err := c.QueryRefund(ctx, refund)
		if err != nil {
			return result, nil //nolint:nilerr // the refund was made, and a later query will finish it
		}
		if queried.State != channel.Succeeded {
			return result, nil
		}
		result.Returned = queried.Returned
	}
	result.State = channel.Succeeded
	result.Amount = refund.Amount
	result.RefundedAt = answer.RefundedAt.time
	result.ReceivedBy = answer.Buyer
	return result, nil
}

// QueryRefund implements channel.Client. Alipay does not tell a failed refund from one that it
// never received, or received in the last ten seconds: all are NotFound, and safe to send again.
func (c *Client) QueryRefund(ctx context.Context, refund channel.Refund) (channel.RefundResult, error) {
	record, err := c.queryRefund(ctx, refund.PaymentNumber, refund.Number)
	if err != nil {
		return channel.RefundResult{}, err
	}
	if record.Amount <= 0 {
		return channel.RefundResult{}, wire.Lacks("refund_amount")
	}
	result := channel.RefundResult{Number: refund.Number, PaymentNumber: refund.PaymentNumber, State: channel.Pending}
	if mayTakeSharesBack(refund) {
		result.Returned, err = c.returnedWith(ctx, refund, record)
		if errors.Is(err, errReturnsPending) {
			return result, nil
		}
		if err != nil {
			// The refund exists, whatever the query that failed says of its own subject.
			return channel.RefundResult{}, wire.Unknown("RETURNS_UNREAD", returnsUnread.With(reason.Of(err)))
		}
	}
	result.State = channel.Succeeded
	result.Amount = money.Fen(record.Amount)
	result.RefundedAt = record.RefundedAt.time
	return result, nil
}

// refundRecord is Alipay's record of a refund, from a query.
type refundRecord struct {
	PaymentNumber string          `json:"out_trade_no"`
	Number        string          `json:"out_request_no"`
	Status        string          `json:"refund_status"`
	Amount        yuan            `json:"refund_amount"`
	RefundedAt    timestamp       `json:"gmt_refund_pay"`
	Returns       []refundRoyalty `json:"refund_royaltys"`
}

// refundRoyalty is what a refund took back from one receiver.
type refundRoyalty struct {
	Amount           yuan   `json:"refund_amount"`
	Result           string `json:"result_code"`
	UserID           string `json:"trans_out"`
	Login            string `json:"trans_out_email"`
	RequestedAccount string `json:"ori_trans_out"` // the account as the share named it
}

func (r refundRecord) returnLines() []returnLine {
	lines := make([]returnLine, len(r.Returns))
	for i, y := range r.Returns {
		lines[i] = newReturnLine(lineStates[y.Result], y.Amount, y.UserID, y.Login, y.RequestedAccount)
	}
	return lines
}

// queryRefund returns the record of a refund that Alipay has made. Any other answer is an error.
func (c *Client) queryRefund(ctx context.Context, paymentNumber, number string) (refundRecord, error) {
	content := refundRequest{PaymentNumber: paymentNumber, Number: number, QueryOptions: []string{"gmt_refund_pay"}}
	var record refundRecord
	r := request{method: "alipay.trade.fastpay.refund.query", content: content, codes: refundQueryCodes}
	if err := c.call(ctx, r, &record); err != nil {
		return refundRecord{}, err
	}
	expect := wire.Expect
	if record.Status == "" {
		expect = wire.ExpectIfGiven // a reply that has no refund may leave out the numbers too
	}
	err := cmp.Or(
		expect("out_trade_no", record.PaymentNumber, paymentNumber),
		expect("out_request_no", record.Number, number),
	)
	if err != nil {
		return refundRecord{}, err
	}
	switch record.Status {
	case "":
		return refundRecord{}, wire.Finding(channel.NotFound, "NO_REFUND_STATUS", noRefund.With())
	case "REFUND_SUCCESS":
		return record, nil
	}
	return refundRecord{}, wire.UnknownValue("refund_status", record.Status)
}
