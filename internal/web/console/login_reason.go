package console

import (
	"net/http"
	"net/url"
)

// loginReason is why the login page is shown. It travels in the page's address.
type loginReason string

const (
	loggedOut    loginReason = "logged-out"
	loginChanged loginReason = "login-changed"
	sessionEnded loginReason = "session-ended"
	formNotTaken loginReason = "form-not-taken"
)

var loginReasons = map[loginReason]words{
	loggedOut:    {"You have logged out.", "你已退出登录。"},
	loginChanged: {"Your change is saved. Log in again with it.", "修改已保存，请用新的登录信息重新登录。"},
	sessionEnded: {
		"Your session has ended: it timed out, or your password or role was changed. Log in to go on.",
		"登录已失效：可能已超时，或你的密码、角色有变更。请重新登录。",
	},
	formNotTaken: {
		"Your session has ended, so the form was not carried out. Log in, and fill it in again.",
		"登录已失效，刚才的操作未执行。请重新登录后再次提交。",
	},
}

func (r loginReason) address() string { return "/login?why=" + string(r) }

// loginAddress is where a visit without a session is sent.
func (v *visit) loginAddress() string {
	switch {
	case v.r.URL.Path == "/logout":
		return loggedOut.address()
	case v.r.Method != http.MethodGet:
		return formNotTaken.address()
	}
	query := url.Values{"next": {v.r.URL.RequestURI()}}
	if v.cookie(sessionCookie) != "" {
		query.Set("why", string(sessionEnded))
	}
	return "/login?" + query.Encode()
}

// whyLogIn explains the login page, unless the user simply came to it.
func (v *visit) whyLogIn() words {
	if why, known := loginReasons[loginReason(v.query.Get("why"))]; known {
		return why
	}
	if localPath(v.query.Get("next"), "/") != "/" {
		return words{"Log in to open that page.", "请先登录，登录后将打开你要访问的页面。"}
	}
	return words{}
}
