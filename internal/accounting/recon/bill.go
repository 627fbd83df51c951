package recon

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// BillStatus is where a bill stands. One that has been checked can be checked again, with another file too.
type BillStatus string

// The statuses of a bill.
const (
	BillWaiting BillStatus = "waiting"
	BillEmpty   BillStatus = "empty" // there is none for that day
	BillChecked BillStatus = "checked"

	// Only an optional bill can have these.
	BillNotGranted BillStatus = "not_granted" // the channel refuses the merchant this kind of bill
	BillUnreadable BillStatus = "unreadable"  // its file is kept, and has a layout that we do not know
)

var billStates = db.Machine[BillStatus]{
	BillWaiting:    {BillEmpty, BillChecked, BillNotGranted, BillUnreadable},
	BillNotGranted: {BillEmpty, BillChecked, BillUnreadable},
	BillEmpty:      {BillChecked, BillUnreadable},
	BillUnreadable: {BillChecked},
}

// Bill (账单) is one of the files in which a channel lists what it did on one day, with what its last check found.
type Bill struct {
	ID               int64            `json:"-" db:"-"`
	ReconciliationID int64            `json:"-"`
	MerchantAccount  string           `json:"-"`
	Day              string           `json:"-"`
	Kind             channel.BillKind `json:"kind" enum:"trade,funds,operation,fees,sharing,sub_funds"`
	Status           BillStatus       `json:"status" enum:"waiting,empty,checked,not_granted,unreadable"`
	LastError        reason.Reason    `json:"last_error,omitzero" doc:"Why it is waiting, not granted or unreadable."`
	Hash             string           `json:"sha256,omitempty" doc:"Of the file as it came."`
	Extension        string           `json:"-"`
	Size             int64            `json:"size,omitempty"`
	Actor            string           `json:"actor,omitempty" doc:"Who brought it." example:"job:reconcile"`
	Summary          BillSummary      `json:"summary,omitzero"`
	CheckedAt        time.Time        `json:"checked_at,omitzero"`
	Replaced         []ReplacedBill   `json:"replaced,omitempty" db:"-" doc:"The other files that it has had. Each can be downloaded, and put back."`

	Parts                   `json:"-"` // what it adds to the balance comparison
	BeforeFirst             money.Fen  `json:"-"` // booked on this day, but listed in a bill from before the account's first day
	FirstRecord, LastRecord int64      `json:"-"` // the range of ids of the records that its check looked at, whichever bill lists them
	FailedRefunds           []string   `json:"-"` // the numbers of the refunds that a trade bill lists as failed
	Stale                   int        `json:"-"` // counts changes to what its check relied on; above 0, it is checked again
}

// BillSummary is what one bill holds.
type BillSummary struct {
	Lines        int        `json:"lines"`
	Day          DaySummary `json:"share" doc:"What it adds to the day's summary, as of its check."`
	In           money.Fen  `json:"in,omitempty"`
	Out          money.Fen  `json:"out,omitempty"`
	Bank         money.Fen  `json:"bank,omitempty" doc:"Top-ups less withdrawals to the bank."`
	Released     money.Fen  `json:"released,omitempty" doc:"What a sharing bill lists as released to suppliers. Its shares are out, and its returns in."`
	Matched      int        `json:"matched,omitempty" doc:"A sharing bill's shares and returns that agree with a record here. The day's summary leaves them out."`
	ForeignLines int        `json:"foreign_lines,omitempty" doc:"A sharing bill's lines that are other systems'."`
	Opening      *money.Fen `json:"opening,omitempty" doc:"A fund-flow bill's first balance."`
	Closing      *money.Fen `json:"closing,omitempty"`

	PaymentFees  money.Fen       `json:"payment_fees,omitempty" doc:"The fees of payments that a fund-flow bill takes, or that a trade bill expects to be taken from the payments themselves."`
	FeeAccount   FeeAccountParts `json:"fee_account,omitzero" doc:"What its lines' fees add to the comparison of the fee account's balance."`
	ToppedUpLate bool            `json:"topped_up_late,omitempty" doc:"The fee account was topped up in the day's last hour."`
}

// FeeAccountParts are the [Parts] of a fee account's balance. They have a type of their own because the API's Parts are an order's.
type FeeAccountParts Parts

var selectBills = "SELECT id, " + db.Columns[Bill]("bills") + " FROM bills"

// Bill returns the run's bill of a kind.
func (r Reconciliation) Bill(kind channel.BillKind) (Bill, error) {
	i := slices.IndexFunc(r.Bills, func(b Bill) bool { return b.Kind == kind })
	if i < 0 {
		return Bill{}, fault.New(fault.NotFound, "not_found", noSuchBill.With(reason.Text(r.MerchantAccount), BillTitle(kind)))
	}
	return r.Bills[i], nil
}

var billTitles = map[channel.BillKind]reason.Reason{
	channel.TradeBill:     tradeBill.With(),
	channel.FundsBill:     fundsBill.With(),
	channel.OperationBill: operationBill.With(),
	channel.FeesBill:      feesBill.With(),
	channel.SharingBill:   sharingBill.With(),
	channel.SubFundsBill:  subMerchantsBill.With(),
}

// BillTitle names a kind of bill. A kind that does not exist is named as it was given.
func BillTitle(kind channel.BillKind) reason.Reason {
	return cmp.Or(billTitles[kind], reason.Quoted(kind))
}

// isCompared reports whether the bill's lines, or its lack of any, have been compared with the books.
func (b Bill) isCompared() bool { return b.Status == BillChecked || b.Status == BillEmpty }

// FileName is what the bill's file is called when it is handed back.
func (b Bill) FileName() string {
	return fmt.Sprintf("%s-%s-%s%s", b.MerchantAccount, b.Day, b.Kind, b.Extension)
}
