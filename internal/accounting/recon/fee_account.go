package recon

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// A fee account (手续费账户) is checked like the basic account: the trade bill says what the fees were, the account's own
// bill gives its top-ups and its balance, and the two must agree. No bill says which account paid a fee. The settings
// decide that at each check, so a rerun after they are put right moves the fees to where they belong.

// countFeeSource counts a line's fee if a fee account pays it, and returns the line with only the fee that its own money pays.
func (c *billCheck) countFeeSource(l line, holder fundsLocation, source channel.FeeSource) line {
	summary := &c.bill.Summary
	if source == channel.FromPayment {
		if l.kind == discrepancy.Payment {
			summary.PaymentFees += l.fee.Fen()
		}
		return l
	}
	switch {
	case holder == inOtherSystem:
		summary.FeeAccount.Others -= l.fee.Fen()
	case holder == onOrder && source == channel.FromSupplierFeeAccount: // the order has booked it, as owed to the supplier
		summary.FeeAccount.Orders -= l.fee.Fen()
	default:
		c.charge(c.feeClearing, l.fee, 0)
	}
	l.fee = 0
	return l
}

// isRetakenFee reports whether a flow takes back from a 收付通 platform's fee account what a refund that later failed had returned.
// A direct merchant learns of that from the refund's line in the basic account's bill, but a sub-merchant's bill books nothing.
func (c *billCheck) isRetakenFee(f bill.Flow) bool {
	if c.bill.Kind != channel.FeesBill || !c.account.Partner || f.Amount > 0 {
		return false
	}
	return idempotency.PaymentRefunds.Has(f.Number) || idempotency.SystemRefunds.Has(f.Number)
}

// opensEmptyFeeAccount reports whether a bill is of a fee account that had no money yet.
// It then has no opening balance, and the fees that were booked before are still to be taken.
func (b Bill) opensEmptyFeeAccount() bool {
	return b.Kind == channel.FeesBill && b.Summary.Opening != nil && *b.Summary.Opening == 0
}

// noteTopUp notes a top-up of a fee account that comes too late for the waiting fees to be taken on the same day.
func (c *billCheck) noteTopUp(f bill.Flow) {
	settlesAt := f.Time.Add(channel.SettlesAfterTopUp)
	if c.bill.Kind == channel.FeesBill && f.Amount > 0 && !settlesAt.Before(c.run.endsAt()) {
		c.bill.Summary.ToppedUpLate = true
	}
}

// withFeesDue explains what a fee account has more than the books, if the account is short: the channel takes no fee until
// an hour after a top-up. The amount is worked out anew each day, so what is still there after a top-up is a difference.
func (c BalanceCheck) withFeesDue(b Bill) BalanceCheck {
	if b.Kind != channel.FeesBill || c.Difference <= 0 {
		return c
	}
	short := *c.Channel < max(channel.FeeAccountFloor, c.Difference)
	if short || b.Summary.ToppedUpLate {
		c.FeesDue, c.Difference = c.Difference, 0
	}
	return c
}

// wrongFeeSetting returns the cause of a difference in a direct WeChat account's basic balance,
// if the day's bills show that fees are not taken from where the settings say.
func wrongFeeSetting(a Account, run Reconciliation, check BalanceCheck) (reason.Reason, bool) {
	if a.Channel != channel.WeChat || a.Partner || check.Kind != channel.FundsBill {
		return reason.Reason{}, false
	}
	// A run always has these two.
	trades, _ := run.Bill(channel.TradeBill)
	funds, _ := run.Bill(channel.FundsBill)
	if trades.Status != BillChecked || funds.Status != BillChecked {
		return reason.Reason{}, false
	}
	expected, taken := trades.Summary.PaymentFees, funds.Summary.PaymentFees
	switch {
	case expected > 0 && taken == 0 && check.Difference > 0:
		return feeAccountNotSet, true
	case a.HasFeeAccount() && taken > expected && check.Difference < 0:
		return feeAccountNotUsed, true
	default:
		return reason.Reason{}, false
	}
}

// explainDifference gives the likely cause of a balance's difference. A wrong setting will spoil every day, so it also raises an alert.
func explainDifference(ctx context.Context, tx *db.Tx, a Account, run Reconciliation, check BalanceCheck) (reason.Reason, error) {
	if check.Kind == channel.FeesBill {
		return feeAccountDiffers, nil
	}
	cause, wrong := wrongFeeSetting(a, run, check)
	if !wrong {
		return balanceDiffers, nil
	}
	return cause, alert.Raise(ctx, tx, alert.Alert{
		Kind:     alert.FeeAccountSetting,
		Subject:  a.Name,
		DedupKey: run.Day,
		Message:  ofBills.With(reason.Text(a.Name), reason.Text(run.Day), cause),
	})
}
