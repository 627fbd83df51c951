package api

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

type checkedTier struct {
	Rate money.Rate `json:"rate_bp" maximum:"10000"`
}

type checkedRequest struct {
	Name   string        `json:"name,omitempty" maxLength:"2"`
	Kind   string        `json:"kind,omitempty" enum:"a,b"`
	Amount money.Fen     `json:"amount,omitempty" maximum:"100000000"`
	Days   int           `json:"days,omitempty" minimum:"1"`
	Tiers  []checkedTier `json:"tiers,omitempty"`
}

func TestAFormIsToldItsBoundsInItsOwnUnits(t *testing.T) {
	for want, request := range map[string]checkedRequest{
		"「name」最多 2 个字，请缩短":           {Name: "三个字"},
		"「kind」只能是以下之一：a, b":          {Kind: "c"},
		"「amount」不能大于 ¥1,000,000.00":  {Amount: 100000001},
		"「days」不能小于 1":                {Days: -1},
		"「tiers[0].rate_bp」不能大于 100%": {Tiers: []checkedTier{{Rate: 10001}}},
	} {
		require.Equal(t, want, reason.Of(Check(request)).In(reason.Chinese))
	}
}
