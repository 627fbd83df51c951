package payment

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

func TestChangeKeepsTheSettingsThatItLeavesOut(t *testing.T) {
	before := account("a", 60, priority(3), maintenance(now, now.Add(time.Hour)))

	after, err := MerchantAccountChange{RateBP: new(money.Rate(38))}.apply(before)
	require.NoError(t, err)
	require.Equal(t, account("a", 38, priority(3), maintenance(now, now.Add(time.Hour))), after)

	after, err = MerchantAccountChange{Maintenance: new(false)}.apply(before)
	require.NoError(t, err)
	require.Equal(t, account("a", 60, priority(3)), after, "ending the maintenance clears its times")
}

func TestChangeThatContradictsItselfIsRefused(t *testing.T) {
	for _, c := range []struct {
		name   string
		change MerchantAccountChange
		field  string
	}{
		{"times without maintenance", MerchantAccountChange{MaintenanceFrom: now}, "maintenance"},
		{"times with maintenance off", MerchantAccountChange{Maintenance: new(false), MaintenanceUntil: now}, "maintenance"},
		{"it ends as it begins", MerchantAccountChange{Maintenance: new(true), MaintenanceFrom: now, MaintenanceUntil: now}, "maintenance_until"},
		{"a minimum above the stored maximum", MerchantAccountChange{MinAmount: new(money.Fen(500_01))}, "min_amount"},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, err := c.change.apply(account("a", 60, limits(0, 500_00)))
			require.Equal(t, c.field, refusedField(err))
		})
	}
}

// refusedField returns the request field that a refusal names, or "" if err is no refusal.
func refusedField(err error) string {
	if refusal := fault.From(err); refusal != nil {
		return refusal.Field
	}
	return ""
}
