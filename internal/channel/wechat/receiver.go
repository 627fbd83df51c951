package wechat

import (
	"cmp"
	"context"
	"strings"

	"github.com/wechatpay-apiv3/wechatpay-go/utils"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

// WeChat's types of receiver.
const (
	merchantReceiver     = "MERCHANT_ID"
	personReceiver       = "PERSONAL_OPENID"
	subAppPersonReceiver = "PERSONAL_SUB_OPENID"
)

// receiverApps names the app that a call's personal receivers have their openids from.
type receiverApps struct {
	AppID    string `json:"appid"`
	SubAppID string `json:"sub_appid,omitempty"`
}

type receiverRequest struct {
	receiverApps
	SubMerchant string `json:"sub_mchid,omitempty"`
	Type        string `json:"type"`
	Account     string `json:"account"`
	Name        string `json:"name,omitempty"`
	Relation    string `json:"relation_type,omitempty"`
}

// describeReceiver returns a receiver's type in WeChat's words, and the apps that a call about them must name.
func (c Config) describeReceiver(receiver channel.Receiver, subMerchant string) (string, receiverApps) {
	switch {
	case receiver.Type == channel.Merchant:
		return merchantReceiver, receiverApps{AppID: c.AppID}
	case c.ServiceProvider && c.isSubApp(receiver.AppID, subMerchant):
		return subAppPersonReceiver, receiverApps{AppID: c.AppID, SubAppID: receiver.AppID}
	}
	return personReceiver, receiverApps{AppID: cmp.Or(receiver.AppID, c.AppID)}
}

// receiverRequest names a receiver on the payee's list. A service provider
// has a list for each sub-merchant, while a 收付通 platform's serves them all.
func (c Config) receiverRequest(receiver channel.Receiver, subMerchant string) receiverRequest {
	body := receiverRequest{Account: receiver.Account}
	body.Type, body.receiverApps = c.describeReceiver(receiver, subMerchant)
	if c.ServiceProvider {
		body.SubMerchant = subMerchant
	}
	return body
}

// CheckReceiver says why WeChat would refuse a receiver, as a *fault.Error that names the field.
func (c Config) CheckReceiver(receiver channel.Receiver) error {
	name := strings.TrimSpace(receiver.Name)
	isMerchant := receiver.Type == channel.Merchant
	switch {
	case !isMerchant && receiver.Type != channel.Person:
		return fault.NotOneOf("type", channel.Merchant, channel.Person)
	case isMerchant && !merchantIDPattern.MatchString(receiver.Account):
		return fault.BadField("account", notMerchantNumber.With())
	case !openIDPattern.MatchString(receiver.Account):
		return fault.BadField("account", notOpenID.With())
	case len(name) > maxNameBytes:
		return fault.BadField("name", nameTooLong.With())
	case isMerchant && name == "" && !c.needsNoAdding(receiver):
		return fault.BadField("name", legalNameMissing.With())
	}
	return nil
}

// needsNoAdding reports whether WeChat accepts a receiver without AddReceiver. That is so for a direct merchant
// itself, and for a 收付通 platform and its sub-merchants. A service provider must add even itself.
func (c Config) needsNoAdding(receiver channel.Receiver) bool {
	if receiver.Type != channel.Merchant || c.ServiceProvider {
		return false
	}
	// A merchant without a name cannot be added, so it can only be meant as a sub-merchant.
	isSubMerchant := c.Partner && (receiver.SubMerchant || isNamelessMerchant(receiver))
	return receiver.Account == c.MerchantID || isSubMerchant
}

func isNamelessMerchant(receiver channel.Receiver) bool {
	return receiver.Type == channel.Merchant && strings.TrimSpace(receiver.Name) == ""
}

// NeedsAdding implements channel.Sharer.
func (c *Client) NeedsAdding(receiver channel.Receiver) bool {
	return !c.config.needsNoAdding(receiver)
}

// AddReceiver implements channel.Sharer.
func (c *Client) AddReceiver(ctx context.Context, from channel.SharedPayment, receiver channel.Receiver) error {
	if err := c.checkSubMerchant(from.SubMerchant); err != nil {
		return err
	}
	if err := c.config.CheckReceiver(receiver); err != nil {
		return wire.BadReceiver(err)
	}
	if c.config.needsNoAdding(receiver) {
		return nil
	}
	body := c.config.receiverRequest(receiver, from.SubMerchant)
	body.Relation = "DISTRIBUTOR"
	if receiver.Account == c.config.MerchantID {
		body.Relation = "SERVICE_PROVIDER"
	}
	name, serial, err := c.nameForAdding(ctx, receiver)
	if err != nil {
		return err
	}
	body.Name = name
	var added receiverRequest
	r := request{path: c.sharingPath("/receivers/add"), body: body, serial: serial, codes: addReceiverCodes, addsReceiver: true}
	if err := c.call(ctx, r, &added); err != nil {
		return err
	}
	return cmp.Or(wire.Expect("type", added.Type, body.Type), wire.Expect("account", added.Account, body.Account))
}

// nameForAdding returns a receiver's name as AddReceiver sends it, and the serial of the key if it is encrypted.
func (c *Client) nameForAdding(ctx context.Context, receiver channel.Receiver) (name, serial string, err error) {
	if !c.config.Partner {
		return c.encryptName(ctx, receiver.Name)
	}
	// 收付通's field is too short for ciphertext. So a person's name is left to the share, which checks it too.
	if receiver.Type == channel.Person {
		return "", "", nil
	}
	return strings.TrimSpace(receiver.Name), "", nil
}

// RemoveReceiver implements channel.Sharer.
func (c *Client) RemoveReceiver(ctx context.Context, from channel.SharedPayment, receiver channel.Receiver) error {
	if err := c.checkSubMerchant(from.SubMerchant); err != nil {
		return err
	}
	if c.config.needsNoAdding(receiver) {
		return nil
	}
	body := c.config.receiverRequest(receiver, from.SubMerchant)
	return c.call(ctx, request{path: c.sharingPath("/receivers/delete"), body: body, codes: removeReceiverCodes}, nil)
}

// encryptName encrypts a person's or merchant's name for WeChat, and also returns
// the serial of the key that it used. An empty name stays empty.
func (c *Client) encryptName(ctx context.Context, name string) (ciphertext, serial string, err error) {
	name = strings.TrimSpace(name)
	if name == "" {
		return "", "", nil
	}
	key, err := c.keys.current(ctx)
	if err != nil {
		return "", "", err
	}
	ciphertext, err = utils.EncryptOAEPWithPublicKey(name, key.key)
	if err != nil {
		return "", "", wire.WithDetail(wire.Unsendable(cannotEncrypt.With()), err)
	}
	return ciphertext, key.serial, nil
}
