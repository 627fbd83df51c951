package importer

import (
	"context"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// readInviter reads the reference of a leader's inviter (邀请人).
func (k leaders) readInviter(c *cells, l *leaderRow) {
	l.inviter = c.id("inviter", idempotency.MaxReference)
	if l.inviter == "" {
		return
	}
	if l.inviter == l.Reference {
		c.reject("inviter", invitesSelf.With())
	}
	l.Inviter = k.number(idempotency.Leaders, l.inviter)
}

// findInviter rejects a row whose inviter is neither in the file nor in the books.
func (k leaders) findInviter(ctx context.Context, r *row[leaderRow]) error {
	if k.inFile[r.record.inviter] {
		return nil
	}
	return k.findLeader(ctx, &r.place, "inviter", r.record.inviter)
}

// Arrange rejects the leaders who invite each other in a circle, and puts each inviter before those whom they invited.
// An import that is interrupted then leaves no leader whose inviter is missing.
func (leaders) Arrange(rows []*row[leaderRow]) {
	inviters := make(map[string]string, len(rows))
	for _, r := range rows {
		inviters[r.record.Reference] = r.record.inviter
	}
	depths, inCircle := invitationDepths(inviters)
	for _, r := range rows {
		if inCircle[r.record.Reference] {
			r.reject("inviter", invitesInCircle.With(reason.Quoted(r.record.inviter)))
		}
	}
	slices.SortStableFunc(rows, func(a, b *row[leaderRow]) int { return depths[a.record.Reference] - depths[b.record.Reference] })
}

// invitationDepths numbers some leaders, given each one's inviter. A leader whose inviter is not among them
// has the depth 1, those whom that leader invited have 2, and so on. It also finds the leaders who are in a circle.
func invitationDepths(inviters map[string]string) (depths map[string]int, inCircle map[string]bool) {
	const climbing = -1
	depths = make(map[string]int, len(inviters))
	inCircle = map[string]bool{}
	isNext := func(reference string) bool {
		_, listed := inviters[reference]
		return listed && depths[reference] == 0
	}
	for start := range inviters {
		var chain []string
		top := start
		for ; isNext(top); top = inviters[top] {
			depths[top] = climbing
			chain = append(chain, top)
		}
		if depths[top] == climbing {
			for _, reference := range chain[slices.Index(chain, top):] {
				inCircle[reference] = true
			}
		}
		depth := max(depths[top], 0)
		for _, reference := range slices.Backward(chain) {
			depth++
			depths[reference] = depth
		}
	}
	return depths, inCircle
}
