package importer

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestInvitersComeBeforeThoseWhomTheyInvited(t *testing.T) {
	depths, inCircle := invitationDepths(map[string]string{"a": "", "b": "a", "c": "b", "d": "b", "e": "in the books"})
	require.Equal(t, map[string]int{"a": 1, "b": 2, "c": 3, "d": 3, "e": 1}, depths)
	require.Empty(t, inCircle)
}

func TestOnlyTheLeadersOfACircleAreInIt(t *testing.T) {
	for _, c := range []struct {
		name     string
		inviters map[string]string
		want     []string
	}{
		{"two", map[string]string{"a": "b", "b": "a"}, []string{"a", "b"}},
		{"three, and two whom they brought in", map[string]string{"a": "b", "b": "c", "c": "a", "d": "c", "e": "d"}, []string{"a", "b", "c"}},
		{"two circles beside a chain", map[string]string{"a": "b", "b": "a", "c": "d", "d": "c", "e": "f", "f": ""}, []string{"a", "b", "c", "d"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, inCircle := invitationDepths(c.inviters)
			require.Equal(t, c.want, slices.Sorted(maps.Keys(inCircle)))
		})
	}
}
