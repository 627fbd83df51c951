package alipay

import (
	"strings"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/simplifiedchinese"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

// flag is true, quoted or not. Anything else is false.
type flag bool

func (f *flag) UnmarshalJSON(text []byte) error {
	*f = strings.Trim(string(text), `"`) == "true"
	return nil
}

// yuan is an amount that a request gives as a string or a number.
type yuan money.Fen

func (y *yuan) UnmarshalJSON(text []byte) error {
	fen, err := money.ParseYuan(strings.Trim(string(text), `"`))
	*y = yuan(fen)
	return err
}

// stamp spells a time as Alipay does, and no time as nothing.
func stamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.In(clock.Beijing).Format(time.DateTime)
}

func gbk() *encoding.Encoder { return encoding.ReplaceUnsupported(simplifiedchinese.GBK.NewEncoder()) }
