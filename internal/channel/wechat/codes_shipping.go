package wechat

import "github.com/zhangfang-ledger/zhangfang/internal/channel"

// openCodes says what each errcode of a call to the open platform means.
type openCodes struct {
	call  string   // the call's name in alerts
	codes outcomes // besides commonOpenCodes
}

// outcomeOf returns Unknown and false for a code that the table lacks.
func (t openCodes) outcomeOf(code string) (outcome channel.Outcome, listed bool) {
	for _, table := range []outcomes{t.codes, commonOpenCodes} {
		if outcome, ok := table[code]; ok {
			return outcome, true
		}
	}
	return channel.Unknown, false
}

// staleTokenCodes say that a token is not the latest, is not valid, or has expired.
var staleTokenCodes = []string{"40001", "40014", "42001"}

// commonOpenCodes can answer any call (通用错误码).
var commonOpenCodes = outcomes{
	"-1":    channel.Unknown,
	"40001": channel.Misconfigured, // this and the next two, once a token that was just fetched is refused too
	"40014": channel.Misconfigured,
	"42001": channel.Misconfigured,
	"40013": channel.Misconfigured, // the AppID
	"40164": channel.Misconfigured, // our address is not on the allow-list
	"41001": channel.Misconfigured, // no token arrived
	"43002": channel.Misconfigured, // it did not arrive as a POST
	"45009": channel.Throttled,     // the day's quota
	"45011": channel.Throttled,     // the minute's
	"47001": channel.Rejected,      // the body cannot be read
	"48001": channel.Misconfigured, // the mini-program may not make the call
}

var tokenCodes = openCodes{
	call: "access token request",
	codes: outcomes{
		"40002": channel.Misconfigured, // grant_type
		"40125": channel.Misconfigured, // the secret
		"41002": channel.Misconfigured, // no AppID
		"41004": channel.Misconfigured, // no secret
		"89503": channel.Misconfigured, // the administrator must confirm our address
		"89506": channel.Misconfigured, // they have refused it, for a day
		"89507": channel.Misconfigured, // or for an hour
	},
}

// shippingOutcomes is the one list that WeChat gives for both kinds of report, and for the query.
var shippingOutcomes = outcomes{
	"10060001":  channel.NotFound,
	"10060002":  channel.Exists,   // shipping has been completed
	"10060003":  channel.Exists,   // the one re-shipment has been used
	"10060023":  channel.Exists,   // the report changes nothing
	"10060012":  channel.Unknown,  // a system error
	"10060019":  channel.Unknown,  // likewise
	"10060004":  channel.Rejected, // the payment cannot be shipped in its state
	"10060005":  channel.Rejected, // logistics_type
	"10060006":  channel.Rejected, // a split delivery without a courier
	"10060007":  channel.Rejected, // is_all_delivered
	"10060008":  channel.Rejected, // item_desc is empty
	"10060009":  channel.Rejected, // or too long
	"10060014":  channel.Rejected, // another field
	"10060020":  channel.Rejected, // no goods are described
	"10060024":  channel.Rejected, // too many parcels
	"10060025":  channel.Rejected, // the courier's code is too long
	"10060026":  channel.Rejected, // or the tracking number
	"10060031":  channel.Rejected, // the openid is not the payer's
	"268485194": channel.Rejected, // order_number_type
	"268485195": channel.Rejected, // no transaction_id
	"268485196": channel.Rejected, // no mchid
	"268485197": channel.Rejected, // no out_trade_no
	"268485216": channel.Rejected, // upload_time
	"268485224": channel.Rejected, // delivery_mode
	"268485226": channel.Rejected, // no tracking number
	"268485227": channel.Rejected, // no courier
	"268485228": channel.Rejected, // a whole delivery has one parcel
}

var (
	shipmentCodes      = openCodes{call: "shipment report", codes: shippingOutcomes}
	shipmentQueryCodes = openCodes{call: "shipment query", codes: shippingOutcomes}
)

var presaleCodes = openCodes{
	call: "pre-sale declaration",
	codes: outcomes{
		"268546000": channel.Rejected, // type
		"268546001": channel.Rejected, // delay_to
		"268546002": channel.NotFound, // no such payment waits to be shipped
	},
}

var managedQueryCodes = openCodes{
	call: "shipping management query",
	codes: outcomes{
		"40097": channel.Rejected,
		"44990": channel.Throttled,
		"61003": channel.Misconfigured, // these three concern a third party that calls for the mini-program
		"61004": channel.Misconfigured,
		"61011": channel.Misconfigured,
	},
}
