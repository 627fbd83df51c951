package idempotency

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestWhichFieldOfARepeatedRequestHasChanged(t *testing.T) {
	type request struct {
		Hold      string            `json:"-" key:"hold"`
		Reference string            `json:"reference"`
		Amount    int64             `json:"amount"`
		Labels    map[string]string `json:"labels,omitempty"`
		At        time.Time         `json:"at,omitzero"`
	}
	noon := time.Date(2026, 1, 5, 4, 0, 0, 0, time.UTC)
	noonInBeijing := noon.In(time.FixedZone("", 8*60*60))
	for _, c := range []struct {
		name          string
		first, repeat request
		want          string
	}{
		{"the same request", request{Amount: 100}, request{Amount: 100}, ""},
		{"another value", request{Amount: 100}, request{Amount: 101}, "amount"},
		{"a field added", request{Amount: 100}, request{Amount: 100, At: noon}, "at"},
		{"a field left out", request{Amount: 100, At: noon}, request{Amount: 100}, "at"},
		{"another record in the path", request{Hold: "HD1"}, request{Hold: "HD2"}, "hold"},
		{"an empty map for none", request{}, request{Labels: map[string]string{}}, ""},
		{"one instant in two time zones", request{At: noon}, request{At: noonInBeijing}, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			require.Equal(t, c.want, changedField(fieldsOf(c.repeat), fieldsOf(c.first).fingerprint))
		})
	}
}
