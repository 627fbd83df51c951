package order

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

func TestACommissionWaitsOnlyForWhatIsStillInItsWay(t *testing.T) {
	const earner, number = 1, "CM1"
	wallet := func(status ledger.Status) outlook {
		return outlook{walletStatus: map[int64]ledger.Status{earner: status}}
	}
	for name, tc := range map[string]struct {
		stored WaitingCode
		now    outlook
		want   WaitingCode
	}{
		"a dispute that the payout has not met":  {"", outlook{leaders: map[int64]leader.Leader{earner: {Dispute: "调查"}}}, WaitsForLeaderDispute},
		"a dispute that has ended":               {WaitsForLeaderDispute, outlook{}, WaitsForPayout},
		"an outside payout just proposed":        {"", outlook{proposedOutside: map[string]bool{number: true}}, WaitsForOutsideApproval},
		"an outside payout that was rejected":    {WaitsForOutsideApproval, outlook{}, WaitsForPayout},
		"a wallet that is still suspended":       {WaitsForWallet, wallet(ledger.Suspended), WaitsForWallet},
		"a wallet that has been resumed":         {WaitsForWallet, wallet(ledger.Active), WaitsForPayout},
		"a recovery that goes on":                {WaitsForRecovery, outlook{paused: true}, WaitsForRecovery},
		"a recovery that has ended":              {WaitsForRecovery, outlook{}, WaitsForPayout},
		"money that WeChat has settled since":    {WaitsForChannelSettlement, outlook{}, WaitsForPayout},
		"a failure, which only the payout knows": {WaitsForRetry, outlook{}, WaitsForRetry},
	} {
		tc.now.now = time.Date(2026, 1, 5, 9, 0, 0, 0, time.UTC)
		tc.now.period = Daily
		c := &Commission{LeaderID: earner, Number: number, Role: split.Helper, Status: Settled, FrozenUntil: tc.now.now, WaitingCode: tc.stored}
		assert.Equal(t, tc.want, tc.now.whyWaiting(c).code, name)

		hasDate := !tc.now.forecastOf(c).expectedAt().IsZero()
		assert.Equal(t, tc.want == WaitsForPayout || tc.want == WaitsForRetry, hasDate, "%s: whether it has a date of payment", name)
	}
}
