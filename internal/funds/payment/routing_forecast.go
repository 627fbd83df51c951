package payment

import (
	"context"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// Forecast says what routing would answer for orders that have no payment yet.
// It keeps the merchant accounts as they were at one moment, so it needs no query and is safe for concurrent use.
type Forecast struct {
	accounts  []MerchantAccount
	merchants map[string]Merchant // by name
	now       time.Time
}

// NewForecast reads the merchant accounts, with one query.
func (s *Service) NewForecast(ctx context.Context, q db.Querier) (Forecast, error) {
	stored, err := s.MerchantAccounts(ctx, q)
	if err != nil {
		return Forecast{}, err
	}
	f := Forecast{merchants: make(map[string]Merchant, len(stored)), now: s.DB.Clock().Now()}
	for _, a := range stored {
		// A reload may have removed the account since the query.
		if m, configured := s.configuredMerchant(a.Name); configured {
			f.accounts = append(f.accounts, a)
			f.merchants[a.Name] = m
		}
	}
	return f, nil
}

// OrderExclusion returns why a merchant account, whose channel charges fee, cannot collect for an order, or "" if it can.
type OrderExclusion func(m Merchant, method channel.Method, fee money.Fen, now time.Time) Verdict

// Candidates gives every merchant account, by name, its verdict on an order's payment by a method that the account has.
// The verdict is empty if the account can take the payment.
func (f Forecast) Candidates(amount money.Fen, exclusion OrderExclusion) []Candidate {
	candidates := make([]Candidate, len(f.accounts))
	for i, account := range f.accounts {
		// An account's fee, limits and cap on shares are the same for all of its methods.
		method := channel.QR
		if len(account.Methods) > 0 {
			method = account.Methods[0]
		}
		request := routeRequest{
			method: method,
			amount: amount,
			orderExclusion: func(a MerchantAccount, fee money.Fen) Verdict {
				return exclusion(f.merchants[a.Name], method, fee, f.now)
			},
		}
		candidates[i] = account.candidate(request, f.now)
	}
	return candidates
}

// RequireRoute returns the refusal that a payment would get, unless one of the candidates can take it.
func RequireRoute(candidates []Candidate) error {
	if slices.ContainsFunc(candidates, func(c Candidate) bool { return c.Verdict == "" }) {
		return nil
	}
	return noRoute(candidates)
}
