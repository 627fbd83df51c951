package alipay

import (
	"cmp"
	"context"
	"strconv"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
)

var (
	errNoSettle    = refuse("ACQ.TRADE_NOT_EXIST", "分账单不存在")
	royaltyStates  = map[books.Status]string{books.Processing: "PROCESSING", books.Succeeded: "SUCCESS", books.Failed: "FAIL"}
	operationTypes = map[books.ShareKind]string{books.Sharing: "transfer", books.Returning: "transfer_refund", books.Releasing: "finish"}
)

// findShared returns a trade with its shares, releases and returns.
func (n tradeName) findShared(ctx context.Context, q db.Querier, r *request) (books.Payment, books.Shares, error) {
	p, err := n.find(ctx, q, r)
	if err != nil {
		return p, nil, err
	}
	all, err := books.SharesOf(ctx, q, p)
	return p, all, err
}

type settleName struct {
	SettleNo     string `json:"settle_no"`
	OutRequestNo string `json:"out_request_no"`
	TradeNo      string `json:"trade_no"`
}

// find returns the lines of a call, followed by their returns.
func (n settleName) find(ctx context.Context, q db.Querier, r *request) (books.Shares, error) {
	if n.SettleNo != "" {
		return books.FindShares(ctx, q, r.app.SellerID, "", n.SettleNo)
	}
	if n.OutRequestNo == "" || n.TradeNo == "" {
		return nil, badParam("settle_no is needed, or out_request_no with trade_no")
	}
	_, all, err := tradeName{TradeNo: n.TradeNo}.findShared(ctx, q, r)
	return all.Where(func(s books.Share) bool { return cmp.Or(s.ShareNumber, s.Number) == n.OutRequestNo }), err
}

type settleQueryReply struct {
	result
	OutRequestNo string          `json:"out_request_no"`
	OperationDt  string          `json:"operation_dt"`
	Details      []royaltyDetail `json:"royalty_detail_list,omitempty"`
}

type royaltyDetail struct {
	OperationType string `json:"operation_type"`
	ExecuteDt     string `json:"execute_dt,omitempty"`
	TransOut      string `json:"trans_out"`
	TransOutType  string `json:"trans_out_type"`
	TransIn       string `json:"trans_in"`
	TransInType   string `json:"trans_in_type"`
	Amount        string `json:"amount"`
	State         string `json:"state"`
	DetailID      string `json:"detail_id"`
	ErrorCode     string `json:"error_code,omitempty"`
}

func (s *Server) querySettle(ctx context.Context, r *request, in settleName) (reply settleQueryReply, err error) {
	err = s.books.Change(ctx, func(tx *books.Tx) error {
		lines, err := in.find(ctx, tx, r)
		if err != nil {
			return err
		}
		if len(lines) == 0 {
			return errNoSettle
		}
		err = tx.ApplyOutcomes(ctx, lines)
		reply = settleQueryReply{result: success, OutRequestNo: lines[0].Number, OperationDt: stamp(lines[0].CreatedAt)}
		for _, line := range lines {
			// Alipay publishes no line for a release, so there is one only to show a fault.
			if line.Kind != books.Releasing || line.Status != books.Succeeded {
				reply.Details = append(reply.Details, describeRoyalty(line))
			}
		}
		return err
	})
	return reply, err
}

func describeRoyalty(s books.Share) royaltyDetail {
	d := royaltyDetail{
		OperationType: operationTypes[s.Kind], ExecuteDt: stamp(s.FinishedAt), TransOut: s.Merchant, TransOutType: byUserID,
		TransIn: s.Receiver, TransInType: s.ReceiverType, Amount: s.Amount.Yuan(), State: royaltyStates[s.Status],
		DetailID: s.ChannelNumber, ErrorCode: s.Reason,
	}
	if s.Kind == books.Returning {
		d.TransOut, d.TransOutType, d.TransIn, d.TransInType = d.TransIn, d.TransInType, d.TransOut, d.TransOutType
	}
	return d
}

type unsettledReply struct {
	result
	UnsettledAmount string `json:"unsettled_amount"`
}

func (s *Server) queryUnsettled(ctx context.Context, r *request, in settleName) (unsettledReply, error) {
	if in.TradeNo == "" {
		return unsettledReply{}, badParam("trade_no is needed")
	}
	p, err := tradeName{TradeNo: in.TradeNo}.find(ctx, s.books, r)
	return unsettledReply{success, p.Frozen.Yuan()}, err
}

type rateReply struct {
	result
	UserID   string `json:"user_id"`
	MaxRatio string `json:"max_ratio"` // whole percent, rounded down
}

func (s *Server) queryRate(ctx context.Context, r *request, _ struct{}) (rateReply, error) {
	rules, err := s.books.Rules(ctx)
	return rateReply{success, r.app.SellerID, strconv.Itoa(int(rules.ShareCapBP / 100))}, err
}
