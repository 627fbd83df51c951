package operations_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestUnknownCodeWaitsAndAlertsOnceForEachAccountCallAndCode(t *testing.T) {
	for _, via := range harness.BothChannels {
		t.Run(string(via), func(t *testing.T) {
			harness.EachDay(t, func(t *testing.T, s *harness.Service, _ string) {
				robot := s.AddRobot()
				s.RunJob(alert.SendJob) // the robot is now known, so it misses nothing over the restart below
				buyer := s.OpenAccount("buyer", ledger.Balance)
				refuseNext := func(operation sandbox.Operation, code string) {
					s.AddFault(sandbox.Fault{Operation: operation, Effect: sandbox.Error, Code: code})
				}
				refundMeeting := func(code string) string {
					paid := s.PaidPayment(buyer, via, 700)
					refuseNext(sandbox.OpRefund, code)
					refund := s.RefundPayment(paid.Number, 700)
					require.Equal(t, payment.Processing, refund.Status)
					return refund.Number
				}
				alerts := func() []alert.Alert {
					return harness.Items[alert.Alert](s, "/v1/alerts?kind=unknown_code&sort=oldest&subject="+string(via))
				}

				const code = "MADE_UP <@all>"
				first := refundMeeting(code)
				refundMeeting(code)
				s.Restart() // as another instance would, it meets the code for the first time
				refundMeeting(code)
				refundMeeting("")
				require.Len(t, alerts(), 1)
				require.Contains(t, alerts()[0].Message.String(), `the call "refund" with the unknown code "MADE_UP <@all>"`)
				_, said, _ := strings.Cut(alerts()[0].Message.String(), "It said: ")
				require.NotEmpty(t, said)
				require.Contains(t, s.GetRefund(first).LastError.String(), said)
				s.RunJob(alert.SendJob)
				require.Contains(t, strings.Join(robot.Texts(), "\n"), "MADE_UP ＜＠all＞")

				refundMeeting("ANOTHER")
				refuseNext(sandbox.OpCreatePayment, code)
				harness.Create[payment.Payment](s, "/v1/payments", harness.PaymentRequest(buyer, via, 700))
				require.Len(t, alerts(), 3)

				s.QueryPendingAfter(5 * time.Minute)
				s.QueryPendingAfter(5 * time.Minute)
				require.Equal(t, payment.Succeeded, s.GetRefund(first).Status)

				s.Advance(harness.Day)
				refundMeeting(code)
				require.Len(t, alerts(), 4)
			})
		})
	}
}
