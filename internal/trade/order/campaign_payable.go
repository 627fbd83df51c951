package order

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// A campaign's ways to pay are those of trial orders: one item of each SKU, from each kind of seller.
// A trial order is priced and routed by the code that prices and routes a real one.

// Seller is who makes a sale.
type Seller string

// The kinds of seller.
const (
	SupplierSells      Seller = "supplier"
	HelperSells        Seller = "helper"
	InvitedHelperSells Seller = "invited_helper"
)

// trialSeller is a seller of trial orders.
type trialSeller struct {
	kind            Seller
	terms           HelperTerms
	helper, inviter leader.Leader
}

// anyLeader stands for a helper or an inviter who is not known yet. They can receive a share at every channel.
var anyLeader = leader.Leader{
	ID:     -1,
	Number: "any",
	Payout: leader.PayoutDetails{WeChat: &channel.Receiver{}, Alipay: &channel.Receiver{}},
}

// sellersForAll returns the supplier, and the helpers who sell on a campaign's own terms.
func sellersForAll() []trialSeller {
	invited := anyLeader
	invited.Inviter = anyLeader.Number
	return []trialSeller{
		{kind: SupplierSells, terms: HelperTerms{Markup: new(money.Fen(0))}},
		{kind: HelperSells, helper: anyLeader},
		{kind: InvitedHelperSells, helper: invited, inviter: anyLeader},
	}
}

// campaignTrial holds what a campaign's trial orders need.
type campaignTrial struct {
	campaign Campaign // with its SKUs
	supplier leader.Leader
	basis    Basis
	forecast payment.Forecast
}

func (s *Service) newCampaignTrial(ctx context.Context, c Campaign) (campaignTrial, error) {
	now := s.DB.Clock().Now()
	rules, err := loadCommissionRules(ctx, s.DB, c.Application, now)
	if err != nil {
		return campaignTrial{}, err
	}
	supplier, err := leader.ByID(ctx, s.DB, c.LeaderID)
	if err != nil {
		return campaignTrial{}, err
	}
	forecast, err := s.Payments.NewForecast(ctx, s.DB)
	if err != nil {
		return campaignTrial{}, fmt.Errorf("find the ways to pay in campaign %s: %w", c.Number, err)
	}
	return campaignTrial{campaign: c, supplier: supplier, basis: rules.basis(c.Category, now), forecast: forecast}, nil
}

// ways gives each way to pay the first verdict against it. It returns nil if the sellers can sell no SKU.
func (t campaignTrial) ways(sellers ...trialSeller) []WayToPay {
	var all []WayToPay
	for _, seller := range sellers {
		for _, sku := range t.campaign.SKUs {
			terms := seller.terms.forSKU(sku.Code, t.campaign.HelperTerms)
			if terms == nil || sku.Cancellation != "" {
				continue
			}
			ways := t.try(seller, sku, *terms)
			if all == nil {
				all = ways
			}
			for i, way := range ways {
				if all[i].Verdict == CanPay {
					all[i] = way
				}
			}
		}
	}
	return all
}

// whateverIsSold are the verdicts that no SKU is at fault for.
var whateverIsSold = []payment.Verdict{
	CanPay, payment.Disabled, payment.InMaintenance, payment.LacksMethod,
	payment.NotSuppliers, payment.HelperCannotReceive, payment.InviterCannotReceive,
}

// try returns the ways to pay for one item.
func (t campaignTrial) try(seller trialSeller, sku SKU, terms split.Terms) []WayToPay {
	o := Order{
		Leader: t.supplier.Number,
		Basis:  t.basis,
		Lines:  []split.Line{{Item: split.Item{SKU: sku.Code, Quantity: 1}, Price: sku.Price, SupplyPrice: sku.SupplyPrice, Terms: terms}},
	}
	list := newEarners(earner{split.Supplier, t.supplier}, earner{split.Helper, seller.helper}, earner{split.Inviter, seller.inviter})

	var ways []WayToPay
	// One item without a discount is refused for one reason only.
	if refusal := o.divide(list, false); refusal != nil {
		tooLow := func(payment.Merchant, channel.Method, money.Fen, time.Time) payment.Verdict {
			return PlatformShareTooLow
		}
		ways = waysToPay(t.forecast.Candidates(sku.Price+terms.Markup, tooLow), PlatformShareTooLow)
	} else {
		o.Due = o.Total
		ways = waysToPay(candidatesFor(t.forecast, &o, list), CanPay)
	}
	for i, way := range ways {
		if !slices.Contains(whateverIsSold, way.Verdict) {
			ways[i].SKU = sku.Code
			ways[i].SoldBy = seller.kind
		}
	}
	return ways
}

// campaignWithPayable adds the ways to pay to a campaign that has its SKUs.
func (s *Service) campaignWithPayable(ctx context.Context, c Campaign) (Campaign, error) {
	trial, err := s.newCampaignTrial(ctx, c)
	if err != nil {
		return Campaign{}, err
	}
	c.Payable = trial.ways(sellersForAll()...)
	return c, nil
}

// helperWithPayable adds the ways to pay for what one helper sells, with their own receivers and their inviter's.
func (s *Service) helperWithPayable(ctx context.Context, c Campaign, h CampaignHelper) (CampaignHelper, error) {
	trial, err := s.newCampaignTrial(ctx, c)
	if err != nil {
		return CampaignHelper{}, err
	}
	seller := trialSeller{kind: HelperSells, terms: h.Terms}
	seller.helper, err = leader.Find(ctx, s.DB, c.Application, h.Leader)
	if err != nil {
		return CampaignHelper{}, err
	}
	if seller.helper.Inviter != "" {
		seller.kind = InvitedHelperSells
		seller.inviter, err = leader.Find(ctx, s.DB, c.Application, seller.helper.Inviter)
		if err != nil {
			return CampaignHelper{}, err
		}
	}
	h.Payable = trial.ways(seller)
	return h, nil
}
