package wechat

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

// tokenMargin is how long before its expiry a token is replaced. WeChat has its successor five minutes before.
const tokenMargin = 2 * time.Minute

// miniProgram calls WeChat's open platform for one mini-program. That is not APIv3:
// a call carries a token in its address, and a reply is not signed.
type miniProgram struct {
	appID          string
	secret         func() string // a closure, so that no formatting can reach it
	endpoint       *url.URL
	http           *http.Client
	onUnlistedCode func(context.Context, channel.UnlistedCode)

	mu        sync.Mutex // held while a token is fetched, so that callers share one
	token     string
	replaceAt time.Time
}

func newMiniPrograms(config Config, endpoint *url.URL) map[string]*miniProgram {
	apps := map[string]*miniProgram{}
	client := wire.CallClient(config.Timeout)
	for _, app := range config.MiniPrograms {
		apps[app.AppID] = &miniProgram{
			appID:          app.AppID,
			secret:         func() string { return strings.TrimSpace(app.Secret) },
			endpoint:       endpoint,
			http:           client,
			onUnlistedCode: config.OnUnlistedCode,
		}
	}
	return apps
}

// openCall is one call to the open platform.
type openCall struct {
	path  string
	body  any
	codes openCodes
}

// call makes a call, and decodes its reply into result. WeChat has not carried
// out a call whose token it refuses, so that one is made once more with the current token.
func (m *miniProgram) call(ctx context.Context, c openCall, result any) error {
	token, err := m.accessToken(ctx, "")
	if err != nil {
		return err
	}
	err = m.post(ctx, c, token, result)
	refusal, refused := errors.AsType[*channel.Error](err)
	if !refused || !slices.Contains(staleTokenCodes, refusal.Code) {
		return err
	}
	token, err = m.accessToken(ctx, token)
	if err != nil {
		return err
	}
	return m.post(ctx, c, token, result)
}

// accessToken returns a token, and asks WeChat again if the one that it has is old or was refused.
// It never forces a new one, which would end the token of every other server of the mini-program.
func (m *miniProgram) accessToken(ctx context.Context, refused string) (string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.token != refused && time.Now().Before(m.replaceAt) {
		return m.token, nil
	}
	request := struct {
		GrantType string `json:"grant_type"`
		AppID     string `json:"appid"`
		Secret    string `json:"secret"`
	}{"client_credential", m.appID, m.secret()}
	var reply struct {
		AccessToken string `json:"access_token"`
		ExpiresIn   int64  `json:"expires_in"`
	}
	m.replaceAt = time.Time{}
	if err := m.post(ctx, openCall{path: tokenPath, body: request, codes: tokenCodes}, "", &reply); err != nil {
		return "", err
	}
	if reply.AccessToken == "" {
		return "", wire.Lacks("access_token")
	}
	m.token = reply.AccessToken
	m.replaceAt = time.Now().Add(time.Duration(reply.ExpiresIn)*time.Second - tokenMargin)
	return m.token, nil
}

const tokenPath = "/cgi-bin/stable_token" //nolint:gosec // a path, and no credential

// post sends a call once. Its errors hold neither the token nor the secret.
func (m *miniProgram) post(ctx context.Context, c openCall, token string, result any) error {
	body, err := m.exchange(ctx, c, token)
	if err != nil {
		return err
	}
	var status struct {
		Code    *int   `json:"errcode"`
		Message string `json:"errmsg"`
	}
	if err := json.Unmarshal(body, &status); err != nil {
		return wire.Unreadable(errors.New("it is not JSON"))
	}
	if status.Code == nil && c.path != tokenPath {
		return wire.Lacks("errcode")
	}
	if status.Code != nil && *status.Code != 0 {
		message := strings.NewReplacer(m.secret(), "[secret]", cmp.Or(token, m.secret()), "[token]").Replace(status.Message)
		return m.refusal(ctx, c.codes, strconv.Itoa(*status.Code), message)
	}
	if result == nil {
		return nil
	}
	if err := json.Unmarshal(body, result); err != nil {
		return wire.Unreadable(err)
	}
	return nil
}

// exchange returns the body of the reply to a call.
func (m *miniProgram) exchange(ctx context.Context, c openCall, token string) ([]byte, error) {
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false) // the buyer sees the goods' names
	if err := encoder.Encode(c.body); err != nil {
		return nil, fmt.Errorf("encode the %s: %w", c.codes.call, err)
	}
	address := url.URL{Scheme: m.endpoint.Scheme, Host: m.endpoint.Host, Path: c.path}
	if token != "" {
		address.RawQuery = url.Values{"access_token": {token}}.Encode()
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), &body)
	if err != nil {
		return nil, fmt.Errorf("make the %s: %w", c.codes.call, wire.WithoutURL(err))
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := m.http.Do(request)
	if err != nil {
		return nil, wire.NoAnswer("call "+m.endpoint.Host, wire.WithoutURL(err))
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, wire.NoAnswer("read the reply of "+m.endpoint.Host, err)
	}
	if response.StatusCode != http.StatusOK {
		return nil, wire.BadStatus(response.StatusCode)
	}
	return reply, nil
}

func (m *miniProgram) refusal(ctx context.Context, codes openCodes, code, message string) *channel.Error {
	outcome, listed := codes.outcomeOf(code)
	refusal := wire.Refusal(outcome, code, message)
	if !listed && m.onUnlistedCode != nil {
		m.onUnlistedCode(ctx, channel.UnlistedCode{Call: codes.call, Code: refusal.Code, Message: refusal.Message})
	}
	return refusal
}
