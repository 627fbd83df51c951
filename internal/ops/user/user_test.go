package user_test

import (
	"context"
	"errors"
	"net/netip"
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
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/secret"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

// fixture has one user, "clerk".
type fixture struct {
	*user.Service
	t        *testing.T
	wall     *clock.Manual
	password string
}

func onEachDatabase(t *testing.T, test func(t *testing.T, f fixture)) {
	dbtest.Each(t, func(t *testing.T, location string) {
		wall := clock.NewManual(time.Date(2026, 1, 5, 9, 0, 0, 0, clock.Beijing))
		service := &user.Service{DB: dbtest.Open(t, location, wall, db.Books), Wall: wall, Key: secret.NewKey()}
		f := fixture{Service: service, t: t, wall: wall}
		var err error
		f.password, err = f.Create(t.Context(), "test", " Clerk ", user.Finance)
		require.NoError(t, err)
		test(t, f)
	})
}

func (f fixture) clerk() user.User {
	u, err := f.Find(f.t.Context(), "clerk")
	require.NoError(f.t, err)
	return u
}

// tryLogin returns the code of a login's refusal, or "".
func (f fixture) tryLogin(name, password, code string) string {
	_, err := f.LogIn(f.t.Context(), user.Login{Name: name, Password: password, Code: code})
	assert.NoError(f.t, fault.Internal(err))
	return fault.Code(err)
}

func (f fixture) session() string {
	tokens, err := f.LogIn(f.t.Context(), user.Login{Name: "CLERK", Password: f.password})
	require.NoError(f.t, err)
	return tokens.Session
}

func (f fixture) alive(token string) bool {
	_, err := f.Authenticate(f.t.Context(), token)
	require.NoError(f.t, fault.Internal(err))
	return err == nil
}

func TestGuessesAreThrottledAlikeWhetherOrNotTheNameExists(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, f fixture) {
		for _, name := range []string{"clerk", "nobody"} {
			var judged atomic.Int32
			var all sync.WaitGroup
			for range 3 * user.MaxAttempts {
				all.Go(func() {
					if f.tryLogin(name, "guess", "") == "wrong_login" {
						judged.Add(1)
					}
				})
			}
			all.Wait()
			require.EqualValues(t, user.MaxAttempts, judged.Load())
			require.Equal(t, "too_many_attempts", f.tryLogin(name, f.password, ""))
		}
		f.wall.Advance(user.AttemptWindow)
		require.Empty(t, f.tryLogin("clerk", f.password, ""))
	})
}

func TestNameMayHaveAMiddleDotOfAnyKind(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, f fixture) {
		password, err := f.Create(t.Context(), "test", "买买提·艾力", user.Viewer)
		require.NoError(t, err)
		require.Empty(t, f.tryLogin("买买提•艾力", password, ""))
		_, err = f.Create(t.Context(), "test", "买买提・艾力", user.Viewer)
		require.Equal(t, "user_exists", fault.Code(err))
	})
}

func TestSessionEndsWhenIdleOldOrItsUserChanges(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, f fixture) {
		idle, busy := f.session(), f.session()
		for range user.SessionLife/time.Hour - 1 {
			f.wall.Advance(time.Hour)
			require.True(t, f.alive(busy))
		}
		require.False(t, f.alive(idle))
		f.wall.Advance(time.Hour)
		require.False(t, f.alive(busy))

		left, demoted := f.session(), f.session()
		require.NoError(t, f.LogOut(t.Context(), left))
		require.Equal(t, []bool{false, true}, []bool{f.alive(left), f.alive(demoted)})
		require.Equal(t, "own_access", fault.Code(f.SetAccess(t.Context(), "user:clerk", "clerk", user.Administrator, false)))
		require.NoError(t, f.SetAccess(t.Context(), "user:boss", "clerk", user.Viewer, true))
		require.False(t, f.alive(demoted))
		require.Equal(t, "wrong_login", f.tryLogin("clerk", f.password, ""))
	})
}

