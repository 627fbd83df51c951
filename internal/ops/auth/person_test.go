package auth_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

// team begins a week ago, with an administrator who was made on the command line.
type team struct {
	*user.Service
	t    *testing.T
	wall *clock.Manual
}

const boss = "user:boss"

func eachTeam(t *testing.T, test func(t *testing.T, m team)) {
	dbtest.Each(t, func(t *testing.T, location string) {
		wall := clock.NewManual(time.Now().AddDate(0, 0, -7))
		m := team{&user.Service{DB: dbtest.Open(t, location, wall, db.Books), Wall: wall}, t, wall}
		m.add("cli:root", "boss")
		test(t, m)
	})
}

func (m team) add(maker, name string) (actor string) {
	_, err := m.Create(m.t.Context(), maker, name, user.Administrator)
	require.NoError(m.t, err)
	return auth.UserPrefix + name
}

func (m team) key(maker string) (actor string) {
	secret, err := auth.Create(m.t.Context(), m.DB, maker, "shop", []auth.Scope{auth.Finance})
	require.NoError(m.t, err)
	return auth.Key{ID: auth.IDOf(secret)}.Caller().Actor
}

func (m team) areOne(want bool, actor, other string) {
	m.t.Helper()
	for _, pair := range [][2]string{{actor, other}, {other, actor}} {
		same, err := auth.SamePerson(m.t.Context(), m.DB, pair[0], pair[1])
		require.NoError(m.t, err)
		assert.Equal(m.t, want, same, pair)
	}
}

func TestCommandLineKeysAreOnePerson(t *testing.T) {
	eachTeam(t, func(_ *testing.T, m team) {
		first := m.key("cli:root")
		m.areOne(true, first, m.key("cli:root"))
		m.areOne(true, first, m.key("cli:deploy"))
		m.areOne(true, first, m.key("cli"))
		m.areOne(true, first, "cli:root")
		m.areOne(false, first, boss)
		m.areOne(false, first, m.key(boss))
		m.areOne(true, boss, m.key(boss))
	})
}

func TestNewPasswordCountsAsItsIssuerForADay(t *testing.T) {
	eachTeam(t, func(t *testing.T, m team) {
		alice, bob := m.add(boss, "alice"), m.add(boss, "bob")
		m.wall.Set(time.Now().Add(-25 * time.Hour))
		carol := m.add(boss, "carol")
		for _, colleague := range []string{bob, carol, boss} {
			m.areOne(false, alice, colleague)
		}
		m.areOne(false, boss, carol)

		m.wall.Set(time.Now().Add(-23 * time.Hour))
		second, third := m.add(boss, "second"), m.add(boss, "third")
		m.areOne(true, boss, second)
		m.areOne(true, second, third)
		m.areOne(true, m.key(boss), m.key(second))
		m.areOne(true, boss, m.add(second, "fourth"))
		m.areOne(false, second, alice)
		m.areOne(false, boss, m.add("cli:root", "fifth"))

		_, err := m.Reset(t.Context(), boss, "alice")
		require.NoError(t, err)
		m.areOne(true, boss, alice)
		m.areOne(false, alice, bob)
		_, err = m.Reset(t.Context(), alice, "boss")
		require.NoError(t, err)
		m.areOne(true, boss, alice)
		m.areOne(false, boss, bob)
	})
}

func TestFirstColleaguesApproveEachOtherAtOnce(t *testing.T) {
	eachTeam(t, func(_ *testing.T, m team) {
		m.wall.Set(time.Now())
		alice, bob := m.add(boss, "alice"), m.add(boss, "bob")
		m.areOne(false, alice, bob)
		m.areOne(true, boss, alice)
	})
}

func TestGrantingThePowerToApproveRaisesAnAlert(t *testing.T) {
	eachTeam(t, func(t *testing.T, m team) {
		m.add(boss, "alice")
		_, err := m.Create(t.Context(), boss, "clerk", user.Viewer)
		require.NoError(t, err)
		require.NoError(t, m.SetAccess(t.Context(), boss, "clerk", user.Finance, false))
		_, err = m.Reset(t.Context(), boss, "alice")
		require.NoError(t, err)
		require.NoError(t, m.SetAccess(t.Context(), boss, "alice", user.Finance, true))

		raised, err := alert.List(t.Context(), m.DB, []string{alert.Installation}, alert.Filter{Kind: "access_granted"}, db.Paging{OldestFirst: true})
		require.NoError(t, err)
		var subjects []string
		for _, a := range raised.Items {
			subjects = append(subjects, a.Subject)
			require.Contains(t, a.Message.String(), boss)
		}
		require.Equal(t, []string{"alice", "clerk", "alice"}, subjects)
	})
}
