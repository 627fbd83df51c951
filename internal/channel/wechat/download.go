package wechat

import (
	"context"
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"io"
	"net/url"
	"strings"
	"time"

	"github.com/wechatpay-apiv3/wechatpay-go/core"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

var billOrigins = []string{"https://api.mch.weixin.qq.com", "https://api2.mch.weixin.qq.com"}

type billLink struct {
	HashType string `json:"hash_type"`
	Hash     string `json:"hash_value"`
	URL      string `json:"download_url"`
}

// DownloadBill implements channel.Client. It writes CSV text, and a platform's trade bill
// covers all its sub-merchants. NoBill can be believed only from 10:00 on the next day.
func (c *Client) DownloadBill(ctx context.Context, kind channel.BillKind, day time.Time, to io.Writer) error {
	r := request{path: "/v3/bill/fundflowbill", query: url.Values{"bill_date": {clock.Date(day)}}, codes: billCodes}
	switch kind {
	case channel.TradeBill:
		r.path = "/v3/bill/tradebill"
		r.query.Set("bill_type", "ALL")
	case channel.FundsBill:
		r.query.Set("account_type", "BASIC")
	case channel.OperationBill:
		r.query.Set("account_type", "OPERATION")
	case channel.FeesBill:
		r.query.Set("account_type", "FEES")
	case channel.SharingBill:
		r.path = sharingBillPath
		r.codes = sharingBillCodes
	case channel.SubFundsBill:
		return c.downloadSubFundsBill(ctx, day, to)
	default:
		return wire.Unsendable(wire.NoSuchBill.With(reason.Text(kind)))
	}
	var link billLink
	if err := c.call(ctx, r, &link); err != nil {
		return err
	}
	if err := c.checkBillLink(link); err != nil {
		return err
	}
	return c.fetchBill(ctx, link, to)
}

func (c *Client) checkBillLink(link billLink) error {
	if err := wire.Expect("hash_type", link.HashType, "SHA1"); err != nil {
		return err
	}
	return wire.CheckBillLink(link.URL, c.endpoint, billOrigins...)
}

// fetchBill copies the file. The file is not signed, so the hash in the signed link is its only check.
func (c *Client) fetchBill(ctx context.Context, link billLink, to io.Writer) error {
	hash := sha1.New()
	if err := c.copyFile(ctx, link.URL, io.MultiWriter(to, hash)); err != nil {
		return err
	}
	return link.checkHash(hash.Sum(nil))
}

func (c *Client) copyFile(ctx context.Context, address string, to io.Writer) error {
	result, err := c.files.Get(ctx, address)
	if result != nil && result.Response != nil {
		defer result.Response.Body.Close()
	}
	if apiErr, ok := errors.AsType[*core.APIError](err); ok {
		answer := reply{status: apiErr.StatusCode, header: apiErr.Header, body: []byte(apiErr.Body)}
		return c.refusal(ctx, request{codes: billFileCodes}, answer)
	}
	if err != nil {
		return wire.NoAnswer("download the bill", wire.WithoutURL(err))
	}
	if _, err := io.Copy(to, result.Response.Body); err != nil {
		return wire.NoAnswer("download the bill", err)
	}
	return nil
}

func (l billLink) checkHash(sum []byte) error {
	got := hex.EncodeToString(sum)
	if !strings.EqualFold(got, l.Hash) {
		return wire.Unknown("BAD_HASH", billDamaged.With(reason.Text(got), wire.Value(l.Hash)))
	}
	return nil
}
