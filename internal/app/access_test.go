package app_test

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
)

var pathParameter = regexp.MustCompile(`\{\w+\}`)

func (s *service) allBut(scope auth.Scope) *service {
	return s.as("shop", slices.DeleteFunc(slices.Clone(auth.Scopes), func(other auth.Scope) bool { return other == scope || other == auth.All })...)
}

func TestEveryRouteNeedsALiveKeyWithItsScope(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		revoked := s.as("shop")
		require.NoError(t, auth.Revoke(t.Context(), s.DB, "test", auth.IDOf(revoked.key)))
		only := map[auth.Scope]*service{}
		for _, scope := range auth.Scopes[1:] {
			only[scope] = s.as("shop", scope)
		}
		var scopedByKind []string
		for _, op := range s.operations() {
			path := pathParameter.ReplaceAllString(op.path, "X")
			for _, key := range []string{"", "zf_wrong", revoked.key} {
				answer := (&service{s.instance, t, key}).call(op.method, path, nil)
				require.Equal(t, "invalid_key", decode[api.Problem](answer, http.StatusUnauthorized).Code, path)
				require.Equal(t, "Bearer", answer.header.Get("WWW-Authenticate"))
			}
			if len(op.Security) == 0 {
				scopedByKind = append(scopedByKind, op.path)
				continue
			}
			for scope, narrow := range only {
				if string(scope) != op.Security[0]["key"][0] {
					require.Equal(t, "missing_scope", decode[api.Problem](narrow.call(op.method, path, nil), http.StatusForbidden).Code, "%s with %s", path, scope)
				}
			}
		}
		require.ElementsMatch(t, []string{transactions, batches, refundsOf("{number}")}, scopedByKind)
	})
}

func TestEachKindOfTransactionNeedsItsOwnScope(t *testing.T) {
	each(t, func(_ *testing.T, s *service) {
		buyer, seller := s.funded("buyer", 100), s.funded("seller", 0)
		for scope, request := range map[auth.Scope]wallet.TransactionRequest{
			auth.Recharge: moving(ledger.Recharge, "", buyer, 1),
			auth.Gift:     moving(ledger.Gift, "", buyer, 1),
			auth.Transact: moving(ledger.Consume, buyer, seller, 1),
		} {
			others := s.allBut(scope)
			others.fails(http.StatusForbidden, "missing_scope", transactions, request)
			others.fails(http.StatusForbidden, "missing_scope", batches, api.BatchRequest{Transactions: []wallet.TransactionRequest{request}})
			posted := create[ledger.Transaction](s.as("shop", scope), transactions, request)
			others.fails(http.StatusForbidden, "missing_scope", refundsOf(posted.Number), refunding(1))
		}
	})
}

func TestApplicationsKeepApart(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		other := s.as("other", auth.Read, auth.Accounts, auth.Transact, auth.Gift, auth.Reverse)
		request := wallet.AccountRequest{Reference: "same", Owner: "buyer", Type: ledger.Balance}
		ours, theirs := create[ledger.Account](s, "/v1/accounts", request).Number, create[ledger.Account](other, "/v1/accounts", request).Number
		require.NotEqual(t, ours, theirs)
		recharge, hold := s.move(ledger.Recharge, "", ours, 100), s.hold(ours, 10)

		for _, path := range []string{"/v1/accounts/" + ours, "/v1/accounts/" + ours + "/entries", "/v1/accounts/" + ours + "/balance",
			"/v1/accounts/" + s.Ledger.Platform.Clearing, transactions + "/" + recharge.Number, hold, hold + "/steps"} {
			require.Equal(t, http.StatusNotFound, other.call(http.MethodGet, path, nil).status, path)
		}
		require.Empty(t, items[ledger.Transaction](other, transactions))
		require.Empty(t, items[wallet.Hold](other, "/v1/holds?account="+ours))
		other.refused("unknown_account", transactions, moving(ledger.Transfer, ours, theirs, 1))
		other.refused("unknown_account", "/v1/holds", holding(ours, 1))
		other.refused("unknown_recharge", transactions, giving(theirs, 1, recharge.Number))
		other.fails(http.StatusNotFound, "not_found", reversalsOf(recharge.Number), reversing())
		other.fails(http.StatusNotFound, "not_found", hold+"/release", releasing(0))
		other.fails(http.StatusNotFound, "not_found", "/v1/accounts/"+ours+"/suspend", nil)
	})
}

func TestKeysAreStoredOnlyAsHashes(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		stored := strings.Join(append(s.dumpTable("api_keys"), s.dumpTable("audit_log")...), "\n")
		require.Contains(t, stored, auth.IDOf(s.key))
		require.NotContains(t, stored, s.key[strings.LastIndex(s.key, "_")+1:])
	})
}

func TestOnlyAnAdminKeySteersTheSandbox(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		before := s.Sandbox.Now()
		for _, other := range []*service{s.as("other", auth.Read), s.allBut(auth.Admin)} {
			other.fails(http.StatusForbidden, "missing_scope", "/sandbox/clock", raw(`{"advance":"240h"}`))
			other.fails(http.StatusForbidden, "missing_scope", "/sandbox/faults", raw(`{"operation":"transfer","effect":"drop"}`))
			require.Equal(t, http.StatusOK, other.call(http.MethodGet, "/sandbox/clock", nil).status)
		}
		require.Less(t, s.Sandbox.Now().Sub(before), 240*time.Hour)
		require.Equal(t, http.StatusOK, s.as("shop", auth.Admin).post("/sandbox/clock", raw(`{"advance":"1h"}`)).status)
	})
}

func TestMetricsNeedAKeyWithTheirScope(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		status := func(caller *service) int { return caller.call(http.MethodGet, "/metrics", nil).status }
		require.Equal(t, http.StatusUnauthorized, status(&service{s.instance, t, ""}))
		require.Equal(t, http.StatusForbidden, status(s.allBut("metrics")))
		require.Equal(t, http.StatusOK, status(s.as("shop", "metrics")))
	})
}
