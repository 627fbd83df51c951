package jd

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// orderCodePrefix begins the order query's codes in JD's documents. Replies may leave it out.
const orderCodePrefix = "2002"

// orderOutcomes has the codes of jd.union.open.order.row.query.
var orderOutcomes = map[string]network.Outcome{
	"2002400": network.BadRequest,    // a wrong parameter
	"2002401": network.Misconfigured, // a wrong token
	"2002403": network.Misconfigured, // no permission
	"2002408": network.Busy,          // the API is switched off for now
	"2002410": network.Misconfigured, // no such member of the union
	"2002452": network.ShorterWindow, // more than 10,000 orders
	"2002453": network.ShorterWindow, // too long
	"2002499": network.BadRequest,    // a list is too long
	"2002500": network.Busy,
}

// gatewayOutcomes has the codes that any call of ours can get.
var gatewayOutcomes = map[string]network.Outcome{
	"1":  network.Busy,          // the service is down
	"2":  network.RateLimited,   // the app's quota
	"3":  network.Misconfigured, // forbidden
	"4":  network.BadRequest,    // no version
	"5":  network.BadRequest,    // an unsupported version
	"6":  network.BadRequest,    // a wrong version
	"7":  network.BadRequest,    // no timestamp
	"8":  network.Misconfigured, // our clock is wrong
	"11": network.BadRequest,    // no signature
	"12": network.Misconfigured, // a wrong signature
	"13": network.BadRequest,    // the format
	"14": network.BadRequest,    // no method
	"15": network.BadRequest,    // an unknown method
	"18": network.Misconfigured, // no token
	"19": network.Misconfigured, // a wrong token
	"20": network.Misconfigured, // no app key
	"21": network.Misconfigured, // a wrong app key
	"23": network.BadRequest,    // the API has been retired
	"24": network.Misconfigured, // no permission
	"25": network.Misconfigured, // the app is not live
	"43": network.Busy,          // a fault of JD's
	"50": network.BadRequest,    // an invalid call
	"60": network.BadRequest,    // a wrong parameter
	"61": network.BadRequest,    // a wrong value
	"62": network.BadRequest,    // JSON of the wrong type
	"63": network.BadRequest,    // malformed JSON
	"64": network.Misconfigured, // not for this kind of account
	"65": network.Busy,          // the service timed out
	"66": network.Busy,          // it cannot be reached
	"67": network.Busy,          // it failed
	"68": network.BadRequest,    // a wrong optional field
	"69": network.Busy,          // its data could not be read
	"73": network.Misconfigured, // only for apps in JD's own cloud
}

// quotaPause is the pause after code 2. JD does not say over how long it counts, and it may be a day.
const quotaPause = time.Hour

func gatewayRefusal(failure gjson.Result) error {
	code := fmt.Sprintf("%.20s", failure.Get("code").String())
	return &network.Refusal{
		Outcome: gatewayOutcomes[code],
		Code:    code,
		Reason:  network.ErrorCode.With(reason.Quoted(code), network.Excerpt(cmp.Or(failure.Get("zh_desc").Str, failure.Get("en_desc").Str), 200)),
		Wait:    quotaPause,
	}
}

func orderRefusal(result gjson.Result) error {
	code := fmt.Sprintf("%.20s", result.Get("code").String())
	return &network.Refusal{
		Outcome: orderOutcomes[orderCodePrefix+strings.TrimPrefix(code, orderCodePrefix)],
		Code:    code,
		Reason:  network.ErrorCode.With(reason.Quoted(code), network.Excerpt(result.Get("message").Str, 200)),
	}
}
