package harness

import (
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

// The statuses with which the console answers the login form.
const (
	LoggedIn     = http.StatusSeeOther
	LoginRefused = http.StatusUnauthorized
)

// AddUser adds a console user in the finance role, and returns their password.
func (s *Service) AddUser(name string) (password string) {
	password, err := s.Users.Create(s.T.Context(), "test", name, user.Finance)
	require.NoError(s.T, err)
	return password
}

// Browser keeps its cookies, and reaches the console as if through a proxy on loopback.
type Browser struct {
	Service *Service
	client  *http.Client
}

// NewBrowser returns a browser that has no cookies and follows no redirects.
func (s *Service) NewBrowser() Browser {
	jar, err := cookiejar.New(nil)
	require.NoError(s.T, err)
	noRedirects := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return Browser{Service: s, client: &http.Client{Jar: jar, Transport: s.Client.Transport, CheckRedirect: noRedirects}}
}

// LogIn posts the login form, and returns the status. The address goes only into the header X-Forwarded-For.
func (b Browser) LogIn(address, name, password, code string) (status int) {
	form := url.Values{"name": {name}, "password": {password}, "code": {code}}
	request, err := http.NewRequestWithContext(b.Service.T.Context(), http.MethodPost, b.Service.URL()+"/login", strings.NewReader(form.Encode()))
	require.NoError(b.Service.T, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("X-Forwarded-For", address)
	response, err := b.client.Do(request)
	require.NoError(b.Service.T, err)
	require.NoError(b.Service.T, response.Body.Close())
	return response.StatusCode
}
