package console

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
)

func TestEveryScopeHasItsChinese(t *testing.T) {
	for _, scope := range auth.Scopes {
		assert.NotEmpty(t, scopeWords(scope).zh, scope)
	}
}
