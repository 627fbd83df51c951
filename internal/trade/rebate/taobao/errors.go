package taobao

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// api is one of Taobao's calls, with the outcomes of its own error codes.
type api struct {
	method   string
	envelope string // the path to the reply's content
	outcomes map[string]network.Outcome
}

var orderAPI = api{
	method:   "taobao.tbk.order.details.get",
	envelope: "tbk_order_details_get_response.data",
	outcomes: map[string]network.Outcome{
		"1001": network.BadRequest,    // the query is empty
		"1005": network.BadRequest,    // jump_type
		"1006": network.BadRequest,    // tk_status
		"1008": network.BadRequest,    // position_index
		"2000": network.BadRequest,    // a malformed time
		"2001": network.BadRequest,    // the start is not before the end
		"2002": network.Misconfigured, // the start is in the future, so our clock is wrong
		"2004": network.BadRequest,    // the start is more than 90 days ago
		"2007": network.ShorterWindow,
		"3000": network.Throttled,
		"3001": network.Busy,
		"9100": network.RateLimited, // about 40 calls a second, counted over the whole account

		"isp.pubrpt-service-unavailable": network.Busy,
	},
}

// Taobao lists no codes for the refund report. The limits are the account's, so those of the orders are expected here too.
var claimAPI = api{
	method:   "taobao.tbk.order.refund.get",
	envelope: "tbk_order_refund_get_response",
	outcomes: map[string]network.Outcome{
		"2007": network.ShorterWindow,
		"3000": network.Throttled,
		"3001": network.Busy,
		"9100": network.RateLimited,
	},
}

// Nor does it list any for the penalties. Its sample reply has 103.
var penaltyAPI = api{
	method:   "taobao.tbk.dg.punish.order.get",
	envelope: "tbk_dg_punish_order_get_response",
	outcomes: map[string]network.Outcome{
		"103":  network.Misconfigured, // the app belongs to no member of the union
		"3000": network.Throttled,
		"3001": network.Busy,
		"9100": network.RateLimited,
	},
}

// gatewayOutcomes has the codes that any call can get. Code 15 is left out, since it only says to read the sub_code.
var gatewayOutcomes = map[string]network.Outcome{
	"4":  network.RateLimited,   // for the user
	"5":  network.RateLimited,   // for the session
	"6":  network.RateLimited,   // for the partner
	"7":  network.RateLimited,   // for the app
	"8":  network.RateLimited,   // too often
	"9":  network.BadRequest,    // the HTTP method
	"10": network.Busy,          // the service is down
	"11": network.Misconfigured, // the app lacks the permission
	"12": network.Misconfigured, // the user does
	"13": network.Misconfigured, // the partner does
	"21": network.BadRequest,    // no method
	"22": network.BadRequest,    // an unknown method
	"23": network.BadRequest,    // the format
	"24": network.BadRequest,    // no signature
	"25": network.Misconfigured, // a wrong signature
	"26": network.Misconfigured, // no session
	"27": network.Misconfigured, // a wrong session
	"28": network.Misconfigured, // no app key
	"29": network.Misconfigured, // a wrong app key
	"30": network.BadRequest,    // no timestamp
	"31": network.Misconfigured, // our clock is wrong
	"32": network.BadRequest,    // no version
	"33": network.BadRequest,    // a wrong version
	"34": network.BadRequest,    // an unsupported version
	"40": network.BadRequest,    // a missing argument
	"41": network.BadRequest,    // a wrong argument
	"42": network.Misconfigured, // forbidden
	"43": network.BadRequest,    // a wrong parameter
	"53": network.Misconfigured, // the app's security level is too low

	"isv.invalid-parameter":  network.BadRequest,
	"isv.invalid-permission": network.Misconfigured,
}

const (
	defaultBan    = time.Second      // if Taobao's message does not say how long
	bigSaleWindow = 20 * time.Minute // the longest query during 618, 双11 and the like
)

var banSeconds = regexp.MustCompile(`(\d{1,7}) more seconds`)

// outcomeOf looks a code up. Taobao's own faults have codes that begin with "isp.".
func (a api) outcomeOf(code string) network.Outcome {
	outcome := cmp.Or(a.outcomes[code], gatewayOutcomes[code])
	if outcome == network.UnlistedCode && strings.HasPrefix(code, "isp.") {
		return network.Busy
	}
	return outcome
}

// refusalOf reads an error_response. Taobao's documents do not say whether an API's own code comes as code or as sub_code.
func (a api) refusalOf(failure gjson.Result) error {
	code := failure.Get("code").String()
	subCode := failure.Get("sub_code").String()
	detail := cmp.Or(failure.Get("sub_msg").Str, failure.Get("msg").Str)
	refusal := &network.Refusal{
		Outcome: cmp.Or(a.outcomeOf(subCode), a.outcomeOf(code)),
		Code:    fmt.Sprintf("%.80s", cmp.Or(subCode, code)),
		Reason:  network.ErrorCode.With(reason.List(network.Excerpt(code, 20), network.Excerpt(subCode, 80)), network.Excerpt(detail, 200)),
		Wait:    defaultBan,
		Longest: bigSaleWindow,
	}
	stated := banSeconds.FindStringSubmatch(detail)
	if stated != nil {
		seconds, _ := strconv.Atoi(stated[1]) // the pattern admits only a few digits
		refusal.Wait = time.Duration(seconds) * time.Second
	}
	return refusal
}

// reportData returns the data of the refund report or the penalty list, which have a result code of their own.
func (a api) reportData(content gjson.Result) (gjson.Result, error) {
	wrapped := content.Get("result")
	if wrapped.IsObject() {
		content = wrapped
	}
	code := content.Get("biz_error_code").String()
	if code == "" || code == "0" {
		code = content.Get("result_code").String()
	}
	if code == "" || code == "0" || code == "200" {
		return content.Get("data"), nil
	}
	return gjson.Result{}, &network.Refusal{
		Outcome: a.outcomes[code],
		Code:    fmt.Sprintf("%.80s", code),
		Reason:  network.Excerpt(content.Raw, 300),
		Wait:    defaultBan,
		Longest: bigSaleWindow,
	}
}
