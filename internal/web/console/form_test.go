package console

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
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
