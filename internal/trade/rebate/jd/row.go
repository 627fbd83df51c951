package jd

import (
	"regexp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

const (
	dateLayout = "20060102"
	cardTopUp  = "33" // the validCode of 超市卡充值订单
)

// stateOf reads a validCode. No code means "settled": a completed row is settled once its date has come.
func stateOf(code string) network.State {
	switch code {
	case "15":
		return network.Unpaid
	case "16", "24":
		return network.Paid
	case "17", cardTopUp:
		return network.Completed
	case "2", "3", "4", "5", "6", "7", "8", "9", "11", "14", "19", "20", "21", "22", "23", "29", "30", "31", "34": // 无效
		return network.Void
	case "13", "25", "26", "27", "28": // 违规订单
		return network.Void
	default:
		return network.Unknown
	}
}

func readOrder(fields gjson.Result) (network.OrderRow, error) {
	f := network.Fields{Row: fields}
	row := network.OrderRow{
		RowID: f.Text("id"), OrderNo: f.Text("orderId"), Item: f.Text("skuId"), Title: f.Text("skuName"),
		// JD has already taken its own fee out of these amounts, so there is no service fee.
		Facts: network.Facts{
			State:      stateOf(f.Text("validCode")),
			Price:      f.Yuan("estimateCosPrice"),
			Estimate:   f.Yuan("estimateFee"),
			Commission: f.Yuan("actualFee"),
		},
		Tags:      network.PromoterTags{SubUnion: f.Text("subUnionId"), Position: f.Tag("positionId")},
		OrderedAt: f.Time("orderTime", time.DateTime), ModifiedAt: f.Time("modifyTime", time.DateTime),
	}
	if row.State == network.Unknown {
		f.RejectStatus("validCode")
	}
	if row.State == network.Completed {
		readSettlement(&f, &row)
	}
	if f.Text("validCode") == cardTopUp {
		row.Facts = row.AsCardTopUp()
	}
	return f.Finish(row)
}

// readSettlement reads when a row is first settled. payMonth is only its latest date, which a return moves on.
func readSettlement(f *network.Fields, row *network.OrderRow) {
	row.SettledAt = f.Time("payMonth", dateLayout)
	first := firstPayment(f.Text("balanceExt"))
	if !row.SettledAt.IsZero() && !first.IsZero() && !first.After(row.SettledAt) {
		row.SettledAt = first
		row.IsFirstDate = true
	}
}

// balanceEntry matches a date and its amount in balanceExt, such as {20191020:10,20191120:-2}. That is not JSON, and may have quotes.
var balanceEntry = regexp.MustCompile(`\b(\d{8})"?\s*:\s*"?(-?[\d.]+)`)

// firstPayment returns the earliest date in balanceExt on which JD pays something, or the zero time.
func firstPayment(balanceExt string) time.Time {
	var first time.Time
	for _, entry := range balanceEntry.FindAllStringSubmatch(balanceExt, -1) {
		date, err := time.ParseInLocation(dateLayout, entry[1], clock.Beijing)
		if err != nil {
			continue
		}
		amount := entry[2]
		pays := !strings.HasPrefix(amount, "-") && strings.ContainsAny(amount, "123456789")
		if pays && (first.IsZero() || date.Before(first)) {
			first = date.UTC()
		}
	}
	return first
}
