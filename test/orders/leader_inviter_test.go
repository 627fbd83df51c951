package orders_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestLeadersInviteEachOtherButNeverInACircle(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		request := func(inviter string) leader.LeaderRequest {
			return leader.LeaderRequest{Reference: harness.NewReference(), Name: "团长", Inviter: inviter}
		}
		add := func(inviter string) string {
			return harness.Create[leader.Leader](s, "/v1/leaders", request(inviter)).Number
		}
		change := func(number, inviter string) harness.Response {
			return s.Call(http.MethodPatch, "/v1/leaders/"+number, leader.LeaderChange{Inviter: &inviter})
		}
		refusal := func(number, inviter string) string {
			return harness.Decode[api.Problem](change(number, inviter), http.StatusUnprocessableEntity).Code
		}
		invitedBy := func(inviter string) (numbers []string) {
			for _, l := range harness.Items[leader.Leader](s, "/v1/leaders?inviter="+inviter) {
				numbers = append(numbers, l.Number)
			}
			return numbers
		}

		first := add("")
		second := add(first)
		third := add(second)
		require.Equal(t, []string{second}, invitedBy(first))

		stranger := harness.Create[leader.Leader](s.As("mall", auth.Leaders), "/v1/leaders", request("")).Number
		require.Equal(t, "inviter", s.Refused("unknown_leader", "/v1/leaders", request(stranger)).Field)
		require.Equal(t, "unknown_leader", refusal(first, stranger))
		for _, inviter := range []string{first, second, third} {
			require.Equal(t, "inviter_circle", refusal(first, inviter))
		}

		renamed := harness.Decode[leader.Leader](s.Call(http.MethodPatch, "/v1/leaders/"+second, leader.LeaderChange{Name: "新名"}), http.StatusOK)
		require.Equal(t, first, renamed.Inviter, "a change that does not name the inviter keeps them")
		require.Empty(t, harness.Decode[leader.Leader](change(second, ""), http.StatusOK).Inviter)
		require.Empty(t, invitedBy(first))
		require.Equal(t, third, harness.Decode[leader.Leader](change(first, third), http.StatusOK).Inviter)
		require.Len(t, harness.Items[audit.Record](s, "/v1/audit-log?action=leader.changed&subject="+first), 1)

		// Each change links two leaders, and all of them together would close a ring.
		for range 5 {
			ring := []string{add(""), add(""), add("")}
			statuses := harness.Race(len(ring), func(i int) harness.Response { return change(ring[i], ring[(i+1)%len(ring)]) })
			require.Equal(t, map[int]int{http.StatusOK: 2, http.StatusUnprocessableEntity: 1}, statuses)
		}
	})
}
