package risk

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// checkerWith returns a checker that has no database, and has loaded these entries of the application "shop".
func checkerWith(t *testing.T, entries []ListEntry) *Checker {
	var policy Policy
	listed := map[listKey][]ListEntry{}
	for _, entry := range entries {
		require.NoError(t, entry.normalise())
		policy.prefixBits = append(policy.prefixBits, entry.PrefixBits)
		key := listKey{application: "shop", subject: entry.Subject, value: entry.Value}
		listed[key] = append(listed[key], entry)
	}
	return &Checker{policies: map[string]Policy{"shop": policy}, listed: listed}
}

func TestWhatTheListsMatch(t *testing.T) {
	now := january(20, 12, 0)
	block := func(subject Subject, value string) ListEntry {
		return ListEntry{List: Block, Subject: subject, Value: value}
	}
	allow := func(subject Subject, value string) ListEntry {
		return ListEntry{List: Allow, Subject: subject, Value: value}
	}
	for _, c := range []struct {
		name             string
		entries          []ListEntry
		ip               string
		blocked, allowed bool
	}{
		{name: "the payer is blocked", entries: []ListEntry{block(ByOwner, "li")}, blocked: true},
		{name: "the payee's account is blocked", entries: []ListEntry{block(ByAccount, "AC2")}, blocked: true},
		{name: "a device with the payer's name", entries: []ListEntry{block(ByDevice, "li")}},
		{name: "the payer is allowed", entries: []ListEntry{allow(ByOwner, "li")}, allowed: true},
		{name: "allowing the payee spares nobody", entries: []ListEntry{allow(ByOwner, "wang")}},
		{name: "block wins over allow", entries: []ListEntry{allow(ByOwner, "li"), block(ByDevice, "phone")}, blocked: true},
		{name: "an entry that expires now", entries: []ListEntry{{List: Block, Subject: ByOwner, Value: "li", ExpiresAt: now}}},
		{name: "one address", entries: []ListEntry{block(ByIP, "203.0.113.7")}, ip: "203.0.113.7", blocked: true},
		{name: "inside a range", entries: []ListEntry{block(ByIP, "203.0.113.99/24")}, ip: "203.0.113.7", blocked: true},
		{name: "outside a range", entries: []ListEntry{block(ByIP, "203.0.113.0/25")}, ip: "203.0.113.128"},
		{name: "IPv4 written as IPv6", entries: []ListEntry{block(ByIP, "203.0.113.0/24")}, ip: "::ffff:203.0.113.7", blocked: true},
		{name: "inside an IPv6 range", entries: []ListEntry{block(ByIP, "2001:db8::/48")}, ip: "2001:db8::1", blocked: true},
		{name: "IPv4 against an IPv6 range", entries: []ListEntry{block(ByIP, "2001:db8::/48")}, ip: "203.0.113.7"},
	} {
		t.Run(c.name, func(t *testing.T) {
			in := Intent{
				Subject:  rule.Profile{Application: "shop", Owner: "li", Account: "AC1"},
				Other:    rule.Profile{Application: "shop", Owner: "wang", Account: "AC2"},
				Metadata: ledger.Metadata{"device": "phone", "ip": c.ip},
			}
			allowed, refusal := checkerWith(t, c.entries).checkLists(in, now)
			require.Equal(t, c.blocked, refusal != nil)
			require.Equal(t, c.allowed, allowed)
		})
	}
}
