package wallets_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestDenyRuleReadsAnAbsentLabelAsEmptyAndRefusesWhenItFails(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		for _, c := range []struct {
			expression string
			labels     ledger.Metadata
			want       int
		}{
			{"int(metadata.score) > 80", ledger.Metadata{"score": "95.5"}, http.StatusUnprocessableEntity},
			{"int(metadata.score) > 80", ledger.Metadata{"score": "12"}, http.StatusCreated},
			{"int(metadata.score) > 80", nil, http.StatusUnprocessableEntity},
			{"metadata.kyc != 'yes'", nil, http.StatusUnprocessableEntity},
			{"metadata['kyc'] != 'yes'", ledger.Metadata{"other": "yes"}, http.StatusUnprocessableEntity},
			{"metadata.kyc != 'yes'", ledger.Metadata{"kyc": "yes"}, http.StatusCreated},
			{"metadata.scene == 'game'", nil, http.StatusCreated},
			{"metadata[kind] == 'game'", nil, http.StatusCreated},
			{"has(metadata.score) && int(metadata.score) > 80", nil, http.StatusCreated},
			{"has(metadata.score)", ledger.Metadata{"score": "1"}, http.StatusUnprocessableEntity},
			{"'score' in metadata", nil, http.StatusCreated},
			{"metadata.exists(name, metadata[name] == 'x')", ledger.Metadata{"a": "y"}, http.StatusCreated},
		} {
			shop := s.As(harness.NewReference())
			request := harness.TransactionRequest(ledger.Consume, shop.FundedAccount("buyer", 100), shop.FundedAccount("seller", 0), 1)
			request.Metadata = c.labels
			shop.AddRule("risk", `{"name":"a","action":"deny","expression":"`+c.expression+`"}`)
			assert.Equal(t, c.want, shop.Post("/v1/transactions", request).Status, "%s of %v", c.expression, c.labels)
		}
	})
}

func TestReviewRuleThatFailsHoldsTheWithdrawal(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		seller := s.FundedAccount("seller", 1000)
		s.AddRule("risk", `{"name":"watch","action":"observe","expression":"1 / (amount - amount) > 0"}`)
		require.Equal(t, payment.Succeeded, s.Withdraw(seller, channel.Alipay, 100).Status)

		s.AddRule("risk", `{"name":"score","kind":"withdrawal","action":"review","expression":"int(metadata.score) > 80"}`)
		w := s.Withdraw(seller, channel.Alipay, 100)
		require.Equal(t, payment.Review, w.Status)
		require.Contains(t, w.Reason.String(), "score could not be evaluated")
	})
}
