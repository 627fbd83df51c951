package console

import (
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

func showLogin(v *visit) error {
	everyone, err := v.Users.List(v.ctx)
	if err != nil {
		return err
	}
	noUsers := len(everyone) == 0
	return v.show(loginPage(v, "", nil, noUsers))
}

func logIn(v *visit) error {
	f, err := v.readForm(maxForm)
	if err != nil {
		return err
	}
	tokens, err := v.Users.LogIn(v.ctx, user.Login{
		Name:     f.text("name"),
		Password: f.values.Get("password"),
		Code:     f.text("code"),
		Address:  clientAddress(v.r, v.TrustedProxies),
		Browser:  v.cookie(browserCookie),
	})
	if err != nil {
		p := v.problemOf(err)
		return v.render(p.status, loginPage(v, f.text("name"), &p, false))
	}
	v.setCookie(sessionCookie, tokens.Session, 0)
	v.setCookie(browserCookie, tokens.Browser, user.BrowserLife)
	return v.redirect(localPath(v.query.Get("next"), "/"))
}

func logOut(v *visit) error {
	if err := v.Users.LogOut(v.ctx, v.cookie(sessionCookie)); err != nil {
		return err
	}
	v.setCookie(sessionCookie, "", -time.Second)
	return v.redirect(loggedOut.address())
}
