package wechat

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/setup"
)

const appSecret = "0f1e2d3c4b5a69788796a5b4c3d2e1f0"

// scriptedMiniProgram returns a client whose calls get the replies in turn, and a record of the calls. An empty reply breaks the connection.
func scriptedMiniProgram(t *testing.T, replies ...string) (c *Client, calls func() []string) {
	var mu sync.Mutex
	var made []string
	record := func(call string) (index int) {
		mu.Lock()
		defer mu.Unlock()
		made = append(made, call)
		return len(made) - 1
	}
	calls = func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(made)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply := replies[record(path.Base(r.URL.Path)+" "+r.URL.Query().Get("access_token"))]
		if reply == "" {
			panic(http.ErrAbortHandler)
		}
		_, _ = io.WriteString(w, reply)
	}))
	t.Cleanup(server.Close)
	endpoint, err := url.Parse(server.URL)
	require.NoError(t, err)
	config := Config{MiniPrograms: []MiniProgram{{AppID: "wx1", Secret: appSecret}}}
	config.OnUnlistedCode = func(_ context.Context, code channel.UnlistedCode) { record("unlisted " + code.Code) }
	return &Client{miniPrograms: newMiniPrograms(config, endpoint)}, calls
}

func TestTokenIsReplacedOnlyWhenItIsRefusedAndNeverShown(t *testing.T) {
	const (
		token1  = `{"access_token":"TOKEN1","expires_in":7200}`
		token2  = `{"access_token":"TOKEN2","expires_in":7200}`
		expired = `{"errcode":42001,"errmsg":"TOKEN1 has expired"}`
		success = channel.Outcome("")
	)
	once := []string{"stable_token ", "upload_shipping_info TOKEN1"}
	for _, c := range []struct {
		name    string
		replies []string
		calls   []string
		want    channel.Outcome
	}{
		{"an expired token", []string{token1, expired, token2, `{"errcode":0}`}, append(once, "stable_token ", "upload_shipping_info TOKEN2"), success},
		{"the new one is refused too", []string{token1, expired, token1, expired}, append(once, once...), channel.Misconfigured},
		{"a wrong secret", []string{`{"errcode":40125,"errmsg":"invalid appsecret ` + appSecret + `"}`}, once[:1], channel.Misconfigured},
		{"no answer", []string{token1, ""}, once, channel.Unknown},
		{"no errcode", []string{token1, `{}`}, once, channel.Unknown},
		{"a system error", []string{token1, `{"errcode":10060012}`}, once, channel.Unknown},
		{"an unlisted code", []string{token1, `{"errcode":7}`}, append(once, "unlisted 7"), channel.Unknown},
		{"the re-shipment is used up", []string{token1, `{"errcode":10060003}`}, once, channel.Exists},
	} {
		t.Run(c.name, func(t *testing.T) {
			client, calls := scriptedMiniProgram(t, c.replies...)
			err := client.ReportShipment(t.Context(), channel.Shipment{Payment: channel.ShippedPayment{AppID: "wx1"}})
			require.Equal(t, c.calls, calls())
			if c.want == success {
				require.NoError(t, err)
				return
			}
			require.Error(t, err)
			require.Equal(t, c.want, channel.OutcomeOf(err))
			require.NotContains(t, err.Error(), "TOKEN")
			require.NotContains(t, err.Error(), appSecret)
		})
	}
}

func TestQueryOfAShipmentIsReadWithCare(t *testing.T) {
	order := func(fields string) string { return `{"errcode":0,"order":{` + fields + `}}` }
	client, calls := scriptedMiniProgram(t, `{"access_token":"T","expires_in":7200}`,
		order(`"transaction_id":"42","order_state":2`), order(`"transaction_id":"43","order_state":4`), order(`"transaction_id":"42","order_state":7`))
	query := func() (channel.ShippingState, error) {
		return client.QueryShipping(t.Context(), channel.ShippedPayment{AppID: "wx1", ChannelNumber: "42"})
	}
	state, err := query()
	require.NoError(t, err)
	require.Equal(t, channel.ShippingState{Stage: channel.Shipped, Reports: 1}, state, "shipped counts as reported, even without the count")
	_, err = query()
	require.True(t, channel.IsMismatch(err))
	_, err = query()
	require.ErrorContains(t, err, `order_state "7" is unknown`)
	require.Len(t, calls(), 4, "one token serves all three")
}

func TestMiniProgramsAreCalledWhereThePaymentsGoOnlyOnThisMachine(t *testing.T) {
	for payments, want := range map[string]string{"http://127.0.0.1:9": "http://127.0.0.1:9", "https://api2.mch.weixin.qq.com": openPlatform} {
		endpoint, err := url.Parse(payments)
		require.NoError(t, err)
		require.Equal(t, want, Config{}.readMiniPrograms(new(setup.Review), endpoint).String())
	}

	var review setup.Review
	config := Config{AppID: "wx1", MiniPrograms: []MiniProgram{{AppID: "wx2", Secret: appSecret}, {AppID: "wx1"}}}
	config.readMiniPrograms(&review, nil)
	require.ErrorContains(t, review.Err(), "must be the account's app_id")
	require.ErrorContains(t, review.Err(), "is missing for wx1")
	require.NotContains(t, fmt.Sprintf("%v %#v", config.MiniPrograms, config.MiniPrograms), appSecret)
}
