package alipay

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

// yuan is an amount that is sent as a string, and read from a string or a number.
type yuan money.Fen

func (y yuan) MarshalText() ([]byte, error) { return []byte(money.Fen(y).Yuan()), nil }

func (y *yuan) UnmarshalJSON(text []byte) error {
	if string(text) == `""` || string(text) == "null" {
		return nil
	}
	var digits json.Number
	if err := json.Unmarshal(text, &digits); err != nil {
		return err
	}
	amount, err := money.ParseYuan(digits.String())
	if err != nil {
		return err
	}
	*y = yuan(amount)
	return nil
}

// timestamp is a time that Alipay writes as Beijing time, without a zone, or as "".
type timestamp struct{ time time.Time }

func (ts *timestamp) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		return nil
	}
	t, err := time.ParseInLocation(time.DateTime, string(text), clock.Beijing)
	if err != nil {
		return err
	}
	ts.time = t.UTC()
	return nil
}

func formatTime(t time.Time) string { return t.In(clock.Beijing).Format(time.DateTime) }

// fullWidth replaces what Alipay forbids in a title, and what would break a row of its bill.
var fullWidth = strings.NewReplacer("/", "／", "=", "＝", "&", "＆", ",", "，", `"`, "＂")

// fitText makes text acceptable to Alipay, in at most limit bytes.
func fitText(text string, limit int) string { return wire.FitBytes(fullWidth.Replace(text), limit) }
