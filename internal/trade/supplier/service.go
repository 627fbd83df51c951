// Package supplier looks after what a supplier has at WeChat Pay as a 收付通 sub-merchant: it reads their balance,
// and withdraws it to their own bank account. That money is the supplier's and is not on our ledger, so nothing here posts.
//
// A number guards against repeats for only 6 days. So every send follows a query which shows that
// the number has not been accepted, and no number is sent once it is 5 days old.
//
// A variable named callErr holds an error from a channel's client. It is never wrapped, because people read its text.
package supplier

import (
	"log/slog"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// Service reads suppliers' balances at the channel, and withdraws from them.
type Service struct {
	DB        *db.DB
	Log       *slog.Logger
	Directory *idempotency.Directory
	Merchant  func(name string) (payment.Merchant, error) // a merchant account as it is now
	Serial    bool                                        // makes a job take one record at a time, without pauses
}

// client returns the client of a 收付通 platform's merchant account.
func (s *Service) client(merchantAccount string) (channel.Withdrawer, error) {
	m, err := s.Merchant(merchantAccount)
	if err != nil {
		return nil, err
	}
	client, ok := m.Client.(channel.Withdrawer)
	if !ok || !client.WithdrawsForSubMerchants() {
		return nil, fault.Refuse(codeNoSubMerchant, notAPlatform.With(reason.Quoted(merchantAccount)))
	}
	return client, nil
}
