package app_test

import (
	"bytes"
	"io"
	"mime/multipart"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/app"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/export"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
)

func TestUploadIsTakenOnlyFromAWholeRequestWithOneFile(t *testing.T) {
	s := sqliteService(t, app.Options{Sandbox: true})
	file := string(taobaoExport("92,500,订单结算,100,10.00,10.00,2026-01-05 09:00:00"))
	form := func(files int) string {
		var body bytes.Buffer
		w := multipart.NewWriter(&body)
		require.NoError(t, w.SetBoundary("cut"))
		require.NoError(t, w.WriteField("remark", "before the file"))
		for range files {
			part, err := w.CreateFormFile("file", "订单.csv")
			require.NoError(t, err)
			_, err = io.WriteString(part, file)
			require.NoError(t, err)
		}
		require.NoError(t, w.Close())
		return body.String()
	}
	send := func(body string) response {
		// Hiding the reader's type hides the body's length.
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.URL()+taobaoImports, io.NopCloser(strings.NewReader(body)))
		require.NoError(t, err)
		request.Header = http.Header{"Authorization": {"Bearer " + s.key}, "Content-Type": {"multipart/form-data; boundary=cut"}}
		return s.send(request)
	}

	for name, body := range map[string]string{
		"no file":                form(0),
		"two files":              form(2),
		"cut off in the file":    strings.TrimSuffix(form(1), "\r\n--cut--\r\n"),
		"cut off after the file": strings.TrimSuffix(form(1), "--\r\n"),
	} {
		require.Equal(t, "body", decode[api.Problem](send(body), http.StatusUnprocessableEntity).Field, name)
	}
	padded := strings.TrimSuffix(form(1), "--\r\n") + "\r\nContent-Disposition: form-data; name=\"pad\"\r\n\r\n" + strings.Repeat("x", export.MaxFile)
	require.Equal(t, "body_too_large", decode[api.Problem](send(padded), http.StatusRequestEntityTooLarge).Code)
	require.Empty(t, items[rebate.ImportedExport](s, "/v1/rebates/imports"))

	require.Equal(t, 1, decode[rebate.ImportedExport](send(form(1)), http.StatusCreated).Created)
}
