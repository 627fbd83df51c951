package operations_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/client"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

// lossyTransport loses every other answer, after the service has acted.
type lossyTransport struct {
	http.Transport
	calls atomic.Int64
}

func (l *lossyTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := l.Transport.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	if l.calls.Add(1)%2 == 0 {
		return response, nil
	}
	_ = response.Body.Close()
	return nil, io.ErrUnexpectedEOF
}

func lossyClient(s *harness.Service) *client.Client {
	c := client.New(s.URL(), s.Key)
	network := &lossyTransport{}
	c.HTTP.Transport = network
	s.T.Cleanup(network.CloseIdleConnections)
	return c
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestClientDoesEachThingOnceThoughEveryFirstAnswerIsLost(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		ctx := t.Context()
		c := lossyClient(s)
		m := s.OpenMarket(harness.FromWallet, s.AddLeader(harness.FromWallet))
		buyer := must(c.OpenAccount(ctx, client.AccountRequest{Reference: "buyer", Owner: "buyer", Type: "balance"})).Number
		var batch client.BatchRequest
		for i := range 5 {
			batch.Transactions = append(batch.Transactions, client.TransactionRequest{
				Reference: fmt.Sprint(i),
				Kind:      "recharge",
				To:        buyer,
				Amount:    10_000,
			})
		}
		must(c.CreateTransactionBatch(ctx, batch))
		must(c.AddFeeRule(ctx, client.FeeRule{Reference: "fee", Kind: "transfer", Tiers: []client.FeeTier{{RateBP: 10}}}))
		require.Len(t, must(c.ListFeeRules(ctx, client.ListFeeRulesQuery{InForce: true})).Items, 1)

		place := func(reference string) client.Order {
			return must(c.PlaceOrder(ctx, client.OrderRequest{
				Reference: reference,
				Campaign:  m.Campaign,
				Buyer:     "buyer",
				Items:     []client.OrderItem{{SKU: "box", Quantity: 1}},
			}))
		}
		kept := place("kept")
		dropped := place("dropped")
		require.Equal(t, client.OrderStatusPaid, must(c.PayOrder(ctx, kept.Number, client.WalletPayment{Account: buyer})).Status)
		require.Equal(t, client.OrderStatusCompleted, must(c.CompleteOrder(ctx, kept.Number, client.OrderStep{})).Status)
		require.Equal(t, client.OrderStatusCancelled, must(c.CancelOrder(ctx, dropped.Number, client.OrderStep{})).Status)
		topUp := must(c.CreatePayment(ctx, client.PaymentRequest{Reference: "top-up", Account: buyer, Amount: 100, Description: "充值"}))
		require.Equal(t, client.PaymentStatusClosed, must(c.ClosePayment(ctx, topUp.Number)).Status)

		var balances []int64
		for entry, err := range c.AllEntries(ctx, buyer, client.ListEntriesQuery{Limit: 4, Sort: "oldest"}) {
			balances = append(balances, must(entry, err).BalanceAfter)
		}
		require.Equal(t, []int64{10_000, 20_000, 30_000, 40_000, 50_000, 50_000 - kept.Total}, balances)

		var types []string
		s.Eventually(func() bool {
			types = nil
			for event, err := range c.AllEvents(ctx, client.ListEventsQuery{Limit: 3, Type: []string{"order.*", "payment.closed"}}) {
				types = append(types, must(event, err).Type)
			}
			return len(types) >= 6
		})
		require.Equal(t, []string{"order.unpaid", "order.unpaid", "order.paid", "order.completed", "order.cancelled", "payment.closed"}, types)

		file := must(c.ExportStatement(ctx, client.ExportStatementQuery{Account: buyer, Format: "csv"}))
		defer file.Close()
		require.Equal(t, 5, strings.Count(string(must(io.ReadAll(file))), "recharge"))

		_, err := client.New(s.URL(), s.Key).CreateHold(ctx, client.HoldRequest{Reference: "hold", Account: buyer, Amount: 60_000})
		var problem *client.Problem
		require.ErrorAs(t, err, &problem)
		require.ErrorIs(t, err, client.ErrInsufficientFunds)
		require.Equal(t, 50_000-kept.Total, *problem.Available)
	})
}

func TestAPIDocsNeedNoKeyAndNoOtherHost(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		s.Key = ""
		page := s.Call(http.MethodGet, "/docs", nil)
		require.Contains(t, page.Header.Get("Content-Security-Policy"), "default-src 'self'")
		require.Contains(t, string(page.Body), `src="/docs/swagger-ui-bundle.js"`)
		require.Contains(t, string(s.Call(http.MethodGet, "/docs/swagger-ui-bundle.js", nil).Body), "SwaggerUIBundle")
		for _, path := range []string{"/openapi.json", "/openapi-3.0.json"} {
			document := string(s.Call(http.MethodGet, path, nil).Body)
			require.True(t, strings.Contains(document, `"AuditRecordPage"`), path)
			require.False(t, strings.Contains(document, `"additionalProperties":false`), "%s would make clients refuse new fields", path)
		}
	})
}
