package order

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
)

// InstructionKind is what a channel is told to do with an order's money.
type InstructionKind string

// The kinds of instruction.
const (
	Share   InstructionKind = "share"
	Release InstructionKind = "release"
	Return  InstructionKind = "return"
)

// Progress is where an instruction or a refund stands.
type Progress string

// The stages. Only a refund is ever Created: an instruction is saved as it is first sent.
// Only an instruction is ever Cancelled: it was withdrawn while the channel did not have it.
const (
	Created        Progress = "created"
	Processing     Progress = "processing"
	Succeeded      Progress = "succeeded"
	Failed         Progress = "failed"
	ShareCancelled Progress = "cancelled"
)

var progress = db.Machine[Progress]{
	Created:    {Processing, Succeeded},
	Processing: {Succeeded, Failed, ShareCancelled},
}

// ShareOrder is one call that moves an order's money at its channel. One that has failed is tried again under a new number.
type ShareOrder struct {
	LeaderID        int64             `json:"-"`
	ID              int64             `json:"-"`
	Number          string            `json:"number" doc:"Also what the channel knows it by."`
	OrderID         int64             `json:"-"`
	Application     string            `json:"-"`
	Payment         string            `json:"-"`
	Channel         channel.Name      `json:"-"`
	MerchantAccount string            `json:"-"`
	Kind            InstructionKind   `json:"kind" enum:"share,release,return"`
	Role            split.Role        `json:"role" enum:"supplier,helper,platform" doc:"Whose money it is. A share may take it to their creditor."`
	Status          Progress          `json:"status" enum:"processing,succeeded,failed,cancelled" doc:"cancelled: the channel never had it, and it was withdrawn."`
	Amount          money.Fen         `json:"amount"`
	Receiver        *channel.Receiver `json:"receiver,omitempty"`
	DebtID          int64             `json:"-"`
	Share           string            `json:"share,omitempty" doc:"For a return: the share that it takes back."`
	Refund          string            `json:"refund,omitempty" doc:"The refund that called for it."`
	Receipt         string            `json:"receipt,omitempty" doc:"The channel's number."`
	Reason          string            `json:"reason,omitempty" doc:"Why it failed, was cancelled, or has no result yet."`
	ForGood         bool              `json:"-"`
	Transient       bool              `json:"-"` // it failed for a cause that passes
	Refused         bool              `json:"-"` // the channel turned the last send away, with its signature
	Sends           int               `json:"-"`
	SentAt          time.Time         `json:"-"`
	CreatedAt       time.Time         `json:"created_at"`
	UpdatedAt       time.Time         `json:"updated_at"`
}

func instructionsOf(ctx context.Context, q db.Querier, order Key) ([]ShareOrder, error) {
	return db.All[ShareOrder](ctx, q, db.Select[ShareOrder]("instructions")+ofOrder+" ORDER BY id", order.LeaderID, order.ID)
}

func (p *orderFunds) find(match func(ShareOrder) bool) *ShareOrder {
	if i := slices.IndexFunc(p.Sent, match); i >= 0 {
		return &p.Sent[i]
	}
	return nil
}

// stands reports whether an instruction has moved its money, or still may.
func (i ShareOrder) stands() bool { return i.Status == Processing || i.Status == Succeeded }

// instruct commits the intent to make a call, unless the channel would not take one yet.
func (p *orderFunds) instruct(ctx context.Context, i ShareOrder) (nextAction, error) {
	atChannel := i.Kind == Release || i.Receiver != nil
	if ready := p.readyAt(); atChannel && i.Kind != Return && ready.After(p.now()) && !p.search.underWay() {
		return nextAction{after: ready}, nil
	}
	saved, err := p.addInstruction(ctx, i)
	if err != nil {
		return nextAction{}, err
	}
	if !atChannel {
		return nextAction{again: true}, p.conclude(ctx, saved, channel.ShareResult{State: channel.Succeeded})
	}
	return nextAction{instruction: new(*saved), send: true}, nil
}

