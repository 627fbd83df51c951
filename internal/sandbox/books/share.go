package books

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// ShareKind says which way a line of profit sharing goes.
type ShareKind string

// The kinds of line.
const (
	Sharing   ShareKind = "share"   // from the frozen money to a receiver
	Releasing ShareKind = "release" // all the frozen rest to the payee
	Returning ShareKind = "return"  // from a receiver to the payee's available balance
)

// Share is one line of a profit-sharing call. The lines of a call have the same Number and CallNumber.
type Share struct {
	Kind          ShareKind `json:"kind" enum:"share,release,return"`
	Number        string    `json:"number" doc:"A return that came with an Alipay refund has that refund's."`
	PaymentNumber string    `json:"payment_number"`
	Merchant      string    `json:"merchant"`
	CallNumber    string    `json:"call_number" doc:"WeChat's order_id, Alipay's settle_no. A return has its share's."`
	ChannelNumber string    `json:"channel_number" doc:"The line's own: detail_id, or WeChat's number for a return."`
	ShareNumber   string    `json:"share_number,omitempty" doc:"The share that a return comes out of."`
	Receiver      string    `json:"receiver" doc:"The account that got the share. For a release, the payee."`
	ReceiverType  string    `json:"receiver_type" doc:"In the channel's words." example:"PERSONAL_OPENID"`
	ReceiverName  string    `json:"receiver_name,omitempty" doc:"As the channel read it, after decrypting."`
	Description   string    `json:"description,omitempty"`
	Status        Status    `json:"status" enum:"processing,succeeded,failed"`
	Outcome       Status    `json:"fate,omitempty" db:"fate" doc:"What it becomes at the next query, or at due_at. A processing line without one is held."`
	Reason        string    `json:"reason,omitempty" doc:"The channel's code for a failure."`
	Amount        money.Fen `json:"amount"`
	CreatedAt     time.Time `json:"created_at"`
	FinishedAt    time.Time `json:"finished_at,omitzero"`
	DueAt         time.Time `json:"due_at,omitzero"`
}

// Shares are lines of profit sharing, oldest first.
type Shares []Share

// Where returns the lines that keep accepts.
func (all Shares) Where(keep func(Share) bool) Shares {
	return slices.DeleteFunc(append(Shares{}, all...), func(s Share) bool { return !keep(s) })
}

// Of returns the lines of those kinds.
func (all Shares) Of(kinds ...ShareKind) Shares {
	return all.Where(func(s Share) bool { return slices.Contains(kinds, s.Kind) })
}

// In returns the lines that have a status.
func (all Shares) In(status Status) Shares {
	return all.Where(func(s Share) bool { return s.Status == status })
}

// Numbered returns the lines of one call.
func (all Shares) Numbered(number string) Shares {
	return all.Where(func(s Share) bool { return s.Number == number })
}

// Total sums the lines that have not failed.
func (all Shares) Total() (total money.Fen) {
	for _, s := range all {
		if s.Status != Failed {
			total += s.Amount
		}
	}
	return total
}

// Calls counts the calls that made the lines, failed ones too.
func (all Shares) Calls() int {
	numbers := map[string]bool{}
	for _, s := range all {
		numbers[s.Number] = true
	}
	return len(numbers)
}

// ByReceiver sums the lines for each receiver, failed ones too. A call that is sent again must have the same sums.
func (all Shares) ByReceiver() map[string]money.Fen {
	sums := map[string]money.Fen{}
	for _, s := range all {
		sums[s.Receiver] += s.Amount
	}
	return sums
}

// Returnable is how much of a share, among its payment's lines, can still go back.
func (all Shares) Returnable(share Share) money.Fen {
	if share.Status != Succeeded {
		return 0
	}
	return share.Amount - all.Where(func(s Share) bool { return s.ShareNumber == share.Number && s.Receiver == share.Receiver }).Total()
}

// Return is a new line that takes back part of a share.
func (s Share) Return(number string, amount money.Fen, description string) Share {
	return Share{
		Kind: Returning, Number: number, CallNumber: s.CallNumber, ShareNumber: s.Number,
		Receiver: s.Receiver, ReceiverType: s.ReceiverType, Description: description, Amount: amount,
	}
}

