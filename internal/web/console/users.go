package console

import (
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

type userFilter struct {
	Role user.Role `query:"role" enum:"viewer,operator,finance,administrator"`
	Name string    `query:"name"`
}

func userName(u user.User) string { return u.Name }

var userColumns = []column[user.User]{
	col("Name", "用户名", func(u user.User) cell { return text(u.Name).linkedTo(pathTo("users", u.Name)) }),
	col("Role", "角色", func(u user.User) cell { return term(u.Role) }),
	col("Status", "状态", userStatus),
	col("One-time codes", "动态验证码", func(u user.User) cell {
		return cellIf(u.OTPSecret != "", badge(goodBadge, "On", "已启用"), badge(neutralBadge, "Off", "未启用"))
	}),
	col("Created", "创建时间", func(u user.User) cell { return timestamp(u.CreatedAt) }),
}

func userStatus(u user.User) cell {
	switch {
	case u.Disabled:
		return badge(neutralBadge, "Disabled", "已停用")
	case u.Temporary:
		return badge(warningBadge, "Must choose a password", "待设置密码")
	default:
		return badge(goodBadge, "Active", "正常")
	}
}

func roleField(u user.User) field {
	return choice("role", "Role", "角色", u.Role, optionsOf[userFilter]("Role")).withHint(
		"A viewer reads. An operator also runs the business. Finance also moves money. An administrator also manages the system.",
		"只读仅可查看；运营可处理业务；财务还可操作资金；管理员还可管理系统。")
}

func users() register[user.User, userFilter] {
	return register[user.User, userFilter]{
		tab:              tab{path: "users", title: words{"Users", "用户"}, role: user.Administrator},
		noun:             words{"User", "用户"},
		installationWide: true,
		undated:          true,
		list: func(v *visit, f userFilter, p db.Paging) (db.Page[user.User], error) {
			all, err := v.Users.List(v.ctx)
			if err != nil {
				return db.Page[user.User]{}, err
			}
			return pageFrom(all, p, func(u user.User) bool {
				return passesFilter(f.Role, u.Role) && strings.Contains(u.Name, strings.ToLower(f.Name))
			}), nil
		},
		key:     userName,
		find:    func(v *visit, name string) (user.User, error) { return v.Users.Find(v.ctx, name) },
		columns: userColumns,
		actions: []action[user.User]{createUser(), changeUserAccess(), resetUser()},
	}
}

func createUser() action[user.User] {
	return action[user.User]{
		name:          "create",
		title:         words{"Add a user", "添加用户"},
		role:          user.Administrator,
		needsNoRecord: true,
		about: words{
			"They get a temporary password, and choose their own when they first log in.",
			"系统将生成临时密码，用户首次登录时须自行修改。",
		},
		fields: fields[user.User](input("name", "Name", "用户名"), roleField(user.User{})),
		do: func(v *visit, _ user.User, f *form) (outcome, error) {
			password, err := v.Users.Create(v.ctx, v.user.Actor(), f.text("name"), user.Role(f.text("role")))
			if err != nil {
				return outcome{}, err
			}
			return secretOnce("Temporary password", "临时密码", password, "/users"), nil
		},
	}
}

func changeUserAccess() action[user.User] {
	return action[user.User]{
		name:  "access",
		title: words{"Change access", "修改权限"},
		role:  user.Administrator,
		about: words{"They are logged out everywhere.", "该用户将在所有设备上退出登录。"},
		fields: func(_ *visit, u user.User) []field {
			return []field{roleField(u), checkbox("disabled", "Disabled", "停用", u.Disabled)}
		},
		do: func(v *visit, u user.User, f *form) (outcome, error) {
			return succeeded(), v.Users.SetAccess(v.ctx, v.user.Actor(), u.Name, user.Role(f.text("role")), f.ticked("disabled"))
		},
	}
}

func resetUser() action[user.User] {
	return action[user.User]{
		name:   "reset",
		title:  words{"Reset password", "重置密码"},
		role:   user.Administrator,
		danger: true,
		about: words{
			"They get a temporary password, are logged out, and lose their one-time codes.",
			"将生成临时密码、退出其所有登录，并停用其动态验证码。",
		},
		do: func(v *visit, u user.User, _ *form) (outcome, error) {
			password, err := v.Users.Reset(v.ctx, v.user.Actor(), u.Name)
			if err != nil {
				return outcome{}, err
			}
			return secretOnce("Temporary password", "临时密码", password, "/users"), nil
		},
	}
}
