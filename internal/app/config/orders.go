package config

import "slices"

// Orders times group-buy orders and their settlement.
type Orders struct {
	ExpireAfter   Duration `toml:"expire_after"`   // how long an order waits for its money
	CompleteAfter Duration `toml:"complete_after"` // how long after payment it completes by itself
	ShipWithin    Duration `toml:"ship_within"`    // how long after payment an unshipped order raises an alert, unless it has a ship_by
	SettleEvery   string   `toml:"settle_every"`   // day, week or month
}

func (o Orders) review(r reviewer) {
	o.ExpireAfter.within(r, "expire_after", "2m", "168h")
	o.CompleteAfter.within(r, "complete_after", "1h", "4320h")
	o.ShipWithin.within(r, "ship_within", "1h", "720h")
	if !slices.Contains([]string{"day", "week", "month"}, o.SettleEvery) {
		r.mistake(`settle_every must be "day", "week" or "month"`)
	}
}
