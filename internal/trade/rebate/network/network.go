// Package network defines the rows that every affiliate network (联盟) is translated into, and
// holds the code that the networks' clients have in common. It has no SQL.
package network

import (
	"cmp"
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// Name is an affiliate network.
type Name string

// The networks.
const (
	Taobao Name = "taobao"
	JD     Name = "jd"
)

// Names lists the networks.
var Names = []Name{Taobao, JD}

// State is where a network says that a sub-order stands.
type State string

// The states of a sub-order.
const (
	Unknown   State = "unknown" // the row could not be understood
	Unpaid    State = "unpaid"
	Paid      State = "paid"
	Completed State = "completed" // the buyer has the goods
	Settled   State = "settled"
	Void      State = "void"
)

// Lifecycle lists the states in the order in which they can follow one another.
var Lifecycle = []State{Unknown, Unpaid, Paid, Completed, Settled, Void}

// MaxAmount bounds every figure in a row, so that no sum of rows can overflow.
const MaxAmount money.Fen = 10_000_000_000

// Facts are the part of a row that changes over time: its state and its amounts.
type Facts struct {
	State      State     `json:"state" enum:"unknown,unpaid,paid,completed,settled,void" example:"settled"`
	Price      money.Fen `json:"price" required:"false" minimum:"0" maximum:"10000000000" doc:"What the buyer paid." example:"12900"`
	Estimate   money.Fen `json:"estimate" required:"false" minimum:"0" maximum:"10000000000" doc:"The commission expected at payment." example:"1000"`
	Commission money.Fen `json:"commission" required:"false" minimum:"0" maximum:"10000000000" doc:"The actual commission, with the service fee still in it." example:"1000"`
	ServiceFee money.Fen `json:"service_fee" required:"false" minimum:"0" maximum:"10000000000" doc:"What the network keeps of the commission." example:"100"`
	SettledAt  time.Time `json:"settled_at,omitzero" doc:"On a completed row, when it will be settled, if the network says."`
}

// Equal reports whether two rows say the same.
func (f Facts) Equal(other Facts) bool {
	sameTime := f.SettledAt.Equal(other.SettledAt)
	f.SettledAt = other.SettledAt
	return sameTime && f == other
}

// AsOf returns the facts at an instant. A completed row is settled once its settlement date has come, since JD sends no update for that.
func (f Facts) AsOf(now time.Time) Facts {
	dateHasCome := !f.SettledAt.IsZero() && !f.SettledAt.After(now)
	if f.State == Completed && dateHasCome {
		f.State = Settled
	}
	return f
}

// AsCardTopUp returns the facts of a top-up of JD's supermarket card (超市卡充值订单). JD does not say whether
// one earns anything, so it is void until JD gives it a commission and a settlement date.
func (f Facts) AsCardTopUp() Facts {
	if f.Commission == 0 || f.SettledAt.IsZero() {
		f.State = Void
		f.SettledAt = time.Time{}
	}
	return f
}

// Net returns the settled commission less the service fee. That is what the network owes for the row, before claims.
func (f Facts) Net() money.Fen {
	if f.State != Settled {
		return 0
	}
	return max(f.Commission-f.ServiceFee, 0)
}

// PromoterTags are the ids by which a row can be traced to whoever made its link.
type PromoterTags struct {
	SubUnion string `json:"sub_union,omitempty" maxLength:"80" doc:"JD's subUnionId."`
	Relation string `json:"relation,omitempty" maxLength:"80" doc:"Taobao's relation_id."`
	Member   string `json:"member,omitempty" maxLength:"80" doc:"Taobao's special_id."`
	Position string `json:"position,omitempty" maxLength:"80" doc:"JD's positionId."`
	AdSlot   string `json:"ad_slot,omitempty" maxLength:"80" doc:"Taobao's adzone_id."`
}

// OrderRow is one item of an order (子订单), as a network reported it at one moment.
type OrderRow struct {
	RowID   string `json:"row_id" minLength:"1" maxLength:"64" doc:"Taobao's trade_id, or JD's id." example:"2918374650192837465"`
	OrderNo string `json:"order_no" minLength:"1" maxLength:"64" doc:"The number that the buyer sees." example:"2918374650192837001"`
	Item    string `json:"item,omitempty" maxLength:"128" doc:"Taobao's item_id, or JD's skuId."`
	Title   string `json:"title,omitempty" maxLength:"512"`
	Facts
	Tags        PromoterTags  `json:"tags,omitzero"`
	OrderedAt   time.Time     `json:"ordered_at,omitzero"`
	ModifiedAt  time.Time     `json:"modified_at" doc:"When the network last changed the row. It decides which update is the newer."`
	Unreadable  reason.Reason `json:"-"` // why the row could not be understood, if its state is Unknown
	IsFirstDate bool          `json:"-"` // JD says that SettledAt is the date of the first payment, and not of a later change
}

// ClaimRow is an after-sale claim (维权) on a settled row. One row can have several.
type ClaimRow struct {
	ClaimID    string        `json:"claim_id" minLength:"1" maxLength:"64" example:"190283746"`
	RowID      string        `json:"row_id" minLength:"1" maxLength:"64" example:"2918374650192837465"`
	Upheld     bool          `json:"upheld" doc:"False while it is open, and if it was rejected."`
	Amount     money.Fen     `json:"amount" minimum:"0" maximum:"10000000000" doc:"The commission to give back, net of the service fee." example:"300"`
	ModifiedAt time.Time     `json:"modified_at"`
	Unreadable reason.Reason `json:"-" db:"-"` // why it could not be understood
}

// PenaltyRow is an entry in a network's list of penalties (处罚订单).
type PenaltyRow struct {
	RowID     string
	Frozen    bool   // the commission is withheld; otherwise it has been released
	Violation string // in the network's words
}

// Basis is the time by which a query selects rows.
type Basis string

// The times by which rows can be selected.
const (
	ByUpdate   Basis = "update"
	ByCreation Basis = "creation"
)

// Client reads one account at a network. Windows include both their ends, and are in whole seconds.
type Client interface {
	// Network names the network that the client reads.
	Network() Name
	// Window is the longest that one query may cover.
	Window() time.Duration
	// Orders returns every row of a window.
	Orders(ctx context.Context, by Basis, from, to time.Time) ([]OrderRow, error)
	// Claims returns the claims that changed in a window.
	Claims(ctx context.Context, from, to time.Time) ([]ClaimRow, error)
}

// PenaltyDays is how many days of orders one query for penalties covers.
const PenaltyDays = 30

// PenaltyLister is a Client whose network freezes commissions without changing their rows.
type PenaltyLister interface {
	// Penalties returns the penalties on what was ordered in the PenaltyDays from an instant.
	Penalties(ctx context.Context, from time.Time) ([]PenaltyRow, error)
}

// OrderFinder is a Client whose network can be asked for one order.
type OrderFinder interface {
	// Order returns the rows of an order, or none if the network does not have it.
	Order(ctx context.Context, orderNo string) ([]OrderRow, error)
}

// Merge returns t, with the ids that it lacks taken from other.
func (t PromoterTags) Merge(other PromoterTags) PromoterTags {
	return PromoterTags{
		SubUnion: cmp.Or(t.SubUnion, other.SubUnion),
		Relation: cmp.Or(t.Relation, other.Relation),
		Member:   cmp.Or(t.Member, other.Member),
		Position: cmp.Or(t.Position, other.Position),
		AdSlot:   cmp.Or(t.AdSlot, other.AdSlot),
	}
}

// NormalizeTag returns an id as it is kept. The networks write 0 where there is none.
func NormalizeTag(id string) string {
	if id == "0" {
		return ""
	}
	return id
}
