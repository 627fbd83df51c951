package alipay

import (
	"cmp"
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/inject"
)

// call describes a request to the script of faults.
func (s *Server) call(ctx context.Context, r *request, operation inject.Operation) (call inject.Call, err error) {
	in, _ := decode[struct { // bad content names nothing, and the handler refuses it
		settleName
		Payment  string `json:"out_trade_no"`
		Transfer string `json:"out_biz_no"`
		Bill     string `json:"bill_date"`
	}](r)
	call = inject.Call{Channel: channel.Alipay, Number: cmp.Or(in.OutRequestNo, in.Transfer, in.Payment, in.Bill), PaymentNumber: in.Payment}
	if bind, _ := decode[bindRequest](r); len(bind.Receivers) > 0 {
		call.Number = bind.Receivers[0].Account
	}
	if in.TradeNo+in.SettleNo != "" {
		call.PaymentNumber, err = s.books.SharedPaymentNumber(ctx, r.app.SellerID, in.TradeNo, "", in.SettleNo)
		if err != nil {
			return call, err
		}
	}
	call.Operation, err = s.operationOf(ctx, r, operation, call)
	return call, err
}

// operationOf tells releases from shares, and returns from refunds, for which Alipay has the same methods.
func (s *Server) operationOf(ctx context.Context, r *request, usual inject.Operation, call inject.Call) (inject.Operation, error) {
	switch usual {
	case inject.Share:
		in, _ := decode[settleRequest](r)
		return in.operation(), nil
	case inject.Refund:
		if in, _ := decode[refundRequest](r); in.returnsOnly() {
			return inject.ReturnShare, nil
		}
	case inject.QueryRefund:
		lines, err := books.FindShares(ctx, s.books, r.app.SellerID, call.Number, "")
		if len(lines.Of(books.Returning)) == 0 {
			return usual, err
		}
		if _, err := books.FindRefund(ctx, s.books, r.app.SellerID, call.Number, ""); err != nil {
			return inject.QueryReturn, db.OrMissing(err, nil)
		}
	default:
	}
	return usual, nil
}
