package config

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/alipay"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/wechat"
)

// Merchant is one merchant account at one channel.
type Merchant struct {
	Name    string           `toml:"name"`
	Channel channel.Name     `toml:"channel"`
	Methods []channel.Method `toml:"methods"` // default: all that the channel has

	// MergedInto names the account that has taken over this one's merchant number.
	// This one then only finishes its own records, and has no bills of its own.
	MergedInto string `toml:"merged_into"`

	// Routing starts from these.
	RateBP    money.Rate `toml:"rate_bp"`
	Priority  int        `toml:"priority"`
	MinAmount money.Fen  `toml:"min_amount"`
	MaxAmount money.Fen  `toml:"max_amount"` // 0 is no limit

	ReconcileFrom string   `toml:"reconcile_from"` // the first day whose bills are fetched
	ForeignOrders []string `toml:"foreign_orders"` // regular expressions for other systems' order numbers

	FeeAccountSince      string     `toml:"fee_account_since"`       // from when a fee account pays the fees; empty if the payments do
	FeeAccountAlertBelow *money.Fen `toml:"fee_account_alert_below"` // nil is the default

	AdvanceAccount channel.AdvanceAccount `toml:"advance_account"` // empty if the platform may not advance refunds

	ShareCapBP          *money.Rate `toml:"share_cap_bp"`           // nil is the client's default
	ShareCallsPerSecond *int        `toml:"share_calls_per_second"` // of one instance; nil is the channel's own limit
	// PlatformReceiver is where the platform's own share is sent. It is nil if this account is the platform's own.
	PlatformReceiver *channel.Receiver `toml:"platform_receiver"`

	// The one that Channel names is set.
	WeChat *WeChat `toml:"wechat"`
	Alipay *Alipay `toml:"alipay"`
}

// Client returns the client of a merchant account. It makes no network call.
func (c Config) Client(m Merchant) (channel.Client, error) { return c.ReportingClient(m, nil) }

// ReportingClient is Client for a caller that wants to be told of error codes that the client does not know.
func (c Config) ReportingClient(m Merchant, onUnlistedCode func(context.Context, channel.UnlistedCode)) (channel.Client, error) {
	var client channel.Client
	var err error
	switch {
	case m.Channel == channel.WeChat && m.WeChat != nil:
		settings := m.wechatConfig(c.CallbackURL(m.Name))
		settings.OnUnlistedCode = onUnlistedCode
		client, err = wechat.New(settings)
	case m.Channel == channel.Alipay && m.Alipay != nil:
		settings := m.alipayConfig(c.CallbackURL(m.Name))
		settings.OnUnlistedCode = onUnlistedCode
		client, err = alipay.New(settings)
	default:
		err = fmt.Errorf("there are no settings for the channel %q", m.Channel)
	}
	if err != nil {
		return nil, fmt.Errorf("merchant %q: %w", m.Name, err)
	}
	return client, nil
}

// isLive reports whether the account talks to the channel itself.
func (m Merchant) isLive() bool {
	liveWeChat := m.WeChat != nil && m.WeChat.Endpoint == ""
	liveAlipay := m.Alipay != nil && m.Alipay.Endpoint == ""
	return liveWeChat || liveAlipay
}

var merchantNamePattern = regexp.MustCompile(`^[a-z][a-z0-9_-]{0,31}$`)

func (c *Config) reviewMerchants(top reviewer) {
	for i, m := range c.Merchants {
		r := top.in(fmt.Sprintf("merchant %q: ", m.Name))
		if m.Name == "" {
			r = top.in(fmt.Sprintf("merchant %d: ", i+1))
		}
		switch name := channel.Name(m.Name); {
		case !merchantNamePattern.MatchString(m.Name):
			r.mistake("name must be 1 to 32 lower-case letters, digits, - and _, starting with a letter, since it is part of the callback URL")
		case slices.ContainsFunc(c.Merchants[:i], func(other Merchant) bool { return other.Name == m.Name }):
			r.mistake("name is used twice; give each account its own")
		case name == channel.Manual, name == channel.WeChat && m.Channel == channel.Alipay, name == channel.Alipay && m.Channel == channel.WeChat:
			r.mistake("name is that of another channel; choose a different one")
		}
		m.reviewRouting(r)
		m.reviewProtocol(r)
		c.reviewMerchantNumber(r, i)
		m.reviewReconciliation(r)
		m.reviewFeeAccount(r)
		m.reviewAdvances(r)
		c.Merchants[i].reviewSharing(r)
	}
}

func (m Merchant) reviewRouting(r reviewer) {
	if m.RateBP < 0 || m.RateBP > money.Whole {
		r.mistake("rate_bp must be from 0 to %d basis points; 60 is 0.6%%", money.Whole)
	}
	switch {
	case min(m.MinAmount, m.MaxAmount) < 0 || max(m.MinAmount, m.MaxAmount) > money.Max:
		r.mistake("min_amount and max_amount must be from 0 to %d fen", money.Max)
	case m.MaxAmount != 0 && m.MinAmount > m.MaxAmount:
		r.mistake("min_amount is above max_amount, so no payment would fit; correct one of them")
	}
}

func (m Merchant) reviewProtocol(r reviewer) {
	if m.WeChat != nil && m.Alipay != nil {
		r.mistake("there are settings for both channels; start each account with a [[merchants]] line of its own")
	}
	switch {
	case m.Channel == channel.WeChat && m.WeChat != nil:
		unread := readSecrets(r, m.WeChat.secrets())
		reportClientFindings(r, unread, m.wechatConfig("").Review)
	case m.Channel == channel.Alipay && m.Alipay != nil:
		unread := readSecrets(r, m.Alipay.secrets())
		reportClientFindings(r, unread, m.alipayConfig("").Review)
	case m.Channel == channel.WeChat || m.Channel == channel.Alipay:
		r.mistake("channel is %q, but no [merchants.%[1]s] section follows; add it", m.Channel)
	default:
		r.mistake("channel must be %q or %q", channel.WeChat, channel.Alipay)
	}
}

type namedSecret struct {
	setting string
	secret  *Secret
}

// readSecrets returns the settings that could not be read. It fills those in, so that
// the client sees which mode was meant and does not ask for the other mode's settings.
func readSecrets(r reviewer, secrets []namedSecret) (unread []string) {
	for _, s := range secrets {
		if !s.secret.read(r, s.setting) {
			*s.secret = SecretOf("?")
			unread = append(unread, s.setting)
		}
	}
	return unread
}

// reportClientFindings reports a client's own findings, except those whose cause is reported elsewhere.
func reportClientFindings(r reviewer, unread []string, review func() ([]channel.Mistake, []string)) {
	mistakes, notes := review()
	for _, mistake := range mistakes {
		if mistake.Setting != "notify_url" && !slices.Contains(unread, mistake.Setting) {
			r.mistake("%s", mistake.Error())
		}
	}
	for _, note := range notes {
		r.note("%s", note)
	}
}
