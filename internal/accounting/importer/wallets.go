package importer

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

var (
	ownerTitles   = []string{"owner_id", "user_id", "uid", "member_id", "用户", "用户ID", "用户编号", "会员ID", "会员编号", "会员", "户主", "所有者", "所有人", "持有人", "user"}
	typeTitles    = []string{"account_type", "类型", "账户类型", "帐户类型", "钱包类型"}
	accountColumn = optional("account", "account_reference", "账户编号")

	accountTypes = wordsFor(
		meaning[ledger.Type]{ledger.Balance, "balance 余额 余额账户 现金 现金账户"},
		meaning[ledger.Type]{ledger.Bonus, "bonus 赠送金 赠金 赠送余额 赠送 赠送账户 奖励金"},
		meaning[ledger.Type]{ledger.Points, "points point 积分 积分账户"},
	)
)

// walletName is how a row names an account.
type walletName struct {
	Owner     string      `json:"owner"`
	Type      ledger.Type `json:"type"`
	Reference string      `json:"-"` // needed only if the owner has several accounts of the type
}

// wallet reads the name of an account, whose owner is in ownerField.
func (c *cells) wallet(ownerField string) walletName {
	c.require(ownerField)
	return walletName{
		Owner:     c.id(ownerField, rule.MaxOwnerID),
		Type:      accountTypes.read(c, "type", ledger.Balance),
		Reference: c.id("account", idempotency.MaxReference),
	}
}

// moneyWallet is like wallet, but rejects an account of points.
func (c *cells) moneyWallet(ownerField string) walletName {
	name := c.wallet(ownerField)
	if name.unit() != ledger.Yuan {
		c.reject("type", notOfMoney.With())
	}
	return name
}

func (n walletName) unit() ledger.Unit {
	if n.Type == ledger.Points {
		return ledger.Point
	}
	return ledger.Yuan
}

// usualReference is the reference of an account whose row gives none, such as user-42-balance.
// If that would be too long, a hash stands for the owner.
func (n walletName) usualReference() string {
	reference := n.Owner + "-" + string(n.Type)
	if utf8.RuneCountInString(reference) <= idempotency.MaxReference {
		return reference
	}
	return fmt.Sprintf("%.16x-%s", sha256.Sum256([]byte(n.Owner)), n.Type)
}

func (n walletName) reference() string {
	if n.Reference != "" {
		return n.Reference
	}
	return n.usualReference()
}

// wallets are the accounts of some owners, by owner.
type wallets map[string][]ledger.Account

// walletsOf loads the accounts of every owner that the rows name.
func walletsOf[R any](ctx context.Context, j *job, rows []*row[R], name func(R) walletName) (wallets, error) {
	if j.firstBalances {
		return wallets{}, nil
	}
	owners := mapRows(rows, func(r *row[R]) string { return name(r.record).Owner })
	return ledger.AccountsOf(ctx, j.DB, j.caller.Application, owners)
}

// find returns the account that a name means, or nil if there is none. It rejects a name that could mean several.
func (w wallets) find(at *place, ownerField string, n walletName) *ledger.Account {
	var ofType []*ledger.Account
	for i := range w[n.Owner] {
		a := &w[n.Owner][i]
		if a.Type != n.Type {
			continue
		}
		if a.Reference == n.reference() {
			return a
		}
		ofType = append(ofType, a)
	}
	switch {
	case n.Reference != "" || len(ofType) == 0:
		return nil
	case len(ofType) > 1:
		at.reject(ownerField, severalAccounts.With(reason.Quoted(n.Owner), reason.Count(len(ofType)), reason.Term(n.Type)))
	}
	return ofType[0]
}

// hasUsualAccount reports whether the owner has an account of the type under the usual reference.
func (w wallets) hasUsualAccount(n walletName) bool {
	return slices.ContainsFunc(w[n.Owner], func(a ledger.Account) bool {
		return a.Type == n.Type && a.Reference == n.usualReference()
	})
}

// existing is like find, but rejects the row if there is no such account.
func (w wallets) existing(at *place, ownerField string, n walletName) ledger.Account {
	a := w.find(at, ownerField, n)
	switch {
	case a != nil:
		return *a
	case n.Reference != "":
		at.reject("account", notOwnersAccount.With(reason.Quoted(n.Reference), reason.Term(n.Type), reason.Quoted(n.Owner)))
	default:
		at.reject(ownerField, noAccount.With(reason.Quoted(n.Owner), reason.Term(n.Type)))
	}
	return ledger.Account{}
}

// checkNewAccounts rejects the rows whose account is to be opened under a reference that another account has.
// newAccount gives the number of the account that a row would open, or "" if it opens none.
func checkNewAccounts[R any](ctx context.Context, j *job, rows []*row[R], field string, newAccount func(*row[R]) string) error {
	numbers := mapRows(rows, newAccount)
	taken, err := j.recall(ctx, numbers)
	if err != nil {
		return err
	}
	for i, r := range rows {
		if taken.Has(numbers[i]) {
			r.reject(field, referenceTaken.With())
		}
	}
	return nil
}
