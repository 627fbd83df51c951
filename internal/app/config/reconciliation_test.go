package config

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestReconciliationMistakeIsExplained(t *testing.T) {
	for text, want := range map[string]string{
		"reconcile_from = '2026-1-5'":   "reconcile_from must be a day",
		"reconcile_from = '1970-01-01'": "reconcile_from must be a day",
		"foreign_orders = ['^OLD(']":    `foreign_orders has "^OLD(", which is no regular expression`,
	} {
		_, err := load(t, "[[merchants]]\nchannel = 'wechat'\n"+text)
		require.ErrorContains(t, err, want)
	}
}
