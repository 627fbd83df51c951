package user_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pquerna/otp/totp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/secret"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

// office has one user, "clerk".
type office struct {
	*user.Service
	t        *testing.T
	wall     *clock.Manual
	password string
}

func each(t *testing.T, test func(t *testing.T, o office)) {
	dbtest.Each(t, func(t *testing.T, location string) {
		wall := clock.NewManual(time.Date(2026, 1, 5, 9, 0, 0, 0, clock.Beijing))
		o := office{Service: &user.Service{DB: dbtest.Open(t, location, wall, db.Books), Wall: wall, Key: secret.NewKey()}, t: t, wall: wall}
		var err error
		o.password, err = o.Create(t.Context(), "test", " Clerk ", user.Finance)
		require.NoError(t, err)
		test(t, o)
	})
}

func (o office) clerk() user.User {
	u, err := o.Find(o.t.Context(), "clerk")
	require.NoError(o.t, err)
	return u
}

// try returns the code of a login's refusal, or "".
func (o office) try(name, password, code string) string {
	_, err := o.LogIn(o.t.Context(), user.Login{Name: name, Password: password, Code: code})
	assert.NoError(o.t, fault.Internal(err))
	return fault.Code(err)
}

func (o office) session() string {
	tokens, err := o.LogIn(o.t.Context(), user.Login{Name: "CLERK", Password: o.password})
	require.NoError(o.t, err)
	return tokens.Session
}

func (o office) alive(token string) bool {
	_, err := o.Recognise(o.t.Context(), token)
	require.NoError(o.t, fault.Internal(err))
	return err == nil
}

func TestGuessesAreThrottledAlikeWhetherOrNotTheNameExists(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		for _, name := range []string{"clerk", "nobody"} {
			var judged atomic.Int32
			var all sync.WaitGroup
			for range 3 * user.MaxAttempts {
				all.Go(func() {
					if o.try(name, "guess", "") == "wrong_login" {
						judged.Add(1)
					}
				})
			}
			all.Wait()
			require.EqualValues(t, user.MaxAttempts, judged.Load())
			require.Equal(t, "too_many_attempts", o.try(name, o.password, ""))
		}
		o.wall.Advance(user.AttemptWindow)
		require.Empty(t, o.try("clerk", o.password, ""))
	})
}

func TestSessionEndsWhenIdleOldOrItsUserChanges(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		idle, busy := o.session(), o.session()
		for range user.SessionLife/time.Hour - 1 {
			o.wall.Advance(time.Hour)
			require.True(t, o.alive(busy))
		}
		require.False(t, o.alive(idle))
		o.wall.Advance(time.Hour)
		require.False(t, o.alive(busy))

		left, demoted := o.session(), o.session()
		require.NoError(t, o.LogOut(t.Context(), left))
		require.Equal(t, []bool{false, true}, []bool{o.alive(left), o.alive(demoted)})
		require.Equal(t, "own_access", fault.Code(o.SetAccess(t.Context(), "user:clerk", "clerk", user.Administrator, false)))
		require.NoError(t, o.SetAccess(t.Context(), "user:boss", "clerk", user.Viewer, true))
		require.False(t, o.alive(demoted))
		require.Equal(t, "wrong_login", o.try("clerk", o.password, ""))
	})
}

func TestPasswordIsChosenByItsUserAndNeverStored(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		const chosen = "两只黄鹂鸣翠柳，一行白鹭上青天"
		before := o.session()
		require.True(t, o.clerk().Temporary)
		require.Equal(t, "invalid_request", fault.Code(o.ChangePassword(t.Context(), o.clerk(), o.password, "short")))
		require.Equal(t, "wrong_password", fault.Code(o.ChangePassword(t.Context(), o.clerk(), "guess", chosen)))
		require.NoError(t, o.ChangePassword(t.Context(), o.clerk(), o.password, chosen))
		require.Equal(t, []bool{false, false}, []bool{o.clerk().Temporary, o.alive(before)})
		require.Equal(t, []string{"wrong_login", ""}, []string{o.try("clerk", o.password, ""), o.try("clerk", chosen, "")})

		stored, err := db.All[string](t.Context(), o.DB, `SELECT password FROM users UNION ALL SELECT after FROM audit_log`)
		require.NoError(t, err)
		for _, text := range stored {
			require.NotContains(t, text, chosen)
			require.NotContains(t, text, o.password)
		}
		_, err = o.Create(t.Context(), "test", "CLERK", user.Viewer)
		require.Equal(t, "user_exists", fault.Code(err))
	})
}

func TestOneTimeCodeIsNeededOnceSetUpAndWorksOnce(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		secret := user.NewSecret()
		code := func(ago time.Duration) string {
			code, err := totp.GenerateCode(secret, o.wall.Now().Add(-ago))
			require.NoError(t, err)
			return code
		}
		require.Equal(t, "wrong_code", fault.Code(o.StartCodes(t.Context(), o.clerk(), o.password, secret, code(time.Hour))))
		require.NoError(t, o.StartCodes(t.Context(), o.clerk(), o.password, secret, code(0)))
		o.wall.Advance(5 * time.Minute)
		for _, wrong := range [][2]string{{o.password, ""}, {o.password, code(time.Minute)}, {"guess", code(0)}} {
			require.Equal(t, "wrong_login", o.try("clerk", wrong[0], wrong[1]))
		}
		require.Equal(t, []string{"", "wrong_login"}, []string{o.try("clerk", o.password, code(0)), o.try("clerk", o.password, code(0))})

		password, err := o.Reset(t.Context(), "test", "clerk")
		require.NoError(t, err)
		require.Empty(t, o.try("clerk", password, ""))
	})
}

func TestFormIsActedOnOnceAndCanBeSentAgainAfterAFailure(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		clerk, refusal := o.clerk(), errors.New("no")
		_, err := o.Once(t.Context(), clerk, "a", func() (user.Receipt, error) { return user.Receipt{}, refusal })
		require.ErrorIs(t, err, refusal)

		var acts atomic.Int32
		var all sync.WaitGroup
		for range 8 {
			all.Go(func() {
				receipt, err := o.Once(t.Context(), clerk, "a", func() (user.Receipt, error) {
					acts.Add(1)
					return user.Receipt{Next: "/next"}, nil
				})
				assert.NoError(t, err)
				assert.Equal(t, "/next", receipt.Next)
			})
		}
		all.Wait()
		require.EqualValues(t, 1, acts.Load())

		waiting, stop := context.WithCancel(t.Context())
		_, err = o.Once(waiting, clerk, "slow", func() (user.Receipt, error) {
			stop()
			return user.Receipt{Next: "/late"}, nil
		})
		require.NoError(t, err, "an action that outlasts the wait still gets its receipt")
	})
}
