package recon

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// WeChat's bills do not state their day, and its fund-flow bills name no merchant. A download is right because of
// how it was asked for. This file works out from its lines whether an upload is of the account and day that it is given for.

// sampleSize bounds each list in a sample.
const sampleSize = 1000

// sample is what a file's lines say of whose bill it is, and of which day.
type sample struct {
	lineOfDay bool     // a line's time is within the bill's day
	payments  bool     // a trade bill has a payment, whose time is always of its day
	numbers   []string // numbers that look like those of our payments, refunds and withdrawals
	shareKeys []string // numbers by which shares can be found
	flows     []flowKey
}

// flowKey is what a fund-flow line keeps through any re-saving.
type flowKey struct {
	channelNo string
	amount    money.Fen
}

var billedCollections = []idempotency.Collection{
	idempotency.Payments, idempotency.PaymentRefunds, idempotency.SystemRefunds, idempotency.Withdrawals,
}

func (s *sample) addNumber(number string) {
	ours := slices.ContainsFunc(billedCollections, func(c idempotency.Collection) bool { return c.Has(number) })
	if ours && len(s.numbers) < sampleSize {
		s.numbers = append(s.numbers, number)
	}
}

func (s *sample) addFlow(f bill.Flow) {
	if len(s.flows) < sampleSize {
		s.flows = append(s.flows, flowKey{f.ChannelNo, f.Amount})
	}
	switch f.Purpose {
	case bill.ForTrade, bill.ForRefund, bill.ForTransfer:
		s.addNumber(f.Number)
	case bill.ForShare, bill.ForReturn, bill.ForSubsidy:
		if len(s.shareKeys) < sampleSize {
			s.shareKeys = append(s.shareKeys, f.Number, f.ChannelNo)
		}
	default:
	}
}

// alipayYuanAccount follows the PID in the account number on Alipay's bills.
const alipayYuanAccount = "0156"

// hasNumber reports whether a merchant number on a bill is this account's.
func (a Account) hasNumber(number string) bool {
	if number == a.MerchantID {
		return true
	}
	return a.Channel == channel.Alipay && number == a.MerchantID+alipayYuanAccount
}

// paysPlatformAt reports whether the account sends the platform's shares to a merchant number. The platform's own account sends none.
func (a Account) paysPlatformAt(merchantID string) bool {
	return a.PlatformReceiver != nil && a.PlatformReceiver.Account == merchantID
}

func (c *billCheck) isOfDay(at time.Time) bool {
	return !at.Before(c.run.StartsAt) && at.Before(c.run.endsAt())
}

func (c *billCheck) fileName() string { return fmt.Sprintf("the %s bill", c.bill.Kind) }

// checkOrigin refuses an upload that is another account's or another day's bill.
func (c *billCheck) checkOrigin(ctx context.Context, f *billFile, heading bill.Heading) error {
	if c.bill.Summary.Lines == 0 {
		return nil // WeChat issues no empty bill that could be mixed up, and Alipay's name their account and day
	}
	records, err := findRecords(ctx, c.DB, c.sample.numbers)
	if err != nil {
		return fmt.Errorf("look up the bill's records: %w", err)
	}
	// A refund's line may bear the time of its payment or of its success, so the day on which we sent it counts too.
	sentThatDay := slices.ContainsFunc(records, func(r Record) bool { return r.Type == discrepancy.Refund && c.isOfDay(r.MovedAt) })
	if !c.sample.lineOfDay && !sentThatDay {
		return tabular.Errorf(c.fileName(), "is of %s, not of %s: bring that day's bill", heading.Period, c.run.Day)
	}
	namesMerchant := len(heading.Accounts) > 0
	if namesMerchant && (c.sample.payments || heading.Channel == channel.Alipay) {
		return nil
	}
	if !namesMerchant {
		own, err := c.checkRecords(ctx, records)
		if err != nil {
			return err
		}
		if own {
			return nil
		}
	}
	if err := c.checkNotTaken(ctx, f); err != nil {
		return err
	}
	if namesMerchant || c.bill.Kind == channel.TradeBill {
		return nil
	}
	return c.checkAgainstOtherFiles(ctx)
}

