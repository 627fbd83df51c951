package payment

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// Callback (回调) is a channel's verified message, as the table callbacks logs it.
type Callback struct {
	Subject         string // the number of the payment, refund or withdrawal
	MerchantAccount string
	State           channel.State
	Amount          money.Fen
	Applied         bool // the callback changed its record's status
	CreatedAt       time.Time
}

// Client returns the client that reads and answers a merchant account's callbacks.
func (s *Service) Client(merchantAccount string) (channel.Client, error) {
	m, ok := s.configuredMerchant(merchantAccount)
	if !ok {
		return nil, fault.Missing("merchant account", merchantAccount)
	}
	return m.Client, nil
}

// CountCallbacks says how many verified callbacks at a merchant account have named a number.
func (s *Service) CountCallbacks(ctx context.Context, merchantAccount, number string) (int, error) {
	count, err := db.One[int](ctx, s.DB, `SELECT COUNT(*) FROM callbacks WHERE subject = $1 AND merchant_account = $2`, number, merchantAccount)
	if err != nil {
		return 0, fmt.Errorf("count the callbacks of %s: %w", number, err)
	}
	return count, nil
}

// HandleCallback applies a verified callback. Once it returns nil, the channel need not send that callback again.
func (s *Service) HandleCallback(ctx context.Context, merchantAccount string, callback channel.Callback) error {
	m, err := s.Merchant(merchantAccount) // a reload may have removed it since the callback was read
	if err != nil {
		return err
	}
	actor := "channel:" + m.Name
	if callback.Payment != nil {
		_, err := s.paymentCallbacks.Do(ctx, paymentCallback{results: []channel.PaymentResult{*callback.Payment}, merchant: m, actor: actor})
		if err != nil {
			return fmt.Errorf("apply the callback of payment %s: %w", callback.Payment.Number, err)
		}
		return nil
	}
	if callback.Cart != nil {
		_, err := s.paymentCallbacks.Do(ctx, paymentCallback{cart: callback.Cart.Number, results: callback.Cart.Payments, merchant: m, actor: actor})
		if err != nil {
			return fmt.Errorf("apply the callback of cart %s: %w", callback.Cart.Number, err)
		}
		return nil
	}
	if callback.Refund != nil {
		return s.handleRefundCallback(ctx, m, *callback.Refund, actor)
	}
	err = s.DB.Write(ctx, func(tx *db.Tx) error {
		switch {
		case callback.Withdrawal != nil:
			return s.applySupplierCallback(ctx, tx, m, *callback.Withdrawal)
		case callback.Transfer != nil:
			return s.applyTransferCallback(ctx, tx, m, *callback.Transfer, actor)
		case callback.Consent != nil:
			return applyConsentCallback(ctx, tx, m, *callback.Consent)
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("apply a callback for %s: %w", merchantAccount, err)
	}
	return nil
}

func (s *Service) handleRefundCallback(ctx context.Context, m Merchant, result channel.RefundResult, actor string) error {
	entry := callbackEntry{
		merchant:   m,
		recordType: discrepancy.Refund,
		number:     result.Number,
		theirs:     channelSide(result.State, result.Amount, result.ChannelNumber),
	}
	var needsQuery bool
	err := s.DB.Write(ctx, func(tx *db.Tx) error {
		return applyOutflowCallback(ctx, s, tx, refunds, entry, func(r *Refund) (err error) {
			needsQuery, err = s.needsQuery(ctx, tx, m, r, result)
			if err != nil {
				return err
			}
			if !needsQuery {
				return s.applyRefundResult(ctx, tx, r, result, actor)
			}
			r.ReceivedBy = result.ReceivedBy // the query need not say
			r.NextQueryAt = tx.Now()         // for the sweep, if the query below brings no answer
			return nil
		})
	})
	if err != nil {
		return fmt.Errorf("apply the callback of refund %s: %w", result.Number, err)
	}
	if needsQuery {
		_, err = s.QueryChannel(ctx, discrepancy.Refund, result.Number, actor)
	}
	return err
}

func (s *Service) applyTransferCallback(ctx context.Context, tx *db.Tx, m Merchant, result channel.TransferResult, actor string) error {
	entry := callbackEntry{
		merchant:   m,
		recordType: discrepancy.Withdrawal,
		number:     result.Number,
		theirs:     channelSide(result.State, result.Amount, result.ChannelNumber),
	}
	return applyOutflowCallback(ctx, s, tx, withdrawals, entry, func(w *Withdrawal) error {
		return s.applyTransferResult(ctx, tx, w, result, actor)
	})
}

// applyOutflowCallback applies a callback to its refund or withdrawal, and logs it.
func applyOutflowCallback[T any, P record[T]](
	ctx context.Context, s *Service, tx *db.Tx, t table[T, P], entry callbackEntry, apply func(P) error,
) error {
	found, err := t.lockAll(ctx, tx, entry.number)
	if err != nil {
		return err
	}
	entry.known = len(found) > 0 && P(&found[0]).header().MerchantAccount == entry.merchant.Name
	if entry.known {
		before := found[0]
		after := before
		if err := apply(&after); err != nil {
			return err
		}
		if err := t.save(ctx, tx, before, &after); err != nil {
			return err
		}
		entry.applied = P(&after).header().Status != P(&before).header().Status
	}
	return s.logCallback(ctx, tx, entry)
}

// callbackEntry is a callback together with what became of it.
type callbackEntry struct {
	merchant   Merchant
	recordType discrepancy.RecordType
	number     string
	theirs     *discrepancy.Side
	known      bool // we have the number at this merchant account; a record at another account does not count
	applied    bool
}

// logCallback logs a callback. If it reports that money moved under an unknown number, it also raises a discrepancy.
func (s *Service) logCallback(ctx context.Context, tx *db.Tx, entry callbackEntry) error {
	state := channel.State(entry.theirs.Status)
	expected := entry.known || discrepancy.IsOfLiveCheck(entry.recordType, entry.number, entry.theirs.Amount)
	if !expected && state == channel.Succeeded {
		d := discrepancy.Discrepancy{
			Kind:            discrepancy.ChannelOnly,
			Channel:         entry.merchant.Channel,
			MerchantAccount: entry.merchant.Name,
			RecordType:      entry.recordType,
			Record:          entry.number,
			Theirs:          entry.theirs,
			Cause:           unknownNumber,
		}
		if err := s.raiseDiscrepancy(ctx, tx, d); err != nil {
			return err
		}
	}
	err := db.Append(ctx, tx, "callbacks", Callback{
		Subject:         entry.number,
		MerchantAccount: entry.merchant.Name,
		State:           state,
		Amount:          entry.theirs.Amount,
		Applied:         entry.applied,
		CreatedAt:       tx.Now(),
	})
	if err != nil {
		return fmt.Errorf("log the callback of %s: %w", entry.number, err)
	}
	return nil
}
