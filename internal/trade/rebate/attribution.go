package rebate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// TagKind is a kind of id that a network puts on an order.
type TagKind string

// Tag is an id that stands for one promoter.
type Tag struct {
	Kind  TagKind `json:"kind" enum:"sub_union,relation,member,position,ad_slot" doc:"relation, member and ad_slot are Taobao's; sub_union and position are JD's."`
	Value string  `json:"value" minLength:"1" maxLength:"80" example:"520813"`
}

const maxTag = 80

// tagsOf lists an order's ids, the most personal first: many people's links can share a slot.
func tagsOf(t network.PromoterTags) []Tag {
	all := []Tag{{"sub_union", t.SubUnion}, {"relation", t.Relation}, {"member", t.Member}, {"position", t.Position}, {"ad_slot", t.AdSlot}}
	return slices.DeleteFunc(all, func(t Tag) bool { return t.Value == "" })
}

func setTags(ctx context.Context, tx *db.Tx, p Promoter, tags []Tag) error {
	if _, err := tx.Exec(ctx, `DELETE FROM promoter_tags WHERE promoter_id = $1`, p.ID); err != nil {
		return err
	}
	for i, tag := range tags {
		field := fmt.Sprintf("tags[%d].value", i)
		if err := fault.CheckName(field, network.Tag(tag.Value), maxTag); err != nil {
			return err
		}
		holder, err := db.One[int64](ctx, tx, `INSERT INTO promoter_tags (application, value, kind, promoter_id) VALUES ($1, $2, $3, $4)
			ON CONFLICT (application, value, kind) DO UPDATE SET promoter_id = promoter_tags.promoter_id RETURNING promoter_id`, p.Application, tag.Value, tag.Kind, p.ID)
		if err != nil {
			return err
		}
		if holder != p.ID {
			other, err := db.One[string](ctx, tx, `SELECT number FROM promoters WHERE id = $1`, holder)
			return cmp.Or[error](err, fault.Refuse("tag_taken", "%s %q belongs to promoter %s", tag.Kind, tag.Value, other).On(field).About(other))
		}
	}
	return nil
}

// attribute finds promoters for the lines that have been sighted and have none.
func (b *batch) attribute(ctx context.Context) error {
	var lines []*line
	var values []string
	for _, l := range b.lines {
		if l.sighted && l.PromoterID == 0 {
			lines = append(lines, l)
			for _, tag := range tagsOf(l.Tags) {
				values = append(values, tag.Value)
			}
		}
	}
	if len(values) == 0 {
		return nil
	}
	type holder struct {
		Tag
		idempotency.Identity
	}
	holders := map[Tag]idempotency.Identity{}
	err := db.Each(ctx, b.tx, func(h holder) error {
		holders[h.Tag] = h.Identity
		return nil
	}, `SELECT t.kind, t.value, p.id, p.number FROM promoter_tags t JOIN promoters p ON p.id = t.promoter_id
		WHERE t.application = $1 AND t.value = ANY($2)`, b.origin.Application, values)
	for _, l := range lines {
		for _, tag := range tagsOf(l.Tags) {
			if promoter, found := holders[tag]; found && l.PromoterID == 0 {
				b.assign(l, promoter)
			}
		}
	}
	return err
}

func (b *batch) assign(l *line, promoter idempotency.Identity) {
	l.PromoterID, l.Promoter = promoter.ID, promoter.Number
	b.note(l, Attributed, 0, promoter.Number)
}

// Assign gives an unattributed sub-order to a promoter, and books what it has earned. Doing so again changes nothing.
func (d *Service) Assign(ctx context.Context, caller idempotency.Caller, number, promoter, reason string) (o SubOrder, err error) {
	if o, err = findSubOrder(ctx, d.DB, caller.Application, number); err != nil {
		return o, err
	}
	p, err := findPromoter(ctx, d.DB, caller.Application, promoter)
	if fault.Code(err) != "" {
		err = fault.Refuse("unknown_promoter", "promoter %q does not exist", promoter).On("promoter")
	}
	if err != nil {
		return o, err
	}
	_, err = d.revisit(ctx, Operator, caller.Actor, func(b *batch) error {
		l := b.lines[0]
		if l.PromoterID == p.ID {
			return nil
		} else if l.PromoterID != 0 {
			return fault.Refuse("already_attributed", "%s belongs to promoter %s", l.Number, l.Promoter).About(l.Promoter)
		}
		b.assign(l, idempotency.Identity{ID: p.ID, Number: p.Number})
		return audit.Write(ctx, b.tx, audit.Change{Actor: caller.Actor, Action: "sub_order.assigned", Subject: l.Number, Reason: reason}, &l.stored, &l.SubOrder)
	}, "id = $1", o.ID)
	if err != nil {
		return o, err
	}
	return d.FindSubOrder(ctx, caller.Application, number)
}

// Attribution is the result of matching old orders with today's tags.
type Attribution struct {
	Examined   int `json:"examined"`
	Attributed int `json:"attributed"`
}

// Reattribute matches the unattributed sub-orders that were ordered since an instant with the tags as they now are.
// One that came without a time of ordering goes by when it was first seen.
func (d *Service) Reattribute(ctx context.Context, caller idempotency.Caller, since time.Time) (a Attribution, err error) {
	attributed := map[int64]bool{} // a batch may run twice
	a.Examined, err = d.revisit(ctx, Operator, caller.Actor, func(b *batch) error {
		for _, l := range b.lines {
			l.sighted = true
		}
		if err := b.attribute(ctx); err != nil {
			return err
		}
		for _, l := range b.lines {
			delete(attributed, l.ID)
			if l.PromoterID != l.stored.PromoterID {
				attributed[l.ID] = true
			}
		}
		return nil
	}, "promoter_id = 0 AND application = $1 AND (ordered_at >= $2 OR ordered_at = 0 AND created_at >= $2)", caller.Application, since)
	a.Attributed = len(attributed)
	return a, err
}
