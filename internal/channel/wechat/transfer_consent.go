package wechat

import (
	"cmp"
	"context"
	"net/url"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

const (
	consentsPath = "/v3/fund-app/mch-transfer/user-confirm-authorization"

	maxDisplayName     = 32
	defaultDisplayName = "钱包"
)

var (
	_ channel.Consenter = (*Client)(nil)

	consentStates = map[string]channel.State{
		"WAIT_USER_CONFIRM": channel.AwaitsPayee,
		"TAKING_EFFECT":     channel.Succeeded,
		"CLOSED":            channel.Closed,
	}
	// Any other close_reason is WeChat's own doing.
	consentEndings = map[string]channel.ConsentEnding{
		"CLOSE_VIA_MCH_API":        channel.ConsentClosedByMerchant,
		"USER_CLOSE":               channel.ConsentClosedByPayee,
		"USER_OVERDUE_UNCONFIRMED": channel.ConsentLapsed,
	}
)

type consentRequest struct {
	Number      string `json:"out_authorization_no"`
	AppID       string `json:"appid"`
	OpenID      string `json:"openid"`
	Scene       string `json:"transfer_scene_id"`
	DisplayName string `json:"user_display_name"`
	NotifyURL   string `json:"authorization_notify_url"`
}

// consentRecord is WeChat's record of a standing consent (免确认收款授权), from a reply or a callback.
type consentRecord struct {
	Number        string    `json:"out_authorization_no"`
	ChannelNumber string    `json:"authorization_id"`
	AppID         string    `json:"appid"`
	OpenID        string    `json:"openid"`
	State         string    `json:"state"`
	Package       string    `json:"package_info"`
	CreatedAt     timestamp `json:"create_time"`
	GivenAt       timestamp `json:"authorize_time"`
	Close         struct {
		At     timestamp `json:"close_time"`
		Reason string    `json:"close_reason"`
	} `json:"close_info"`
}

func (r consentRecord) result() (channel.ConsentResult, error) {
	state, known := consentStates[r.State]
	if !known || r.Number == "" {
		return channel.ConsentResult{}, wire.UnknownValue("state", r.State)
	}
	// A transfer names only the consent, so one that is in force is of no use unless we know whom it pays.
	if state == channel.Succeeded && (r.OpenID == "" || r.AppID == "") {
		return channel.ConsentResult{}, wire.Lacks("appid", "openid")
	}
	result := channel.ConsentResult{
		Number:        r.Number,
		State:         state,
		ChannelNumber: r.ChannelNumber,
		AppID:         r.AppID,
		OpenID:        r.OpenID,
		CreatedAt:     r.CreatedAt.time,
		GivenAt:       r.GivenAt.time,
	}
	if state == channel.Closed {
		result.ClosedAt = r.Close.At.time
		result.Ending = cmp.Or(consentEndings[r.Close.Reason], channel.ConsentClosedByChannel)
		result.Reason = wire.Failure(r.Close.Reason, "")
	}
	return result, nil
}

func (c *Client) callConsent(ctx context.Context, r request, consent channel.Consent) (channel.ConsentResult, error) {
	var record consentRecord
	if err := c.call(ctx, r, &record); err != nil {
		return channel.ConsentResult{}, err
	}
	if err := wire.Expect("out_authorization_no", record.Number, consent.Number); err != nil {
		return channel.ConsentResult{}, err
	}
	result, err := record.result()
	if err != nil {
		return channel.ConsentResult{}, err
	}
	if result.State == channel.AwaitsPayee && record.Package != "" {
		result.Confirmation = &channel.Confirmation{MchID: c.config.MerchantID, AppID: consent.AppID, Package: record.Package}
	}
	return result, nil
}

// ConsentScope implements channel.Consenter.
func (c *Client) ConsentScope(payee channel.Payee) (channel.ConsentScope, error) {
	if err := c.checkPayee(payee); err != nil {
		return channel.ConsentScope{}, err
	}
	if err := c.checkPayeeApp(payee); err != nil {
		return channel.ConsentScope{}, err
	}
	return channel.ConsentScope{AppID: c.payeeApp(payee), OpenID: payee.Account, Scene: c.config.TransferScene}, nil
}

// RequestConsent implements channel.Consenter. The payee has 24 hours to agree.
func (c *Client) RequestConsent(ctx context.Context, consent channel.Consent) (channel.ConsentResult, error) {
	body := consentRequest{
		Number:      consent.Number,
		AppID:       consent.AppID,
		OpenID:      consent.OpenID,
		Scene:       consent.Scene,
		DisplayName: cmp.Or(wire.FitCharacters(consent.DisplayName, maxDisplayName), defaultDisplayName),
		NotifyURL:   c.config.NotifyURL,
	}
	return c.callConsent(ctx, request{path: consentsPath, body: body, codes: consentCodes, opensRecord: true}, consent)
}

// QueryConsent implements channel.Consenter. WeChat forgets after 30 days one that was never given.
func (c *Client) QueryConsent(ctx context.Context, consent channel.Consent) (channel.ConsentResult, error) {
	return c.callConsent(ctx, request{path: consentPath(consent), codes: consentQueryCodes}, consent)
}

// CloseConsent implements channel.Consenter.
func (c *Client) CloseConsent(ctx context.Context, consent channel.Consent) (channel.ConsentResult, error) {
	return c.callConsent(ctx, request{path: consentPath(consent) + "/close", body: struct{}{}, codes: consentCloseCodes}, consent)
}

func consentPath(consent channel.Consent) string {
	return consentsPath + "/out-authorization-no/" + url.PathEscape(consent.Number)
}

// consentCallback reads a callback that names no merchant. Only this merchant's APIv3 key has decrypted it.
func consentCallback(resource []byte) (channel.Callback, error) {
	var record consentRecord
	if err := decodeCallback(resource, &record); err != nil {
		return channel.Callback{}, err
	}
	result, err := record.result()
	if err != nil {
		return channel.Callback{}, err
	}
	return channel.Callback{Consent: &result}, nil
}
