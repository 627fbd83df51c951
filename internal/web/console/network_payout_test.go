package console_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/app/demo"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

func testUnexpectedPayout(t *testing.T, d demo.Demo) {
	p := as(t, d, user.Finance)
	for _, step := range []string{"preview", "confirm"} {
		for _, explanation := range []entry{{}, {"reason": "补发"}, {"expected": "0"}, {"expected": "12.34", "reason": "补发"}} {
			address, values := p.open(acting("network-payouts", "record")).dialog(explanation)
			values["month"], values["amount"], values["evidence"], values["step"] = "2020-02", "12.34", "回单 4", step
			require.Contains(t, p.post(address, values).alert(), "¥0.00 is expected, not ¥12.34", "%s %v", step, explanation)
		}
	}
	require.Zero(t, one[int](t, d, `SELECT COUNT(*) FROM network_payouts WHERE month = '2020-02'`))
}
