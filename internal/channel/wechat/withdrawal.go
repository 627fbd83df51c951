package wechat

import (
	"cmp"
	"context"
	"errors"
	"net/url"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

const (
	withdrawalsPath     = "/v3/ecommerce/fund/withdraw"
	maxWithdrawalRemark = 56
)

var withdrawalStates = map[string]channel.State{
	"INIT":           channel.Unaccepted,
	"CREATE_SUCCESS": channel.Pending,
	"SUCCESS":        channel.Succeeded,
	"FAIL":           channel.Failed,
	"CLOSE":          channel.Closed,
	"REFUND":         channel.Returned,
}

var _ channel.Withdrawer = (*Client)(nil)

// WithdrawsForSubMerchants implements channel.Withdrawer. An ordinary service provider's sub-merchants withdraw by themselves.
func (c *Client) WithdrawsForSubMerchants() bool { return c.config.Partner }

// QuerySubMerchantBalance implements channel.Withdrawer.
func (c *Client) QuerySubMerchantBalance(ctx context.Context, subMerchant string) (channel.Balance, error) {
	if err := c.checkSubMerchant(subMerchant); err != nil {
		return channel.Balance{}, err
	}
	var balance struct {
		SubMerchant string     `json:"sub_mchid"`
		Available   *money.Fen `json:"available_amount"`
		Pending     money.Fen  `json:"pending_amount"`
	}
	r := request{path: "/v3/ecommerce/fund/balance/" + url.PathEscape(subMerchant), codes: subMerchantBalanceCodes}
	if err := c.call(ctx, r, &balance); err != nil {
		return channel.Balance{}, err
	}
	if err := wire.Expect("sub_mchid", balance.SubMerchant, subMerchant); err != nil {
		return channel.Balance{}, err
	}
	if balance.Available == nil {
		return channel.Balance{}, wire.Lacks("available_amount")
	}
	return channel.Balance{Available: *balance.Available, Pending: balance.Pending}, nil
}

type withdrawalRequest struct {
	SubMerchant string    `json:"sub_mchid"`
	Number      string    `json:"out_request_no"`
	Amount      money.Fen `json:"amount"`
	Remark      string    `json:"remark,omitempty"`
	NotifyURL   string    `json:"notify_url"`
}

// withdrawalRecord is WeChat's record of a withdrawal (二级商户预约提现), from a reply or a callback.
type withdrawalRecord struct {
	PartnerID     string    `json:"sp_mchid"`
	SubMerchant   string    `json:"sub_mchid"`
	Number        string    `json:"out_request_no"`
	ChannelNumber string    `json:"withdraw_id"`
	Status        string    `json:"status"`
	Amount        money.Fen `json:"amount"`
	CreatedAt     timestamp `json:"create_time"`
	UpdatedAt     timestamp `json:"update_time"`
	Reason        string    `json:"reason"`
	Bank          string    `json:"account_bank"`
	BankAccount   string    `json:"account_number"`
}

func (w withdrawalRecord) expect(asked channel.Withdrawal) error {
	return cmp.Or(wire.Expect("out_request_no", w.Number, asked.Number), wire.Expect("sub_mchid", w.SubMerchant, asked.SubMerchant))
}

// withdrawalResult reads the record of a query or a callback.
func (c *Client) withdrawalResult(w withdrawalRecord) (channel.WithdrawalResult, error) {
	if err := wire.Expect("sp_mchid", w.PartnerID, c.config.MerchantID); err != nil {
		return channel.WithdrawalResult{}, err
	}
	state, known := withdrawalStates[w.Status]
	if !known || w.Number == "" {
		return channel.WithdrawalResult{}, wire.UnknownValue("status", w.Status)
	}
	// The time says whether the number may be sent again.
	if w.Amount <= 0 || w.CreatedAt.time.IsZero() {
		return channel.WithdrawalResult{}, wire.Lacks("amount", "create_time")
	}
	return channel.WithdrawalResult{
		Number: w.Number, SubMerchant: w.SubMerchant, State: state, ChannelNumber: w.ChannelNumber, Amount: w.Amount,
		CreatedAt: w.CreatedAt.time, UpdatedAt: w.UpdatedAt.time,
		Reason: wire.Clean(w.Reason), Bank: wire.Clean(w.Bank), BankAccount: wire.Clean(w.BankAccount),
	}, nil
}

// Withdraw implements channel.Withdrawer.
func (c *Client) Withdraw(ctx context.Context, withdrawal channel.Withdrawal) (channel.WithdrawalResult, error) {
	if err := c.checkSubMerchant(withdrawal.SubMerchant); err != nil {
		return channel.WithdrawalResult{}, err
	}
	body := withdrawalRequest{
		SubMerchant: withdrawal.SubMerchant,
		Number:      withdrawal.Number,
		Amount:      withdrawal.Amount,
		Remark:      wire.FitCharacters(withdrawal.Remark, maxWithdrawalRemark),
		NotifyURL:   c.config.NotifyURL,
	}
	var w withdrawalRecord
	if err := c.call(ctx, request{path: withdrawalsPath, body: body, codes: withdrawalCodes, movesMoney: true}, &w); err != nil {
		return channel.WithdrawalResult{}, withBar(err)
	}
	if err := w.expect(withdrawal); err != nil {
		return channel.WithdrawalResult{}, err
	}
	return channel.WithdrawalResult{Number: w.Number, SubMerchant: w.SubMerchant, State: channel.Pending, ChannelNumber: w.ChannelNumber}, nil
}

// QueryWithdrawal implements channel.Withdrawer.
func (c *Client) QueryWithdrawal(ctx context.Context, withdrawal channel.Withdrawal) (channel.WithdrawalResult, error) {
	r := request{
		path:  withdrawalsPath + "/out-request-no/" + url.PathEscape(withdrawal.Number),
		query: url.Values{"sub_mchid": {withdrawal.SubMerchant}},
		codes: withdrawalQueryCodes,
	}
	var w withdrawalRecord
	if err := c.call(ctx, r, &w); err != nil {
		return channel.WithdrawalResult{}, withBar(err)
	}
	if err := w.expect(withdrawal); err != nil {
		return channel.WithdrawalResult{}, err
	}
	return c.withdrawalResult(w)
}

// withBar joins to a refusal the bar that its code stands for, if any.
func withBar(err error) error {
	refusal, ok := errors.AsType[*channel.Error](err)
	if !ok {
		return err
	}
	bar, barred := withdrawalBars[refusal.Code]
	if !barred {
		return err
	}
	return &channel.BarError{Bar: bar, Refusal: refusal}
}

func (c *Client) withdrawalCallback(resource []byte) (channel.Callback, error) {
	var w withdrawalRecord
	if err := decodeCallback(resource, &w); err != nil {
		return channel.Callback{}, err
	}
	if w.SubMerchant == "" { // the platform's own withdrawal has the same event
		return channel.Callback{}, nil
	}
	result, err := c.withdrawalResult(w)
	if err != nil {
		return channel.Callback{}, err
	}
	return channel.Callback{Withdrawal: &result}, nil
}