// OverCap reports whether the lines, old and new, send others more of p than the rules allow.
// A return does not change that limit.
func (tx *Tx) OverCap(p Payment, lines Shares) bool {
	toOthers := lines.Of(Sharing).Where(func(s Share) bool { return s.Receiver != p.Payee() })
	return toOthers.Total() > tx.Rules.ShareCap(p)
}

var selectShare = db.Select[Share]("sandbox_shares")

// SharesOf lists a payment's shares, releases and returns.
func SharesOf(ctx context.Context, q db.Querier, p Payment) (Shares, error) {
	return db.All[Share](ctx, q, selectShare+` WHERE payment_number = $1 AND merchant = $2 ORDER BY channel_number`, p.Number, p.Merchant)
}

// FindShares returns a merchant's lines under the channel's number for a call or, without one, under the merchant's.
func FindShares(ctx context.Context, q db.Querier, merchant, number, callNumber string) (Shares, error) {
	if callNumber != "" {
		return db.All[Share](ctx, q, selectShare+` WHERE call_number = $1 AND merchant = $2 ORDER BY channel_number`, callNumber, merchant)
	}
	return db.All[Share](ctx, q, selectShare+` WHERE number = $1 AND $2 IN ('', merchant) ORDER BY channel_number`, number, merchant)
}

// NamedShares returns the lines of the share, release or return that a control names.
func NamedShares(ctx context.Context, q db.Querier, name string) (Shares, error) {
	merchant, number := splitName(name)
	lines, err := FindShares(ctx, q, merchant, number, "")
	if err != nil {
		return nil, fmt.Errorf("look for share %q: %w", name, err)
	}
	switch {
	case len(lines) == 0:
		return nil, fault.New(fault.NotFound, "not_found", neverHeardOfShare.With(reason.Quoted(name)))
	case slices.ContainsFunc(lines, func(s Share) bool { return s.Merchant != lines[0].Merchant }):
		return nil, fault.Refuse("ambiguous_number", ambiguousNumber.With(reason.Quoted(number)))
	default:
		return lines, nil
	}
}

// SharedPaymentNumber returns the merchant's number for the payment that a sharing call is about, or "".
// The call names it by the channel's number, or else through a share.
func (b *Books) SharedPaymentNumber(ctx context.Context, merchant, channelNumber, shareNumber, callNumber string) (string, error) {
	if channelNumber != "" {
		p, err := FindPayment(ctx, b, merchant, "", channelNumber)
		return p.Number, db.OrMissing(err, nil)
	}
	lines, err := FindShares(ctx, b, merchant, shareNumber, callNumber)
	if err != nil {
		return "", fmt.Errorf("look for the share: %w", err)
	}
	if len(lines) == 0 {
		return "", nil
	}
	return lines[0].PaymentNumber, nil
}

// AddShares accepts the lines of one call, which the caller has checked against p. A share or a release
// leaves p's frozen money at once, and stays frozen in the payee's account until it is settled.
func (tx *Tx) AddShares(ctx context.Context, p *Payment, lines Shares) error {
	callNumber := tx.channelNumber("3000000001", "")
	if p.Channel == channel.Alipay {
		callNumber = tx.channelNumber("", "0020")
	}
	for i := range lines {
		s := &lines[i]
		s.PaymentNumber = p.Number
		s.Merchant = p.Merchant
		s.Status = Processing
		s.CreatedAt = tx.At
		s.CallNumber, s.ChannelNumber = cmp.Or(s.CallNumber, callNumber), tx.channelNumber("36", "")
		if s.Outcome != "" {
			s.DueAt = tx.At.Add(ProcessingTime)
		}
		if s.Kind == Releasing {
			s.Receiver = p.Payee()
			s.Amount = p.Frozen
			p.DueAt = time.Time{}
		}
		if s.Kind != Returning {
			p.Frozen -= s.Amount
		}
	}
	if err := tx.savePayment(ctx, p); err != nil {
		return err
	}
	return db.Insert(ctx, tx.Tx, "sandbox_shares", lines...)
}
