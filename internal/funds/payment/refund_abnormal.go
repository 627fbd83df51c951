package payment

import (
	"cmp"
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// heldByMerchantKey is the DedupKey of the discrepancy for a refund that went to the merchant, if the refund has no open one.
const heldByMerchantKey = "held by the merchant"

// endRedirectionsOf ends the open redirection of a locked refund that has just succeeded or failed.
// It returns the one that delivered the money, or nil.
func endRedirectionsOf(ctx context.Context, tx *db.Tx, r *Refund, result channel.RefundResult) (*Redirection, error) {
	if r.Status != Abnormal {
		return nil, nil
	}
	before, err := redirectionsOf(ctx, tx, r.Number)
	if err != nil {
		return nil, err
	}
	var delivered *Redirection
	for i, after := range endRedirections(before, result) {
		if after.Status == before[i].Status {
			continue
		}
		if err := saveRedirection(ctx, tx, before[i], &after); err != nil {
			return nil, err
		}
		if after.Status == RedirectionSucceeded {
			delivered = &after
		}
	}
	return delivered, nil
}

// noteDelivery records whether a refund that has succeeded reached its payer. It comes before the refund is posted.
// A merchant can have WeChat pay abnormal refunds to it at once (异常退款默认退商户), so any refund may have gone to the merchant.
func (s *Service) noteDelivery(ctx context.Context, tx *db.Tx, r *Refund, result channel.RefundResult) error {
	redirection, err := endRedirectionsOf(ctx, tx, r, result)
	if err != nil {
		return err
	}
	redirectedToMerchant := redirection != nil && redirection.To == MerchantBank
	if r.Channel == channel.WeChat && (result.WentToMerchant() || redirectedToMerchant) {
		return s.noteHeldByMerchant(ctx, tx, r, result)
	}
	if r.Status != Abnormal {
		return nil
	}
	return s.repairDiscrepancies(ctx, tx, r.Number, refundArrived.With(), discrepancy.StatusMismatch)
}

// noteLateAccount takes in where a refund went, if the result that ended it did not say.
func (s *Service) noteLateAccount(ctx context.Context, tx *db.Tx, r *Refund, result channel.RefundResult) error {
	if r.Status != Succeeded || r.ReceivedBy != "" {
		return nil
	}
	r.ReceivedBy = result.ReceivedBy
	if r.Channel != channel.WeChat || !result.WentToMerchant() || r.Undelivered > 0 {
		return nil
	}
	return s.noteHeldByMerchant(ctx, tx, r, result)
}

// noteHeldByMerchant keeps a discrepancy open for a refund that went to the merchant's bank account, and tells operators.
func (s *Service) noteHeldByMerchant(ctx context.Context, tx *db.Tx, r *Refund, result channel.RefundResult) error {
	p, err := payments.byID(ctx, tx, r.PaymentID)
	if err != nil {
		return err
	}
	r.Undelivered = r.Amount
	r.HeldBy = cmp.Or(p.SubMerchant, r.MerchantAccount)

	cause := heldByMerchant(r.MerchantAccount, p.SubMerchant)
	d := refunds.newDiscrepancy(r.Header, discrepancy.StatusMismatch, channelSide(result.State, result.Amount, result.ChannelNumber), cause)
	d.Ours.Status = string(Succeeded)
	d.Theirs.Status = "paid_to_merchant"
	d.Owed = r.Amount
	if err := s.Discrepancies.Recast(ctx, tx, d, heldByMerchantKey); err != nil {
		return fmt.Errorf("note that refund %s went to the merchant: %w", r.Number, err)
	}
	return alert.Raise(ctx, tx, alert.Alert{
		Application: r.Application,
		Kind:        alert.PayoutStuck,
		Subject:     r.Number,
		DedupKey:    heldByMerchantKey,
		Message:     cause,
	})
}

// heldByMerchant says who holds a refund that went to the merchant, and how its discrepancy is closed.
func heldByMerchant(merchantAccount, subMerchant string) reason.Reason {
	if subMerchant != "" {
		return paidIntoBank.With(subMerchantsBank.With(reason.Text(subMerchant)))
	}
	return paidIntoBank.With(merchantsBank.With(reason.Text(merchantAccount)))
}
