package process_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/secret"
)

// The program's exit codes, as the manual gives them.
const (
	exitFindings = 1 // a check ran to its end and found something
	exitError    = 2 // the program could not do its work
)

// program runs commands on one database, which it names through the environment.
type program struct {
	t        *testing.T
	database string
}

func (p program) command(args ...string) *exec.Cmd {
	command := exec.CommandContext(p.t.Context(), binary(p.t), args...)
	command.Env = append(os.Environ(), "ZHANGFANG_DB="+p.database, "GORACE=atexit_sleep_ms=0", "LC_ALL=C")
	if db.DialectOf(p.database) == db.Postgres {
		command.Env = append([]string{secret.Variable + "=" + postgresSecretKey}, command.Env...) // unless the test has set another
	}
	return command
}

var postgresSecretKey = secret.NewKeyText()

// fullKey makes a key with every scope.
func (p program) fullKey() string {
	p.t.Helper()
	return p.run(0, "key", "create", "shop", "--scope", "all")
}

// run requires an exit code, and returns standard output, or standard error after an error.
func (p program) run(code int, args ...string) string {
	p.t.Helper()
	var stderr strings.Builder
	command := p.command(args...)
	command.Stderr = &stderr
	stdout, _ := command.Output()
	require.Equal(p.t, code, command.ProcessState.ExitCode(), "%s%s", stdout, &stderr)
	if code == exitError {
		return stderr.String()
	}
	return strings.TrimSuffix(string(stdout), "\n")
}

type server struct {
	*exec.Cmd
	t      *testing.T
	url    string
	key    string
	client *http.Client
	stdout *bytes.Buffer
	log    func() string // all of it, once the process has ended
}

var keepAlive = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 16}}

var servingLine = regexp.MustCompile(`msg=serving url=(\S+)`)

func (p program) serve(key string, flags ...string) *server {
	p.t.Helper()
	return p.start(key, append([]string{"serve", "--listen", "127.0.0.1:0"}, flags...)...)
}

// start runs a command that serves, and returns once it has said where.
func (p program) start(key string, args ...string) *server {
	p.t.Helper()
	s := &server{
		Cmd:    p.command(args...),
		t:      p.t,
		key:    key,
		client: keepAlive,
		stdout: &bytes.Buffer{},
	}
	s.Stdout = s.stdout
	log, writer, err := os.Pipe()
	require.NoError(p.t, err)
	s.Stderr = writer
	require.NoError(p.t, errors.Join(s.Start(), writer.Close()))
	p.t.Cleanup(func() { _ = s.Wait() }) // the test's context has killed it by then
	var said strings.Builder
	lines := bufio.NewScanner(log)
	ended := make(chan struct{})
	for s.url == "" {
		require.True(p.t, lines.Scan(), "it ended, saying %q", &said)
		if match := servingLine.FindStringSubmatch(lines.Text()); match != nil {
			s.url = match[1]
		}
		said.WriteString(lines.Text() + "\n")
	}
	go func() {
		defer close(ended)
		defer log.Close()
		for lines.Scan() {
			if strings.Contains(lines.Text(), "code=internal") || strings.Contains(lines.Text(), "DATA RACE") {
				p.t.Error(lines.Text())
			}
			if said.Len() < 1<<20 {
				said.WriteString(lines.Text() + "\n")
			}
		}
	}()
	s.log = func() string {
		<-ended
		return said.String()
	}
	p.t.Cleanup(func() { <-ended })
	return s
}

func (s *server) kill() {
	s.t.Helper()
	require.NoError(s.t, s.Process.Kill())
	require.ErrorContains(s.t, s.Wait(), "killed")
}

// eventually waits for something that happens in the background. The deadline only keeps a failure from hanging.
func eventually(t *testing.T, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline) && !t.Failed(), "it never happened")
	}
}

// answer has the fields that these tests look at.
type answer struct {
	Code              int `json:"-"`
	Number            string
	Status            json.RawMessage
	Available, Frozen int
	Count             int
	Detail, Secret    string
	Results           []struct{ Status int }
	Items             []struct {
		Executed           bool
		Number, ID, Status string
	}
	NextCursor string `json:"next_cursor"`
	More       bool
}

func (s *server) try(method, path, body string) (a answer, err error) {
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(body))
	if err != nil {
		return a, err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + s.key}, "Content-Type": {"application/json"}}
	response, err := s.client.Do(request)
	if err != nil {
		return a, err
	}
	defer response.Body.Close()
	a.Code = response.StatusCode
	return a, json.NewDecoder(response.Body).Decode(&a)
}

func (s *server) call(code int, method, path, body string) answer {
	s.t.Helper()
	a, err := s.try(method, path, body)
	require.NoError(s.t, err)
	require.Equal(s.t, code, a.Code, "%s %s", path, a.Detail)
	return a
}

func (s *server) fundedAccount() string {
	s.t.Helper()
	account := s.call(201, "POST", "/v1/accounts", `{"reference":"a","owner":"a","type":"balance"}`).Number
	s.call(201, "POST", "/v1/transactions", `{"reference":"a","kind":"recharge","amount":1000,"to":"`+account+`"}`)
	return account
}

// hasHangingCall reports whether a channel has carried out a call of this instance's, and is not answering.
func (s *server) hasHangingCall() bool {
	hanging := s.call(200, "GET", "/sandbox/hanging", "").Items
	return len(hanging) > 0 && hanging[0].Executed
}

func (s *server) text(path string) string {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodGet, s.url+path, nil)
	require.NoError(s.t, err)
	request.Header.Set("Authorization", "Bearer "+s.key)
	response, err := s.client.Do(request)
	require.NoError(s.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(s.t, err)
	return string(body)
}
