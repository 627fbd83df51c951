package billcheck

import (
	"fmt"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// Reports list reasons in this order.
var reasons = []Reason{NotCompleted, OtherDay, OtherKind, OtherChannel, ZeroAmount}

var reasonTexts = map[Reason]string{
	NotCompleted: "unpaid, closed or failed, and not in the bill",
	OtherDay:     "of another day, and not in the bill",
	OtherKind:    "of a kind that was not compared",
	OtherChannel: "paid another way",
	ZeroAmount:   "for no money, and not in the bill",
}

// Message says in one sentence what differs.
func (d Difference) Message() string {
	line, local := d.Channel, d.Local
	switch d.Kind {
	case discrepancy.ChannelOnly:
		return "The bill has a " + string(line.Kind) + " of " + line.Amount.Display() + " that the orders do not."
	case discrepancy.LocalOnly:
		return "The orders have a " + string(local.Kind) + " of " + local.Amount.Display() + " that the bill does not."
	case discrepancy.AmountMismatch:
		return "The bill says " + line.Amount.Display() + " and the orders say " + local.Amount.Display() + "."
	case discrepancy.StatusMismatch:
		return fmt.Sprintf("The bill has the %s as %s, and the orders as %s.", line.Kind, line.Status, local.Status)
	case discrepancy.DirectionMismatch:
		return fmt.Sprintf("The bill has a %s where the orders have a %s.", line.Kind, local.Kind)
	case discrepancy.FeeMismatch:
		return fmt.Sprintf("The bill's fee is %s and the orders say %s.", line.Fee.Display(), local.Fee.Display())
	default:
		return d.duplicateMessage()
	}
}

func (d Difference) duplicateMessage() string {
	var copies []string
	if first := d.Repeated.Channel; first != nil {
		copies = append(copies, place(d.Channel)+" repeats "+place(first))
	}
	if first := d.Repeated.Local; first != nil {
		copies = append(copies, place(d.Local)+" repeats "+place(first))
	}
	return "It is listed more than once: " + strings.Join(copies, ", and ") + "."
}

func place(r *Record) string { return tabular.Place(r.Table, r.Row) }

// subject names the order or refund that the sides are about.
func (s Sides) subject() string {
	order, refund := s.Numbers()
	switch {
	case refund != "" && order != "":
		return "refund " + refund + " of order " + order
	case refund != "":
		return "refund " + refund
	case order == "" && s.Channel != nil:
		return "trade " + s.Channel.ChannelNo
	default:
		return "order " + order
	}
}

// statusText gives a status with the word that it was read from.
func statusText(r *Record) string {
	if r.StatusWord == "" || r.StatusWord == string(r.Status) {
		return string(r.Status)
	}
	return string(r.Status) + " (" + r.StatusWord + ")"
}

// describe puts all that one side knows of a payment or refund in one line.
func describe(r *Record) string {
	if r == nil {
		return "nothing"
	}
	text := string(r.Kind) + " of " + r.Amount.Display() + ", " + statusText(r)
	if r.HasFee {
		text += ", fee " + r.Fee.Display()
	}
	if !r.Time.IsZero() {
		text += ", " + r.Time.Format(time.DateTime)
	}
	if r.ChannelNo != "" {
		text += ", trade " + r.ChannelNo
	}
	return text + ", " + place(r)
}

// headline names a bill by its channel, days and merchant numbers.
func headline(s bill.Summary) string {
	text := bill.ChannelTitle(s.Channel) + " trade bill, " + s.Period.String()
	if len(s.Kinds) == 1 {
		text += ", " + string(s.Kinds[0]) + "s only"
	}
	if len(s.Accounts) > 0 {
		text += ", merchant " + strings.Join(s.Accounts, ", ")
	}
	return text
}
