package operations_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestBadAmountsAreNamedOnEveryRoute(t *testing.T) {
	// A month whose orders were all refunded pays nothing, and a correction goes either way.
	meaningful := map[string]string{"/v1/network-payouts": "0", "/v1/discrepancies/{number}/corrections": "-1"}
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		for _, c := range keyedCalls(s) {
			body, changes := c.fields(t)
			if _, ok := changes["amount"]; !ok {
				continue
			}
			for _, amount := range []string{"0", "-1", "1.5", "1.0", "1e2", "1e400", `"100"`, "true", "null", "9007199254740992", "9223372036854775808"} {
				if amount == meaningful[c.route] {
					continue
				}
				body["amount"] = []byte(amount)
				require.Equal(t, "amount", s.Refused("invalid_request", c.path, body).Field, "%s %s", c.route, amount)
			}
		}
	})
}

func TestMalformedRequestsAreNamedAndChangeNothing(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		to := s.FundedAccount("buyer", 0)
		gift := func(rest string) string { return fmt.Sprintf(`{"kind":"gift","to":%q,"amount":1%s}`, to, rest) }
		for _, c := range []struct {
			status      int
			field, body string
		}{
			{422, "reference", gift(``)},
			{422, "reference", gift(`,"reference":"a\n"`)},
			{422, "reference", gift(`,"reference":" a"`)},
			{422, "reference", gift(`,"reference":"\ud800"`)},
			{422, "reference", gift(`,"reference":"` + strings.Repeat("长", 65) + `"`)},
			{422, "currency", gift(`,"reference":"a","currency":"USD"`)},
			{422, "Amount", gift(`,"reference":"a","Amount":100`)},
			{422, "metadata", gift(`,"reference":"a","metadata":{"a":"` + strings.Repeat("x", 501) + `"}`)},
			{422, "remark", gift(`,"reference":"a","remark":"a\u0000"`)},
			{400, "body", gift(`,"reference":"` + "\xd5\xcb" + `"`)},
			{400, "body", `{"reference":`},
			{422, "body", `[]`},
		} {
			require.Equal(t, c.field, s.Fails(c.status, "invalid_request", "/v1/transactions", harness.Raw(c.body)).Field, c.body)
		}
		require.Equal(t,
			"transactions[1].reference",
			s.Refused("invalid_request", "/v1/transactions/batch", harness.Raw(`{"transactions":[`+gift(`,"reference":"a"`)+`,`+gift(``)+`]}`)).Field,
		)
		require.Equal(t,
			"transactions[1].amount",
			s.Refused(
				"invalid_request",
				"/v1/transactions/batch",
				harness.Raw(`{"transactions":[`+gift(`,"reference":"a"`)+`,`+gift(`.0,"reference":"b"`)+`]}`),
			).Field,
		)
		require.Equal(t,
			"expires_at",
			s.Refused(
				"invalid_request",
				"/v1/holds",
				harness.Raw(`{"reference":"a","account":"`+to+`","amount":1,"expires_at":"9999-12-31T23:59:59-08:00"}`),
			).Field,
		)
		s.Fails(http.StatusRequestEntityTooLarge, "body_too_large", "/v1/transactions", harness.Raw(gift(`,"reference":"a"`+strings.Repeat(" ", 70_000))))
		require.Equal(t, http.StatusCreated, s.Post("/v1/transactions", harness.Raw(gift(`,"reference":"a","remark":"C:\\u0000"`))).Status)
	})
}

func TestBadQueriesAreNamed(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		for query, field := range map[string]string{
			"ownr=a": "ownr", "limit=0": "limit", "limit=1001": "limit", "cursor=x": "cursor", "type=gold": "type",
			"since=2026-01-05T00:00:00": "since", "day=20260105": "day", "owner=%00": "url", "owner=%d5%cb%ff": "url", "owner=50%": "url",
			"owner=": "owner", "until=9999-12-31T23:59:59-08:00": "until", "since=0001-01-01T00:00:00Z": "since", "owner=a;b": "url",
		} {
			require.Equal(t, field, harness.Decode[api.Problem](s.Call(http.MethodGet, "/v1/accounts?"+query, nil), 422).Field, query)
		}
		s.Fails(http.StatusNotFound, "not_found", "/v1/nothing", nil)
		s.Fails(http.StatusMethodNotAllowed, "method_not_allowed", "/v1/journal", nil)
	})
}
