package accounting_test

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
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestUploadIsTakenOnlyFromAWholeRequestWithOneFile(t *testing.T) {
	s := harness.StartOnSQLite(t, app.Options{Sandbox: true})
	file := string(harness.TaobaoExport("92,500,订单结算,100,10.00,10.00,2026-01-05 09:00:00"))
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
	send := func(body string) harness.Response {
		// Hiding the reader's type hides the body's length.
		request, err := http.NewRequestWithContext(
			t.Context(),
			http.MethodPost,
			s.URL()+"/v1/rebates/imports?network=taobao",
			io.NopCloser(strings.NewReader(body)),
		)
		require.NoError(t, err)
		request.Header = http.Header{"Authorization": {"Bearer " + s.Key}, "Content-Type": {"multipart/form-data; boundary=cut"}}
		return s.Send(request)
	}

	for name, body := range map[string]string{
		"no file":                form(0),
		"two files":              form(2),
		"cut off in the file":    strings.TrimSuffix(form(1), "\r\n--cut--\r\n"),
		"cut off after the file": strings.TrimSuffix(form(1), "--\r\n"),
	} {
		require.Equal(t, "body", harness.Decode[api.Problem](send(body), http.StatusUnprocessableEntity).Field, name)
	}
	padded := strings.TrimSuffix(form(1), "--\r\n") + "\r\nContent-Disposition: form-data; name=\"pad\"\r\n\r\n" + strings.Repeat("x", export.MaxFile)
	require.Equal(t, "body_too_large", harness.Decode[api.Problem](send(padded), http.StatusRequestEntityTooLarge).Code)
	require.Empty(t, harness.Items[rebate.ImportedExport](s, "/v1/rebates/imports"))

	require.Equal(t, 1, harness.Decode[rebate.ImportedExport](send(form(1)), http.StatusCreated).Created)
}
