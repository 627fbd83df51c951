package console

import (
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

// findAccount finds one of the application's accounts, or one of the platform's.
func findAccount(v *visit, n string) (ledger.Account, error) {
	a, err := ledger.FindAccount(v.ctx, v.DB, v.application, n)
	if fault.From(err) != nil {
		return ledger.FindAccount(v.ctx, v.DB, "", n)
	}
	return a, err
}

type accountFilter struct {
	Owner     string        `query:"owner"`
	Reference string        `query:"reference"`
	Type      ledger.Type   `query:"type" enum:"balance,bonus,points"`
	Status    ledger.Status `query:"status" enum:"active,suspended,closed"`
}

func accounts() register[ledger.Account, accountFilter] {
	return register[ledger.Account, accountFilter]{
		tab:  tab{path: "accounts", title: words{"Accounts", "账户"}},
		noun: words{"Account", "账户"},
		empty: words{
			"Wallets appear here once your system opens them through the API, or they are imported.",
			"业务系统通过 API 开户或导入余额后，钱包会显示在这里。",
		},
		list: func(v *visit, f accountFilter, p db.Paging) (db.Page[ledger.Account], error) {
			return v.Ledger.ListAccounts(v.ctx, v.application, ledger.AccountFilter{
				Owner:     f.Owner,
				Reference: f.Reference,
				Type:      f.Type,
				Status:    f.Status,
			}, p)
		},
		key:  func(a ledger.Account) string { return a.Number },
		find: findAccount,
		columns: []column[ledger.Account]{
			col("Number", "账户编号", func(a ledger.Account) cell { return number(a.Number) }),
			col("Owner", "户主", func(a ledger.Account) cell {
				return cellIf(a.IsPlatform(), nameOrNumber(a.Number).linkedTo(""), text(a.Owner))
			}),
			col("Type", "类型", func(a ledger.Account) cell { return term(a.Type) }),
			col("Status", "状态", func(a ledger.Account) cell { return status(a.Status) }),
			col("Available", "可用余额", func(a ledger.Account) cell { return quantity(a.Available, a.Unit) }),
			col("Frozen", "冻结金额", func(a ledger.Account) cell { return quantity(a.Frozen, a.Unit) }),
			detailCol("Reference", "业务单号", func(a ledger.Account) cell { return text(a.Reference) }),
			col("Opened", "开户时间", func(a ledger.Account) cell { return timestamp(a.CreatedAt) }),
		},
		sections: accountSections,
		actions: []action[ledger.Account]{
			creditWallet(),
			setOwnerLevel(),
			setAccountStatus(
				"suspend",
				ledger.Suspended,
				words{"Suspend", "暂停"},
				words{"It takes no new business until it is resumed. Refunds to it still arrive.", "恢复前不能发生新业务，退款仍可到账。"},
			),
			setAccountStatus("resume", ledger.Active, words{"Resume", "恢复"}, words{"It takes business again.", "账户恢复正常使用。"}),
			setAccountStatus(
				"close",
				ledger.Closed,
				words{"Close", "销户"},
				words{"Only an empty account can be closed, and that is final.", "余额为零才能销户，且不可恢复。"},
			),
		},
	}
}

func accountSections(v *visit, a ledger.Account) ([]section, error) {
	statement, err := entries().section(v, entryFilter{Account: a.Number})
	if err != nil {
		return nil, err
	}
	sections := []section{statement}
	if !a.IsPlatform() {
		level, err := ownerLevelSection(v, a)
		if err != nil {
			return nil, err
		}
		sections = append(sections, level)
	}
	if a.Frozen == 0 {
		return sections, nil
	}
	openHolds, err := holds().section(v, wallet.HoldFilter{Account: a.Number, Status: wallet.Open}, "Account")
	if err != nil {
		return nil, err
	}
	return append(sections, openHolds), nil
}

func setAccountStatus(name string, to ledger.Status, title, about words) action[ledger.Account] {
	return action[ledger.Account]{
		name:       name,
		title:      title,
		about:      about,
		role:       user.Operator,
		danger:     to == ledger.Closed,
		fields:     fields[ledger.Account](reasonField),
		offeredFor: func(a ledger.Account) bool { return !a.IsPlatform() && a.Status != to && a.Status != ledger.Closed },
		do: func(v *visit, a ledger.Account, f *form) (outcome, error) {
			return outcomeOf(v.Wallets.SetStatus(v.ctx, v.caller(), a.Number, to, f.reason()))
		},
	}
}

type platformFilter struct {
	Type ledger.Type `query:"type" enum:"clearing,fee_income,marketing,suspense,payable,income,expense,receivable,equity"`
}

func platformAccounts() register[ledger.Account, platformFilter] {
	return register[ledger.Account, platformFilter]{
		tab:              tab{path: "platform-accounts", title: words{"Platform accounts", "平台账户"}},
		installationWide: true,
		undated:          true,
		list: func(v *visit, f platformFilter, p db.Paging) (db.Page[ledger.Account], error) {
			p.OldestFirst = true // so that the platform's few main accounts come before the many of leaders
			return v.Ledger.ListAccounts(v.ctx, "", ledger.AccountFilter{Type: f.Type}, p)
		},
		columns: []column[ledger.Account]{
			col("Account", "账户", func(a ledger.Account) cell { return nameOrNumber(a.Number) }),
			col("Type", "类型", func(a ledger.Account) cell { return term(a.Type) }),
			col("Debit balance", "借方余额", func(a ledger.Account) cell {
				return cellIf(a.Total() < 0, quantity(-a.Total(), a.Unit), yuanOrBlank(0))
			}),
			col("Credit balance", "贷方余额", func(a ledger.Account) cell {
				return cellIf(a.Total() >= 0, quantity(a.Total(), a.Unit), yuanOrBlank(0))
			}),
			col("Entries", "分录数", func(a ledger.Account) cell { return count(a.Sequence) }),
			col("Last moved", "最近变动", func(a ledger.Account) cell { return timestamp(a.UpdatedAt) }),
		},
	}
}
