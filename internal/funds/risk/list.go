package risk

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
)

// List is the block list (黑名单) or the allow list (白名单).
type List string

// The lists. Block wins over Allow.
const (
	Block List = "block"
	Allow List = "allow"
)

// Subject is what a list entry is about.
type Subject string

// The subjects. The last two are also the names of the labels that carry them.
const (
	ByOwner   Subject = "owner"
	ByAccount Subject = "account"
	ByIP      Subject = "ip"
	ByDevice  Subject = "device"
)

// ListEntry puts one owner, account, IP range or device on a list.
// The block list stops its new business. The allow list spares it the frequency and custom rules.
type ListEntry struct {
	ID          int64     `json:"id" readOnly:"true" required:"false" db:"-" example:"7"`
	Application string    `json:"-"`
	List        List      `json:"list" enum:"block,allow"`
	Subject     Subject   `json:"subject" enum:"owner,account,ip,device"`
	Value       string    `json:"value" minLength:"1" maxLength:"500" doc:"An IP can be a range, such as 203.0.113.0/24." example:"user-42"`
	PrefixBits  int       `json:"-"`
	Reason      string    `json:"reason" minLength:"1" maxLength:"256" example:"盗刷投诉"`
	ExpiresAt   time.Time `json:"expires_at,omitzero" doc:"Without it, never."`
	Actor       string    `json:"actor" readOnly:"true" required:"false" example:"key:3fk9x2qa"`
	CreatedAt   time.Time `json:"created_at" readOnly:"true" required:"false"`
}

func (e ListEntry) name() string { return fmt.Sprintf("list-entry/%d", e.ID) }

// expired reports whether the entry's expiry time has come.
func (e ListEntry) expired(now time.Time) bool {
	return !e.ExpiresAt.IsZero() && !e.ExpiresAt.After(now)
}

var selectEntries = "SELECT id, " + db.Columns[ListEntry]("list_entries") + " FROM list_entries"

// normalise checks the entry's value. It rewrites an IP address or range in the one form in which it will be looked up.
func (e *ListEntry) normalise() error {
	if e.Subject != ByIP {
		return fault.CheckName("value", e.Value, ledger.MaxLabelValue)
	}
	prefix, ok := parseRange(e.Value)
	if !ok {
		return fault.BadField("value", notARange.With())
	}
	e.Value = prefix.String()
	e.PrefixBits = prefix.Bits()
	return nil
}

// parseRange reads an IP range, or one address as a range of its own. It accepts neither the range of
// all addresses nor an IPv4 range in IPv6 form, since no lookup would ever find those.
func parseRange(text string) (netip.Prefix, bool) {
	if address, ok := parseAddress(text); ok {
		return netip.PrefixFrom(address, address.BitLen()), true
	}
	prefix, err := netip.ParsePrefix(text)
	if err != nil {
		return netip.Prefix{}, false
	}
	if prefix.Bits() == 0 || prefix.Addr().Is4In6() {
		return netip.Prefix{}, false
	}
	return prefix.Masked(), true
}

// parseAddress reads an IP address. It drops any zone, and turns an IPv4 address in IPv6 form into plain IPv4.
func parseAddress(text string) (netip.Addr, bool) {
	address, err := netip.ParseAddr(text)
	return address.Unmap().WithZone(""), err == nil
}

// PutEntry puts something on a list. If it is there already, its reason and expiry are replaced.
func PutEntry(ctx context.Context, d *db.DB, caller idempotency.Caller, entry ListEntry) (ListEntry, error) {
	if err := entry.normalise(); err != nil {
		return ListEntry{}, err
	}
	entry.Application = caller.Application
	entry.Actor = caller.Actor
	var saved ListEntry
	err := d.Write(ctx, func(tx *db.Tx) (err error) {
		if _, err := rule.NextRevision(ctx, tx, caller.Application); err != nil {
			return err
		}
		entry.CreatedAt = tx.Now()
		if err := checkNewEntry(ctx, tx, entry); err != nil {
			return err
		}
		saved, err = saveEntry(ctx, tx, entry)
		return err
	})
	if err != nil {
		return ListEntry{}, err
	}
	return saved, nil
}

// checkNewEntry refuses an entry that has expired already, or that names an account which does not exist.
func checkNewEntry(ctx context.Context, tx *db.Tx, entry ListEntry) error {
	if entry.expired(tx.Now()) {
		return fault.NotFuture("expires_at")
	}
	if entry.Subject != ByAccount {
		return nil
	}
	_, err := ledger.FindAccount(ctx, tx, entry.Application, entry.Value)
	if fault.From(err) != nil {
		return fault.Refuse("unknown_account", noSuchAccount.With(reason.Field("value"), reason.Quoted(entry.Value))).On("value")
	}
	return err
}

