package split

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestWhatTheDeadlineChanges(t *testing.T) {
	near := deadlineIn(71 * time.Hour)
	for _, tc := range []struct {
		name                        string
		given                       given
		near, missed, platformEarly bool
	}{
		{name: "72 hours are left", given: given{deadlineIn(72 * time.Hour)}},
		{name: "71 hours are left", given: given{near}, near: true, platformEarly: true},
		{name: "it has come", given: given{deadlineIn(0)}, near: true, missed: true, platformEarly: true},
		{name: "nothing is held", given: given{deadlineIn(0), held(0)}},
		{name: "the order is in dispute", given: given{near, disputed}, near: true},
		{name: "the order is still frozen", given: given{near, stillFrozen(Supplier)}, near: true},
		{name: "940 and the helper's 1000 just fit under the cap", given: given{near, capOf(1940)}, near: true, platformEarly: true},
		{name: "the helper's would no longer fit", given: given{near, capOf(1939)}, near: true},
	} {
		f := tc.given.funds()
		assert.Equal(t, tc.near, f.NearDeadline(), tc.name)
		assert.Equal(t, tc.missed, f.MissedDeadline(), tc.name)
		assert.Equal(t, tc.platformEarly, f.PlatformGoesEarly(), tc.name)
	}
}
