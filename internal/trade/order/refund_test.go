package order

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhichRefundGoesNext(t *testing.T) {
	refunds := func(statuses ...Progress) []OrderRefund {
		var list []OrderRefund
		for i, status := range statuses {
			list = append(list, OrderRefund{Number: fmt.Sprint("R", i+1), Status: status})
		}
		return list
	}
	for _, tc := range []struct {
		name        string
		refunds     []OrderRefund
		shareOrders []ShareOrder
		want        string
	}{
		{"all have ended", refunds(Succeeded, Failed), nil, ""},
		{"the oldest that waits", refunds(Succeeded, Created, Created), nil, "R2"},
		{"one that is at the channel", refunds(Created, Processing), nil, "R2"},
		{"one that has asked a share back", refunds(Created, Created), []ShareOrder{{Refund: "R2"}}, "R2"},
	} {
		got := ""
		if r := nextRefund(tc.refunds, tc.shareOrders); r != nil {
			got = r.Number
		}
		assert.Equal(t, tc.want, got, tc.name)
	}
}
