package console_test

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/app/demo"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

func testUnexpectedPayout(t *testing.T, d demo.Demo) {
	p := logInAs(t, d, user.Finance)
	for _, step := range []string{"preview", "confirm"} {
		for _, explanation := range []formValues{{}, {"reason": "补发"}, {"expected": "0"}, {"expected": "12.34", "reason": "补发"}} {
			address, values := p.open(actionPath("network-payouts", "record")).dialog(explanation)
			maps.Copy(values, formValues{"month": "2020-02", "amount": "12.34", "evidence": "回单 4", "step": step})
			require.Contains(t, p.post(address, values).alert(), "¥0.00 is expected, not ¥12.34", "%s %v", step, explanation)
		}
	}
	require.Zero(t, queryOne[int](t, d, `SELECT COUNT(*) FROM network_payouts WHERE month = '2020-02'`))
}
