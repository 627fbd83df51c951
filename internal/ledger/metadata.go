package ledger

import (
	"net/netip"
	"unicode/utf8"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// Limits on metadata.
const (
	MaxLabels     = 20
	MaxLabelName  = 40
	MaxLabelValue = 500
)

// IPLabel names the label that holds the user's address.
const IPLabel = "ip"

// Metadata is a caller's own labels on a record.
type Metadata map[string]string

// Check refuses too many labels, labels that are too long, and an ip label that is not an address.
func (m Metadata) Check() error {
	if len(m) > MaxLabels {
		return fault.BadField("metadata", tooManyLabels.With(reason.Count(MaxLabels)))
	}
	// An address that cannot be parsed would never match the block list.
	if address, ok := m[IPLabel]; ok {
		if _, err := netip.ParseAddr(address); err != nil {
			return fault.BadField("metadata.ip", notAnAddress.With())
		}
	}
	for name, value := range m {
		if utf8.RuneCountInString(name) > MaxLabelName || utf8.RuneCountInString(value) > MaxLabelValue {
			return fault.BadField("metadata", labelTooLong.With(reason.Count(MaxLabelName), reason.Count(MaxLabelValue)))
		}
	}
	return nil
}
