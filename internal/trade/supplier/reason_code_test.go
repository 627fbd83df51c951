package supplier

import (
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEveryDocumentedReasonCodeIsWorded(t *testing.T) {
	field, _ := reflect.TypeFor[Withdrawal]().FieldByName("ReasonCode")
	codes := append(strings.Split(field.Tag.Get("enum"), ","), string(NoSubMerchant))
	require.Len(t, wordings, len(codes))
	for _, code := range codes {
		require.False(t, ReasonCode(code).Reason().IsZero(), code)
	}
	require.Zero(t, ReasonCode("channel_unavailable").Reason())
}
