package wechat

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"net/url"
	"strings"
	"time"

	"github.com/emmansun/gmsm/sm3"
	"github.com/wechatpay-apiv3/wechatpay-go/core"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/setup"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

const (
	receiptsPath = "/v3/fund-app/mch-transfer/elecsign/out-bill-no"

	receiptMonths = 6
	maxReceipt    = 8 << 20

	// merchantDomain has every host that WeChat's pages name for signed calls.
	merchantDomain = ".mch.weixin.qq.com"
)

var (
	_ channel.ReceiptIssuer = (*Client)(nil)

	receiptStates = map[string]channel.State{"GENERATING": channel.Pending, "FINISHED": channel.Succeeded, "FAILED": channel.Failed}
	receiptHashes = map[string]func() hash.Hash{"SHA256": sha256.New, "SM3": sm3.New}
)

// receiptRecord is WeChat's record of the request for an electronic receipt (电子回单).
type receiptRecord struct {
	State    string `json:"state"`
	HashType string `json:"hash_type"`
	Hash     string `json:"hash_value"`
	URL      string `json:"download_url"`
}

func (c *Client) callReceipt(ctx context.Context, r request) (receiptRecord, channel.State, error) {
	var record receiptRecord
	if err := c.call(ctx, r, &record); err != nil {
		return record, "", err
	}
	state, known := receiptStates[record.State]
	if !known {
		return record, "", wire.UnknownValue("state", record.State)
	}
	return record, state, nil
}

// CheckReceipt implements channel.ReceiptIssuer.
func (c *Client) CheckReceipt(transfer channel.Transfer, paidAt, now time.Time) error {
	switch {
	case transfer.Amount < nameAllowedFrom:
		return fault.Refuse("receipt_needs_name",
			receiptTooSmall.With(reason.Yuan(nameAllowedFrom)))
	case strings.TrimSpace(transfer.Payee.Name) == "":
		return fault.Refuse("receipt_needs_name", receiptNeedsName.With())
	case now.After(paidAt.In(clock.Beijing).AddDate(0, receiptMonths, 0)):
		return fault.Refuse("receipt_too_old", receiptTooOld.With())
	}
	return nil
}

// RequestReceipt implements channel.ReceiptIssuer. A request lasts 90 days.
func (c *Client) RequestReceipt(ctx context.Context, transferNumber string) (channel.State, error) {
	body := struct {
		Number string `json:"out_bill_no"`
	}{transferNumber}
	_, state, err := c.callReceipt(ctx, request{path: receiptsPath, body: body, codes: receiptCodes, opensRecord: true})
	return state, err
}

// FetchReceipt implements channel.ReceiptIssuer. A link lasts 10 minutes, so it is used at once and never kept.
func (c *Client) FetchReceipt(ctx context.Context, transferNumber string) (channel.ReceiptResult, error) {
	record, state, err := c.callReceipt(ctx, request{path: receiptsPath + "/" + url.PathEscape(transferNumber), codes: receiptQueryCodes})
	if err != nil {
		return channel.ReceiptResult{}, err
	}
	if state != channel.Succeeded {
		return channel.ReceiptResult{State: state}, nil
	}
	newHash, known := receiptHashes[record.HashType]
	if !known {
		return channel.ReceiptResult{}, wire.UnknownValue("hash_type", record.HashType)
	}
	link := strings.TrimSpace(record.URL) // WeChat's example begins with a space
	if err := checkReceiptLink(link, c.endpoint); err != nil {
		return channel.ReceiptResult{}, err
	}
	file, err := c.downloadReceipt(ctx, link)
	if err != nil {
		return channel.ReceiptResult{}, err
	}
	// The file is not signed, so the hash in the signed reply is its only check.
	digest := newHash()
	digest.Write(file)
	got := hex.EncodeToString(digest.Sum(nil))
	if !strings.EqualFold(got, record.Hash) {
		return channel.ReceiptResult{}, wire.Unknown("BAD_HASH", receiptDamaged.With(reason.Text(got), wire.Value(record.Hash)))
	}
	if !bytes.HasPrefix(file, []byte("%PDF-")) {
		return channel.ReceiptResult{}, wire.Malformed(receiptNotPDF.With())
	}
	return channel.ReceiptResult{State: state, PDF: file, HashType: record.HashType, Hash: got}, nil
}

// checkReceiptLink keeps our signature from strangers. WeChat warns that the host may change, so any
// of its merchant domain will do, over HTTPS. A sandbox on this machine may link only to itself.
func checkReceiptLink(link string, endpoint *url.URL) error {
	address, err := url.Parse(link)
	if err != nil {
		return wire.Lacks("download_url")
	}
	isEndpoint := address.Scheme == endpoint.Scheme && address.Host == endpoint.Host
	isWeChat := address.Scheme == "https" && strings.HasSuffix(address.Host, merchantDomain) && !setup.IsLoopback(endpoint)
	if address.User == nil && (isEndpoint || isWeChat) {
		return nil
	}
	return wire.Unknown("BAD_RECEIPT_LINK", foreignReceiptLink.With(wire.Value(address.Scheme+"://"+address.Host)))
}

func (c *Client) downloadReceipt(ctx context.Context, link string) ([]byte, error) {
	result, err := c.files.Get(ctx, link)
	if result != nil && result.Response != nil {
		defer result.Response.Body.Close()
	}
	if apiErr, ok := errors.AsType[*core.APIError](err); ok {
		answer := reply{status: apiErr.StatusCode, header: apiErr.Header, body: []byte(apiErr.Body)}
		refusal := c.refusal(ctx, request{codes: receiptFileCodes}, answer)
		refusal.Outcome = channel.Unknown // it is about this link, and the next query brings another
		return nil, refusal
	}
	if err != nil {
		return nil, wire.NoAnswer("download the receipt", wire.WithoutURL(err))
	}
	file, err := io.ReadAll(io.LimitReader(result.Response.Body, maxReceipt+1))
	if err != nil {
		return nil, wire.NoAnswer("download the receipt", err)
	}
	if len(file) > maxReceipt {
		return nil, wire.Malformed(receiptTooLarge.With(reason.Count(maxReceipt)))
	}
	return file, nil
}
