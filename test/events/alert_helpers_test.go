package events_test

import (
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func firstDestination(s *harness.Service) alert.Progress {
	s.T.Helper()
	return harness.Items[alert.Progress](s, "/v1/alerts/destinations")[0]
}
