package console

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestMaskShowsLittleOfAShortSecret(t *testing.T) {
	for secret, shown := range map[string]string{"": "", "张三": "••••", "欧阳娜": "••••娜", "13800138000": "••••000", "6222000000000001234": "••••1234"} {
		require.Equal(t, shown, masked(secret).text.en)
	}
}
