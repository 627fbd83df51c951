package supplier

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/risk"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
)

const codeNoSubMerchant = "no_sub_merchant"

// Account (二级商户账户) is a sub-merchant's account at the channel, as one leader names it.
type Account struct {
	MerchantAccount string
	SubMerchant     string
	Former          bool // the leader no longer collects through it, but the money of their earlier orders is there
}

// Accounts lists a leader's accounts at 收付通 platforms, the present ones first.
func (s *Service) Accounts(ctx context.Context, l leader.Leader) ([]Account, error) {
	named, err := db.All[Account](ctx, s.DB, db.Select[Account]("leader_sub_merchants")+`
		WHERE leader_id = $1 ORDER BY former, named_at DESC, sub_merchant`, l.ID)
	if err != nil {
		return nil, fmt.Errorf("list the sub-merchants of leader %s: %w", l.Number, err)
	}
	var accounts []Account
	for _, a := range named {
		m, err := s.Merchant(a.MerchantAccount)
		if err != nil {
			continue // it has been taken out of the configuration
		}
		// A merged account only finishes its own records.
		a.MerchantAccount = cmp.Or(m.MergedInto, m.Name)
		if _, err := s.client(a.MerchantAccount); err == nil {
			accounts = append(accounts, a)
		}
	}
	return accounts, nil
}

// present keeps the accounts that are not former ones.
func present(accounts []Account) []Account {
	return slices.DeleteFunc(slices.Clone(accounts), func(a Account) bool { return a.Former })
}

// chooseAccount picks the account that a request names or, if it names none, the leader's only present one.
func chooseAccount(accounts []Account, subMerchant string) (Account, error) {
	if len(accounts) == 0 {
		return Account{}, fault.Refuse(codeNoSubMerchant, notOnPlatform.With())
	}
	var all []string
	for _, a := range accounts {
		if a.SubMerchant == subMerchant {
			return a, nil
		}
		all = append(all, a.SubMerchant)
	}
	if subMerchant != "" {
		return Account{}, fault.Refuse(codeNoSubMerchant, neverCollected.With(reason.Text(subMerchant))).On("sub_merchant")
	}
	current := present(accounts)
	if len(current) != 1 {
		return Account{}, fault.Refuse("sub_merchant_needed", whichSubMerchant.With(reason.Each(reason.Text, all))).On("sub_merchant")
	}
	return current[0], nil
}

// holder is a leader who names a sub-merchant, or once did.
type holder struct {
	ID          int64
	Number      string
	Application string
	Wallet      string
	Dispute     string
	Former      bool
}

// holders share one balance at the channel. The first is the one who has named the sub-merchant longest.
type holders []holder

func holdersOf(ctx context.Context, q db.Querier, subMerchant string) (holders, error) {
	all, err := db.All[holder](ctx, q, `
		SELECT l.id, l.number, l.application, l.wallet, l.dispute, n.former
		FROM leader_sub_merchants n JOIN leaders l ON l.id = n.leader_id
		WHERE n.sub_merchant = $1 ORDER BY n.former, n.named_at, l.id`, subMerchant)
	if err != nil {
		return nil, fmt.Errorf("list the leaders of sub-merchant %s: %w", subMerchant, err)
	}
	return all, nil
}

// belongTo reports whether the sub-merchant is an application's. Any application can
// name any sub-merchant, and that alone must not open another application's supplier to it.
func (h holders) belongTo(application string) bool {
	return len(h) > 0 && h[0].Application == application
}

func (h holders) of(application string) holders {
	return slices.DeleteFunc(slices.Clone(h), func(one holder) bool { return one.Application != application })
}

// obstacle is a reason of our own not to withdraw. The zero value is none.
type obstacle struct {
	code   ReasonCode
	leader string // whose dispute or listing it is
}

func (o obstacle) refusal() error {
	return fault.Refuse(string(o.code), o.code.Reason()).About(o.leader)
}

// obstacle says why an application may not withdraw from the account now. A dispute with any
// of its leaders counts, since the money of each is in the one balance.
func (h holders) obstacle(ctx context.Context, q db.Querier, application string, now time.Time) (obstacle, error) {
	if !h.belongTo(application) {
		return obstacle{code: OtherApplication}, nil
	}
	ours := h.of(application)
	wallets := make([]string, len(ours))
	for i, one := range ours {
		if one.Dispute != "" {
			return obstacle{code: LeaderDispute, leader: one.Number}, nil
		}
		wallets[i] = one.Wallet
	}
	blocked, err := risk.BlockedAccounts(ctx, q, now, wallets...)
	if err != nil {
		return obstacle{}, err
	}
	for _, one := range ours {
		if _, listed := blocked[one.Wallet]; listed {
			return obstacle{code: LeaderBlocked, leader: one.Number}, nil
		}
	}
	return obstacle{}, nil
}

// lockAccount makes the new withdrawals of one sub-merchant take turns, so that each sees what the others have claimed.
func lockAccount(ctx context.Context, tx *db.Tx, subMerchant string) error {
	if err := tx.Lock(ctx, "sub-merchant "+subMerchant); err != nil {
		return fmt.Errorf("lock sub-merchant %s: %w", subMerchant, err)
	}
	return nil
}
