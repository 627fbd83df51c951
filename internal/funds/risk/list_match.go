package risk

import (
	"context"
	"fmt"
	"net/netip"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

type listKey struct {
	application string
	subject     Subject
	value       string
}

// lookup is something about an intent that could be on a list.
type lookup struct {
	listKey
	canAllow bool // the allow list counts for it; false for the payee, who can only be blocked
}

// lookups returns everything that an intent could be listed under. An IP is looked up once for each size of range in use.
func (p Policy) lookups(in Intent) []lookup {
	if len(p.prefixBits) == 0 {
		return nil // the lists are empty
	}
	var lookups []lookup
	add := func(subject Subject, value string, canAllow bool) {
		if value != "" {
			key := listKey{application: in.Subject.Application, subject: subject, value: value}
			lookups = append(lookups, lookup{listKey: key, canAllow: canAllow})
		}
	}
	add(ByOwner, in.Subject.Owner, true)
	add(ByAccount, in.Subject.Account, true)
	add(ByOwner, in.Other.Owner, false)
	add(ByAccount, in.Other.Account, false)
	add(ByDevice, in.Metadata[string(ByDevice)], true)

	address, ok := parseAddress(in.Metadata[ledger.IPLabel])
	if !ok {
		return lookups
	}
	for _, bits := range p.prefixBits {
		if bits == 0 || bits > address.BitLen() {
			continue // it is not the size of an IP range, or is too long for an IPv4 address
		}
		add(ByIP, netip.PrefixFrom(address, bits).Masked().String(), true)
	}
	return lookups
}

// loadLists loads only the entries that could match the intents, so the lists need not fit in memory.
func (c *Checker) loadLists(ctx context.Context, intents []Intent) error {
	valuesByApplication := map[string][]string{}
	for _, in := range intents {
		for _, l := range c.policies[in.Subject.Application].lookups(in) {
			valuesByApplication[l.application] = append(valuesByApplication[l.application], l.value)
		}
	}
	c.listed = map[listKey][]ListEntry{}
	for application, values := range valuesByApplication {
		err := db.Each(ctx, c.tx, func(entry ListEntry) error {
			key := listKey{application: application, subject: entry.Subject, value: entry.Value}
			c.listed[key] = append(c.listed[key], entry)
			return nil
		}, selectEntries+` WHERE application = $1 AND value = ANY($2)`, application, values)
		if err != nil {
			return fmt.Errorf("read the block and allow lists: %w", err)
		}
	}
	return nil
}

// checkLists refuses an intent that the block list matches. Otherwise it reports whether the allow list does.
func (c *Checker) checkLists(in Intent, now time.Time) (allowListed bool, refusal *fault.Error) {
	for _, l := range c.policies[in.Subject.Application].lookups(in) {
		for _, entry := range c.listed[l.listKey] {
			if entry.expired(now) {
				continue
			}
			if entry.List == Block {
				return false, fault.Refuse("blocked", onBlockList.With(reason.Term(entry.Subject), reason.Quoted(entry.Value))).ByRule(entry.name())
			}
			if l.canAllow {
				allowListed = true
			}
		}
	}
	return allowListed, nil
}

// BlockedAccounts finds which of the accounts are on the block list at an instant, themselves or through
// their owners. It returns the entry that blocks each, by account number. It locks nothing.
func BlockedAccounts(ctx context.Context, q db.Querier, now time.Time, accounts ...string) (map[string]ListEntry, error) {
	type match struct {
		Account string
		ListEntry
	}
	blocked := map[string]ListEntry{}
	err := db.Each(ctx, q, func(m match) error {
		blocked[m.Account] = m.ListEntry
		return nil
	}, `SELECT a.number AS account, e.id, `+db.Columns[ListEntry]("e")+`
		FROM accounts a JOIN list_entries e ON e.application = a.application AND e.value IN (a.number, a.owner)
		WHERE a.number = ANY($1) AND e.list = 'block' AND (e.expires_at = 0 OR e.expires_at > $2)
			AND (e.subject = 'account' AND e.value = a.number OR e.subject = 'owner' AND e.value = a.owner)
		ORDER BY e.id DESC`, accounts, now)
	if err != nil {
		return nil, fmt.Errorf("read the block list: %w", err)
	}
	return blocked, nil
}
