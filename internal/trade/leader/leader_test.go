package leader

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
)

func TestRequestCanNameOnlyItsOwnApplicationsLeaders(t *testing.T) {
	leaders := Set{"LD1": {Number: "LD1", Application: "shop"}}

	found, err := leaders.Require("shop", "supplier", "LD1")
	require.NoError(t, err)
	assert.Equal(t, "LD1", found.Number)

	_, err = leaders.Require("mall", "supplier", "LD1")
	assert.Equal(t, "unknown_leader", fault.Code(err), "another application's leader")
	_, err = leaders.Require("shop", "supplier", "LD2")
	assert.Equal(t, "unknown_leader", fault.Code(err), "no such leader")
}
