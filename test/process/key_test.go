package process_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestKeyWithoutScopeRunsAShopAndMakesNoMoney(t *testing.T) {
	t.Parallel()
	p := program{t, filepath.Join(t.TempDir(), "books.db")}
	s := p.serve(p.run(0, "key", "create", "shop"), "--sandbox")
	buyer := s.call(201, "POST", "/v1/accounts", `{"reference":"buyer","owner":"buyer","type":"balance"}`).Number
	seller := s.call(201, "POST", "/v1/accounts", `{"reference":"seller","owner":"seller","type":"balance"}`).Number
	topUp := s.call(201, "POST", "/v1/payments", `{"reference":"a","amount":500,"description":"a","account":"`+buyer+`"}`).Number
	s.call(200, "POST", "/sandbox/payments/"+topUp+"/pay", `{}`)
	sale := s.call(201, "POST", "/v1/transactions", `{"reference":"a","kind":"consume","amount":300,"from":"`+buyer+`","to":"`+seller+`"}`).Number
	s.call(201, "POST", "/v1/leaders", `{"reference":"a","name":"a"}`)
	withdrawal := s.call(
		201,
		"POST",
		"/v1/withdrawals",
		`{"reference":"w","account":"`+seller+`","amount":100,"channel":"manual","payee":{"account":"6222000000000001234","name":"张三","bank":"工商银行"}}`,
	).Number

	s.call(403, "POST", "/v1/transactions", `{"reference":"b","kind":"recharge","amount":100000000,"to":"`+buyer+`"}`)
	s.call(403, "POST", "/v1/transactions", `{"reference":"b","kind":"gift","amount":100000000,"to":"`+buyer+`"}`)
	for _, path := range []string{
		"/v1/transactions/" + sale + "/reversals", "/v1/withdrawals/" + withdrawal + "/approve", "/v1/commissions", "/v1/network-payouts",
		"/v1/rebates/updates", "/v1/rebates/imports", "/v1/fee-rules", "/v1/webhooks", "/sandbox/clock",
	} {
		s.call(403, "POST", path, `{}`)
	}
	s.call(403, "GET", "/v1/journal", "")

	auditor := *s
	auditor.key = p.fullKey()
	platform := auditor.call(200, "GET", "/v1/platform-accounts", "").Items
	require.NotEmpty(t, platform)
	for _, account := range platform {
		s.call(422, "POST", "/v1/transactions", `{"reference":"b","kind":"transfer","amount":1,"from":"`+account.Number+`","to":"`+buyer+`"}`)
	}
	require.Equal(t, 200, s.call(200, "GET", "/v1/accounts/"+buyer, "").Available)
}