// saveEntry inserts or replaces an entry, audits the change, and returns the entry as it is stored.
func saveEntry(ctx context.Context, tx *db.Tx, entry ListEntry) (ListEntry, error) {
	before, err := storedEntry(ctx, tx, entry)
	if err != nil {
		return ListEntry{}, err
	}
	if before == nil {
		err = db.Insert(ctx, tx, "list_entries", entry)
	} else {
		err = db.Update(ctx, tx, "list_entries", entry, "application", "value", "subject", "list")
	}
	if err != nil {
		return ListEntry{}, fmt.Errorf("save the list entry: %w", err)
	}
	after, err := storedEntry(ctx, tx, entry) // the database has chosen its id
	if err != nil {
		return ListEntry{}, err
	}
	if after == nil {
		return ListEntry{}, fmt.Errorf("load the saved list entry: %w", db.ErrNoRows)
	}
	change := audit.Change{Actor: entry.Actor, Action: "list_entry.put", Subject: after.name(), Reason: reason.Text(entry.Reason)}
	if err := audit.Write(ctx, tx, change, before, after); err != nil {
		return ListEntry{}, fmt.Errorf("audit %s: %w", after.name(), err)
	}
	return *after, nil
}

// storedEntry loads the entry with the same list, subject and value, or returns nil if there is none.
func storedEntry(ctx context.Context, tx *db.Tx, like ListEntry) (*ListEntry, error) {
	stored, err := db.One[ListEntry](ctx, tx, selectEntries+` WHERE application = $1 AND value = $2 AND subject = $3 AND list = $4`,
		like.Application, like.Value, like.Subject, like.List)
	if errors.Is(err, db.ErrNoRows) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("load the list entry: %w", err)
	}
	return &stored, nil
}

// FindEntry loads one of an application's entries.
func FindEntry(ctx context.Context, q db.Querier, application string, id int64) (ListEntry, error) {
	entry, err := db.One[ListEntry](ctx, q, selectEntries+` WHERE id = $1 AND application = $2`, id, application)
	if errors.Is(err, db.ErrNoRows) {
		return ListEntry{}, fault.Missing("list entry", fmt.Sprint(id))
	}
	if err != nil {
		return ListEntry{}, fmt.Errorf("load list entry %d: %w", id, err)
	}
	return entry, nil
}

// RemoveEntry takes something off a list, and returns the entry as it was.
func RemoveEntry(ctx context.Context, d *db.DB, caller idempotency.Caller, id int64) (ListEntry, error) {
	var removed ListEntry
	err := d.Write(ctx, func(tx *db.Tx) (err error) {
		if _, err := rule.NextRevision(ctx, tx, caller.Application); err != nil {
			return err
		}
		removed, err = FindEntry(ctx, tx, caller.Application, id)
		if err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, `DELETE FROM list_entries WHERE id = $1`, id); err != nil {
			return fmt.Errorf("delete %s: %w", removed.name(), err)
		}
		change := audit.Change{Actor: caller.Actor, Action: "list_entry.removed", Subject: removed.name()}
		if err := audit.Write(ctx, tx, change, &removed, nil); err != nil {
			return fmt.Errorf("audit %s: %w", removed.name(), err)
		}
		return nil
	})
	if err != nil {
		return ListEntry{}, err
	}
	return removed, nil
}

// EntryFilter narrows the lists.
type EntryFilter struct {
	List    List    `query:"list" enum:"block,allow"`
	Subject Subject `query:"subject" enum:"owner,account,ip,device"`
	Value   string  `query:"value"`
}

var entryListing = db.Listing[ListEntry]{
	Select:   selectEntries,
	Time:     "created_at",
	ID:       "id",
	Position: func(e ListEntry) (time.Time, int64) { return e.CreatedAt, e.ID },
}

// ListEntries lists an application's entries, expired ones too.
func ListEntries(ctx context.Context, q db.Querier, application string, f EntryFilter, paging db.Paging) (db.Page[ListEntry], error) {
	filter := db.Filter{}.
		And("application = ?", application).
		If("list = ?", f.List).
		If("subject = ?", f.Subject)
	if f.Value != "" {
		// An IP address is stored as a range, so look for both forms.
		asRange := f.Value
		if prefix, ok := parseRange(f.Value); ok {
			asRange = prefix.String()
		}
		filter = filter.And("value IN (?, ?)", f.Value, asRange)
	}
	return entryListing.Page(ctx, q, filter, paging)
}
