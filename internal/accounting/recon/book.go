package recon

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// purpose is why a bill changes a clearing account although no record here does.
type purpose string

const (
	forFees    purpose = "fees"
	forCoupons purpose = "coupons" // that the merchant bears
	forBank    purpose = "bank"
	forOpening purpose = "opening"
)

var remarks = map[purpose]string{forFees: "渠道手续费", forCoupons: "商家承担的优惠", forBank: "充值与提现", forOpening: "期初余额"}

type postingKey struct {
	Clearing string
	Purpose  purpose
}

// billPosting is one transaction that a bill has posted. Its amount is what it added to the clearing account.
type billPosting struct {
	postingKey
	ID        int64
	BillID    int64
	Amount    money.Fen
	CreatedAt time.Time
}

// book brings what a bill has posted for some purposes to the amounts wanted, by posting the differences.
// The caller has locked the run.
func (r *Reconciler) book(
	ctx context.Context, tx *db.Tx, a Account, run Reconciliation, b Bill, wanted map[postingKey]money.Fen, purposes ...purpose,
) error {
	earlier, err := db.All[billPosting](ctx, tx, db.Select[billPosting]("bill_postings")+" WHERE bill_id = $1", b.ID)
	if err != nil {
		return fmt.Errorf("load the bill's postings: %w", err)
	}
	rows := leftToPost(wanted, earlier, purposes)
	postings := make([]ledger.Posting, len(rows))
	for i, row := range rows {
		counterpart, err := r.counterpart(ctx, tx, a, row.Purpose)
		if err != nil {
			return fmt.Errorf("open the account for %s: %w", row.Purpose, err)
		}
		postings[i] = ledger.Posting{
			Cause:       fmt.Sprint(run.Number, b.Kind, len(earlier)+i),
			Transaction: row.transaction(a, run, counterpart),
		}
	}
	if err := r.Ledger.Post(ctx, tx, postings...); err != nil {
		return fmt.Errorf("post the bill: %w", err)
	}
	for i, p := range postings {
		posted, err := ledger.FindTransaction(ctx, tx, "", r.Ledger.PostingNumber(p.Cause))
		if err != nil {
			return fmt.Errorf("load the bill's new transaction: %w", err)
		}
		rows[i].ID = posted.ID
		rows[i].BillID = b.ID
		rows[i].CreatedAt = posted.CreatedAt
	}
	if err := db.Insert(ctx, tx, "bill_postings", rows...); err != nil {
		return fmt.Errorf("save the bill's postings: %w", err)
	}
	return nil
}

// leftToPost returns the amounts wanted less those posted earlier for the same purposes, in a fixed order and without zeros.
func leftToPost(wanted map[postingKey]money.Fen, earlier []billPosting, purposes []purpose) []billPosting {
	amounts := map[postingKey]money.Fen{}
	maps.Copy(amounts, wanted)
	for _, p := range earlier {
		if slices.Contains(purposes, p.Purpose) {
			amounts[p.postingKey] -= p.Amount
		}
	}
	var left []billPosting
	for key, amount := range amounts {
		if amount != 0 {
			left = append(left, billPosting{postingKey: key, Amount: amount})
		}
	}
	slices.SortFunc(left, func(a, b billPosting) int {
		return cmp.Or(cmp.Compare(a.Clearing, b.Clearing), cmp.Compare(a.Purpose, b.Purpose))
	})
	return left
}

// transaction debits the clearing account if the amount is positive, and credits it otherwise.
func (p billPosting) transaction(a Account, run Reconciliation, counterpart string) ledger.Transaction {
	t := ledger.Transaction{
		Reference: a.Name + " " + run.Day,
		Kind:      ledger.ChannelFlow,
		From:      p.Clearing,
		To:        counterpart,
		Amount:    p.Amount.Abs(),
		Source:    run.Number,
		Remark:    remarks[p.Purpose],
		Actor:     jobActor,
	}
	if p.Amount < 0 {
		t.From, t.To = t.To, t.From
	}
	if p.Purpose == forOpening {
		t.Kind = ledger.Opening
	}
	return t
}

// counterpart returns the account that takes the other side of a posting to the clearing account.
func (r *Reconciler) counterpart(ctx context.Context, tx *db.Tx, a Account, p purpose) (string, error) {
	switch p {
	case forFees:
		return r.Ledger.Platform.ChannelFees, nil
	case forCoupons:
		return r.Ledger.Platform.Marketing, nil
	case forBank:
		return r.Ledger.PlatformAccount(ctx, tx, "bank:"+a.Name, ledger.Clearing, ledger.Yuan)
	default:
		return r.Ledger.PlatformAccount(ctx, tx, "opening", ledger.Equity, ledger.Yuan)
	}
}