func TestLoginIsAuditedInBothLanguages(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, f fixture) {
		_, err := f.LogIn(t.Context(), user.Login{Name: "clerk", Password: f.password, Address: netip.MustParseAddr("192.0.2.7")})
		require.NoError(t, err)
		log, err := audit.List(t.Context(), f.DB, audit.Filter{Actor: "user:clerk"}, db.Paging{})
		require.NoError(t, err)
		why := log.Items[0].Reason
		require.Equal(t, []string{"from 192.0.2.7", "来自 192.0.2.7"}, []string{why.String(), why.In(reason.Chinese)})
	})
}

func TestPasswordIsChosenByItsUserAndNeverStored(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, f fixture) {
		const chosen = "两只黄鹂鸣翠柳，一行白鹭上青天"
		before := f.session()
		require.True(t, f.clerk().Temporary)
		require.Equal(t, "invalid_request", fault.Code(f.ChangePassword(t.Context(), f.clerk(), f.password, "short")))
		require.Equal(t, "wrong_password", fault.Code(f.ChangePassword(t.Context(), f.clerk(), "guess", chosen)))
		require.NoError(t, f.ChangePassword(t.Context(), f.clerk(), f.password, chosen))
		require.Equal(t, []bool{false, false}, []bool{f.clerk().Temporary, f.alive(before)})
		require.Equal(t, []string{"wrong_login", ""}, []string{f.tryLogin("clerk", f.password, ""), f.tryLogin("clerk", chosen, "")})

		stored, err := db.All[string](t.Context(), f.DB, `SELECT password FROM users UNION ALL SELECT after FROM audit_log`)
		require.NoError(t, err)
		for _, text := range stored {
			require.NotContains(t, text, chosen)
			require.NotContains(t, text, f.password)
		}
		_, err = f.Create(t.Context(), "test", "CLERK", user.Viewer)
		require.Equal(t, "user_exists", fault.Code(err))
	})
}

func TestOneTimeCodeIsNeededOnceSetUpAndWorksOnce(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, f fixture) {
		secret := user.NewSecret()
		code := func(ago time.Duration) string {
			code, err := totp.GenerateCode(secret, f.wall.Now().Add(-ago))
			require.NoError(t, err)
			return code
		}
		require.Equal(t, "wrong_code", fault.Code(f.StartCodes(t.Context(), f.clerk(), f.password, secret, code(time.Hour))))
		require.NoError(t, f.StartCodes(t.Context(), f.clerk(), f.password, secret, code(0)))
		f.wall.Advance(5 * time.Minute)
		for _, wrong := range [][2]string{{f.password, ""}, {f.password, code(time.Minute)}, {"guess", code(0)}} {
			require.Equal(t, "wrong_login", f.tryLogin("clerk", wrong[0], wrong[1]))
		}
		require.Equal(t, []string{"", "wrong_login"}, []string{f.tryLogin("clerk", f.password, code(0)), f.tryLogin("clerk", f.password, code(0))})

		password, err := f.Reset(t.Context(), "test", "clerk")
		require.NoError(t, err)
		require.Empty(t, f.tryLogin("clerk", password, ""))
	})
}

func TestFormIsActedOnOnceAndCanBeSentAgainAfterAFailure(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, f fixture) {
		clerk, refusal := f.clerk(), errors.New("no")
		_, err := f.Once(t.Context(), clerk, "a", func() (user.Receipt, error) { return user.Receipt{}, refusal })
		require.ErrorIs(t, err, refusal)

		var acts atomic.Int32
		var all sync.WaitGroup
		for range 8 {
			all.Go(func() {
				receipt, err := f.Once(t.Context(), clerk, "a", func() (user.Receipt, error) {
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
		_, err = f.Once(waiting, clerk, "slow", func() (user.Receipt, error) {
			stop()
			return user.Receipt{Next: "/late"}, nil
		})
		require.NoError(t, err, "an action that outlasts the wait still gets its receipt")
	})
}