// checkRecords refuses a file that lists another account's money, and reports whether it lists any that only this bill should.
func (c *billCheck) checkRecords(ctx context.Context, records []Record) (own bool, err error) {
	shares, err := findShares(ctx, c.DB, c.sample.shareKeys)
	if err != nil {
		return false, fmt.Errorf("look up the bill's shares: %w", err)
	}
	for _, r := range slices.Concat(records, shares) {
		owner, err := c.findAccount(r.MerchantAccount)
		if err != nil {
			continue // it is no longer configured, so its merchant number is not known
		}
		received := r.isShare() && owner.paysPlatformAt(c.account.MerchantID)
		if owner.MerchantID != c.account.MerchantID && !received {
			return false, tabular.Errorf(c.fileName(), "lists %s %s of merchant account %s, so it is not a bill of %s",
				r.Type, r.Number, owner.Name, c.account.Name)
		}
		if c.bill.Kind != channel.FundsBill && r.Type == discrepancy.Payment {
			return false, tabular.Errorf(c.fileName(), "lists payment %s, so it is of the basic account: upload it as the funds bill", r.Number)
		}
		if c.bill.Kind == channel.FeesBill {
			continue // any record in it is in another account's bill too
		}
		// WeChat pays transfers and subsidies, and nothing else, from the operation account. A share is in the bills of both its parties.
		paidFromOperation := isSubsidy(r.Type) || r.Type == discrepancy.Withdrawal && c.account.Channel == channel.WeChat
		if paidFromOperation == (c.bill.Kind == channel.OperationBill) && !r.isShare() {
			own = true
		}
	}
	return own, nil
}

// checkNotTaken refuses a file that is already in use as another bill.
func (c *billCheck) checkNotTaken(ctx context.Context, f *billFile) error {
	twins, err := db.All[Bill](ctx, c.DB, selectBills+` WHERE hash = $1 ORDER BY id`, f.hash())
	if err != nil {
		return fmt.Errorf("look for the same file: %w", err)
	}
	for _, twin := range twins {
		sameNumber := slices.ContainsFunc(c.Accounts(), func(a Account) bool {
			return a.Name == twin.MerchantAccount && a.MerchantID == c.account.MerchantID
		})
		if !sameNumber || twin.Day != c.run.Day || twin.Kind != c.bill.Kind {
			return tabular.Errorf(c.fileName(), "is the file that was taken for the %s bill of %s for %s: bring the right file for each",
				twin.Kind, twin.MerchantAccount, twin.Day)
		}
	}
	return nil
}

// checkAgainstOtherFiles judges a fund-flow bill that names neither its merchant nor any of our records. It must
// share a line with the file that the channel gave for that day or, if it gave none, go on from the bill before.
func (c *billCheck) checkAgainstOtherFiles(ctx context.Context) error {
	downloaded, err := db.One[Bill](ctx, c.DB, `SELECT hash, size FROM bills WHERE id = $1 AND actor = $2 AND hash <> ''
		UNION ALL SELECT hash, size FROM replaced_bills WHERE bill_id = $1 AND actor = $2 LIMIT 1`, c.bill.ID, jobActor)
	if errors.Is(err, db.ErrNoRows) {
		return c.checkOpening(ctx)
	}
	if err != nil {
		return fmt.Errorf("look for the channel's own file: %w", err)
	}
	f, err := downloaded.load(ctx, c.DB)
	if err != nil {
		return err
	}
	defer f.discard()
	sampled := map[flowKey]bool{}
	for _, key := range c.sample.flows {
		sampled[key] = true
	}
	shared := false
	source := tabular.Source{Name: "the channel's own file", Reader: f.reader()}
	_, err = bill.ReadFunds(ctx, source, func(flow bill.Flow) error {
		if sampled[flowKey{flow.ChannelNo, flow.Amount}] {
			shared = true
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("read the channel's own file: %w", err)
	}
	if !shared {
		return tabular.Errorf(c.fileName(), "has no line in common with the one that the channel gave for %s on %s, so it is another account's",
			c.account.Name, c.run.Day)
	}
	return nil
}

// checkOpening compares the opening balance with the last closing one, if the channel had no bill on any day between.
func (c *billCheck) checkOpening(ctx context.Context) error {
	expected := c.run.StartsAt
	earlier, err := db.All[Bill](ctx, c.DB, selectBills+` WHERE merchant_account = $1 AND kind = $2 AND day < $3 ORDER BY day DESC LIMIT $4`,
		c.account.Name, c.bill.Kind, c.run.Day, int(billRetention/day))
	if err != nil {
		return fmt.Errorf("load the earlier bills: %w", err)
	}
	for _, b := range earlier {
		expected = expected.Add(-day)
		if b.Day != clock.Date(expected) {
			return nil
		}
		if b.Status == BillEmpty && b.Actor == jobActor {
			continue
		}
		opening, closing := *c.bill.Summary.Opening, b.Summary.Closing
		if closing == nil || *closing == opening {
			return nil
		}
		return tabular.Errorf(c.fileName(),
			"opens at %s, the bill of %s closed at %s, and it lists no record of %s: it is another account's, or that earlier bill is wrong",
			opening.Display(), b.Day, closing.Display(), c.account.Name)
	}
	return nil
}
