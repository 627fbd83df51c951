package leader

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
)

func TestRequestCanNameOnlyItsOwnApplicationsLeaders(t *testing.T) {
	leaders := Known{"LD1": {Number: "LD1", Application: "shop"}}

	found, err := leaders.Named("shop", "supplier", "LD1")
	require.NoError(t, err)
	assert.Equal(t, "LD1", found.Number)

	_, err = leaders.Named("mall", "supplier", "LD1")
	assert.Equal(t, "unknown_leader", fault.Code(err), "another application's leader")
	_, err = leaders.Named("shop", "supplier", "LD2")
	assert.Equal(t, "unknown_leader", fault.Code(err), "no such leader")
}
