package wechat

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

const (
	maxShareDescription     = 80
	defaultShareDescription = "分账"
)

// shareRequest asks for one share. It leaves the rest held, so that a failed share can be tried
// again. Where two fields mean the same, 收付通 uses the second and everyone else the first.
type shareRequest struct {
	shareOrderKey
	receiverApps
	Lines    []shareLine `json:"receivers"`
	Unfreeze *bool       `json:"unfreeze_unsplit,omitempty"`
	Finish   *bool       `json:"finish,omitempty"`
}

type shareLine struct {
	Type            string    `json:"type"`
	Account         string    `json:"account,omitempty"`
	ReceiverAccount string    `json:"receiver_account,omitempty"`
	Name            string    `json:"name,omitempty"`
	ReceiverName    string    `json:"receiver_name,omitempty"`
	Amount          money.Fen `json:"amount"`
	Description     string    `json:"description"`
}

// shareRequest also returns the serial of the key that encrypted the receivers' names, if they have any.
func (c *Client) shareRequest(ctx context.Context, share channel.Share) (body shareRequest, serial string, err error) {
	apps, err := c.config.appsOfShare(share)
	if err != nil {
		return shareRequest{}, "", err
	}
	body = shareRequest{shareOrderKey: shareOrderKeyOf(share.From, share.Number), receiverApps: apps}
	if c.config.Partner {
		body.Finish = new(false)
	} else {
		body.Unfreeze = new(false)
	}
	for _, asked := range share.Lines {
		name, keySerial, err := c.encryptName(ctx, asked.Receiver.Name)
		if err != nil {
			return shareRequest{}, "", err
		}
		serial = cmp.Or(serial, keySerial)
		if keySerial != "" && keySerial != serial {
			// A call names one key, and WeChat would reject the share for a name that it cannot read.
			return shareRequest{}, "", wire.Finding(channel.Throttled, "KEY_CHANGED", keyChanged.With())
		}
		kind, _ := c.config.describeReceiver(asked.Receiver, share.From.SubMerchant)
		line := shareLine{
			Type:        kind,
			Amount:      asked.Amount,
			Description: cmp.Or(wire.FitBytes(share.Description, maxShareDescription), defaultShareDescription),
		}
		if c.config.Partner {
			line.ReceiverAccount = asked.Receiver.Account
			line.ReceiverName = name
		} else {
			line.Account = asked.Receiver.Account
			line.Name = name
		}
		body.Lines = append(body.Lines, line)
	}
	return body, serial, nil
}

// appsOfShare returns the apps that a share names. WeChat takes the openids of only one app in a call.
func (c Config) appsOfShare(share channel.Share) (receiverApps, error) {
	var named receiverApps
	for _, line := range share.Lines {
		if line.Receiver.Type != channel.Person {
			continue
		}
		_, apps := c.describeReceiver(line.Receiver, share.From.SubMerchant)
		if named.AppID != "" && named != apps {
			return receiverApps{}, wire.Unsendable(twoApps.With())
		}
		named = apps
	}
	named.AppID = cmp.Or(named.AppID, c.AppID)
	return named, nil
}

// Share implements channel.Sharer. WeChat sends no callback for a share, so only a query tells how it ended.
func (c *Client) Share(ctx context.Context, share channel.Share) (channel.ShareReport, error) {
	if err := wire.CheckShare(share, c.config.CheckReceiver); err != nil {
		return channel.ShareReport{}, err
	}
	body, serial, err := c.shareRequest(ctx, share)
	if err != nil {
		return channel.ShareReport{}, err
	}
	r := request{path: c.sharingPath("/orders"), body: body, serial: serial, codes: shareCodes, movesMoney: true}
	order, err := c.callShareOrder(ctx, r, body.shareOrderKey)
	if wire.Refused(err) {
		return c.refusedShare(ctx, share, blameMissingName(share, err))
	}
	if err != nil {
		return channel.ShareReport{}, err
	}
	return c.reportOf(order, share)
}

// nameWords are how a refusal may speak of a merchant receiver's name.
var nameWords = []string{"name", "名称", "全称"}

// blameMissingName turns the rejection of a share for want of a merchant's name into a mistake in the set-up, so that
// the share waits for the name. WeChat's pages call the name both optional and required, and give no code for its absence.
func blameMissingName(share channel.Share, err error) error {
	refusal, ok := errors.AsType[*channel.Error](err)
	if !ok || refusal.Outcome != channel.Rejected {
		return err
	}
	aboutName := slices.ContainsFunc(nameWords, func(word string) bool { return strings.Contains(refusal.Message, word) })
	// Among several receivers it may be another's name that is wrong. Each is then sent alone, which tells.
	lacksName := len(share.Lines) == 1 && isNamelessMerchant(share.Lines[0].Receiver)
	if !aboutName || !lacksName {
		return err
	}
	blamed := *refusal
	blamed.Outcome = channel.Misconfigured
	blamed.Finding = needsLegalName.With(reason.Text(refusal.Message))
	return &blamed
}

// refusedShare handles WeChat's refusal of a share. If the payment holds nothing any more, the share came too
// late, unless an earlier call under its number is what emptied the payment. A query tells which.
func (c *Client) refusedShare(ctx context.Context, share channel.Share, refusal error) (channel.ShareReport, error) {
	empty, err := c.holdsNothing(ctx, share.From)
	if err != nil {
		return channel.ShareReport{}, err
	}
	if !empty {
		return channel.ShareReport{}, refusal
	}
	report, err := c.QueryShare(ctx, share)
	if channel.OutcomeOf(err) != channel.NotFound {
		return report, err
	}
	return wire.TooLate(share, refusal), nil
}

// QueryShare implements channel.Sharer.
func (c *Client) QueryShare(ctx context.Context, share channel.Share) (channel.ShareReport, error) {
	order, err := c.queryShareOrder(ctx, shareOrderKeyOf(share.From, share.Number))
	if err != nil {
		return channel.ShareReport{}, err
	}
	return c.reportOf(order, share)
}

// reportOf takes each receiver's result from their own line. The order's state is
// not enough: a finished order may have failed, and it may list the payee too.
func (c *Client) reportOf(order shareOrder, share channel.Share) (channel.ShareReport, error) {
	if len(order.Lines) == 0 && !order.finished() {
		return share.ReportAll(channel.ShareResult{State: channel.Pending}), nil
	}
	var recorded []wire.RecordedLine
	for _, line := range order.Lines {
		result, err := line.result()
		if err != nil {
			return channel.ShareReport{}, err
		}
		recorded = append(recorded, wire.RecordedLine{
			OtherLine: channel.OtherLine{Account: cmp.Or(line.Account, line.ReceiverAccount), Amount: line.Amount, Result: result},
			Names:     line.names,
		})
	}
	report, err := wire.MatchLines(share, recorded)
	payee := cmp.Or(share.From.SubMerchant, c.config.MerchantID)
	report.Others = slices.DeleteFunc(report.Others, func(line channel.OtherLine) bool { return line.Account == payee })
	return report, err
}

func (l shareOrderLine) names(receiver channel.Receiver) wire.Naming {
	isPerson := l.isFor(personReceiver, receiver.Account) || l.isFor(subAppPersonReceiver, receiver.Account)
	isMerchant := l.isFor(merchantReceiver, receiver.Account)
	if receiver.Type == channel.Person && isPerson || receiver.Type == channel.Merchant && isMerchant {
		return wire.NamesThem
	}
	return wire.NamesAnother
}
