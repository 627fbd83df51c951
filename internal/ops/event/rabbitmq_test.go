package event

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func TestRoutingKeyHasThreeWordsAndFits(t *testing.T) {
	require.Equal(t, "shop~eu.hold.created", routingKey("shop.eu", "hold.created"))
	long := routingKey(strings.Repeat("𠮷", 64), "hold.created")
	require.LessOrEqual(t, len(long), 255)
	require.True(t, utf8.ValidString(long))
	require.True(t, strings.HasSuffix(long, "𠮷.hold.created"))
}

func TestBrokerURLWithAnUnescapedPasswordIsRefusedUnquoted(t *testing.T) {
	for _, password := range []string{"hunter/2", "12/hunter", "12#hunter", "12?hunter", "a@hunter/2", "hunter%zz", "hunter 2"} {
		err := CheckBrokerURL("amqp://user:" + password + "@127.0.0.1/")
		require.Error(t, err, password)
		require.NotContains(t, err.Error(), "hunter")
	}
	require.NoError(t, CheckBrokerURL("amqps://user:a%2Fb%40@127.0.0.1/a%40b"))
}
