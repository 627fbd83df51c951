package rule

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// BuyerProfiles returns the profiles of owners who place orders, and who may have no account. A profile's OpenedAt is
// that of the owner's first account, or now if they have none. Leave Level empty in buyers, since they become the map's keys.
func BuyerProfiles(ctx context.Context, q db.Querier, buyers []Owner, now time.Time) (map[Owner]Profile, error) {
	found, err := db.AllSet[Profile](ctx, q, `SELECT given.application, given.owner,
			COALESCE((SELECT MIN(a.created_at) FROM accounts a WHERE a.application = given.application AND a.owner = given.owner), 0) AS opened_at,
			COALESCE((SELECT o.level FROM owners o WHERE o.application = given.application AND o.owner = given.owner), '') AS level
		FROM {set}`, buyers)
	if err != nil {
		return nil, fmt.Errorf("load the buyers: %w", err)
	}
	profiles := make(map[Owner]Profile, len(found))
	for _, p := range found {
		p.Unit = ledger.Yuan
		p.OpenedAt = cmp.Or(p.OpenedAt, now)
		profiles[Owner{Application: p.Application, Owner: p.Owner}] = p
	}
	return profiles, nil
}
