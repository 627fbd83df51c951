package payment

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

var allStatuses = []Status{Review, Created, Processing, AwaitsPayee, Abnormal, Succeeded, Failed, Closed}

// The steps are those of docs/states.md. Each is written from the side of the status that is reached.
func TestTransitionTablesAllowOnlyTheDocumentedSteps(t *testing.T) {
	for _, c := range []struct {
		name        string
		states      db.Machine[Status]
		reachedFrom map[Status][]Status
	}{
		{"payment", paymentStates, map[Status][]Status{
			Processing: {Created},
			Failed:     {Created, Processing},
			Closed:     {Created, Processing},
			Succeeded:  {Created, Processing, Failed, Closed},
		}},
		{"refund", refundStates, map[Status][]Status{
			Processing: {Created},
			Abnormal:   {Created, Processing},
			Failed:     {Created, Processing, Abnormal},
			Succeeded:  {Created, Processing, Abnormal, Failed},
		}},
		{"withdrawal", withdrawalStates, map[Status][]Status{
			Created:     {Review},
			Processing:  {Created},
			AwaitsPayee: {Created, Processing},
			Closed:      {Review, Created},
			Failed:      {Created, Processing, AwaitsPayee},
			Succeeded:   {Review, Created, Processing, AwaitsPayee, Failed, Closed},
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			for _, from := range allStatuses {
				for _, to := range allStatuses {
					require.Equal(t, slices.Contains(c.reachedFrom[to], from), c.states.Allows(from, to), "%s → %s", from, to)
				}
			}
		})
	}
}

// resultCase is a record's status before and after its channel reports a state.
type resultCase struct {
	name     string
	current  Status
	reported channel.State
	want     Status
}

func checkResults(t *testing.T, next func(Status, channel.State) Status, cases []resultCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			require.Equal(t, c.want, next(c.current, c.reported))
		})
	}
}

func TestWhatAResultDoesToAPayment(t *testing.T) {
	checkResults(t, nextPaymentStatus, []resultCase{
		{"not paid yet", Processing, channel.Pending, Processing},
		{"pending is no checkout", Created, channel.Pending, Created},
		{"paid", Processing, channel.Succeeded, Succeeded},
		{"paid before the checkout was saved", Created, channel.Succeeded, Succeeded},
		{"paid after it was closed", Closed, channel.Succeeded, Succeeded},
		{"paid after it had failed", Failed, channel.Succeeded, Succeeded},
		{"refused", Processing, channel.Failed, Failed},
		{"closed at the channel", Processing, channel.Closed, Closed},
		{"the first ending stays", Failed, channel.Closed, Failed},
		{"closed does not undo paid", Succeeded, channel.Closed, Succeeded},
		{"failed does not undo paid", Succeeded, channel.Failed, Succeeded},
	})
}

func TestWhatAResultDoesToARefund(t *testing.T) {
	checkResults(t, nextRefundStatus, []resultCase{
		{"under way", Processing, channel.Pending, Processing},
		{"paid", Processing, channel.Succeeded, Succeeded},
		{"refused", Processing, channel.Failed, Failed},
		{"it cannot reach the payer", Processing, channel.Abnormal, Abnormal},
		{"abnormal, then paid", Abnormal, channel.Succeeded, Succeeded},
		{"abnormal, then closed at WeChat", Abnormal, channel.Failed, Failed},
		{"paid after it had failed", Failed, channel.Succeeded, Succeeded},
		{"a late abnormal does not undo paid", Succeeded, channel.Abnormal, Succeeded},
		{"a late abnormal does not undo failed", Failed, channel.Abnormal, Failed},
	})
}

func TestWhatAResultDoesToAWithdrawal(t *testing.T) {
	checkResults(t, nextWithdrawalStatus, []resultCase{
		{"under way", Processing, channel.Pending, Processing},
		{"the payee must confirm", Processing, channel.AwaitsPayee, AwaitsPayee},
		{"pending does not undo awaits_payee", AwaitsPayee, channel.Pending, AwaitsPayee},
		{"the payee confirmed", AwaitsPayee, channel.Succeeded, Succeeded},
		{"the payee did not confirm", AwaitsPayee, channel.Failed, Failed},
		{"paid after it was rejected", Closed, channel.Succeeded, Succeeded},
		{"paid while a restored backup has it in review", Review, channel.Succeeded, Succeeded},
		{"one in review cannot fail", Review, channel.Failed, Review},
		{"a late awaits_payee does not undo paid", Succeeded, channel.AwaitsPayee, Succeeded},
	})
}
