package billcheck

import (
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// Reports list reasons in this order.
var reasons = []Reason{NotCompleted, OtherDay, OtherKind, OtherChannel, ZeroAmount}

var reasonTexts = map[Reason]phrase{
	NotCompleted: asideNotCompleted,
	OtherDay:     asideOtherDay,
	OtherKind:    asideOtherKind,
	OtherChannel: asideOtherChannel,
	ZeroAmount:   asideZeroAmount,
}

// kindTitle names a kind of difference.
func kindTitle(l reason.Language, kind discrepancy.Kind) string {
	if l == reason.Chinese {
		return term(l, kind)
	}
	return kind.Title()
}

// Message says in one sentence what differs.
func (d Difference) Message(l reason.Language) string {
	line, local := d.Channel, d.Local
	switch d.Kind {
	case discrepancy.ChannelOnly:
		return onlyInBill.in(l, term(l, line.Kind), line.Amount.Display())
	case discrepancy.LocalOnly:
		return onlyInOrders.in(l, term(l, local.Kind), local.Amount.Display())
	case discrepancy.AmountMismatch:
		return amountDiffers.in(l, line.Amount.Display(), local.Amount.Display())
	case discrepancy.StatusMismatch:
		return statusDiffers.in(l, term(l, line.Kind), term(l, line.Status), term(l, local.Status))
	case discrepancy.DirectionMismatch:
		return kindDiffers.in(l, term(l, line.Kind), term(l, local.Kind))
	case discrepancy.FeeMismatch:
		return feeDiffers.in(l, line.Fee.Display(), local.Fee.Display())
	default:
		return listedAgain.in(l, d.copies(l))
	}
}

// copies says which lines a duplicate repeats.
func (d Difference) copies(l reason.Language) string {
	repeats := func(again, first *Record) string { return repeatsLine.in(l, placeIn(l, again), placeIn(l, first)) }
	switch {
	case d.Repeated.Local == nil:
		return repeats(d.Channel, d.Repeated.Channel)
	case d.Repeated.Channel == nil:
		return repeats(d.Local, d.Repeated.Local)
	default:
		return onBothSides.in(l, repeats(d.Channel, d.Repeated.Channel), repeats(d.Local, d.Repeated.Local))
	}
}

func place(r *Record) reason.Reason { return tabular.Place(reason.Text(r.Table), r.Row) }

func placeIn(l reason.Language, r *Record) string { return lineOf.in(l, r.Table, r.Row) }

// subject names the order or refund that the sides are about.
func (s Sides) subject(l reason.Language) string {
	order, refund := s.Numbers()
	switch {
	case refund != "" && order != "":
		return ofRefundOfOrder.in(l, refund, order)
	case refund != "":
		return ofRefund.in(l, refund)
	case order == "" && s.Channel != nil:
		return ofTrade.in(l, s.Channel.ChannelNo)
	default:
		return ofOrder.in(l, order)
	}
}

// statusText gives a status with the word that it was read from.
func statusText(l reason.Language, r *Record) string {
	status := term(l, r.Status)
	if r.StatusWord == "" || r.StatusWord == status {
		return status
	}
	return statusFromWord.in(l, status, r.StatusWord)
}

// describe puts all that one side knows of a payment or refund in one line.
func describe(l reason.Language, r *Record) string {
	if r == nil {
		return noSuchRecord.in(l)
	}
	const maxFacts = 6
	facts := make([]string, 0, maxFacts)
	facts = append(facts, ofAmount.in(l, term(l, r.Kind), r.Amount.Display()), statusText(l, r))
	if r.HasFee {
		facts = append(facts, ofFee.in(l, r.Fee.Display()))
	}
	if !r.Time.IsZero() {
		facts = append(facts, r.Time.Format(time.DateTime))
	}
	if r.ChannelNo != "" {
		facts = append(facts, ofTrade.in(l, r.ChannelNo))
	}
	facts = append(facts, placeIn(l, r))
	return strings.Join(facts, comma.in(l))
}

// headline names a bill by its channel, days and merchant numbers.
func headline(l reason.Language, s bill.Summary) string {
	facts := []string{tradeBillOf.in(l, bill.ChannelTitle(s.Channel).In(l)), s.Period.Worded().In(l)}
	if len(s.Kinds) == 1 {
		facts = append(facts, ofOneKind.in(l, term(l, s.Kinds[0])))
	}
	if len(s.Accounts) > 0 {
		facts = append(facts, ofMerchants.in(l, reason.Each(reason.Text, s.Accounts).In(l)))
	}
	return strings.Join(facts, comma.in(l))
}
