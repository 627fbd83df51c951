package order

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// closedWalletKey is the DedupKey of the discrepancy for a wallet part that waits in suspense.
const closedWalletKey = "closed wallet"

var refundInSuspense = reason.Define("order.cause_refund_in_suspense",
	"Wallet {wallet} is closed, so its {amount} of refund {refund} is in suspense, and is still owed to the buyer. "+
		"Adjust it to another wallet of theirs, or to the bank account from which you have paid them.",
	"钱包 {wallet} 已销户，退款 {refund} 中应退回该钱包的 {amount} 已挂账，买家尚未收到。"+
		"请通过“调整挂账”转入买家的其他钱包；若已线下付给买家，则转入付款的银行账户。")

// ChannelRefundOf loads the refund at the channel that carries out an order's refund. It refuses one that has none.
func (s *Service) ChannelRefundOf(ctx context.Context, application, number string) (payment.Refund, error) {
	r, err := FindRefund(ctx, s.DB, application, number)
	if err != nil {
		return payment.Refund{}, err
	}
	if r.ChannelRefund == "" {
		return payment.Refund{}, fault.Refuse("wrong_status", notAtChannelYet.With(reason.Record(r.Number), reason.Term(r.Status))).About(r.Number)
	}
	return s.Payments.FindRefund(ctx, application, r.ChannelRefund)
}

// noteUndelivered records what does not reach the buyer of a refund that is about to succeed, so that its events say so.
// If the wallet that paid a part has been closed, that part goes to suspense (挂账), and a discrepancy stays open until it is paid out.
func (s *Service) noteUndelivered(ctx context.Context, tx *db.Tx, f *orderFunds, r *OrderRefund) error {
	if r.ToWallet > 0 {
		account, err := ledger.FindAccount(ctx, tx, f.Application, f.Wallet)
		if err != nil {
			return fmt.Errorf("load the wallet that paid a part of order %s: %w", f.OrderNumber, err)
		}
		r.walletClosed = account.Status == ledger.Closed
	}
	if r.walletClosed {
		r.Undelivered += r.ToWallet
		if err := s.reportClosedWallet(ctx, tx, f, r); err != nil {
			return err
		}
	}
	f.Undelivered += r.Undelivered
	return nil
}

func (s *Service) reportClosedWallet(ctx context.Context, tx *db.Tx, f *orderFunds, r *OrderRefund) error {
	cause := refundInSuspense.With(reason.Record(f.Wallet), reason.Yuan(r.ToWallet), reason.Record(r.Number))
	err := s.Payments.Discrepancies.Raise(ctx, tx, discrepancy.Discrepancy{
		Kind:            discrepancy.StatusMismatch,
		Channel:         f.Funding.Channel,
		MerchantAccount: f.Funding.MerchantAccount,
		RecordType:      discrepancy.Refund,
		Record:          r.Number,
		Ours:            &discrepancy.Side{Status: "account_closed", Amount: r.ToWallet, Number: r.Number},
		Owed:            r.ToWallet,
		InSuspense:      true,
		DedupKey:        closedWalletKey,
		Cause:           cause,
	})
	if err != nil {
		return fmt.Errorf("raise a discrepancy about refund %s: %w", r.Number, err)
	}
	return warnOfStuck(ctx, tx, f, r.Number+" wallet", cause)
}
