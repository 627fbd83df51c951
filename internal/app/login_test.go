package app_test

import (
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

const (
	loggedIn  = http.StatusSeeOther
	wrong     = http.StatusUnauthorized
	throttled = http.StatusUnprocessableEntity
)

// loginBrowser keeps its cookies, and reaches the console through a proxy on loopback.
type loginBrowser struct {
	s      *service
	client *http.Client
}

func (s *service) newBrowser() loginBrowser {
	jar, err := cookiejar.New(nil)
	require.NoError(s.t, err)
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return loginBrowser{s, &http.Client{Jar: jar, Transport: s.client.Transport, CheckRedirect: stay}}
}

func (b loginBrowser) logIn(address, name, password, code string) (status int) {
	form := url.Values{"name": {name}, "password": {password}, "code": {code}}
	request, err := http.NewRequestWithContext(b.s.t.Context(), http.MethodPost, b.s.URL()+"/login", strings.NewReader(form.Encode()))
	require.NoError(b.s.t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("X-Forwarded-For", address)
	response, err := b.client.Do(request)
	require.NoError(b.s.t, err)
	require.NoError(b.s.t, response.Body.Close())
	return response.StatusCode
}

func (s *service) addUser(name string) (password string) {
	password, err := s.Users.Create(s.t.Context(), "test", name, user.Finance)
	require.NoError(s.t, err)
	return password
}

func (b loginBrowser) useUpAttempts(address string) {
	for range user.MaxAttempts {
		require.Equal(b.s.t, wrong, b.logIn(address, "clerk", "a slip", ""))
	}
}

func TestWrongPasswordsFromOneAddressLockOutNoOther(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		password := s.addUser("clerk")
		s.newBrowser().useUpAttempts("203.0.113.7")
		require.Equal(t, loggedIn, s.newBrowser().logIn("198.51.100.1", "clerk", password, ""))
		require.Equal(t, throttled, s.newBrowser().logIn("203.0.113.7", "clerk", password, ""))

		s.newBrowser().useUpAttempts("2001:db8::1")
		require.Equal(t, throttled, s.newBrowser().logIn("2001:db8::2", "clerk", password, ""), "one network is one address")
	})
}

func TestBrowserThatHasLoggedInIsSparedByOthersAttempts(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		const office = "203.0.113.1"
		password, colleaguesPassword := s.addUser("clerk"), s.addUser("colleague")
		own, colleagues := s.newBrowser(), s.newBrowser()
		require.Equal(t, loggedIn, own.logIn(office, "clerk", password, ""))
		require.Equal(t, loggedIn, colleagues.logIn(office, "colleague", colleaguesPassword, ""))

		for i := range 6 {
			s.newBrowser().useUpAttempts(fmt.Sprint("203.0.113.", i+1))
		}
		require.Equal(t, throttled, s.newBrowser().logIn("198.51.100.1", "clerk", password, ""), "many addresses together are limited too")
		require.Equal(t, throttled, colleagues.logIn(office, "clerk", password, ""), "it is known for another name only")
		require.Equal(t, loggedIn, own.logIn(office, "clerk", password, ""))

		own.useUpAttempts(office)
		require.Equal(t, throttled, own.logIn(office, "clerk", password, ""))
	})
}
