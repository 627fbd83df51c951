package payment

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// paymentCallback is a payment's callback that waits for a shared commit.
type paymentCallback struct {
	result   channel.PaymentResult
	merchant Merchant
	actor    string
}

// callbackAction is what a callback does to its payment.
type callbackAction int

const (
	ignoreCallback callbackAction = iota
	bookPayment
	queryNow
)

// actionOnCallback believes a callback that reports success. It takes any other ending only as a
// reason to query, because callbacks come in any order: Alipay's "closed" can arrive before its "paid".
func (p *Payment) actionOnCallback(reported channel.State) callbackAction {
	switch {
	case p.Status == Succeeded:
		return ignoreCallback
	case reported == channel.Succeeded:
		return bookPayment
	case p.open() && reported != channel.Pending:
		return queryNow
	}
	return ignoreCallback
}

// applyPaymentCallbacks applies a batch of callbacks in one transaction. It is the body of a [db.Group],
// which wants one result for each request, so it returns an empty one for each callback.
func (s *Service) applyPaymentCallbacks(ctx context.Context, tx *db.Tx, callbacks []paymentCallback) ([]struct{}, error) {
	numbers := make([]string, len(callbacks))
	for i, callback := range callbacks {
		numbers[i] = callback.result.Number
	}
	stored, err := payments.lockAll(ctx, tx, numbers...)
	if err != nil {
		return nil, err
	}
	// The work is done on copies, because saving compares each payment with what was read.
	locked := make(map[string]*Payment, len(stored))
	for _, p := range stored {
		locked[p.Number] = &p
	}
	paid, err := s.logAndClassifyCallbacks(ctx, tx, callbacks, locked)
	if err != nil {
		return nil, err
	}
	if err := s.bookPayments(ctx, tx, paid...); err != nil {
		return nil, err
	}
	for _, before := range stored {
		if err := payments.save(ctx, tx, before, locked[before.Number]); err != nil {
			return nil, err
		}
	}
	return make([]struct{}, len(callbacks)), nil
}

// logAndClassifyCallbacks logs each callback, brings forward the queries that they call for, and returns the payments to book.
func (s *Service) logAndClassifyCallbacks(
	ctx context.Context, tx *db.Tx, callbacks []paymentCallback, locked map[string]*Payment,
) ([]PaidPayment, error) {
	var paid []PaidPayment
	paidInBatch := map[*Payment]bool{} // one batch may hold the same callback twice
	for _, callback := range callbacks {
		result := callback.result
		p := locked[result.Number]
		known := p != nil && p.MerchantAccount == callback.merchant.Name && p.SubMerchant == result.SubMerchant
		action := ignoreCallback
		if known && !paidInBatch[p] {
			action = p.actionOnCallback(result.State)
		}
		switch action {
		case bookPayment:
			paid = append(paid, newPaidPayment(p, result, callback.actor))
			paidInBatch[p] = true
		case queryNow:
			p.NextQueryAt = earlier(p.NextQueryAt, tx.Now())
		case ignoreCallback:
		}
		err := s.logCallback(ctx, tx, callbackEntry{
			merchant:   callback.merchant,
			recordType: discrepancy.Payment,
			number:     result.Number,
			theirs:     channelSide(result.State, result.Amount, result.ChannelNumber),
			known:      known,
			applied:    action == bookPayment,
		})
		if err != nil {
			return nil, err
		}
	}
	return paid, nil
}