func (p *orderFunds) readyAt() time.Time {
	ready := p.Funding.PaidAt.Add(p.rules.FirstCallAfter)
	for _, i := range p.Sent {
		if gap := i.UpdatedAt.Add(p.rules.CallGap); i.Kind != Return && i.Status != ShareCancelled && gap.After(ready) {
			ready = gap
		}
	}
	return ready
}

// addInstruction numbers an instruction by its order, purpose and attempt, so that after a restored backup it is the same one to the channel.
func (p *orderFunds) addInstruction(ctx context.Context, i ShareOrder) (*ShareOrder, error) {
	purpose := p.OrderNumber + string(i.Kind) + string(i.Role) + i.Refund
	if i.DebtID != 0 {
		purpose += i.Receiver.Account
	}
	identity, err := p.Directory.NextOn(ctx, p.tx, idempotency.Instructions, purpose, p.LeaderID)
	if err != nil {
		return nil, err
	}
	i.LeaderID, i.OrderID, i.ID, i.Number = p.LeaderID, p.ID, identity.ID, identity.Number
	i.Application, i.Payment, i.Channel, i.MerchantAccount = p.Application, p.Funding.Payment, p.Funding.Channel, p.Funding.MerchantAccount
	i.Status, i.Sends, i.SentAt, i.CreatedAt, i.UpdatedAt = Processing, 1, p.now(), p.now(), p.now()
	p.Sent = append(p.Sent, i)
	return &p.Sent[len(p.Sent)-1], db.Insert(ctx, p.tx, "instructions", i)
}

func (p *orderFunds) saveInstruction(ctx context.Context, i *ShareOrder) error {
	return db.Advance(ctx, p.tx, "instructions", progress, Processing, *i)
}

// conclude applies the channel's final word on an instruction.
func (p *orderFunds) conclude(ctx context.Context, i *ShareOrder, result channel.ShareResult) (err error) {
	i.Status, i.Receipt, i.Reason, i.UpdatedAt = Progress(result.State), result.ChannelNumber, result.Reason, p.now()
	i.ForGood, i.Transient = result.ForGood, result.Transient
	switch {
	case i.Kind == Share && i.DebtID != 0:
		err = p.concludeNetting(ctx, i)
	case i.Status == Failed:
		// A return that has failed becomes a debt when the order is next squared.
		if l := p.line(i.Role); i.Kind != Return && !l.finished() && l.matured() && (i.Kind == Release || p.canShare(i.Role)) {
			p.markFailed(l, string(i.Kind)+" "+i.Number+" failed: "+i.Reason)
		}
		if i.Kind == Share && i.Role == split.Platform { // it is on no sheet, whose failure would tell of it
			err = p.warnOfInstruction(ctx, *i, "has failed")
		}
	case i.Kind == Return:
		p.credit(i.Role, -i.Amount)
		p.credit(split.Supplier, i.Amount)
		p.post(i.Number, ledger.Clawback, p.account(split.Supplier), p.account(i.Role), i.Amount)
	default:
		p.payOut(i, p.account(i.Role))
		p.credit(i.Role, i.Amount)
		if l := p.line(i.Role); l != nil {
			l.Receipt = cmp.Or(i.Receipt, i.Number)
		}
	}
	if err != nil {
		return err
	}
	return p.saveInstruction(ctx, i)
}

// payOut books money that the channel no longer holds.
func (p *orderFunds) payOut(i *ShareOrder, account string) {
	p.Held, p.Released = p.Held-i.Amount, p.Released || i.Kind == Release
	p.post(i.Number, ledger.Payout, account, p.Funding.Escrow, i.Amount)
}

func (p *orderFunds) concludeNetting(ctx context.Context, i *ShareOrder) error {
	d, err := debt.Lock(ctx, p.tx, i.DebtID)
	if err != nil {
		return err
	}
	if err := d.Reserve(ctx, p.tx, -i.Amount); err != nil || i.Status != Succeeded {
		return err
	}
	creditor, err := leader.ByID(ctx, p.tx, d.CreditorID)
	if err != nil {
		return err
	}
	p.payOut(i, creditor.Account)
	return p.net(ctx, p.line(i.Role), &d, i.Amount)
}
