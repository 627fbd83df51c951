package wechat

import (
	"cmp"
	"context"
	"net/url"
	"regexp"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

const (
	transfersPath = "/v3/fund-app/mch-transfer/transfer-bills"

	nameAllowedFrom  money.Fen = 30      // below this amount, WeChat refuses a transfer that has the payee's name
	nameRequiredFrom money.Fen = 2000_00 // from this amount, it refuses one that lacks the name

	maxNameBytes      = 214 // what RSA-OAEP with SHA-1 can hold under a key of 2048 bits
	maxTransferRemark = 32
	defaultRemark     = "提现"
)

var (
	_ channel.TransferCanceller = (*Client)(nil)

	openIDPattern = regexp.MustCompile(`^[0-9A-Za-z_-]{1,64}$`)

	transferStates = map[string]channel.State{
		"ACCEPTED":          channel.Pending,
		"PROCESSING":        channel.Pending,
		"TRANSFERING":       channel.Pending, //nolint:misspell // WeChat's spelling
		"CANCELING":         channel.Pending,
		"WAIT_USER_CONFIRM": channel.AwaitsPayee,
		"SUCCESS":           channel.Succeeded,
		"FAIL":              channel.Failed,
		"CANCELLED":         channel.Failed,
	}
)

// transferRequest has either OpenID and NotifyURL, or Consent.
type transferRequest struct {
	AppID     string    `json:"appid"`
	Number    string    `json:"out_bill_no"`
	Scene     string    `json:"transfer_scene_id"`
	OpenID    string    `json:"openid,omitempty"`
	Consent   string    `json:"out_authorization_no,omitempty"`
	Name      string    `json:"user_name,omitempty"`
	Amount    money.Fen `json:"transfer_amount"`
	Remark    string    `json:"transfer_remark"`
	NotifyURL string    `json:"notify_url,omitempty"`
	Reports   []Report  `json:"transfer_scene_report_infos"`
}

// transferRecord is WeChat's record of a channel transfer (商家转账), from a reply or a callback.
type transferRecord struct {
	MerchantID    string    `json:"mch_id"`
	Number        string    `json:"out_bill_no"`
	ChannelNumber string    `json:"transfer_bill_no"`
	State         string    `json:"state"`
	Amount        money.Fen `json:"transfer_amount"`
	FailReason    string    `json:"fail_reason"`
	UpdatedAt     timestamp `json:"update_time"`
	Package       string    `json:"package_info"`
}

func (t transferRecord) result() (channel.TransferResult, error) {
	state, known := transferStates[t.State]
	if !known || t.Number == "" {
		return channel.TransferResult{}, wire.UnknownValue("state", t.State)
	}
	result := channel.TransferResult{Number: t.Number, State: state, ChannelNumber: t.ChannelNumber, Amount: t.Amount}
	if state == channel.Succeeded || state == channel.Failed {
		result.FinishedAt = t.UpdatedAt.time
	}
	if state == channel.Failed {
		result.Reason = wire.Failure(t.FailReason, t.State)
	}
	return result, nil
}

func (c *Client) callTransfer(ctx context.Context, r request, transfer channel.Transfer) (channel.TransferResult, error) {
	var t transferRecord
	if err := c.call(ctx, r, &t); err != nil {
		return channel.TransferResult{}, err
	}
	err := cmp.Or(
		wire.Expect("out_bill_no", t.Number, transfer.Number),
		wire.ExpectIfGiven("mch_id", t.MerchantID, c.config.MerchantID),
	)
	if err != nil {
		return channel.TransferResult{}, err
	}
	result, err := t.result()
	if err != nil {
		return channel.TransferResult{}, err
	}
	if result.State == channel.AwaitsPayee && t.Package != "" {
		result.Confirmation = &channel.Confirmation{MchID: c.config.MerchantID, AppID: c.payeeApp(transfer.Payee), Package: t.Package}
	}
	return result, nil
}

// payeeApp returns the app that a payee's openid belongs to.
func (c *Client) payeeApp(payee channel.Payee) string { return cmp.Or(payee.AppID, c.config.AppID) }

func (c *Client) checkPayeeApp(payee channel.Payee) error {
	if !c.config.isOwnApp(c.payeeApp(payee)) {
		return fault.BadField("payee.app_id", foreignApp.With())
	}
	return nil
}

// checkPayee refuses a payee to whom this account can send no transfer.
func (c *Client) checkPayee(payee channel.Payee) error {
	switch {
	case c.config.TransferScene == "":
		return fault.Refuse("transfers_unavailable", noTransferScene.With()).On("channel")
	case !openIDPattern.MatchString(payee.Account):
		return fault.BadField("payee.account", notPayeesOpenID.With())
	}
	return nil
}

// CheckTransfer implements channel.Client. Daily and monthly limits are left to WeChat.
func (c *Client) CheckTransfer(transfer channel.Transfer) error {
	if err := c.checkSendable(transfer); err != nil {
		return err
	}
	if err := c.checkPayeeApp(transfer.Payee); err != nil {
		return err
	}
	lacksName := strings.TrimSpace(transfer.Payee.Name) == "" && transfer.Amount >= nameAllowedFrom
	if lacksName && c.config.RequirePayeeName {
		return fault.BadField("payee.name", nameNeededForReceipt.With())
	}
	return nil
}

// checkSendable has the checks that hold for a repeat too. The others are left out
// because the configuration may have changed since WeChat accepted the transfer.
func (c *Client) checkSendable(transfer channel.Transfer) error {
	if err := c.checkPayee(transfer.Payee); err != nil {
		return err
	}
	name := strings.TrimSpace(transfer.Payee.Name)
	if len(name) > maxNameBytes {
		return fault.BadField("payee.name", nameTooLong.With())
	}
	if err := wire.CheckTransferAmount(transfer.Amount, c.config.MaxTransfer); err != nil {
		return err
	}
	if name == "" && transfer.Amount >= nameRequiredFrom {
		return fault.BadField("payee.name", nameNeededFrom.With(reason.Yuan(nameRequiredFrom)))
	}
	return nil
}

// Transfer implements channel.Client. WeChat honours a repeat for three calendar days.
func (c *Client) Transfer(ctx context.Context, transfer channel.Transfer) (channel.TransferResult, error) {
	if err := c.checkSendable(transfer); err != nil {
		return channel.TransferResult{}, wire.Unsendable(reason.Of(err))
	}
	body := transferRequest{
		AppID:   c.payeeApp(transfer.Payee),
		Number:  transfer.Number,
		Scene:   c.config.TransferScene,
		Amount:  transfer.Amount,
		Remark:  cmp.Or(wire.FitCharacters(transfer.Remark, maxTransferRemark), defaultRemark),
		Reports: c.config.TransferReports,
	}
	var serial string
	if transfer.Amount >= nameAllowedFrom {
		var err error
		body.Name, serial, err = c.encryptName(ctx, transfer.Payee.Name)
		if err != nil {
			return channel.TransferResult{}, err
		}
	}
	r := request{path: transfersPath, serial: serial, codes: transferCodes, movesMoney: true}
	if transfer.Consent == "" {
		body.OpenID = transfer.Payee.Account
		body.NotifyURL = c.config.NotifyURL
	} else {
		body.Consent = transfer.Consent
		r.path += "/transfer"
		r.codes = consentTransferCodes
	}
	r.body = body
	return c.callTransfer(ctx, r, transfer)
}

// QueryTransfer implements channel.Client. WeChat looks back 30 days, so NotFound
// proves nothing about an older transfer.
func (c *Client) QueryTransfer(ctx context.Context, transfer channel.Transfer) (channel.TransferResult, error) {
	r := request{path: transferPath(transfer), codes: transferQueryCodes}
	return c.callTransfer(ctx, r, transfer)
}

// CancelTransfer implements channel.TransferCanceller.
func (c *Client) CancelTransfer(ctx context.Context, transfer channel.Transfer) error {
	_, err := c.callTransfer(ctx, request{path: transferPath(transfer) + "/cancel", body: struct{}{}, codes: transferCancelCodes}, transfer)
	return err
}

func transferPath(transfer channel.Transfer) string {
	return transfersPath + "/out-bill-no/" + url.PathEscape(transfer.Number)
}
