// Package alert keeps what an operator should be told of. An alert is committed together with its cause, and is raised only once.
// An [Outbox] then sends it to WeCom robots and webhooks.
package alert

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// Kind says what an alert is about.
type Kind string

// The kinds of alert.
const (
	PayoutChanged      Kind = "payout_changed"
	PayoutStuck        Kind = "payout_stuck"
	RefundRedirected   Kind = "refund_redirected"
	ConsentProblem     Kind = "consent_problem"
	ReceiptProblem     Kind = "receipt_problem"
	CancellationStuck  Kind = "cancellation_stuck"
	SettlementFailed   Kind = "sheet_failed"
	SettlementBlocked  Kind = "sheet_blocked"
	DeadlineNear       Kind = "deadline_near"
	DeadlineMissed     Kind = "deadline_missed"
	Unshipped          Kind = "unshipped"
	ShippingReport     Kind = "shipping_report"
	BuyerComplaint     Kind = "buyer_complaint"
	EnrolmentStuck     Kind = "enrolment_stuck"
	EnrolmentRejected  Kind = "enrolment_rejected"
	SubMerchantCheck   Kind = "sub_merchant_check"
	AdvanceRefused     Kind = "advance_refused"
	AdvanceUnrecovered Kind = "advance_unrecovered"
	UnknownReturn      Kind = "unknown_return"
	HeldDiffers        Kind = "held_differs"
	BillLate           Kind = "bill_late"
	BillUnreadable     Kind = "bill_unreadable"
	FeeAccountLow      Kind = "fee_account_low"
	FeeAccountSetting  Kind = "fee_account_setting"
	MissingRate        Kind = "missing_rate"
	NetworkRefused     Kind = "network_refused"
	CommissionFrozen   Kind = "commission_frozen"
	VerifyFailed       Kind = "verify_failed"
	PayoutsPaused      Kind = "payouts_paused"
	Test               Kind = "test"
	PaymentsOverdue    Kind = "payments_overdue"
	WebhookFailing     Kind = "webhook_failing"
	RabbitMQFailing    Kind = "rabbitmq_failing"
	SecretUnreadable   Kind = "secret_unreadable"
	AccessGranted      Kind = "access_granted"
	ReloadFailed       Kind = "reload_failed"
	UnknownCode        Kind = "unknown_code"

	SupplierWithdrawalFailed     Kind = "supplier_withdrawal_failed"
	SupplierWithdrawalReturned   Kind = "supplier_withdrawal_returned"
	SupplierWithdrawalUnexpected Kind = "supplier_withdrawal_unexpected"

	SuppliersUnchecked Kind = "suppliers_unchecked"
)

// Kinds lists every kind.
var Kinds = []Kind{
	PaymentsOverdue, PayoutChanged, PayoutStuck, RefundRedirected, SettlementFailed, SettlementBlocked, DeadlineNear, DeadlineMissed,
	EnrolmentStuck, EnrolmentRejected, SubMerchantCheck,
	ConsentProblem, ReceiptProblem,
	Unshipped, ShippingReport, BuyerComplaint,
	AdvanceRefused, AdvanceUnrecovered,
	UnknownReturn, HeldDiffers, BillLate, BillUnreadable, FeeAccountLow, FeeAccountSetting, MissingRate, NetworkRefused, CommissionFrozen,
	SupplierWithdrawalFailed, SupplierWithdrawalReturned, SupplierWithdrawalUnexpected,
	SuppliersUnchecked, CancellationStuck, VerifyFailed, PayoutsPaused,
	WebhookFailing, RabbitMQFailing, SecretUnreadable, AccessGranted, ReloadFailed, UnknownCode, Test,
}

// Installation is the Application of an alert that is about no one application.
const Installation = ""

// Alert (告警) is one thing that needs attention.
type Alert struct {
	ID          int64         `json:"-" db:"-"`
	DedupKey    string        `json:"-" db:"occasion"` // tells apart alerts of one kind about one subject; may be empty
	Application string        `json:"application" doc:"Empty if it is about the whole installation." example:"shop"`
	Kind        Kind          `json:"kind" example:"sheet_failed"`
	Subject     string        `json:"subject" doc:"The number of the record that it is about."`
	Message     reason.Reason `json:"message"`
	CreatedAt   time.Time     `json:"created_at"`
}

// In returns a with its message worded in one language, ready to be sent as JSON.
func (a Alert) In(l reason.Language) Alert {
	a.Message = reason.Text(a.Message.In(l))
	return a
}

// Raise records an alert, unless one with the same kind, subject and DedupKey has been recorded before.
func Raise(ctx context.Context, tx *db.Tx, a Alert) error {
	a.DedupKey = string(a.Kind) + " " + a.Subject + " " + a.DedupKey
	a.CreatedAt = tx.Now()
	if err := db.InsertNew(ctx, tx, "alerts", a); err != nil {
		return fmt.Errorf("raise a %s alert: %w", a.Kind, err)
	}
	return nil
}

// Filter narrows a list of alerts.
type Filter struct {
	Kind    Kind   `query:"kind" enum:"payments_overdue,payout_changed,payout_stuck,refund_redirected,consent_problem,receipt_problem,cancellation_stuck,supplier_withdrawal_failed,supplier_withdrawal_returned,supplier_withdrawal_unexpected,sheet_failed,sheet_blocked,deadline_near,deadline_missed,unshipped,shipping_report,buyer_complaint,enrolment_stuck,enrolment_rejected,sub_merchant_check,advance_refused,advance_unrecovered,unknown_return,held_differs,bill_late,bill_unreadable,suppliers_unchecked,fee_account_low,fee_account_setting,missing_rate,network_refused,commission_frozen,verify_failed,payouts_paused,webhook_failing,rabbitmq_failing,secret_unreadable,access_granted,reload_failed,unknown_code,test"`
	Subject string `query:"subject"`
}

var selectAlerts = "SELECT id, " + db.Columns[Alert]("alerts") + " FROM alerts"

// List lists the alerts of some applications.
func List(ctx context.Context, q db.Querier, applications []string, f Filter, paging db.Paging) (db.Page[Alert], error) {
	filter := db.Filter{}.And("application = ANY(?)", applications).If("kind = ?", f.Kind).If("subject = ?", f.Subject)
	return db.Listing[Alert]{
		Select: selectAlerts, Time: "created_at", ID: "id",
		Position: func(a Alert) (time.Time, int64) { return a.CreatedAt, a.ID },
	}.Page(ctx, q, filter, paging)
}
