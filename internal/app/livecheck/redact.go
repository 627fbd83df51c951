package livecheck

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// publicFields are the fields whose values a transcript keeps. Every other value is
// removed, so a field that a channel adds tomorrow cannot give anybody away.
var publicFields = strings.Fields(`
	errcode errmsg expires_in code sub_code msg sub_msg message fail_reason error_code error_desc result result_code
	state status trade_state trade_state_desc trade_status refund_status fund_change
	method format charset version sign_type product_code biz_scene query_options hash_type algorithm
	type trade_type royalty_type operation_type trans_in_type trans_out_type relation_type bill_type account_type funds_account
	out_trade_no out_refund_no out_order_no out_return_no out_request_no out_bill_no out_biz_no
	amount total refund payer_total payer_refund settlement_total settlement_refund discount_refund refund_fee currency payer_currency
	total_amount receipt_amount buyer_pay_amount refund_amount send_back_fee unsplit_amount unsettled_amount finish_amount max_ratio
	profit_sharing royalty_freeze royalty_finish royalty_mode finish unfreeze_unsplit
	timestamp time_expire create_time success_time finish_time send_pay_date gmt_refund_pay operation_dt execute_dt bill_date
`)

var (
	// quotedRequest is where a channel's message about a signature goes on to quote the request, names included.
	quotedRequest = regexp.MustCompile(`(?s)(验签字符串|biz_content|app_id=).*`)
	// identifying finds what may identify somebody in free text: a link, a login, a long number or a token.
	identifying = regexp.MustCompile(`[a-z]+://[^\s"]+|[\w.*+-]+@[\w.-]+|\d{3}\*+\d+|[\w+=-]*\d{6}[\w+=-]*|[\w+=-]{16,}`)
	// ipAddress finds the server's own address, which a refusal by an allow-list or an error of the network quotes.
	ipAddress = regexp.MustCompile(`\d{1,3}(\.\d{1,3}){3}|[0-9a-fA-F:]*::[0-9a-fA-F:]*|([0-9a-fA-F]{1,4}:){7}[0-9a-fA-F]{1,4}`)
	// words are long tokens that are only an error code, a field's name or a part of a path.
	words = regexp.MustCompile(`^([A-Z]{1,16}(_[A-Z]{1,16})+|[a-z]{1,16}([_-][a-z]{1,16})+)$`)
)

// redactor replaces private values with labels. One value always gets one label, so a reader can see what a reply repeats.
type redactor struct {
	labels map[string]string
	known  []string // values to look for in free text, longest first
}

// hide has values removed from free text too, whatever they look like.
func (r *redactor) hide(values ...string) {
	for _, value := range values {
		value = strings.TrimSpace(value)
		if value != "" && !slices.Contains(r.known, value) {
			r.known = append(r.known, value)
		}
	}
	slices.SortFunc(r.known, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
}

func (r *redactor) label(value string) string {
	if value == "" {
		return ""
	}
	if r.labels[value] == "" {
		r.labels[value] = fmt.Sprintf("<%d>", len(r.labels)+1)
	}
	return r.labels[value]
}

// text cleans a message, a path or a public field's value.
func (r *redactor) text(text string) string {
	text = quotedRequest.ReplaceAllString(text, "<the request>")
	for _, value := range r.known {
		if strings.Contains(text, value) {
			text = strings.ReplaceAll(text, value, r.label(value))
		}
	}
	text = identifying.ReplaceAllStringFunc(text, func(token string) string {
		if channel.IsCheckNumber(token) || words.MatchString(token) {
			return token
		}
		return r.label(token)
	})
	return ipAddress.ReplaceAllStringFunc(text, r.label)
}

func (r *redactor) field(name, value string) string {
	if slices.Contains(publicFields, name) {
		return r.text(value)
	}
	return r.label(value)
}

// json cleans a JSON value, and keeps its shape and the order of its members. The name is that of its field.
func (r *redactor) json(name string, value gjson.Result) string {
	var parts []string
	switch {
	case value.IsObject():
		for key, member := range value.ForEach {
			parts = append(parts, strconv.Quote(r.text(key.Str))+":"+r.json(key.Str, member))
		}
		return "{" + strings.Join(parts, ",") + "}"
	case value.IsArray():
		for _, item := range value.Array() {
			parts = append(parts, r.json(name, item))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case value.Type == gjson.String:
		return strconv.Quote(r.field(name, value.Str))
	case value.Type == gjson.Number:
		return r.field(name, value.Raw)
	}
	return value.Raw
}

// body cleans a message that should be JSON.
func (r *redactor) body(body []byte) string {
	if !gjson.ValidBytes(body) {
		return fmt.Sprintf("<%d bytes that are not JSON>", len(body))
	}
	return r.json("", gjson.ParseBytes(body))
}

// form cleans a query string or Alipay's form.
func (r *redactor) form(fields url.Values) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if name == "biz_content" {
			pairs = append(pairs, name+"="+r.body([]byte(fields.Get(name))))
		} else {
			pairs = append(pairs, name+"="+r.field(name, fields.Get(name)))
		}
	}
	return strings.Join(pairs, " ")
}

// request cleans the body of a call: JSON for WeChat, and a form for Alipay.
func (r *redactor) request(body []byte) string {
	fields, err := url.ParseQuery(string(body))
	if err != nil {
		return r.body(body)
	}
	if gjson.ValidBytes(body) {
		return r.body(body)
	}
	return r.form(fields)
}
