package recon

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

func TestARepeatedCheckPostsOnlyTheDifference(t *testing.T) {
	fees := postingKey{"clearing", forFees}
	posted := func(key postingKey, amount money.Fen) []billPosting {
		return []billPosting{{postingKey: key, Amount: amount}}
	}
	for _, row := range []struct {
		name          string
		wanted        map[postingKey]money.Fen
		earlier, want []billPosting
	}{
		{"the first check books a fee of 60", map[postingKey]money.Fen{fees: -60}, nil, posted(fees, -60)},
		{"the same file books nothing", map[postingKey]money.Fen{fees: -60}, posted(fees, -60), nil},
		{"a better file with 75 books 15 more", map[postingKey]money.Fen{fees: -75}, posted(fees, -60), posted(fees, -15)},
		{"a file without fees gives the 60 back", nil, posted(fees, -60), posted(fees, 60)},
		{"the opening balance is left alone", nil, posted(postingKey{"clearing", forOpening}, 5000), nil},
	} {
		t.Run(row.name, func(t *testing.T) {
			assert.Equal(t, row.want, leftToPost(row.wanted, row.earlier, []purpose{forFees, forCoupons, forBank}))
		})
	}
}
