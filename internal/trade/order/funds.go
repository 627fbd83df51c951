package order

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
)

// orderFunds is one order under its lock, with all that bears on its money. It is
// changed in memory and then saved, which also makes its postings in one book.
type orderFunds struct {
	*Service
	Payout
	tx    *db.Tx
	actor string

	supplier, helper *line // the helper's is nil if there is none
	refunds          []OrderRefund
	merchant         payment.Merchant // the zero value unless a channel collected
	rules            channel.SharingRules
	asked            map[string]int // how often this go of Drive has taken up each instruction
	search           *search

	stored   Payout
	postings []ledger.Posting
}

// line is a commission with its earner.
type line struct {
	Commission
	earner leader.Leader
	stored Commission
}

func (l *line) finished() bool { return l == nil || l.Commission.finished() }

var selectPayouts = db.Select[Payout]("payouts")

const (
	byKey   = " WHERE leader_id = $1 AND id = $2"
	ofOrder = " WHERE leader_id = $1 AND order_id = $2"
)

// Lock takes an order's lock, and returns its payout.
func Lock(ctx context.Context, tx *db.Tx, order Key) (Payout, error) {
	return db.One[Payout](ctx, tx, selectPayouts+byKey+" FOR UPDATE", order.LeaderID, order.ID)
}

// with runs fn on an order's position, and saves it.
func (m *Service) with(ctx context.Context, tx *db.Tx, order Key, actor string, fn func(*orderFunds) error) error {
	return m.withoutHistory(ctx, tx, order, actor, func(p *orderFunds) error {
		if err := p.loadHistory(ctx); err != nil {
			return err
		}
		return fn(p)
	})
}

// withoutHistory is with, for a change that needs no refund, instruction or merchant account.
func (m *Service) withoutHistory(ctx context.Context, tx *db.Tx, order Key, actor string, fn func(*orderFunds) error) error {
	locked, err := m.lockPositions(ctx, tx, order)
	if err != nil {
		return err
	}
	p := locked[order]
	p.actor = actor
	if err := fn(p); err != nil {
		return err
	}
	return p.save(ctx)
}

// lockPositions locks orders that are known to exist. It locks their commissions
// too, because unfreezing and settling change those without the order's lock.
func (m *Service) lockPositions(ctx context.Context, tx *db.Tx, orders ...Key) (map[Key]*orderFunds, error) {
	locked, byEarner := make(map[Key]*orderFunds, len(orders)), db.ByShard{}
	if err := db.EachSharded(ctx, tx, func(payout Payout) error {
		locked[payout.Key] = &orderFunds{Service: m, tx: tx, Payout: payout, stored: payout}
		if byEarner.Add(payout.LeaderID, payout.ID); payout.HelperID != 0 {
			byEarner.Add(payout.HelperID, payout.ID)
		}
		return nil
	}, selectPayouts+" WHERE leader_id = $1 AND id = ANY($2) ORDER BY id FOR UPDATE", ByShard(orders)); err != nil {
		return nil, err
	}
	earners, err := leader.ByIDs(ctx, tx, slices.Collect(maps.Keys(byEarner)))
	if err != nil {
		return nil, err
	}
	err = db.EachSharded(ctx, tx, func(c Commission) error {
		locked[Key{c.SupplierID, c.OrderID}].setLine(&line{c, earners[c.LeaderID], c})
		return nil
	}, selectCommissions+" WHERE leader_id = $1 AND order_id = ANY($2) AND source = 'order' FOR UPDATE", byEarner)
	if err == nil && slices.ContainsFunc(orders, func(order Key) bool { return !locked[order].whole() }) {
		err = db.ErrInDoubt
	}
	return locked, err
}

func (p *orderFunds) whole() bool {
	return p != nil && p.supplier != nil && (p.HelperID == 0 || p.helper != nil)
}

func (p *orderFunds) setLine(l *line) {
	if l.Role == split.Supplier {
		p.supplier = l
	} else {
		p.helper = l
	}
}

func (p *orderFunds) loadHistory(ctx context.Context) (err error) {
	if p.Funding.PaidAt.IsZero() {
		return nil
	}
	if p.refunds, err = refundsOf(ctx, p.tx, p.Key); err != nil || !p.viaChannel() {
		return err
	}
	if err := p.loadMerchant(); err != nil {
		return err
	}
	p.Sent, err = instructionsOf(ctx, p.tx, p.Key)
	return err
}

