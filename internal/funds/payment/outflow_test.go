package payment

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

const day = 24 * time.Hour

func TestOnlyARefusalWithNoRecordIsAFailure(t *testing.T) {
	for _, c := range []struct {
		name              string
		sendErr, queryErr error
		want              string
		wantErr           error
		wantCalls         []string
	}{
		{"accepted", nil, nil, "the send's result", nil, []string{"send"}},
		{"no answer", errNetwork, nil, "", errNetwork, []string{"send"}},
		{"throttled", errThrottled, nil, "", errThrottled, []string{"send"}},
		{"refused, and no record", errRejected, errNotFound, "failed: PAYEE_NOT_EXIST: no such payee", nil, []string{"send", "query"}},
		{"refused, but an earlier send got through", errRejected, nil, "the query's result", nil, []string{"send", "query"}},
		{"refused, and the query has no answer", errRejected, errNetwork, "", errNetwork, []string{"send", "query"}},
		{"the number is known", errExists, nil, "the query's result", nil, []string{"send", "query"}},
		{"the number is known, yet has no record", errExists, errNotFound, "", errExists, []string{"send", "query"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			var calls []string
			call := func(name string, err error) func(context.Context) (string, error) {
				return func(context.Context) (string, error) {
					calls = append(calls, name)
					if err != nil {
						return "", err
					}
					return "the " + name + "'s result", nil
				}
			}
			failed := func(why reason.Reason) string { return "failed: " + why.String() }

			got, err := SendOnce(t.Context(), call("send", c.sendErr), call("query", c.queryErr), failed)
			require.Equal(t, c.want, got)
			require.Equal(t, c.wantErr, err)
			require.Equal(t, c.wantCalls, calls)
		})
	}
}

func TestSendsOfOneRecordNeverOverlap(t *testing.T) {
	seen := Header{Sends: 1}
	for _, c := range []struct {
		name   string
		locked Header
		want   bool
	}{
		{"sent a minute ago", Header{Sends: 1, SentAt: now.Add(-time.Minute), NextQueryAt: now}, true},
		{"sent 59 seconds ago", Header{Sends: 1, SentAt: now.Add(-59 * time.Second), NextQueryAt: now}, false},
		{"sent again since it was read", Header{Sends: 2, SentAt: now.Add(-time.Hour), NextQueryAt: now}, false},
		{"it has ended", Header{Sends: 1, SentAt: now.Add(-time.Hour)}, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			require.Equal(t, c.want, c.locked.idleSince(seen, now))
		})
	}
}

func TestOutflowIsSentAgainOnlyIfNotFoundProvesItUnpaid(t *testing.T) {
	for _, c := range []struct {
		name         string
		queryableFor time.Duration
		age          time.Duration
		callErr      error
		want         bool
	}{
		{"the channel has it", 0, time.Hour, nil, false},
		{"the query has no answer", 0, time.Hour, errNetwork, false},
		{"not found, at a channel that keeps its records", 0, 365 * day, errNotFound, true},
		{"not found at WeChat after 28 days", wechatQueryableFor, 28 * day, errNotFound, true},
		{"not found at WeChat after that", wechatQueryableFor, 28*day + time.Second, errNotFound, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			o := withdrawalOutflow{queryableFor: c.queryableFor}
			require.Equal(t, c.want, o.shouldResend(Header{CreatedAt: now.Add(-c.age)}, channel.TransferResult{}, c.callErr, now))
		})
	}
}

func TestResultThatContradictsAnOutflow(t *testing.T) {
	const sent money.Fen = 49_00
	for _, c := range []struct {
		name     string
		status   Status
		reported channel.State
		amount   money.Fen
		want     discrepancy.Kind // empty if the result can be applied
	}{
		{"the ¥49.00 that was sent", Processing, channel.Succeeded, 49_00, ""},
		{"no amount is given", Processing, channel.Succeeded, 0, ""},
		{"another amount", Processing, channel.Succeeded, 50_00, discrepancy.AmountMismatch},
		{"a failure of another amount", Processing, channel.Failed, 48_99, discrepancy.AmountMismatch},
		{"failed after it had succeeded", Succeeded, channel.Failed, 49_00, discrepancy.StatusMismatch},
		{"paid after it had failed is booked", Failed, channel.Succeeded, 49_00, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			got, found := findContradiction(c.status, sent, channelSide(c.reported, c.amount, ""))
			require.Equal(t, c.want, got.kind)
			require.Equal(t, c.want != "", found)
		})
	}
}
