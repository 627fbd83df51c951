package web

import (
	"cmp"
	"encoding/json"
	"sync/atomic"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/secret"
)

// Where a link leads. The token is in the query, which the service never logs.
const (
	EarningsPath   = "/earnings"
	TokenParameter = "token"
)

const (
	linkLife    = 30 * time.Minute
	linkPurpose = "earnings link"
)

// Links makes and checks the links to 我的收益. A link holds all that it needs, sealed, so nothing is stored and any instance can check it.
type Links struct {
	Key   *secret.Key
	Clock clock.Clock

	publicURL atomic.Pointer[string]
}

// EarningsLink opens one person's page for whoever has it.
type EarningsLink struct {
	URL       string    `json:"url" doc:"Open it in a web view. Whoever has it sees the page, so give it only to that person." example:"https://pay.example.com/earnings?token=q3Zk"`
	ExpiresAt time.Time `json:"expires_at"`
}

// Earner is the leader or promoter whom a link is for.
type Earner struct {
	Application string `json:"a"`
	Number      string `json:"n"`
}

// grant is what a token holds.
type grant struct {
	Earner
	ExpiresAt int64 `json:"e"` // in Unix seconds
}

// UsePublicURL sets the address that new links begin with. It may be empty.
func (l *Links) UsePublicURL(address string) { l.publicURL.Store(&address) }

// Issue makes a link. It begins with origin, such as http://127.0.0.1:8420, unless there is a public address.
func (l *Links) Issue(to Earner, origin string) EarningsLink {
	expiresAt := l.Clock.Now().Add(linkLife).Truncate(time.Second)
	content, _ := json.Marshal(grant{Earner: to, ExpiresAt: expiresAt.Unix()}) // strings and numbers always encode
	public := l.publicURL.Load()
	if public != nil {
		origin = cmp.Or(*public, origin)
	}
	return EarningsLink{URL: origin + EarningsPath + "?" + TokenParameter + "=" + l.Key.Token(linkPurpose, content), ExpiresAt: expiresAt}
}

// Check returns whom a token is for. It reports false if the token has expired, or is not ours.
func (l *Links) Check(token string) (Earner, bool) {
	content, ours := l.Key.OpenToken(linkPurpose, token)
	if !ours {
		return Earner{}, false
	}
	var g grant
	if err := json.Unmarshal(content, &g); err != nil {
		return Earner{}, false
	}
	if l.Clock.Now().Unix() >= g.ExpiresAt {
		return Earner{}, false
	}
	return g.Earner, true
}
