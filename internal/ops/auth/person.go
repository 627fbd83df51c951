package auth

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

// The prefixes of actors' names.
const (
	UserPrefix = "user:"
	keyPrefix  = "key:"
	// CommandLine is the actor of commands, followed by a colon and the system's user if that is known.
	CommandLine = "cli"
)

// Probation is how long a login counts as the administrator who issued its password, because they may still be using it.
// It gives colleagues time to read the alert, and the login's owner time to find that their password has changed.
const Probation = 24 * time.Hour

// SamePerson reports whether two actors must be taken for one person, who may not approve their own request.
//
//   - A key counts as whoever made it. Everyone on the command line is one person.
//   - A user counts also as any administrator who issued their password within [Probation].
//   - So two users with passwords from one administrator are one person, unless the team is so new that it has nobody else.
func SamePerson(ctx context.Context, q db.Querier, actor, other string) (bool, error) {
	since := time.Now().Add(-Probation) // real time, whatever the sandbox's clock says
	first, err := peopleBehind(ctx, q, actor, since)
	if err != nil {
		return false, err
	}
	second, err := peopleBehind(ctx, q, other, since)
	if err != nil {
		return false, err
	}
	oneIsBehindTheOther := slices.Contains(first, second[0]) || slices.Contains(second, first[0])
	if oneIsBehindTheOther {
		return true, nil
	}
	haveCommonIssuer := slices.ContainsFunc(first, func(person string) bool { return slices.Contains(second, person) })
	if !haveCommonIssuer {
		return false, nil
	}
	established, err := db.One[int](ctx, q, `SELECT COUNT(*) FROM users WHERE created_at <= $1`, since)
	if err != nil {
		return false, fmt.Errorf("count the established users: %w", err)
	}
	return established > 1, nil // someone besides that administrator could approve
}

// peopleBehind returns the people who may be acting as an actor. The first is the person whom the actor stands for.
// The others have issued that person's password, or the password of such an issuer, since a given time.
func peopleBehind(ctx context.Context, q db.Querier, actor string, since time.Time) ([]string, error) {
	person, err := personOf(ctx, q, actor)
	if err != nil {
		return nil, err
	}
	people := []string{person}
	for i := 0; i < len(people); i++ {
		issuers, err := db.All[string](ctx, q, `SELECT issuer FROM password_issues WHERE holder = $1 AND issued_at > $2`, people[i], since)
		if err != nil {
			return nil, fmt.Errorf("find who issued the password of %s: %w", people[i], err)
		}
		for _, issuer := range issuers {
			if !slices.Contains(people, issuer) {
				people = append(people, issuer)
			}
		}
	}
	return people, nil
}

// personOf returns the person whom an actor stands for. A key stands for the user or the command line that made it.
func personOf(ctx context.Context, q db.Querier, actor string) (string, error) {
	maker := actor
	if id, isKey := strings.CutPrefix(actor, keyPrefix); isKey {
		var err error
		maker, err = db.One[string](ctx, q, `SELECT maker FROM api_keys WHERE id = $1`, id)
		if err != nil {
			return "", fmt.Errorf("find who made %s: %w", actor, err)
		}
	}
	switch {
	case strings.HasPrefix(maker, UserPrefix):
		return maker, nil
	case maker == CommandLine || strings.HasPrefix(maker, CommandLine+":"):
		return CommandLine, nil
	default:
		return actor, nil
	}
}

// RecordPasswordIssued records that the issuer has seen the holder's password. Both are actors' names, and at is real time, not the sandbox's.
func RecordPasswordIssued(ctx context.Context, tx *db.Tx, issuer, holder string, at time.Time) error {
	_, err := tx.Exec(ctx, `INSERT INTO password_issues (holder, issuer, issued_at) VALUES ($1, $2, $3)
		ON CONFLICT (holder, issuer) DO UPDATE SET issued_at = excluded.issued_at`, holder, issuer, at)
	if err != nil {
		return fmt.Errorf("record who issued the password of %s: %w", holder, err)
	}
	return nil
}
