package rule

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
)

// The most characters of an owner's id and of a level.
const (
	MaxOwnerID = 64
	MaxLevel   = 32
)

// Owner (户主) is a person or merchant, named by the caller's own id.
// Owners are never created: any id is an owner, with no level (用户等级) until it is given one.
type Owner struct {
	Application string `json:"-"`
	Owner       string `json:"owner" example:"user-42"`
	Level       string `json:"level" doc:"Your own word, by which fee and limit rules can be scoped. Empty for none." example:"vip"`
}

// FindOwner loads an owner with their level.
func FindOwner(ctx context.Context, q db.Querier, application, id string) (Owner, error) {
	level, err := db.One[string](ctx, q, `SELECT level FROM owners WHERE application = $1 AND owner = $2`, application, id)
	if errors.Is(err, db.ErrNoRows) {
		return Owner{Application: application, Owner: id}, nil
	}
	if err != nil {
		return Owner{}, fmt.Errorf("load the owner's level: %w", err)
	}
	return Owner{Application: application, Owner: id, Level: level}, nil
}

// CheckLevel accepts a level, or none.
func CheckLevel(level string) error {
	if level == "" {
		return nil
	}
	return fault.CheckName("level", level, MaxLevel)
}

// SetLevel gives an owner a level, which counts from the next transaction on.
func SetLevel(ctx context.Context, d *db.DB, caller idempotency.Caller, id, level, why string) (Owner, error) {
	if err := fault.CheckName("owner", id, MaxOwnerID); err != nil {
		return Owner{}, err
	}
	if err := CheckLevel(level); err != nil {
		return Owner{}, err
	}
	after := Owner{Application: caller.Application, Owner: id, Level: level}
	err := d.Write(ctx, func(tx *db.Tx) error {
		// The update changes nothing. It is there to lock and return a row that exists already.
		before, err := db.One[Owner](ctx, tx, `INSERT INTO owners (application, owner, level) VALUES ($1, $2, '')
			ON CONFLICT (application, owner) DO UPDATE SET level = owners.level RETURNING application, owner, level`, caller.Application, id)
		if err != nil {
			return fmt.Errorf("lock the owner: %w", err)
		}
		if before == after {
			return nil
		}
		if err := db.Update(ctx, tx, "owners", after, "application", "owner"); err != nil {
			return fmt.Errorf("save the owner's level: %w", err)
		}
		change := audit.Change{Actor: caller.Actor, Action: "owner.level_changed", Subject: id, Reason: reason.Text(why)}
		if err := audit.Write(ctx, tx, change, &before, &after); err != nil {
			return fmt.Errorf("audit the owner's level: %w", err)
		}
		return nil
	})
	if err != nil {
		return Owner{}, err
	}
	return after, nil
}

// Profile is an account as rules see it.
type Profile struct {
	Account     string
	Application string
	Owner       string
	Level       string
	Unit        ledger.Unit
	OpenedAt    time.Time
}

// Profiles returns, by number, the profiles of those of the accounts that exist. It locks nothing.
func Profiles(ctx context.Context, q db.Querier, accounts []string) (map[string]Profile, error) {
	profiles := make(map[string]Profile, len(accounts))
	err := db.Each(ctx, q, func(p Profile) error {
		profiles[p.Account] = p
		return nil
	}, `SELECT a.number AS account, a.application, a.owner, a.unit, a.created_at AS opened_at,
			COALESCE((SELECT level FROM owners o WHERE o.application = a.application AND o.owner = a.owner), '') AS level
		FROM accounts a WHERE a.number = ANY($1)`, accounts)
	if err != nil {
		return nil, fmt.Errorf("load the accounts' profiles: %w", err)
	}
	return profiles, nil
}
