package process_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	wallets      = 8
	walletsStart = 100_000_000
)

// traffic is callers who do as the manual says: after anything but a clear answer, they send the same request again.
type traffic struct {
	t       *testing.T
	servers atomic.Pointer[[]*server]
	wallets []string
	leader  string
	clients sync.WaitGroup
	stop    atomic.Bool
	steps   sync.RWMutex // shared by the steps under way

	mu           sync.Mutex
	acknowledged []write
	balances     [wallets]int
	atChannel    []string // the numbers under which money must have moved once
	retries      int
}

type write struct{ path, body, number string }

func startTraffic(t *testing.T, servers ...*server) *traffic {
	load := &traffic{t: t}
	load.use(servers...)
	for i := range wallets {
		account := load.postUntilAnswered("/v1/accounts", `{"reference":"a%[1]d","owner":"a%[1]d","type":"balance"}`, i).Number
		load.postUntilAnswered("/v1/transactions", `{"reference":%[1]q,"kind":"recharge","to":%[1]q,"amount":%d}`, account, walletsStart)
		load.wallets = append(load.wallets, account)
		load.balances[i] = walletsStart
	}
	load.leader = load.postUntilAnswered("/v1/leaders", `{"reference":"l","name":"团长"}`).Number
	for client := range uint64(8) {
		load.clients.Go(func() {
			random := rand.New(rand.NewPCG(client, 10))
			for n := 0; !load.stop.Load() && !t.Failed(); n++ {
				load.step(random, fmt.Sprint("c", client, "-", n))
			}
		})
	}
	t.Cleanup(load.clients.Wait)
	return load
}

func (load *traffic) use(servers ...*server) { load.servers.Store(&servers) }

// betweenSteps runs fn while no caller is halfway through a step.
func (load *traffic) betweenSteps(fn func()) {
	load.steps.Lock()
	defer load.steps.Unlock()
	fn()
}

func (load *traffic) step(random *rand.Rand, reference string) {
	load.steps.RLock()
	defer load.steps.RUnlock()
	from := random.IntN(wallets)
	amount := 100 + random.IntN(900)
	to := (from + 1 + random.IntN(wallets-1)) % wallets
	transfer := func(reference string) string {
		load.noteChange(from, -amount, "")
		load.noteChange(to, amount, "")
		return fmt.Sprintf(`{"reference":%q,"kind":"transfer","from":%q,"to":%q,"amount":%d}`, reference, load.wallets[from], load.wallets[to], amount)
	}
	switch random.IntN(12) {
	case 0:
		const topUp = `{"reference":%q,"account":%q,"amount":%d,"channel":"wechat","description":"充值"}`
		p := load.postUntilAnswered("/v1/payments", topUp, reference, load.wallets[to], amount)
		for string(p.Status) == `"created"` { // the channel did not answer
			p = load.postUntilAnswered("/v1/payments", topUp, reference, load.wallets[to], amount)
		}
		load.postUntilAnswered("/sandbox/payments/"+p.Number+"/pay", `{}`)
		load.noteChange(to, amount, p.Number)
	case 1:
		w := load.postUntilAnswered(
			"/v1/withdrawals",
			`{"reference":%q,"account":%q,"amount":%d,"channel":"alipay","payee":{"account":"2088000000000042"}}`,
			reference,
			load.wallets[from],
			amount,
		)
		load.noteChange(from, -amount, w.Number)
	case 2:
		o := load.postUntilAnswered(
			"/v1/orders",
			`{"reference":%q,"buyer":"b","account":%q,"priced":{"leader":%q,"items":[{"sku":"a","quantity":1,"price":%d,"supply_price":90}]}}`,
			reference,
			load.wallets[from],
			load.leader,
			amount,
		)
		load.postUntilAnswered("/v1/orders/"+o.Number+"/refunds", `{"reference":%q,"amount":7}`, reference)
		load.noteChange(from, 7-amount, "")
	case 3:
		load.postUntilAnswered(
			"/v1/transactions/batch",
			`{"atomic":%t,"transactions":[%s,%s]}`,
			amount%2 == 0,
			transfer(reference+"a"),
			transfer(reference+"b"),
		)
	default:
		load.postUntilAnswered("/v1/transactions", "%s", transfer(reference))
	}
}

