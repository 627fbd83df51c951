package app

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/commission"
	"github.com/zhangfang-ledger/zhangfang/internal/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/groupbuy"
	"github.com/zhangfang-ledger/zhangfang/internal/leader"
)

func (a *App) wireGroupBuy(o Options) {
	settings := o.Config.Orders
	a.Roster = &leader.Roster{DB: a.DB, Directory: a.Directory, Ledger: a.Ledger, Partners: map[string]bool{}, AdmitWallet: groupbuy.AdmitWallet}
	for _, m := range a.Cashier.Merchants {
		a.Roster.Partners[m.Name] = m.Partner
	}
	if a.Sandbox != nil {
		a.Roster.Enrol = a.enrol
	}
	a.Debts = &debt.Register{DB: a.DB, Directory: a.Directory, Ledger: a.Ledger}
	a.Paymaster = &commission.Paymaster{
		DB: a.DB, Directory: a.Directory, Ledger: a.Ledger, Wallets: a.Wallets, Cashier: a.Cashier, Debts: a.Debts,
		Period: commission.Period(settings.SettleEvery), Serial: o.Serial, AllRefunded: groupbuy.MarkRefunded,
	}
	a.Shop = groupbuy.New(groupbuy.Options{
		DB: a.DB, Directory: a.Directory, Cashier: a.Cashier, Paymaster: a.Paymaster,
		ExpireAfter: settings.ExpireAfter.Duration, CompleteAfter: settings.CompleteAfter.Duration,
	})
	a.Cashier.Orders = a.Shop
}

// unfreeze first completes the orders that are due to, since their freeze may have run out too.
func (a *App) unfreeze(ctx context.Context) (int, error) {
	if _, err := a.Shop.AdvanceOrders(ctx); err != nil {
		return 0, err
	}
	return a.Paymaster.Unfreeze(ctx)
}
