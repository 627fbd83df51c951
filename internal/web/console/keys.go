package console

import (
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

type keyFilter struct {
	Name    string `query:"name"`
	InForce bool   `query:"in_force"`
}

func keyID(k auth.Key) string { return k.ID }

func keyInForce(k auth.Key) bool { return k.RevokedAt.IsZero() }

// scopesField offers every scope, with those that a shop's server needs already ticked.
func scopesField() field {
	scopes := field{name: "scope", label: words{"Scopes", "权限范围"}, kind: severalInput, value: auth.JoinScopes(auth.ShopScopes)}
	for _, scope := range auth.Scopes {
		scopes.options = append(scopes.options, option{string(scope), scopeWords(scope)})
	}
	return scopes
}

func keys() register[auth.Key, keyFilter] {
	return register[auth.Key, keyFilter]{
		tab:              tab{path: "keys", title: words{"Keys", "密钥"}, role: user.Administrator},
		noun:             words{"Key", "密钥"},
		installationWide: true,
		undated:          true,
		empty:            words{"A program needs a key to call the API. Make the first one.", "程序需要密钥才能调用 API。请先创建一个。"},
		list: func(v *visit, f keyFilter, p db.Paging) (db.Page[auth.Key], error) {
			all, err := auth.List(v.ctx, v.DB)
			if err != nil {
				return db.Page[auth.Key]{}, err
			}
			return pageFrom(all, p, func(k auth.Key) bool {
				return passesFilter(f.Name, k.Application) && passesFilter(f.InForce, keyInForce(k))
			}), nil
		},
		key: keyID,
		find: func(v *visit, key string) (auth.Key, error) {
			all, err := auth.List(v.ctx, v.DB)
			if err != nil {
				return auth.Key{}, err
			}
			return findIn(all, keyID, key)
		},
		columns: []column[auth.Key]{
			col("Id", "编号", func(k auth.Key) cell { return numberIn("keys", k.ID) }),
			col("Application", "接入方", func(k auth.Key) cell { return text(k.Application) }),
			col("Scopes", "权限范围", func(k auth.Key) cell { return scopesCell(k.Scopes) }),
			col("Status", "状态", func(k auth.Key) cell {
				return cellIf(keyInForce(k), badge(goodBadge, "In force", "生效中"), badge(neutralBadge, "Revoked", "已吊销"))
			}),
			col("Made by", "创建者", func(k auth.Key) cell { return actor(k.Maker) }),
			col("Created", "创建时间", func(k auth.Key) cell { return timestamp(k.CreatedAt) }),
			detailCol("Revoked", "吊销时间", func(k auth.Key) cell { return timestamp(k.RevokedAt) }),
		},
		actions: []action[auth.Key]{createKey(), revokeKey()},
	}
}

func createKey() action[auth.Key] {
	return action[auth.Key]{
		name:          "create",
		title:         words{"Make a key", "创建密钥"},
		role:          user.Administrator,
		needsNoRecord: true,
		about: words{
			"Keys of one application share its records. The scopes that are ticked are what a shop's server needs. What this key asks for or approves counts as your doing.",
			"同一接入方的密钥共享记录。已勾选的是商城服务端所需的权限。用此密钥发起或审批的操作，视为你本人所为。",
		},
		fields: func(v *visit, _ auth.Key) []field {
			return []field{input("name", "Application", "接入方").withValue(v.application), scopesField()}
		},
		do: func(v *visit, _ auth.Key, f *form) (outcome, error) {
			var chosen []auth.Scope
			for _, scope := range f.values["scope"] {
				chosen = append(chosen, auth.Scope(scope))
			}
			secret, err := auth.Create(v.ctx, v.DB, v.user.Actor(), f.text("name"), chosen)
			if err != nil {
				return outcome{}, err
			}
			return secretOnce("Key", "密钥", secret, "/keys"), nil
		},
	}
}

func revokeKey() action[auth.Key] {
	return action[auth.Key]{
		name:       "revoke",
		title:      words{"Revoke", "吊销"},
		role:       user.Administrator,
		bulk:       true,
		danger:     true,
		offeredFor: keyInForce,
		about:      words{"Calls with it are refused within a second, for good.", "一秒内生效，且不可恢复。"},
		do: func(v *visit, k auth.Key, _ *form) (outcome, error) {
			return succeeded(), auth.Revoke(v.ctx, v.DB, v.user.Actor(), k.ID)
		},
	}
}
