package fault

import (
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// NewEnglish is [New] for a reason that is not in the catalogue yet.
func NewEnglish(kind Kind, code, format string, args ...any) *Error {
	return New(kind, code, reason.Text(fmt.Sprintf(format, args...)))
}

// RefuseEnglish is [Refuse] for a reason that is not in the catalogue yet.
func RefuseEnglish(code, format string, args ...any) *Error {
	return NewEnglish(Refused, code, format, args...)
}

// BadFieldEnglish is [BadField] for a reason that is not in the catalogue yet.
func BadFieldEnglish(field, format string, args ...any) *Error {
	return BadField(field, reason.Text(fmt.Sprintf(format, args...)))
}

// English is a reason that is not in the catalogue yet.
func English(text string) reason.Reason { return reason.Text(text) }