func (p *orderFunds) loadMerchant() (err error) {
	if p.merchant, err = p.Payments.Merchant(p.Funding.MerchantAccount); err != nil {
		return err
	}
	p.rules = p.merchant.Client.SharingRules(p.Funding.Method)
	return nil
}

func (p *orderFunds) viaChannel() bool { return p.Funding.Payment != "" }

func (p *orderFunds) now() time.Time { return p.tx.Now() }

func (p *orderFunds) lines() []*line {
	var lines []*line
	for _, l := range []*line{p.helper, p.supplier} {
		if l != nil {
			lines = append(lines, l)
		}
	}
	return lines
}

// linesInLockOrder goes by leader, because two leaders may each be the other's helper.
func (p *orderFunds) linesInLockOrder() []*line {
	return slices.SortedFunc(slices.Values(p.lines()), func(a, b *line) int { return cmp.Compare(a.LeaderID, b.LeaderID) })
}

// line returns a role's line: nil for the platform.
func (p *orderFunds) line(role split.Role) *line {
	switch role {
	case split.Supplier:
		return p.supplier
	case split.Helper:
		return p.helper
	default:
		return nil
	}
}

// owed is what a party has yet to get from the order.
func (p *orderFunds) owed(role split.Role) money.Fen {
	switch l := p.line(role); {
	case role == split.Platform:
		return p.PlatformDue
	case l == nil:
		return 0
	default:
		return l.owed()
	}
}

// credit notes that a party has got an amount, or with a negative one has given it up.
func (p *orderFunds) credit(role split.Role, amount money.Fen) {
	if l := p.line(role); l != nil {
		l.Paid += amount
	} else {
		p.PlatformDue -= amount
	}
}

// account is the ledger account on which a party's money from a channel is booked.
func (p *orderFunds) account(role split.Role) string {
	if l := p.line(role); l != nil {
		return l.earner.Account
	}
	return p.Ledger.Platform.Receipts
}

// post queues a transaction. The cause is the number of the record that it happens once for.
func (p *orderFunds) post(cause string, kind ledger.Kind, from, to string, amount money.Fen, legs ...ledger.PostingLeg) (number string) {
	if amount == 0 {
		return ""
	}
	p.postings = append(p.postings, p.posting(cause, kind, from, to, amount, legs...))
	return p.Ledger.PostingNumber(cause)
}

// postFrom is post for a record, the source, that has several transactions, and so cannot itself be their cause.
func (p *orderFunds) postFrom(source, cause string, kind ledger.Kind, from, to string, amount money.Fen) {
	if amount != 0 {
		posting := p.posting(cause, kind, from, to, amount)
		posting.Source = source
		p.postings = append(p.postings, posting)
	}
}

func (p *orderFunds) posting(cause string, kind ledger.Kind, from, to string, amount money.Fen, legs ...ledger.PostingLeg) ledger.Posting {
	return ledger.Posting{Cause: cause, Legs: legs, Transaction: ledger.Transaction{
		Application: p.Application, Reference: p.Reference, Kind: kind, From: from, To: to, Amount: amount, Source: cause, Remark: p.OrderNumber, Actor: p.actor,
	}}
}

func (p *orderFunds) save(ctx context.Context) error {
	if err := p.saveRecords(ctx); err != nil {
		return err
	}
	return p.Ledger.Post(ctx, p.tx, p.postings...)
}

func (p *orderFunds) saveRecords(ctx context.Context) error {
	if err := p.saveLines(ctx); err != nil {
		return err
	}
	if p.Sent = nil; p.ID == 0 || reflect.DeepEqual(p.Payout, p.stored) {
		return nil
	}
	return db.Update(ctx, p.tx, "payouts", p.Payout, "leader_id", "id")
}

// saveLines locks the sheets that change with them, so it comes after any debt and before any account.
func (p *orderFunds) saveLines(ctx context.Context) error {
	for _, l := range p.linesInLockOrder() {
		if err := p.saveLine(ctx, l); err != nil {
			return err
		}
		l.stored = l.Commission
	}
	return nil
}

func (p *orderFunds) saveLine(ctx context.Context, l *line) error {
	if reflect.DeepEqual(l.Commission, l.stored) {
		return nil
	}
	if err := db.Amend(ctx, p.tx, "commissions", states, l.stored, l.Commission); err != nil {
		return err
	}
	if l.Status != l.stored.Status {
		if err := emitCommissions(ctx, p.tx, l.change()); err != nil {
			return err
		}
	}
	return followLine(ctx, p.tx, l.stored, l.Commission)
}
