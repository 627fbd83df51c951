package rebate

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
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

// tagsOf lists an order's ids. The most personal comes first, because many people's links can have the same ad slot.
func tagsOf(t network.PromoterTags) []Tag {
	all := []Tag{
		{Kind: "sub_union", Value: t.SubUnion},
		{Kind: "relation", Value: t.Relation},
		{Kind: "member", Value: t.Member},
		{Kind: "position", Value: t.Position},
		{Kind: "ad_slot", Value: t.AdSlot},
	}
	return slices.DeleteFunc(all, func(t Tag) bool { return t.Value == "" })
}

// setTags replaces a promoter's tags. It refuses a tag that another promoter has.
func setTags(ctx context.Context, tx *db.Tx, p Promoter, tags []Tag) error {
	if _, err := tx.Exec(ctx, `DELETE FROM promoter_tags WHERE promoter_id = $1`, p.ID); err != nil {
		return fmt.Errorf("delete the tags of promoter %s: %w", p.Number, err)
	}
	for i, tag := range tags {
		field := fmt.Sprintf("tags[%d].value", i)
		if err := fault.CheckName(field, network.NormalizeTag(tag.Value), maxTag); err != nil {
			return err
		}
		// On a conflict the update changes nothing. It is there so that the statement returns the tag's holder.
		holderID, err := db.One[int64](ctx, tx, `INSERT INTO promoter_tags (application, value, kind, promoter_id) VALUES ($1, $2, $3, $4)
			ON CONFLICT (application, value, kind) DO UPDATE SET promoter_id = promoter_tags.promoter_id RETURNING promoter_id`,
			p.Application, tag.Value, tag.Kind, p.ID)
		if err != nil {
			return fmt.Errorf("insert a tag of promoter %s: %w", p.Number, err)
		}
		if holderID == p.ID {
			continue
		}
		holder, err := db.One[string](ctx, tx, `SELECT number FROM promoters WHERE id = $1`, holderID)
		if err != nil {
			return fmt.Errorf("find the holder of a tag: %w", err)
		}
		why := tagTaken.With(reason.Term(tag.Kind), reason.Quoted(tag.Value), reason.Record(holder))
		return fault.Refuse("tag_taken", why).On(field).About(holder)
	}
	return nil
}

// attribute looks for a promoter (归因) for each reported sub-order that has none. The first tag that matches wins.
func (b *batch) attribute(ctx context.Context) error {
	var unattributed []*workingOrder
	var values []string
	for _, sub := range b.subOrders {
		if !sub.reported || sub.PromoterID != 0 {
			continue
		}
		unattributed = append(unattributed, sub)
		for _, tag := range tagsOf(sub.Tags) {
			values = append(values, tag.Value)
		}
	}
	if len(values) == 0 {
		return nil
	}
	holders, err := b.loadTagHolders(ctx, values)
	if err != nil {
		return err
	}
	for _, sub := range unattributed {
		for _, tag := range tagsOf(sub.Tags) {
			if promoter, found := holders[tag]; found {
				b.assign(sub, promoter)
				break
			}
		}
	}
	return nil
}

// loadTagHolders returns the promoter of each tag that has one of the values.
func (b *batch) loadTagHolders(ctx context.Context, values []string) (map[Tag]idempotency.Identity, error) {
	type row struct {
		Tag
		idempotency.Identity
	}
	rows, err := db.All[row](ctx, b.tx, `SELECT t.kind, t.value, p.id, p.number FROM promoter_tags t JOIN promoters p ON p.id = t.promoter_id
		WHERE t.application = $1 AND t.value = ANY($2)`, b.origin.Application, values)
	if err != nil {
		return nil, fmt.Errorf("find promoters by their tags: %w", err)
	}
	holders := make(map[Tag]idempotency.Identity, len(rows))
	for _, r := range rows {
		holders[r.Tag] = r.Identity
	}
	return holders, nil
}

func (b *batch) assign(sub *workingOrder, promoter idempotency.Identity) {
	sub.PromoterID = promoter.ID
	sub.Promoter = promoter.Number
	b.addStep(sub, Attributed, 0, promoter.Number)
}

// Assign gives an unattributed sub-order to a promoter, and books what it has earned. Doing so again changes nothing.
func (s *Service) Assign(ctx context.Context, caller idempotency.Caller, number, promoter, why string) (SubOrder, error) {
	return s.assign(ctx, caller, number, promoter, why, false)
}

// CheckAssignment refuses what [Service.Assign] would refuse now. It changes nothing.
func (s *Service) CheckAssignment(ctx context.Context, caller idempotency.Caller, number, promoter, why string) error {
	_, err := s.assign(ctx, caller, number, promoter, why, true)
	return err
}

func (s *Service) assign(ctx context.Context, caller idempotency.Caller, number, promoter, why string, rehearse bool) (SubOrder, error) {
	o, err := findSubOrder(ctx, s.DB, caller.Application, number)
	if err != nil {
		return o, err
	}
	p, err := findPromoter(ctx, s.DB, caller.Application, promoter)
	if fault.Code(err) != "" {
		return o, fault.Refuse("unknown_promoter", noSuchPromoter.With(reason.Quoted(promoter))).On("promoter")
	}
	if err != nil {
		return o, err
	}
	assign := func(b *batch) error {
		if rehearse {
			b.tx.Rehearse()
		}
		sub := b.subOrders[0]
		if sub.PromoterID == p.ID {
			return nil
		}
		if sub.PromoterID != 0 {
			return fault.Refuse("already_attributed", alreadyAttributed.With(reason.Record(sub.Number), reason.Record(sub.Promoter))).About(sub.Promoter)
		}
		b.assign(sub, idempotency.Identity{ID: p.ID, Number: p.Number})
		change := audit.Change{Actor: caller.Actor, Action: "sub_order.assigned", Subject: sub.Number, Reason: reason.Text(why)}
		return audit.Write(ctx, b.tx, change, &sub.stored, &sub.SubOrder)
	}
	if _, err := s.reprocess(ctx, Operator, caller.Actor, assign, "id = $1", o.ID); err != nil {
		return o, err
	}
	return s.FindSubOrder(ctx, caller.Application, number)
}

// Attribution is the result of matching old orders with today's tags.
type Attribution struct {
	Examined   int `json:"examined"`
	Attributed int `json:"attributed"`
}

// Reattribute matches the unattributed sub-orders that were ordered since an instant with the tags as they now are.
// One that came without a time of ordering goes by when it was first seen.
func (s *Service) Reattribute(ctx context.Context, caller idempotency.Caller, since time.Time) (Attribution, error) {
	attributed := map[int64]bool{} // a set and not a counter, because a batch may run twice
	attribute := func(b *batch) error {
		for _, sub := range b.subOrders {
			sub.reported = true
		}
		if err := b.attribute(ctx); err != nil {
			return err
		}
		for _, sub := range b.subOrders {
			delete(attributed, sub.ID)
			if sub.PromoterID != sub.stored.PromoterID {
				attributed[sub.ID] = true
			}
		}
		return nil
	}
	const condition = "promoter_id = 0 AND application = $1 AND (ordered_at >= $2 OR ordered_at = 0 AND created_at >= $2)"
	examined, err := s.reprocess(ctx, Operator, caller.Actor, attribute, condition, caller.Application, since)
	return Attribution{Examined: examined, Attributed: len(attributed)}, err
}
