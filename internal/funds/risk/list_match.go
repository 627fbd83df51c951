package risk

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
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
	vouches bool // on the allow list, it speaks for the intent; a payee does not
}

// listKeys names all that an intent could be listed under. An IP is looked up once for each size of range in use.
func (p Policy) listKeys(in Intent) (keys []lookup) {
	if len(p.prefixBits) == 0 {
		return nil
	}
	add := func(subject Subject, value string, vouches bool) {
		if value != "" {
			keys = append(keys, lookup{listKey{in.Subject.Application, subject, value}, vouches})
		}
	}
	add(ByOwner, in.Subject.Owner, true)
	add(ByAccount, in.Subject.Account, true)
	add(ByOwner, in.Other.Owner, false)
	add(ByAccount, in.Other.Account, false)
	add(ByDevice, in.Metadata[string(ByDevice)], true)
	if address, ok := addressOf(in.Metadata[ledger.IPLabel]); ok {
		for _, bits := range p.prefixBits {
			if prefix, err := address.Prefix(bits); err == nil && bits > 0 {
				add(ByIP, prefix.String(), true)
			}
		}
	}
	return keys
}

// loadLists fetches the entries that could match, so that lists may be far longer than memory would like.
func (d *Checker) loadLists(ctx context.Context, intents []Intent) error {
	values := map[string][]string{}
	for _, in := range intents {
		for _, key := range d.policies[in.Subject.Application].listKeys(in) {
			values[key.application] = append(values[key.application], key.value)
		}
	}
	d.listed = map[listKey][]ListEntry{}
	for application, values := range values {
		if err := db.Each(ctx, d.tx, func(e ListEntry) error {
			key := listKey{application, e.Subject, e.Value}
			d.listed[key] = append(d.listed[key], e)
			return nil
		}, selectEntries+` WHERE application = $1 AND value = ANY($2)`, application, values); err != nil {
			return err
		}
	}
	return nil
}

func (d *Checker) checkLists(in Intent, now time.Time) (trusted bool, refusal *fault.Error) {
	for _, key := range d.policies[in.Subject.Application].listKeys(in) {
		for _, entry := range d.listed[key.listKey] {
			switch {
			case !entry.ExpiresAt.IsZero() && !entry.ExpiresAt.After(now):
			case entry.List == Block:
				return false, fault.Refuse("blocked", "the %s %q is on the block list", entry.Subject, entry.Value).ByRule(entry.name())
			case key.vouches:
				trusted = true
			}
		}
	}
	return trusted, nil
}

// BlockedAccounts returns, by account number, the entry that blocks each of the accounts that is
// on the block list at an instant, itself or through its owner. It locks nothing.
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
