package books

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

const (
	// ReceiptTime is how long a receipt takes to make. WeChat says that it is usually under an hour.
	ReceiptTime = time.Minute
	receiptLife = 90 * Day
)

// TransferReceipt (电子回单) is a merchant's request for the receipt of a transfer.
type TransferReceipt struct {
	Number    string    `json:"number" doc:"The transfer's."`
	Merchant  string    `json:"merchant"`
	Outcome   Status    `json:"fate" db:"fate" enum:"succeeded,failed" doc:"What it is from ends_at."`
	Queries   int       `json:"queries" doc:"How often the merchant has asked how it stands."`
	CreatedAt time.Time `json:"created_at"`
	EndsAt    time.Time `json:"ends_at,omitzero" doc:"Left out while it is held."`
}

// StatusAt is Processing until the receipt has been made or has failed.
func (r TransferReceipt) StatusAt(now time.Time) Status {
	if r.EndsAt.IsZero() || now.Before(r.EndsAt) {
		return Processing
	}
	return r.Outcome
}

var selectTransferReceipt = db.Select[TransferReceipt]("sandbox_transfer_receipts")

// FindTransferReceipt returns the request for a transfer's receipt, or [db.ErrNoRows] if there is none or it has expired.
func (tx *Tx) FindTransferReceipt(ctx context.Context, merchant, number string) (TransferReceipt, error) {
	r, err := find[TransferReceipt](ctx, tx, selectTransferReceipt, merchant, number, "")
	if err != nil {
		return TransferReceipt{}, err
	}
	if tx.At.Sub(r.CreatedAt) > receiptLife {
		return TransferReceipt{}, db.ErrNoRows
	}
	return r, nil
}

// NamedTransferReceipt returns the request for the receipt of the transfer that a control names.
func NamedTransferReceipt(ctx context.Context, q db.Querier, name string) (TransferReceipt, error) {
	return named[TransferReceipt](ctx, q, selectTransferReceipt, "withdrawal receipt", name)
}

// SaveTransferReceipt stores a request, in the place of any earlier one for its transfer.
func (tx *Tx) SaveTransferReceipt(ctx context.Context, r TransferReceipt) error {
	_, err := tx.Exec(ctx, `DELETE FROM sandbox_transfer_receipts WHERE number = $1 AND merchant = $2`, r.Number, r.Merchant)
	if err != nil {
		return fmt.Errorf("replace the receipt of transfer %s: %w", r.Number, err)
	}
	return db.Insert(ctx, tx.Tx, "sandbox_transfer_receipts", r)
}
