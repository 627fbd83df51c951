package wechat

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/setup"
)

const openPlatform = "https://api.weixin.qq.com"

// MiniProgram is a mini-program (小程序) for which the client reports shipments.
type MiniProgram struct {
	AppID  string
	Secret string `json:"-"` // its AppSecret
}

// String names the mini-program, and leaves the secret out.
func (m MiniProgram) String() string { return "mini-program " + m.AppID }

// GoString keeps the secret out of %#v too.
func (m MiniProgram) GoString() string { return m.String() }

// readMiniPrograms checks the mini-programs, and returns where they are called.
// An account whose payments go to a stand-in on this machine sends no secret to WeChat by default.
func (c Config) readMiniPrograms(review *setup.Review, payments *url.URL) *url.URL {
	for i, app := range c.MiniPrograms {
		isSubApp := slices.ContainsFunc(c.SubApps, func(sub SubApp) bool { return sub.AppID == app.AppID })
		isRepeat := slices.ContainsFunc(c.MiniPrograms[:i], func(other MiniProgram) bool { return other.AppID == app.AppID })
		switch {
		case !c.isOwnApp(app.AppID) && !isSubApp:
			review.Mistake("mini_programs.app_id", "must be the account's app_id, or one of its other_app_ids or sub_apps")
		case isRepeat:
			review.Mistake("mini_programs", "has %s twice; list it once", app.AppID)
		case setup.Trim(app.Secret) == "":
			review.Mistake("mini_programs.secret", "is missing for %s; give its AppSecret, or leave the mini-program out and report its shipments yourself", app.AppID)
		}
	}
	usual := openPlatform
	if payments != nil && setup.IsLoopback(payments) {
		usual = payments.Scheme + "://" + payments.Host
	}
	endpoint := review.BareURL("mini_program_endpoint", cmp.Or(c.MiniProgramEndpoint, usual))
	if endpoint != nil && strings.Trim(endpoint.Path, "/") != "" {
		review.Mistake("mini_program_endpoint", "must have no path; give only the scheme and host")
	}
	return endpoint
}
