package risk

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
)

// List is the block list or the allow list.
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

// ListEntry blocks something, or spares it the frequency and custom rules.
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

var selectEntries = "SELECT id, " + db.Columns[ListEntry]("list_entries") + " FROM list_entries"

// normalise writes an IP as the range that it stands for, in the one way in which it will be looked up.
func (e *ListEntry) normalise() error {
	if e.Subject != ByIP {
		return fault.CheckName("value", e.Value, ledger.MaxLabelValue)
	}
	prefix, err := netip.ParsePrefix(e.Value)
	if address, ok := addressOf(e.Value); ok {
		prefix, err = address.Prefix(address.BitLen())
	}
	if err != nil || prefix.Bits() == 0 || prefix.Addr().Is4In6() {
		return fault.BadField("value", "must be an IP address, or a range such as 203.0.113.0/24")
	}
	e.Value, e.PrefixBits = prefix.Masked().String(), prefix.Bits()
	return nil
}

func addressOf(text string) (netip.Addr, bool) {
	address, err := netip.ParseAddr(text)
	return address.Unmap().WithZone(""), err == nil
}

// PutEntry puts something on a list. If it is there already, its reason and expiry are replaced.
func PutEntry(ctx context.Context, d *db.DB, caller idempotency.Caller, entry ListEntry) (after ListEntry, err error) {
	if err := entry.normalise(); err != nil {
		return after, err
	}
	const same = ` WHERE application = $1 AND value = $2 AND subject = $3 AND list = $4`
	err = d.Write(ctx, func(tx *db.Tx) error {
		if _, err := rule.Revise(ctx, tx, caller.Application); err != nil {
			return err
		}
		entry.Application, entry.Actor, entry.CreatedAt = caller.Application, caller.Actor, tx.Now()
		if !entry.ExpiresAt.IsZero() && !entry.ExpiresAt.After(tx.Now()) {
			return fault.BadField("expires_at", "must be in the future")
		}
		if entry.Subject == ByAccount {
			if _, err := ledger.FindAccount(ctx, tx, caller.Application, entry.Value); err != nil {
				return cmp.Or[error](fault.Internal(err), fault.Refuse("unknown_account", "value: account %q does not exist", entry.Value).On("value"))
			}
		}
		var before *ListEntry
		if err := db.Each(ctx, tx, func(e ListEntry) error { before = &e; return nil }, selectEntries+same, entry.Application, entry.Value, entry.Subject, entry.List); err != nil {
			return err
		}
		if before == nil {
			err = db.Insert(ctx, tx, "list_entries", entry)
		} else {
			err = db.Update(ctx, tx, "list_entries", entry, "application", "value", "subject", "list")
		}
		if err != nil {
			return err
		}
		if after, err = db.One[ListEntry](ctx, tx, selectEntries+same, entry.Application, entry.Value, entry.Subject, entry.List); err != nil {
			return err
		}
		return audit.Write(ctx, tx, audit.Change{Actor: caller.Actor, Action: "list_entry.put", Subject: after.name(), Reason: entry.Reason}, before, &after)
	})
	return after, err
}

// FindEntry loads one of an application's entries.
func FindEntry(ctx context.Context, q db.Querier, application string, id int64) (ListEntry, error) {
	entry, err := db.One[ListEntry](ctx, q, selectEntries+` WHERE id = $1 AND application = $2`, id, application)
	return entry, db.OrMissing(err, fault.Missing("list entry", fmt.Sprint(id)))
}

// RemoveEntry takes something off a list, and returns the entry as it was.
func RemoveEntry(ctx context.Context, d *db.DB, caller idempotency.Caller, id int64) (before ListEntry, err error) {
	err = d.Write(ctx, func(tx *db.Tx) error {
		if _, err := rule.Revise(ctx, tx, caller.Application); err != nil {
			return err
		}
		if before, err = FindEntry(ctx, tx, caller.Application, id); err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, `DELETE FROM list_entries WHERE id = $1`, id); err != nil {
			return err
		}
		return audit.Write(ctx, tx, audit.Change{Actor: caller.Actor, Action: "list_entry.removed", Subject: before.name()}, &before, nil)
	})
	return before, err
}

// EntryFilter narrows the lists.
type EntryFilter struct {
	List    List    `query:"list" enum:"block,allow"`
	Subject Subject `query:"subject" enum:"owner,account,ip,device"`
	Value   string  `query:"value"`
}

// ListEntries lists an application's entries, expired ones too.
func ListEntries(ctx context.Context, q db.Querier, application string, f EntryFilter, paging db.Paging) (db.Page[ListEntry], error) {
	filter := db.Filter{}.And("application = ?", application).If("list = ?", f.List).If("subject = ?", f.Subject)
	if asIP := (ListEntry{Subject: ByIP, Value: f.Value}); f.Value != "" {
		_ = asIP.normalise() // if it is no IP, it stays as it is
		filter = filter.And("value IN (?, ?)", f.Value, asIP.Value)
	}
	return db.Listing[ListEntry]{
		Select: selectEntries, Time: "created_at", ID: "id",
		Position: func(e ListEntry) (time.Time, int64) { return e.CreatedAt, e.ID },
	}.Page(ctx, q, filter, paging)
}
