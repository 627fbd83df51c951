package alipay

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

var (
	billOrigins = []string{"http://dwbillcenter.alipay.com", "https://dwbillcenter.alipay.com"}

	billTypes = map[channel.BillKind]string{channel.TradeBill: "trade", channel.FundsBill: "signcustomer"}
)

// DownloadBill implements channel.Client. It writes a zip archive, for which Alipay gives no
// hash. There is no operation bill: transfers are in the funds bill.
func (c *Client) DownloadBill(ctx context.Context, kind channel.BillKind, day time.Time, to io.Writer) error {
	content := struct {
		Type string `json:"bill_type"`
		Date string `json:"bill_date"`
	}{Type: billTypes[kind], Date: clock.Date(day)}
	if content.Type == "" {
		return wire.Unsendable(wire.NoSuchBill.With(reason.Text(kind)))
	}
	var link struct {
		URL string `json:"bill_download_url"`
	}
	r := request{method: "alipay.data.dataservice.bill.downloadurl.query", content: content, codes: billCodes}
	if err := c.call(ctx, r, &link); err != nil {
		return err
	}
	if err := wire.CheckBillLink(link.URL, c.endpoint, billOrigins...); err != nil {
		return err
	}
	return c.fetchBill(ctx, link.URL, to)
}

func (c *Client) fetchBill(ctx context.Context, link string, to io.Writer) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, link, nil)
	if err != nil {
		return fmt.Errorf("make the bill's request: %w", wire.WithoutURL(err))
	}
	response, err := c.files.Do(request)
	if err != nil {
		return wire.NoAnswer("download the bill", wire.WithoutURL(err))
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return wire.BadStatus(response.StatusCode)
	}
	// An error page must not be kept as the day's bill.
	const zipMark = "PK"
	file := bufio.NewReader(response.Body)
	start, _ := file.Peek(len(zipMark)) // a short or unreadable file fails the comparison
	if string(start) != zipMark {
		return wire.Malformed(notZip.With())
	}
	if _, err := io.Copy(to, file); err != nil {
		return wire.NoAnswer("download the bill", err)
	}
	return nil
}
