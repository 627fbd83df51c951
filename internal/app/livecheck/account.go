// Package livecheck tries merchant accounts at their channels, without the books.
//
// [Check] asks questions that move no money. A [Trial] makes one small payment and undoes it.
// Both use the production clients, and can keep a [Transcript].
package livecheck

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/netip"
	"net/url"

	"github.com/tidwall/gjson"

	"github.com/zhangfang-ledger/zhangfang/internal/app/config"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
)

// Options are what the configuration does not say. All may be left out.
type Options struct {
	SubMerchant string            // whom a partner account's payments are for
	OpenIDs     map[string]string // a payer's id in each app, by AppID, for JSAPI
	Clock       clock.Clock
	Transcript  *Transcript
}

// account is one merchant account under test. One goroutine uses it.
type account struct {
	Options
	settings    config.Merchant
	client      channel.Client
	callbackURL string
	title       string // the channel's name for people

	calls []call // all that were made
}

func openAccount(settings config.Config, merchant config.Merchant, options Options) (*account, error) {
	client, err := settings.Client(merchant)
	if err != nil {
		return nil, err
	}
	a := &account{
		Options:     options,
		settings:    merchant,
		client:      client,
		callbackURL: settings.CallbackURL(merchant.Name),
		title:       bill.ChannelTitle(merchant.Channel).String(),
	}
	a.Clock = cmp.Or[clock.Clock](options.Clock, clock.Wall{})
	a.Transcript.hideAccount(settings, merchant, options)
	if !a.isPartner() {
		a.SubMerchant = ""
	}
	return a, nil
}

// isPartner reports whether the account is a 收付通 platform's or a service provider's.
func (a *account) isPartner() bool { return a.settings.HasSubMerchants() }

func (a *account) lacksSubMerchant() bool { return a.isPartner() && a.SubMerchant == "" }

// isStandIn reports whether the account's endpoint is on this machine.
func (a *account) isStandIn() bool {
	var endpoint string
	if a.settings.WeChat != nil {
		endpoint = a.settings.WeChat.Endpoint
	} else {
		endpoint = a.settings.Alipay.Endpoint
	}
	address, err := url.Parse(endpoint)
	if err != nil {
		return false
	}
	return isLoopback(address.Hostname())
}

func isLoopback(host string) bool {
	ip, _ := netip.ParseAddr(host) // a name gives the zero address
	return host == "localhost" || ip.IsLoopback()
}

// call is what a reply showed on the wire, before the client judged it.
type call struct {
	answered bool
	accepted bool   // the channel did what was asked
	signed   bool   // it bore a signature, good or bad
	refusal  string // the channel's error code, if it refused
	reply    string
}

func callOf(name channel.Name, exchange channel.Exchange) call {
	const alipayAccepted = "10000"
	c := call{answered: exchange.Status != 0, reply: string(exchange.Reply)}
	if name == channel.WeChat {
		c.signed = exchange.ReplyHeader.Get("Wechatpay-Signature") != ""
		c.accepted = exchange.Status == http.StatusOK || exchange.Status == http.StatusNoContent
		if !c.accepted {
			c.refusal = gjson.Get(c.reply, "code").String()
		}
		return c
	}
	c.signed = gjson.Get(c.reply, "sign").String() != ""
	code := gjson.Get(c.reply, "*_response.code").String()
	c.accepted = code == alipayAccepted
	if !c.accepted {
		c.refusal = cmp.Or(gjson.Get(c.reply, "*_response.sub_code").String(), code)
	}
	return c
}

// answer is how one use of the client ended.
type answer struct {
	err  error
	sent bool // the client called the channel; some of its methods need not
	last call
}

// use runs one of the client's methods, and keeps the calls that it makes.
func (a *account) use(ctx context.Context, method func(context.Context) error) answer {
	var result answer
	result.err = method(channel.WithObserver(ctx, func(exchange channel.Exchange) {
		result.sent = true
		result.last = callOf(a.settings.Channel, exchange)
		a.calls = append(a.calls, result.last)
		a.Transcript.addExchange(a.settings.Name, exchange, result.last.signed)
	}))
	return result
}

func (r answer) outcome() channel.Outcome { return channel.OutcomeOf(r.err) }

// code is the code of the client's error, which may be the channel's or the client's own.
func (r answer) code() string {
	if refusal, ok := errors.AsType[*channel.Error](r.err); ok {
		return refusal.Code
	}
	return ""
}

// understood reports whether the channel carried out the question, which it does only for a key that it accepts.
func (r answer) understood() bool {
	switch r.outcome() {
	case channel.NotFound, channel.NoBill, channel.BillNotReady:
		return true
	default:
		return r.sent && r.err == nil
	}
}
