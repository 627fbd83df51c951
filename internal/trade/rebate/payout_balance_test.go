package rebate

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

func TestChangeExplainsAGapOnlyByNarrowingIt(t *testing.T) {
	for _, c := range []struct {
		change, unpaid money.Fen
		want           bool
	}{
		{-300, 300, true},
		{-100, 300, true},
		{-301, 300, false},
		{100, 300, false},
		{-300, 0, false},
		{200, -200, true},
		{-200, -200, false},
	} {
		assert.Equal(t, c.want, explains(c.change, c.unpaid), "%+v", c)
	}
}
