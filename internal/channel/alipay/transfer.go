package alipay

import (
	"cmp"
	"context"
	"regexp"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

const (
	byUserID = "ALIPAY_USER_ID"
	byLogin  = "ALIPAY_LOGON_ID"
	byOpenID = "ALIPAY_OPEN_ID"

	maxTitle     = 128
	maxRemark    = 200
	defaultTitle = "提现"
)

var (
	loginPattern  = regexp.MustCompile(`^([^@\s]+@[^@\s]+|([0-9]{1,4}-)?[0-9]{6,13})$`)
	openIDPattern = regexp.MustCompile(`^[0-9A-Za-z_-]{20,128}$`)

	transferStates = map[string]channel.State{
		"":         channel.Pending, // accepted, with no status given
		"WAIT_PAY": channel.Pending,
		"DEALING":  channel.Pending,
		"SUCCESS":  channel.Succeeded,
		"FAIL":     channel.Failed,
		"CLOSED":   channel.Failed,
		"REFUND":   channel.Failed, // the money came back (退票)
	}
)

type transferKey struct {
	Number  string `json:"out_biz_no"`
	Product string `json:"product_code"`
	Scene   string `json:"biz_scene"`
}

func transferKeyOf(transfer channel.Transfer) transferKey {
	return transferKey{Number: transfer.Number, Product: "TRANS_ACCOUNT_NO_PWD", Scene: "DIRECT_TRANSFER"}
}

type transferRequest struct {
	transferKey
	Amount    yuan     `json:"trans_amount"`
	Title     string   `json:"order_title"`
	Remark    string   `json:"remark"`
	Payee     payee    `json:"payee_info"`
	SceneName string   `json:"transfer_scene_name,omitempty"`
	Reports   []Report `json:"transfer_scene_report_infos,omitempty"`
}

type payee struct {
	Identity string `json:"identity"`
	Type     string `json:"identity_type"`
	Name     string `json:"name,omitempty"`
}

func payeeOf(to channel.Payee) payee {
	return payee{Identity: to.Account, Type: identityType(to.Account), Name: strings.TrimSpace(to.Name)}
}

// identityType works out the kind of an account from its form. It returns "" if the form fits no kind.
func identityType(account string) string {
	switch {
	case userIDPattern.MatchString(account):
		return byUserID
	case loginPattern.MatchString(account):
		return byLogin
	case openIDPattern.MatchString(account):
		return byOpenID
	default:
		return ""
	}
}

// CheckTransfer implements channel.Client. Daily and monthly limits are left to Alipay.
func (c *Client) CheckTransfer(transfer channel.Transfer) error {
	to := payeeOf(transfer.Payee)
	switch {
	case !c.keys.certificateMode():
		return fault.Refuse("transfers_unavailable", transfersNeedCertificates.With()).On("channel")
	case to.Type == "":
		return fault.BadField("payee.account", notAnAccount.With())
	case to.Type == byLogin && to.Name == "":
		return fault.BadField("payee.name", loginNeedsName.With())
	}
	return wire.CheckTransferAmount(transfer.Amount, c.config.MaxTransfer)
}

// Transfer implements channel.Client.
func (c *Client) Transfer(ctx context.Context, transfer channel.Transfer) (channel.TransferResult, error) {
	if err := c.CheckTransfer(transfer); err != nil {
		return channel.TransferResult{}, wire.Unsendable(reason.Of(err))
	}
	content := transferRequest{
		transferKey: transferKeyOf(transfer),
		Amount:      yuan(transfer.Amount),
		Title:       cmp.Or(fitText(transfer.Remark, maxTitle), defaultTitle),
		Remark:      cmp.Or(fitText(transfer.Remark, maxRemark), defaultTitle),
		Payee:       payeeOf(transfer.Payee),
		SceneName:   c.config.TransferScene,
		Reports:     c.config.TransferReports,
	}
	r := request{method: "alipay.fund.trans.uni.transfer", content: content, codes: transferCodes, movesMoney: true}
	return c.callTransfer(ctx, r, transfer.Number)
}

// QueryTransfer implements channel.Client.
func (c *Client) QueryTransfer(ctx context.Context, transfer channel.Transfer) (channel.TransferResult, error) {
	r := request{method: "alipay.fund.trans.common.query", content: transferKeyOf(transfer), codes: transferQueryCodes}
	return c.callTransfer(ctx, r, transfer.Number)
}

func (c *Client) callTransfer(ctx context.Context, r request, number string) (channel.TransferResult, error) {
	var answer struct {
		Number        string    `json:"out_biz_no"`
		ChannelNumber string    `json:"order_id"`
		Status        string    `json:"status"`
		Amount        yuan      `json:"trans_amount"`
		SentAt        timestamp `json:"trans_date"` // in a transfer's reply
		PaidAt        timestamp `json:"pay_date"`   // in a query's reply
		ErrorCode     string    `json:"error_code"`
		FailReason    string    `json:"fail_reason"`
	}
	if err := c.call(ctx, r, &answer); err != nil {
		return channel.TransferResult{}, err
	}
	if err := wire.Expect("out_biz_no", answer.Number, number); err != nil {
		return channel.TransferResult{}, err
	}
	state, known := transferStates[answer.Status]
	if !known {
		return channel.TransferResult{}, wire.UnknownValue("status", answer.Status)
	}
	result := channel.TransferResult{Number: number, State: state, ChannelNumber: answer.ChannelNumber, Amount: money.Fen(answer.Amount)}
	if state != channel.Pending {
		result.FinishedAt = cmp.Or(answer.PaidAt, answer.SentAt).time
	}
	if state == channel.Failed {
		result.Reason = wire.Failure(answer.ErrorCode+" "+answer.FailReason, answer.Status)
	}
	return result, nil
}
