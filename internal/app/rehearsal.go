package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/app/config"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/installation"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/loopback"
)

// rehearsal ties a service with configured merchant accounts to the clock of "zhangfang sandbox",
// so that a freeze or the wait for a bill can be skipped in both processes at once.
type rehearsal struct {
	standIns string // their URL
	clock    *sandbox.RemoteClock
}

func (o Options) mode() installation.Mode {
	switch {
	case o.Sandbox:
		return installation.Sandbox
	case o.SandboxClock:
		return installation.Rehearsal
	default:
		return installation.Live
	}
}

func openRehearsal(ctx context.Context, settings config.Config) (*rehearsal, error) {
	url, err := standInsOf(settings)
	if err != nil {
		return nil, err
	}
	clock, err := sandbox.OpenRemoteClock(ctx, url)
	if err != nil {
		return nil, fmt.Errorf("--sandbox-clock needs 'zhangfang sandbox' to be running: %w", err)
	}
	return &rehearsal{standIns: url, clock: clock}, nil
}

var errNotStandIns = errors.New("--sandbox-clock needs a configuration whose merchant accounts and affiliate networks " +
	"all have their endpoint at one loopback address, as 'zhangfang sandbox' writes it")

// standInsOf returns the one loopback server that a configuration calls. No real account may meet a clock that is ahead.
func standInsOf(settings config.Config) (string, error) {
	var server string
	for _, endpoint := range endpointsOf(settings) {
		u, err := loopback.ParseURL(endpoint)
		if err != nil {
			return "", errNotStandIns
		}
		origin := u.Scheme + "://" + u.Host
		if server != "" && server != origin {
			return "", errNotStandIns
		}
		server = origin
	}
	if server == "" {
		return "", errNotStandIns
	}
	return server, nil
}

// endpointsOf has "" for each account that calls its real channel or network.
func endpointsOf(settings config.Config) (endpoints []string) {
	for _, m := range settings.Merchants {
		if m.WeChat != nil {
			endpoints = append(endpoints, m.WeChat.Endpoint, cmp.Or(m.WeChat.MiniProgramEndpoint, m.WeChat.Endpoint))
		}
		if m.Alipay != nil {
			endpoints = append(endpoints, m.Alipay.Endpoint)
		}
	}
	if settings.Rebates.Taobao != nil {
		endpoints = append(endpoints, settings.Rebates.Taobao.Endpoint)
	}
	if settings.Rebates.JD != nil {
		endpoints = append(endpoints, settings.Rebates.JD.Endpoint)
	}
	return endpoints
}

// checkReloaded refuses a configuration that calls anything but the stand-ins whose clock is followed.
func (r *rehearsal) checkReloaded(settings config.Config) error {
	url, err := standInsOf(settings)
	if err != nil {
		return err
	}
	if url != r.standIns {
		return fmt.Errorf("the service follows the clock at %s; restart it to use the stand-ins at %s", r.standIns, url)
	}
	return nil
}

// checkBooks refuses books that are ahead of the clock, as they are after the stand-ins have started over.
func (r *rehearsal) checkBooks(ctx context.Context, d *db.DB) error {
	const tolerance = time.Minute
	ahead, err := db.One[bool](ctx, d, `SELECT EXISTS (SELECT 1 FROM transactions WHERE created_at > $1)`, r.clock.Now().Add(tolerance))
	if err != nil {
		return fmt.Errorf("compare the books with the stand-ins' clock: %w", err)
	}
	if ahead {
		return errors.New("these books are ahead of the stand-ins' clock, so they belong to an earlier sandbox: give another --db")
	}
	return nil
}

// handler reads the clock before each request, since the caller may just have moved it.
func (r *rehearsal) handler(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		_ = r.clock.Follow(request.Context()) // the service outlives its channels, as it must in production
		next.ServeHTTP(w, request)
	})
}
