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
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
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

// refuseFile refuses a file that is not the bill that it is taken for.
func (c *billCheck) refuseFile(why reason.Reason) error {
	return tabular.BadFile(theBill.With(BillTitle(c.bill.Kind)), why)
}

// refuseDays refuses a file that has lines of other days than the bill's.
func (c *billCheck) refuseDays(found bill.Period) error {
	if found.Contains(c.run.StartsAt) {
		return c.refuseFile(ofSeveralDays.With(found.Worded(), reason.Text(c.run.Day)))
	}
	return c.refuseFile(ofOtherDay.With(found.Worded(), reason.Text(c.run.Day)))
}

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
		return c.refuseFile(ofOtherDay.With(heading.Period.Worded(), reason.Text(c.run.Day)))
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
			return false, c.refuseFile(listsOtherAccount.With(reason.Term(r.Type), reason.Record(r.Number), reason.Text(owner.Name), reason.Text(c.account.Name)))
		}
		if c.bill.Kind != channel.FundsBill && r.Type == discrepancy.Payment {
			return false, c.refuseFile(ofBasicAccount.With(reason.Record(r.Number)))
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
			return c.refuseFile(takenElsewhere.With(BillTitle(twin.Kind), reason.Text(twin.MerchantAccount), reason.Text(twin.Day)))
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
		return c.refuseFile(nothingInCommon.With(reason.Text(c.account.Name), reason.Text(c.run.Day)))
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
		return c.refuseFile(openingDiffers.With(reason.Yuan(opening), reason.Text(b.Day), reason.Yuan(*closing), reason.Text(c.account.Name)))
	}
	return nil
}
