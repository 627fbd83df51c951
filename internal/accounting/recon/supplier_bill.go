package recon

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
)

// subFundsBill is the optionalKind of the sub-merchants' fund-flow bill (二级商户资金账单).
type subFundsBill struct{}

// seesSubMerchantsMoney is true for a 收付通 platform. WeChat shows an ordinary service provider none of it.
func (a Account) seesSubMerchantsMoney() bool {
	client, ok := a.Client.(channel.Withdrawer)
	return ok && client.WithdrawsForSubMerchants()
}

// appliesOn is true for a 收付通 platform from the day on which its first supplier has a sub-merchant.
func (subFundsBill) appliesOn(ctx context.Context, q db.Querier, a Account, startsAt time.Time) (bool, error) {
	if !a.seesSubMerchantsMoney() {
		return false, nil
	}
	found, err := db.One[bool](ctx, q,
		`SELECT EXISTS (SELECT 1 FROM leader_sub_merchants WHERE merchant_account = ANY($1) AND named_at < $2)`, a.names(), startsAt.Add(day))
	if err != nil {
		return false, fmt.Errorf("look for sub-merchants of %s: %w", a.Name, err)
	}
	return found, nil
}

func (subFundsBill) isExpected(ctx context.Context, q db.Querier, a Account, run Reconciliation) (bool, error) {
	found, err := db.One[bool](ctx, q, "SELECT EXISTS (SELECT 1 FROM ("+payments.bookedQuery()+") b WHERE moved_at > $4 AND moved_at < $5)",
		a.Name, run.StartsAt, run.endsAt(), run.StartsAt.Add(nearMidnight), run.endsAt().Add(-nearMidnight))
	if err != nil {
		return false, fmt.Errorf("look for payments of %s: %w", run.Day, err)
	}
	return found, nil
}

func (subFundsBill) newComparison(c *billCheck) comparison { return subFundsReading{c} }

// names returns the account's name, and those of the accounts that were merged into it.
func (a Account) names() []string { return append([]string{a.Name}, a.Merged...) }

// subFundsReading only makes sure that the file can be read, and is of its day. Matching it needs the day's other
// bills and the days before, so checkSuppliers does that afterwards, and holds no lock that the platform's own bills need.
type subFundsReading struct{ *billCheck }

func (subFundsReading) load(context.Context) error      { return nil }
func (subFundsReading) finish(context.Context) error    { return nil }
func (subFundsReading) saveLines(context.Context) error { return nil }

func (c subFundsReading) readFile(ctx context.Context, f *billFile) error {
	funds, err := bill.ReadSubFunds(ctx, tabular.Source{Reader: f.reader()}, func(l bill.SubFlow) error {
		c.noteTime(l.Time)
		return nil
	})
	if err != nil {
		return fmt.Errorf("read the file: %w", err)
	}
	if err := c.checkHeading(f, funds.Heading); err != nil {
		return err
	}
	c.bill.Summary.Lines = funds.Count()
	c.bill.Summary.In = funds.In.Amount
	c.bill.Summary.Out = funds.Out.Amount
	return c.checkSubMerchants(ctx, slices.Collect(maps.Keys(funds.SubAccounts)))
}

// checkSubMerchants refuses a file whose column of merchant numbers names the platform, and an upload that is another platform's.
func (c subFundsReading) checkSubMerchants(ctx context.Context, subMerchants []string) error {
	if slices.Equal(subMerchants, []string{c.account.MerchantID}) {
		return c.refuseFile(namesOnlyPlatform.With(reason.Text(c.account.MerchantID)))
	}
	if c.action != billUploaded || len(subMerchants) == 0 {
		return nil
	}
	known, err := db.One[bool](ctx, c.DB,
		`SELECT EXISTS (SELECT 1 FROM leader_sub_merchants WHERE sub_merchant = ANY($1) AND merchant_account = ANY($2))`, subMerchants, c.account.names())
	if err != nil {
		return fmt.Errorf("look for the bill's sub-merchants: %w", err)
	}
	if !known {
		return c.refuseFile(ofOtherPlatform.With(reason.Text(c.account.Name)))
	}
	return nil
}
