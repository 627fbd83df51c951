package wallet

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// requireRefusal checks that err is a refusal with a code, or that it is nil if the code is empty.
func requireRefusal(t *testing.T, code string, err error) {
	t.Helper()
	if code == "" {
		require.NoError(t, err)
		return
	}
	require.Equal(t, code, fault.Code(err), "the error is: %v", err)
}

func accountOf(owner string, accountType ledger.Type) *ledger.Account {
	return &ledger.Account{Application: "shop", Owner: owner, Type: accountType, Unit: units[accountType]}
}

func TestWhoMayPayWhom(t *testing.T) {
	platform := &ledger.Account{Owner: "platform", Unit: ledger.Yuan}
	for _, c := range []struct {
		name     string
		kind     ledger.Kind
		from, to *ledger.Account
		refusal  string
	}{
		{"balance is transferred", ledger.Transfer, accountOf("li", ledger.Balance), accountOf("wang", ledger.Balance), ""},
		{"points are transferred", ledger.Transfer, accountOf("li", ledger.Points), accountOf("wang", ledger.Points), ""},
		{"bonus is spent", ledger.Consume, accountOf("li", ledger.Bonus), accountOf("wang", ledger.Balance), ""},
		{"the platform gives bonus", ledger.Gift, platform, accountOf("li", ledger.Bonus), ""},
		{"bonus is transferred", ledger.Transfer, accountOf("li", ledger.Bonus), accountOf("wang", ledger.Balance), "bonus_restricted"},
		{"a customer pays into bonus", ledger.Consume, accountOf("li", ledger.Balance), accountOf("wang", ledger.Bonus), "bonus_restricted"},
		{"an owner spends bonus on themselves", ledger.Consume, accountOf("li", ledger.Bonus), accountOf("li", ledger.Balance), "same_owner"},
		{"points pay into money", ledger.Consume, accountOf("li", ledger.Points), accountOf("wang", ledger.Balance), "unit_mismatch"},
		{"points are recharged", ledger.Recharge, platform, accountOf("li", ledger.Points), "unit_mismatch"},
	} {
		t.Run(c.name, func(t *testing.T) {
			requireRefusal(t, c.refusal, checkParties(c.kind, c.from, c.to))
		})
	}
}

func TestWhoseLimitsCountAndWhoBearsTheFee(t *testing.T) {
	for _, c := range []struct {
		name            string
		request         TransactionRequest
		subject, bearer string
	}{
		{"a consume", TransactionRequest{Kind: ledger.Consume, From: "buyer", To: "seller"}, "buyer", "seller"},
		{"a recharge", TransactionRequest{Kind: ledger.Recharge, To: "buyer"}, "buyer", "buyer"},
	} {
		t.Run(c.name, func(t *testing.T) {
			in := keyedRequest{TransactionRequest: c.request}.intent()
			require.Equal(t, c.subject, in.subject)
			require.Equal(t, c.bearer, in.feeBearer())
		})
	}
}
