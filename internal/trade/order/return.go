package order

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
)

// returnable is how much of a share has not gone back.
func (p *orderFunds) returnable(share ShareOrder) money.Fen {
	left := share.Amount
	for _, i := range p.Sent {
		if i.Share == share.Number && i.stands() {
			left -= i.Amount
		}
	}
	return left
}

// returning is what a party has been asked to give back, with no result yet.
func (p *orderFunds) returning(role split.Role) (amount money.Fen) {
	for _, i := range p.Sent {
		if i.Kind == Return && i.Role == role && i.Status == Processing {
			amount += i.Amount
		}
	}
	return amount
}

// returnFor returns the instruction that takes back what a refund will leave a party overpaid, if the channel allows one. Each is asked once.
func (p *orderFunds) returnFor(r *OrderRefund, role split.Role) (ShareOrder, bool) {
	over := *r.Parts.Of(role) - p.owed(role) - p.returning(role)
	if role == split.Platform {
		over -= p.feeBack(r.Amount)
	}
	asked := p.find(func(i ShareOrder) bool { return i.Kind == Return && i.Role == role && i.Refund == r.Number })
	share := p.find(func(i ShareOrder) bool {
		return i.Kind == Share && i.Role == role && i.Status == Succeeded && i.DebtID == 0 && p.returnable(i) > 0
	})
	if over <= 0 || asked != nil || share == nil {
		return ShareOrder{}, false
	}
	if to := share.Receiver; to != nil && (p.rules.ReturnsByItself || p.tooLateForReturns() || to.Type == channel.Person && !p.rules.ReturnsFromPeople) {
		return ShareOrder{}, false
	}
	return ShareOrder{Kind: Return, Role: role, Amount: min(over, p.returnable(*share)), Receiver: share.Receiver, Share: share.Number, Refund: r.Number}, true
}

func (p *orderFunds) tooLateForReturns() bool {
	return p.rules.ReturnsFor != 0 && p.now().Sub(p.Funding.PaidAt) >= p.rules.ReturnsFor
}

// inTurnWithReturns lets the open returns take turns with an errand about the refund or
// instruction of that number. Either can stall for days, and a refund may need what the returns bring.
func (p *orderFunds) inTurnWithReturns(next nextAction, number string) nextAction {
	back := p.followReturns()
	if back.any() && p.asked[back.instruction.Number] < p.asked[number] {
		return back
	}
	return next
}

// followReturns takes the open returns in turn, since one can stall for days.
func (p *orderFunds) followReturns() (next nextAction) {
	for _, sent := range p.Sent {
		if sent.Kind == Return && sent.Status == Processing && (next.instruction == nil || p.asked[sent.Number] < p.asked[next.instruction.Number]) {
			next = askAbout(sent)
		}
	}
	return next
}

// bookReturned books what Alipay took back by itself. That money goes into the refund, not to the supplier.
func (p *orderFunds) bookReturned(ctx context.Context, r *OrderRefund, back channel.ReturnedShare) error {
	for back.Amount > 0 {
		found := p.find(func(i ShareOrder) bool {
			return i.Kind == Share && i.Status == Succeeded && i.Receiver != nil && i.Receiver.Account == back.Account && p.returnable(i) > 0
		})
		if found == nil {
			return p.alert(ctx, alert.UnknownReturn, fmt.Sprintf("With refund %s the channel took back %d more than was shared from here. It is not booked.", r.Number, back.Amount))
		}
		share, amount := *found, min(back.Amount, p.returnable(*found))
		i, err := p.addInstruction(ctx, ShareOrder{Kind: Return, Role: share.Role, Amount: amount, Receiver: share.Receiver, Share: share.Number, Refund: r.Number})
		if err != nil {
			return err
		}
		i.Status, i.Reason = Succeeded, "taken back by the channel itself"
		if err := p.saveInstruction(ctx, i); err != nil {
			return err
		}
		account := p.account(share.Role)
		if share.DebtID != 0 {
			if account, err = p.reviveDebt(ctx, share, amount); err != nil {
				return err
			}
		}
		p.Held, back.Amount = p.Held+amount, back.Amount-amount
		p.credit(share.Role, -amount)
		p.post(i.Number, ledger.Clawback, p.Funding.Escrow, account, amount)
	}
	return nil
}

// reviveDebt makes a leader owe again what their creditor was paid and has now lost. It returns the creditor's account.
func (p *orderFunds) reviveDebt(ctx context.Context, share ShareOrder, amount money.Fen) (string, error) {
	paid, err := debt.Lock(ctx, p.tx, share.DebtID)
	if err != nil {
		return "", err
	}
	creditor, err := leader.ByID(ctx, p.tx, paid.CreditorID)
	if err != nil {
		return "", err
	}
	l := p.line(share.Role)
	l.Netted -= amount
	_, err = p.Debts.Record(ctx, p.tx, debt.Draft{Application: p.Application, Debtor: l.earner, Creditor: creditor, Amount: amount, Source: p.OrderNumber, Actor: p.actor,
		Cause: "the channel took back what had repaid " + paid.Number})
	return creditor.Account, err
}
