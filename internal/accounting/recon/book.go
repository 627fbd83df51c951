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

type billPosting struct {
	postingKey
	ID        int64
	BillID    int64
	Amount    money.Fen
	CreatedAt time.Time
}

// book posts what it takes to bring a bill's postings for some purposes to the amounts wanted. The caller has locked the run.
func (r *Reconciler) book(ctx context.Context, tx *db.Tx, a Account, run Reconciliation, b Bill, wanted map[postingKey]money.Fen, purposes ...purpose) error {
	earlier, err := db.All[billPosting](ctx, tx, db.Select[billPosting]("bill_postings")+" WHERE bill_id = $1", b.ID)
	if err != nil {
		return err
	}
	for _, p := range earlier {
		if slices.Contains(purposes, p.Purpose) {
			wanted[p.postingKey] -= p.Amount
		}
	}
	var postings []ledger.Posting
	var rows []billPosting
	for _, key := range slices.SortedFunc(maps.Keys(wanted), func(k, l postingKey) int {
		return cmp.Or(cmp.Compare(k.Clearing, l.Clearing), cmp.Compare(k.Purpose, l.Purpose))
	}) {
		amount := wanted[key]
		if amount == 0 {
			continue
		}
		other, err := r.counterpart(ctx, tx, a, key.Purpose)
		if err != nil {
			return err
		}
		p := ledger.Posting{Cause: fmt.Sprint(run.Number, b.Kind, len(earlier)+len(postings)), Transaction: ledger.Transaction{
			Reference: a.Name + " " + run.Day, Kind: ledger.ChannelFlow, From: key.Clearing, To: other, Amount: amount.Abs(),
			Source: run.Number, Remark: remarks[key.Purpose], Actor: jobActor,
		}}
		if amount < 0 {
			p.From, p.To = p.To, p.From
		}
		if key.Purpose == forOpening {
			p.Kind = ledger.Opening
		}
		postings, rows = append(postings, p), append(rows, billPosting{postingKey: key, BillID: b.ID, Amount: amount})
	}
	if err := r.Ledger.Post(ctx, tx, postings...); err != nil {
		return err
	}
	for i, p := range postings {
		posted, err := ledger.FindTransaction(ctx, tx, "", r.Ledger.PostingNumber(p.Cause))
		if err != nil {
			return err
		}
		rows[i].ID, rows[i].CreatedAt = posted.ID, posted.CreatedAt
	}
	return db.Insert(ctx, tx, "bill_postings", rows...)
}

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
