package console

import (
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

const passwordPath = "/profile/do/password"

var currentPassword = input("password", "Current password", "当前密码").ofKind(passwordInput)

// logInAgain is the outcome of every action here, since each ends the user's sessions.
var logInAgain = succeeded().leadingTo(loginChanged.address())

func profile() register[user.User, noFilter] {
	// The name is not a link here, since only an administrator may open a user's page.
	name := col("Name", "用户名", func(u user.User) cell { return text(u.Name) })
	return register[user.User, noFilter]{
		tab:              tab{path: "profile"},
		noun:             words{"Your login", "个人设置"},
		installationWide: true,
		key:              userName,
		find:             func(v *visit, _ string) (user.User, error) { return v.user, nil },
		columns:          append([]column[user.User]{name}, userColumns[1:]...),
		actions:          []action[user.User]{changePassword(), startCodes(), stopCodes()},
	}
}

func stopCodes() action[user.User] {
	return action[user.User]{
		name:       "stop-codes",
		title:      words{"Turn off one-time codes", "停用动态验证码"},
		danger:     true,
		about:      words{"Your password alone will be enough to log in.", "停用后，仅凭密码即可登录。"},
		offeredFor: func(u user.User) bool { return u.OTPSecret != "" },
		fields:     fields[user.User](currentPassword),
		do: func(v *visit, u user.User, f *form) (outcome, error) {
			return logInAgain, v.Users.StopCodes(v.ctx, u, f.values.Get("password"))
		},
	}
}

func changePassword() action[user.User] {
	return action[user.User]{
		name:  "password",
		title: words{"Change password", "修改密码"},
		about: words{
			"Choose one that only you know. You will then log in again, everywhere.",
			"请设置只有你自己知道的密码。修改后，所有设备都需要重新登录。",
		},
		fields: fields[user.User](
			currentPassword,
			field{
				name:  "chosen",
				label: words{"New password", "新密码"},
				kind:  passwordInput,
				hint:  words{"At least %d characters.", "至少 %d 个字符。"}.format(user.MinPassword),
			},
			input("again", "New password, again", "确认新密码").ofKind(passwordInput),
		),
		do: func(v *visit, u user.User, f *form) (outcome, error) {
			if f.values.Get("chosen") != f.values.Get("again") {
				return outcome{}, fault.BadField("again", passwordsDiffer.With())
			}
			return logInAgain, v.Users.ChangePassword(v.ctx, u, f.values.Get("password"), f.values.Get("chosen"))
		},
	}
}

func startCodes() action[user.User] {
	return action[user.User]{
		name:  "start-codes",
		title: words{"Turn on one-time codes", "启用动态验证码"},
		about: words{
			"Each login will also need a code from your phone. After this, log in with the next code that the app shows.",
			"启用后，每次登录还需输入手机上的验证码。请在应用显示下一个验证码时重新登录。",
		},
		offeredFor: func(u user.User) bool { return u.OTPSecret == "" },
		fields: func(*visit, user.User) []field {
			return []field{
				{name: "secret", kind: hiddenInput, value: user.NewSecret()},
				input("code", "The code that the app shows", "应用显示的验证码").ofKind(decimalInput),
				currentPassword,
			}
		},
		besideForm: func(_ *visit, u user.User, form []field) (section, error) {
			secret := form[0].value
			image, err := qrCode(u.SetupLink(secret))
			if err != nil {
				return section{}, err
			}
			return section{
				title: words{"Scan this with an authenticator app", "请用身份验证器应用扫码"},
				image: image,
				facts: []fact{factOf("Or type this in", "或手动输入", cell{text: plain(secret), look: asSecret})},
			}, nil
		},
		do: func(v *visit, u user.User, f *form) (outcome, error) {
			return logInAgain, v.Users.StartCodes(v.ctx, u, f.values.Get("password"), f.text("secret"), f.text("code"))
		},
	}
}