func (load *traffic) noteChange(wallet, change int, atChannel string) {
	load.mu.Lock()
	defer load.mu.Unlock()
	load.balances[wallet] += change
	if atChannel != "" {
		load.atChannel = append(load.atChannel, atChannel)
	}
}

// postUntilAnswered posts until it has an answer, which must be a success. An outage may answer only 503, or not at all.
func (load *traffic) postUntilAnswered(path, format string, args ...any) answer {
	body := fmt.Sprintf(format, args...)
	for load.t.Context().Err() == nil {
		servers := *load.servers.Load()
		a, err := servers[rand.IntN(len(servers))].try("POST", path, body)
		if err != nil {
			load.pauseForRetry()
			continue
		}
		if a.Code == http.StatusServiceUnavailable {
			load.pauseForRetry()
			continue
		}
		assert.Less(load.t, a.Code, 300, "%s %s: %s", path, body, a.Detail)
		if strings.Contains(body, "reference") {
			load.acknowledge(write{path, body, a.Number})
		}
		return a
	}
	return answer{}
}

func (load *traffic) acknowledge(w write) {
	load.mu.Lock()
	defer load.mu.Unlock()
	load.acknowledged = append(load.acknowledged, w)
}

func (load *traffic) pauseForRetry() {
	load.mu.Lock()
	load.retries++
	load.mu.Unlock()
	time.Sleep(20 * time.Millisecond)
}

func (load *traffic) counts() (acknowledged, retries int) {
	load.mu.Lock()
	defer load.mu.Unlock()
	return len(load.acknowledged), load.retries
}

// awaitWrites waits until so many more writes have been acknowledged.
func (load *traffic) awaitWrites(writes int) {
	load.t.Helper()
	before, _ := load.counts()
	eventually(load.t, func() bool {
		now, _ := load.counts()
		return now >= before+writes
	})
}

// awaitRetries waits until callers have had to retry.
func (load *traffic) awaitRetries() {
	load.t.Helper()
	_, before := load.counts()
	eventually(load.t, func() bool {
		_, now := load.counts()
		return now >= before+8
	})
}

// audit ends the traffic. Every acknowledged write must be there, and each wallet and channel must show it once.
func (load *traffic) audit(p program) {
	t := load.t
	load.stop.Store(true)
	load.clients.Wait()
	require.False(t, t.Failed())
	s := (*load.servers.Load())[0]
	eventually(t, func() bool {
		s.call(200, "POST", "/sandbox/clock", `{"advance":"5m"}`)
		s.call(200, "POST", "/v1/jobs/query-pending/run", "")
		return !slices.ContainsFunc(
			[]string{"payments?status=processing", "withdrawals?status=created", "withdrawals?status=processing"},
			func(list string) bool {
				return len(s.call(200, "GET", "/v1/"+list, "").Items) > 0
			},
		)
	})
	for _, w := range load.acknowledged {
		again := s.call(200, "POST", w.path, w.body)
		require.Equal(t, w.number, again.Number)
		for _, result := range again.Results {
			require.Equal(t, 200, result.Status, w.body)
		}
	}
	for i, account := range load.wallets {
		a := s.call(200, "GET", "/v1/accounts/"+account, "")
		require.Equal(t, [2]int{load.balances[i], 0}, [2]int{a.Available, a.Frozen})
	}
	for _, number := range load.atChannel {
		require.Equal(t, 1, s.call(200, "GET", "/sandbox/movements/"+number, "").Count, number)
	}
	require.Empty(t, s.call(200, "GET", "/v1/recoveries", "").Items, "a crash is no restore")
	p.run(0, "verify")
	t.Logf("%d writes acknowledged, %d of them through a channel; %d retries", len(load.acknowledged), len(load.atChannel), load.retries)
}
