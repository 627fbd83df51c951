package sandbox

import (
	"cmp"
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/inject"
)

// The operations on consents and receipts.
const (
	OpRequestConsent  = inject.RequestConsent
	OpQueryConsent    = inject.QueryConsent
	OpCloseConsent    = inject.CloseConsent
	OpRequestReceipt  = inject.RequestReceipt
	OpQueryReceipt    = inject.QueryReceipt
	OpDownloadReceipt = inject.DownloadReceipt
)

func (s *Sandbox) registerPayees(api huma.API) {
	route(api, http.MethodGet, "/consents/{number}", "get-consent", "Read WeChat's record of a standing consent", reading(s.Consent))
	route(api, http.MethodPost, "/consents/{number}/resolve", "resolve-consent", "Give or close a standing consent as the payee", delivering(s.ResolveConsent))
	route(api, http.MethodGet, "/transfers/{number}/receipt", "get-transfer-receipt", "Read WeChat's record of the request for a receipt", reading(s.TransferReceipt))
	route(api, http.MethodPost, "/transfers/{number}/receipt/finish", "finish-transfer-receipt", "Let a receipt be ready now", reading(s.FinishTransferReceipt))
}

// Consent reads a standing consent from WeChat's books.
func (s *Sandbox) Consent(ctx context.Context, number string) (books.Consent, error) {
	return books.NamedConsent(ctx, s.books, number)
}

// ConsentDecision says what becomes of a standing consent. The zero value is the payee's agreement.
type ConsentDecision struct {
	Sending
	Status Status `json:"status,omitempty" enum:"succeeded,closed,expired" example:"succeeded" doc:"succeeded if left out. closed ends one that is in force, and expired one that waits."`
	Reason string `json:"reason,omitempty" enum:"USER_CLOSE,TRANSFER_RISK,USER_ACCOUNT_ABNORMAL" doc:"For closed. USER_CLOSE if left out; the others have no callback."`
}

// ResolveConsent plays the payee or WeChat itself, and returns after the callbacks have been answered.
func (s *Sandbox) ResolveConsent(ctx context.Context, number string, decision ConsentDecision) ([]Delivery, error) {
	status := cmp.Or(decision.Status, Succeeded)
	return s.notifier.Raise(ctx, decision.Sending, func(tx *books.Tx) (Callback, error) {
		c, err := books.NamedConsent(ctx, tx, number)
		switch {
		case err != nil:
			return Callback{}, err
		case status == Succeeded && c.Status == Waiting:
			return tx.GiveConsent(ctx, &c)
		case status == Expired && c.Status == Waiting:
			return tx.CloseConsent(ctx, &c, books.ConsentOverdue)
		case status == Closed && c.Status == Succeeded:
			return tx.CloseConsent(ctx, &c, cmp.Or(decision.Reason, books.ClosedByUser))
		}
		return Callback{}, fault.Refuse("wrong_status", consentCannotBecome.With(reason.Text(c.Number), reason.Term(c.Status), reason.Term(status)))
	})
}
