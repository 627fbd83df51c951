package config

import "time"

// Payments times the polling and the expiry of payments.
type Payments struct {
	QueryEvery  Duration `toml:"query_every"`  // how often pending records are queried
	QueryAfter  Duration `toml:"query_after"`  // how long a record waits for its callback first
	ExpireAfter Duration `toml:"expire_after"` // how long a payment can be paid
}

func (p Payments) review(r reviewer) {
	const qrLife = 2 * time.Hour
	p.QueryEvery.within(r, "query_every", "1s", "24h")
	p.QueryAfter.within(r, "query_after", "0s", "24h")
	// The channels take no less than a minute, and WeChat closes an order after seven days.
	if p.ExpireAfter.within(r, "expire_after", "1m", "168h") && p.ExpireAfter.Duration > qrLife {
		r.note("expire_after is longer than the two hours for which the channels honour a QR code")
	}
}
