package app

import (
	"cmp"
	"context"
	"regexp"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/closing"
	"github.com/zhangfang-ledger/zhangfang/internal/accounting/correction"
	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/accounting/report"
	"github.com/zhangfang-ledger/zhangfang/internal/app/config"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/job"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/recovery"
)

func (a *App) wireAccountant(ctx context.Context, o Options) error {
	reports, err := a.DB.OpenReports(ctx, cmp.Or(o.Replica, o.Database))
	if err != nil {
		return err
	}
	if a.Reconciler, err = recon.Open(ctx, recon.Options{
		DB: a.DB, Directory: a.Directory, Ledger: a.Ledger, Wallets: a.Wallets, Payments: a.Payments, Orders: a.Orders,
		Discrepancies: a.Discrepancies, Accounts: a.reconciledAccounts(o.Config),
	}); err != nil {
		return err
	}
	a.Corrections = &correction.Service{DB: a.DB, Directory: a.Directory, Ledger: a.Ledger, Wallets: a.Wallets, Payments: a.Payments, Discrepancies: a.Discrepancies}
	a.Closer = &closing.Closer{DB: a.DB, Expected: a.Reconciler.Expected}
	a.Reporter = &report.Reporter{DB: reports, Directory: a.Directory, Clock: a.DB.Clock(), Subjects: o.Config.Subjects}
	return nil
}

// sandboxForeign lets a rehearsal have another system's orders.
const sandboxForeign = "^OTHER"

func (a *App) reconciledAccounts(settings config.Config) (accounts []recon.Account) {
	for i, m := range a.Payments.Merchants {
		account := recon.Account{Merchant: m, Bills: []channel.BillKind{channel.TradeBill, channel.FundsBill}}
		patterns, transfers := []string{sandboxForeign}, true
		if a.Sandbox != nil {
			keys := a.Sandbox.Credentials()
			account.MerchantID = map[string]string{"wechat": keys.WeChat.MerchantID, "wechat-partner": keys.WeChatPlatform.MerchantID, "alipay": keys.Alipay.SellerID}[m.Name]
		} else {
			own := settings.Merchants[i]
			account.MerchantID, account.From, patterns = own.MerchantID(), own.ReconcileFrom, own.ForeignOrders
			transfers = own.WeChat != nil && own.WeChat.Transfer.Scene != ""
		}
		// A merchant that makes no transfers may have no operation account, and so never that bill.
		if m.Channel == channel.WeChat && !m.Partner && transfers {
			account.Bills = append(account.Bills, channel.OperationBill)
		}
		for _, pattern := range patterns {
			account.Foreign = append(account.Foreign, regexp.MustCompile(pattern))
		}
		accounts = append(accounts, account)
	}
	return accounts
}

func (a *App) accountantJobs() []job.Job {
	return []job.Job{
		{
			Name: "reconcile", Description: "Fetches and checks the bills that are due, repairs lost callbacks, and compares the balances.",
			Every: 10 * time.Minute, Run: a.Reconciler.Reconcile,
		},
		{
			Name: "watch-recovery", Description: "Begins a recovery if the database has been replaced under the service, and reminds of those that are open.",
			Every: time.Minute, Due: func(ctx context.Context) (bool, error) { return recovery.NeedsWatching(ctx, a.DB) },
			Run: func(ctx context.Context) (int, error) { return recovery.Watch(ctx, a.DB, a.Directory, a.failovers) },
		},
		{
			Name: "close", Description: "Seals each day that is over, and stores its roll-ups.",
			Every: time.Minute, Due: a.Closer.Due, Run: a.Closer.Close,
		},
	}
}
