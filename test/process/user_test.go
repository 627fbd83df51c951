package process_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func (s *server) acceptsLogin(name, password string) bool {
	request, err := http.NewRequestWithContext(
		s.t.Context(),
		http.MethodPost,
		s.url+"/login",
		strings.NewReader(url.Values{"name": {name}, "password": {password}}.Encode()),
	)
	require.NoError(s.t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := http.DefaultTransport.RoundTrip(request)
	require.NoError(s.t, err)
	defer response.Body.Close()
	return response.StatusCode == http.StatusSeeOther
}

func TestUserMadeOnTheCommandLineLogsInUntilReset(t *testing.T) {
	harness.EachEmptyDatabase(t, func(t *testing.T, location string) {
		p := program{t, location}
		first := p.run(0, "user", "create", "boss", "--role", "administrator")
		require.Contains(t, p.run(exitError, "user", "create", "Boss", "--role", "viewer"), "already a user")
		require.Regexp(t, `boss +administrator`, p.run(0, "user", "list"))
		s := p.serve("")
		require.True(t, s.acceptsLogin("boss", first))

		second := p.run(0, "user", "reset", "boss")
		require.Equal(t, []bool{false, true}, []bool{s.acceptsLogin("boss", first), s.acceptsLogin("boss", second)})
		require.Contains(t, p.run(exitError, "user", "reset", "nobody"), "nobody")
	})
}
