package tabular

import (
	"bytes"
	"net/http"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// unsupportedFormats are files that people bring and that we cannot read, known by their first bytes.
var unsupportedFormats = []struct {
	magic  string
	advice reason.Reason
}{
	{"\xd0\xcf\x11\xe0", isOldWorkbook.With()},
	{"%PDF-", isPDF.With()},
	{"Rar!", isOtherArchive.With(reason.Text("RAR"))},
	{"7z\xbc\xaf", isOtherArchive.With(reason.Text("7z"))},
}

// describeBinary says what a file that is not text holds, given its first bytes. Of text it says nothing.
func describeBinary(name reason.Reason, head []byte) reason.Reason {
	mediaType := http.DetectContentType(head)
	// Text can begin as a picture does, with BM for one, but has no control characters.
	hasControl := bytes.ContainsFunc(head, func(r rune) bool { return r < ' ' && !strings.ContainsRune("\t\n\r", r) })
	if strings.HasPrefix(mediaType, "text/") || !hasControl {
		return reason.Reason{}
	}
	if format, ok := strings.CutPrefix(mediaType, "image/"); ok {
		return isPicture.With(name, reason.Text(strings.ToUpper(format)))
	}
	return isBinary.With(name)
}
