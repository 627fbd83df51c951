package console

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/fee"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate"
)

func TestAmountIsReadFromYuan(t *testing.T) {
	tests := []struct {
		name    string
		typed   string
		want    money.Fen
		refusal string
	}{
		{name: "whole yuan", typed: "12", want: 1200},
		{name: "yuan and fen", typed: "1200.50", want: 120050},
		{name: "commas between thousands", typed: "99,999.00", want: 9999900},
		{name: "full-width digits and sign", typed: " ￥１．５ ", want: 150},
		{name: "with 元", typed: "30元", want: 3000},
		{name: "with 元, a space and a Chinese full stop", typed: "1,030。5 元", want: 103050},
		{name: "negative, as a page shows it", typed: "-¥12.00", want: -1200},
		{name: "元 in the middle", typed: "3元5", refusal: "must be yuan"},
		{name: "the sign alone", typed: "¥", refusal: "must be yuan"},
		{name: "negative", typed: "-12", want: -1200},
		{name: "left empty means not given", typed: "", want: 0},
		{name: "a typed zero", typed: "0", refusal: "must not be zero"},
		{name: "a comma for the point", typed: "12,5", refusal: "must be yuan"},
		{name: "less than a fen", typed: "1.005", refusal: "must be yuan"},
		{name: "an exponent", typed: "1e2", refusal: "must be yuan"},
		{name: "a percentage", typed: "10%", refusal: "must be yuan"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			f := &form{values: url.Values{"amount": {test.typed}}}
			got := f.amount()
			if test.refusal != "" {
				require.ErrorContains(t, f.err, test.refusal)
				return
			}
			require.NoError(t, f.err)
			require.Equal(t, test.want, got)
		})
	}
}

func TestTiersTakeUnits(t *testing.T) {
	for typed, want := range map[string]fee.Tier{
		"30 0.5":     {From: 30_00, RateBP: 50},
		"30元 0.5%":   {From: 30_00, RateBP: 50},
		"30 元 0.5 %": {From: 30_00, RateBP: 50},
		"30元0.5%":    {From: 30_00, RateBP: 50},
		"１，０００元起，０．５５％":    {From: 1000_00, RateBP: 55},
		"¥1,000.00 起 0.6%": {From: 1000_00, RateBP: 60},
	} {
		f := &form{values: url.Values{"tiers": {typed}}}
		require.Equal(t, []fee.Tier{want}, readFeeRule(f, rule.Header{}).Tiers, typed)
		require.NoError(t, f.err, typed)
	}
	for _, typed := range []string{"30", "1,000", "0.5% 30元", "30 0.5 1", "12,5 0.5%"} {
		f := &form{values: url.Values{"tiers": {typed}}}
		readFeeRule(f, rule.Header{})
		require.Error(t, f.err, typed)
	}
}

func TestTheAuditLogGetsNoTelephoneNumber(t *testing.T) {
	sent := form{values: url.Values{"method": {"courier"}, "courier": {"SF"}, "contact": {"13800001234"}}}
	require.Equal(t, url.Values{"method": {"courier"}, "courier": {"SF"}}, sent.entered(shipmentFields(nil, order.Order{})))
}

func TestTagsThatWereLeftAloneStayAsTheyAre(t *testing.T) {
	present := []rebate.Tag{{Kind: "relation", Value: "7701"}, {Kind: "sub_union", Value: "shop,Ａ1"}, {Kind: "position", Value: "88"}}
	sent := form{values: url.Values{}}
	for _, f := range tagFields(present) {
		sent.values.Set(f.name, f.value)
	}
	require.Equal(t, present, readTags(&sent, present))

	sent.values.Set("tags.relation", "7701，７７０２")
	sent.values.Set("tags.position", "")
	require.Equal(t, []rebate.Tag{present[0], {Kind: "relation", Value: "7702"}, present[1]}, readTags(&sent, present))
}
