package harness

import (
	"net/http"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/risk"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
)

// OnePercent is the JSON member of a fee rule that charges 1% of any amount.
const OnePercent = `"tiers":[{"from":0,"rate_bp":100}]`

// AddRule adds a rule of a type such as "fee", and returns its version.
func (s *Service) AddRule(kind, body string) int64 {
	s.T.Helper()
	return Create[rule.Header](s, "/v1/"+kind+"-rules", Raw(body)).Version
}

// SetLevel gives an owner a level (用户等级).
func (s *Service) SetLevel(id, level string) {
	s.T.Helper()
	Decode[rule.Owner](s.Call(http.MethodPut, "/v1/owners/"+id, Raw(`{"level":"`+level+`"}`)), http.StatusOK)
}

// RemainingLimit requires that a request is over a limit, and returns what remains of that limit.
func (s *Service) RemainingLimit(path string, body any) money.Fen {
	s.T.Helper()
	return *s.Refused("limit_exceeded", path, body).Remaining
}

// AddListEntry puts a value on the block list or the allow list for an hour, and returns the entry's id.
func (s *Service) AddListEntry(list risk.List, subject risk.Subject, value string) int64 {
	s.T.Helper()
	entry := risk.ListEntry{List: list, Subject: subject, Value: value, Reason: "测试", ExpiresAt: s.DB.Clock().Now().Add(time.Hour)}
	return Decode[risk.ListEntry](s.Post("/v1/list-entries", entry), http.StatusOK).ID
}
