// Package web holds what the API and the console both use.
package web

import (
	"log/slog"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/closing"
	"github.com/zhangfang-ledger/zhangfang/internal/accounting/correction"
	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/accounting/report"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/job"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/enrolment"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/supplier"
)

// Services are what routes and pages call.
type Services struct {
	DB            *db.DB
	Log           *slog.Logger
	Directory     *idempotency.Directory
	Ledger        *ledger.Ledger
	Wallets       *wallet.Service
	Payments      *payment.Service
	Discrepancies *discrepancy.Queue
	Leaders       *leader.Service
	Enrolments    *enrolment.Service
	Orders        *order.Service
	Debts         *debt.Service
	Suppliers     *supplier.Service
	Rebates       *rebate.Service
	Reconciler    *recon.Reconciler
	Corrections   *correction.Service
	Closer        *closing.Closer
	Reporter      *report.Reporter
	Jobs          *job.Runner
	Events        *event.Service
	Links         *Links

	AlertLanguage reason.Language // for a caller who asks for none
}
