package app_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

func TestDenyRuleReadsAnAbsentLabelAsEmptyAndRefusesWhenItFails(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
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
			shop := s.as(reference())
			request := moving(ledger.Consume, shop.funded("buyer", 100), shop.funded("seller", 0), 1)
			request.Metadata = c.labels
			shop.addRule("risk", `{"name":"a","action":"deny","expression":"`+c.expression+`"}`)
			assert.Equal(t, c.want, shop.post(transactions, request).status, "%s of %v", c.expression, c.labels)
		}
	})
}

func TestReviewRuleThatFailsHoldsTheWithdrawal(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		seller := s.funded("seller", 1000)
		s.addRule("risk", `{"name":"watch","action":"observe","expression":"1 / (amount - amount) > 0"}`)
		require.Equal(t, payment.Succeeded, s.withdraw(seller, channel.Alipay, 100).Status)

		s.addRule("risk", `{"name":"score","kind":"withdrawal","action":"review","expression":"int(metadata.score) > 80"}`)
		w := s.withdraw(seller, channel.Alipay, 100)
		require.Equal(t, payment.Review, w.Status)
		require.Contains(t, w.Reason, "score could not be evaluated")
	})
}
