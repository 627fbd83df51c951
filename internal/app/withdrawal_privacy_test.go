package app_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
)

func (s *service) bodyOf(path string) string {
	s.t.Helper()
	answer := s.call(http.MethodGet, path, nil)
	require.Equal(s.t, http.StatusOK, answer.status, "%s", answer.body)
	return string(answer.body)
}

func TestPayeesAreMaskedInEventsAndForKeysThatOnlyRead(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		hook := s.receiver(http.StatusOK, "withdrawal.review")
		request := withdrawing(s.funded("seller", 1000), channel.Manual, 100)
		request.Payee.Name = "欧阳娜"
		w := create[payment.Withdrawal](s, withdrawals, request)
		require.Equal(t, request.Payee, w.Payee)
		var delivered []byte
		s.eventually(func() bool {
			hook.mu.Lock()
			defer hook.mu.Unlock()
			if len(hook.requests) > 0 {
				delivered = hook.requests[0].body
			}
			return delivered != nil
		})

		reader := s.as("shop", auth.Read, auth.Audit)
		for where, text := range map[string]string{
			"webhook": string(delivered), "feed": s.bodyOf("/v1/events"),
			"list": reader.bodyOf(withdrawals), "record": reader.bodyOf(withdrawals + "/" + w.Number),
		} {
			assert.Contains(t, text, `"payee":{"account":"****3445","name":"****娜","bank":"工商银行"}`, where)
			assert.NotContains(t, text, request.Payee.Account, where)
		}
		s.decide(w.Number, "approve", "")
		assert.NotContains(t, reader.bodyOf("/v1/timeline?q="+w.Number)+reader.bodyOf("/v1/audit-log"), request.Payee.Account)
		for _, scope := range []auth.Scope{auth.Withdrawals, auth.Finance} {
			require.Equal(t, request.Payee, s.as("shop", auth.Read, scope).withdrawal(w.Number).Payee)
		}
	})
}

func TestLeadersReceiversAreMaskedForKeysThatOnlyRead(t *testing.T) {
	eachMode(t, []mode{partner}, func(t *testing.T, m *market) {
		m.helper.Payout.WeChat = &channel.Receiver{Type: channel.Person, Account: "oUpF8uMuAJO_M2pxb1Q9zNjWeS6o", Name: "欧阳娜"}
		m.helper = m.setPayout(m.helper)
		o := m.sell()
		m.paidOut(o)

		reader := m.as("shop", auth.Read, auth.Audit)
		for _, path := range []string{"/v1/leaders", "/v1/leaders/" + m.helper.Number, orders + "/" + o.Number + "/payout", "/v1/audit-log"} {
			for _, private := range []string{"欧阳娜", m.helper.Payout.WeChat.Account} {
				require.Contains(t, m.bodyOf(path), private, path)
				assert.NotContains(t, reader.bodyOf(path), private, path)
				assert.NotContains(t, m.bodyOf("/v1/events?limit=1000"), private)
			}
		}
		require.Contains(t, m.as("shop", auth.Read, auth.Leaders).bodyOf("/v1/leaders/"+m.helper.Number), "欧阳娜", "it sends them back when it changes one")
	})
}
