package operations_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

const (
	throttled = http.StatusUnprocessableEntity
)

func useUpAttempts(b harness.Browser, address string) {
	for range user.MaxAttempts {
		require.Equal(b.Service.T, harness.LoginRefused, b.LogIn(address, "clerk", "a slip", ""))
	}
}

func TestWrongPasswordsFromOneAddressLockOutNoOther(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		password := s.AddUser("clerk")
		useUpAttempts(s.NewBrowser(), "203.0.113.7")
		require.Equal(t, harness.LoggedIn, s.NewBrowser().LogIn("198.51.100.1", "clerk", password, ""))
		require.Equal(t, throttled, s.NewBrowser().LogIn("203.0.113.7", "clerk", password, ""))

		useUpAttempts(s.NewBrowser(), "2001:db8::1")
		require.Equal(t, throttled, s.NewBrowser().LogIn("2001:db8::2", "clerk", password, ""), "one network is one address")
	})
}

func TestBrowserThatHasLoggedInIsSparedByOthersAttempts(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		const office = "203.0.113.1"
		password := s.AddUser("clerk")
		colleaguesPassword := s.AddUser("colleague")
		own := s.NewBrowser()
		colleagues := s.NewBrowser()
		require.Equal(t, harness.LoggedIn, own.LogIn(office, "clerk", password, ""))
		require.Equal(t, harness.LoggedIn, colleagues.LogIn(office, "colleague", colleaguesPassword, ""))

		for i := range 6 {
			useUpAttempts(s.NewBrowser(), fmt.Sprint("203.0.113.", i+1))
		}
		require.Equal(t, throttled, s.NewBrowser().LogIn("198.51.100.1", "clerk", password, ""), "many addresses together are limited too")
		require.Equal(t, throttled, colleagues.LogIn(office, "clerk", password, ""), "it is known for another name only")
		require.Equal(t, harness.LoggedIn, own.LogIn(office, "clerk", password, ""))

		useUpAttempts(own, office)
		require.Equal(t, throttled, own.LogIn(office, "clerk", password, ""))
	})
}
