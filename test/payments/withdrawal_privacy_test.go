package payments_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func bodyOf(s *harness.Service, path string) string {
	s.T.Helper()
	answer := s.Call(http.MethodGet, path, nil)
	require.Equal(s.T, http.StatusOK, answer.Status, "%s", answer.Body)
	return string(answer.Body)
}

func TestPayeesAreMaskedInEventsAndForKeysThatOnlyRead(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		hook := s.AddReceiver(http.StatusOK, "withdrawal.review")
		request := harness.WithdrawalRequest(s.FundedAccount("seller", 1000), channel.Manual, 100)
		request.Payee.Name = "欧阳娜"
		w := harness.Create[payment.Withdrawal](s, "/v1/withdrawals", request)
		require.Equal(t, request.Payee, w.Payee)
		delivered := hook.Await(1)[0].Body

		reader := s.As("shop", auth.Read, auth.Audit)
		for where, text := range map[string]string{
			"webhook": string(delivered), "feed": bodyOf(s, "/v1/events"),
			"list": bodyOf(reader, "/v1/withdrawals"), "record": bodyOf(reader, "/v1/withdrawals/"+w.Number),
		} {
			assert.Contains(t, text, `"payee":{"account":"****3445","name":"****娜","bank":"工商银行"}`, where)
			assert.NotContains(t, text, request.Payee.Account, where)
		}
		s.DecideWithdrawal(w.Number, "approve", "")
		assert.NotContains(t, bodyOf(reader, "/v1/timeline?q="+w.Number)+bodyOf(reader, "/v1/audit-log"), request.Payee.Account)
		for _, scope := range []auth.Scope{auth.Withdrawals, auth.Finance} {
			require.Equal(t, request.Payee, s.As("shop", auth.Read, scope).GetWithdrawal(w.Number).Payee)
		}
	})
}

func TestLeadersReceiversAreMaskedForKeysThatOnlyRead(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
		m.Helper.Payout.WeChat = &channel.Receiver{Type: channel.Person, Account: "oUpF8uMuAJO_M2pxb1Q9zNjWeS6o", Name: "欧阳娜"}
		m.Helper = m.SavePayoutDetails(m.Helper)
		o := m.Sell()
		m.SettleAndPayOut(o)

		reader := m.As("shop", auth.Read, auth.Audit)
		for _, path := range []string{"/v1/leaders", "/v1/leaders/" + m.Helper.Number, "/v1/orders/" + o.Number + "/payout", "/v1/audit-log"} {
			for _, private := range []string{"欧阳娜", m.Helper.Payout.WeChat.Account} {
				require.Contains(t, bodyOf(m.Service, path), private, path)
				assert.NotContains(t, bodyOf(reader, path), private, path)
				assert.NotContains(t, bodyOf(m.Service, "/v1/events?limit=1000"), private)
			}
		}
		require.Contains(t, bodyOf(m.As("shop", auth.Read, auth.Leaders), "/v1/leaders/"+m.Helper.Number), "欧阳娜", "it sends them back when it changes one")
	})
}
