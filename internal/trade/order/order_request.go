package order

import (
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// OrderRequest places an order: from a campaign, or with priced lines from the caller's own catalogue.
type OrderRequest struct { //nolint:revive // the API's document has released this name
	Reference     string           `json:"reference" minLength:"1" maxLength:"64" doc:"Your own order number, and the idempotency key." example:"order-20260105-0001"`
	Campaign      string           `json:"campaign,omitempty" maxLength:"32" example:"CP8H3X6K1WM9C4Q0TA7VB5NR2E"`
	Items         []split.Item     `json:"items,omitempty" maxItems:"100" doc:"From the campaign."`
	Priced        *PricedLines     `json:"priced,omitempty" doc:"Instead of a campaign and items. It needs the scope pricing."`
	Buyer         string           `json:"buyer" minLength:"1" maxLength:"64" example:"user-42"`
	Helper        string           `json:"helper,omitempty" maxLength:"32" doc:"The leader who made the sale, if not the supplier."`
	Freight       money.Fen        `json:"freight,omitempty" minimum:"0" maximum:"10000000000" doc:"Goes to the supplier, and earns no commission."`
	Discount      *split.Discount  `json:"discount,omitempty" doc:"The short form of discounts, for one."`
	Discounts     []split.Discount `json:"discounts,omitempty" maxItems:"20" doc:"Coupons and other money off, each with the party that pays for it."`
	Account       string           `json:"account,omitempty" maxLength:"32" doc:"A wallet to pay from now. Without it, the order waits for a payment."`
	AccountAmount money.Fen        `json:"account_amount,omitempty" minimum:"1" maximum:"9007199254740991" doc:"How much account pays; all by default. A smaller part is held, and the order waits for a payment of the rest."`
	Metadata      ledger.Metadata  `json:"metadata,omitempty" maxProperties:"20"`
}

// PricedLines are an order's goods at prices that the caller vouches for. No stock is kept for them.
type PricedLines struct {
	Leader   string       `json:"leader" maxLength:"32" doc:"The supplier."`
	Category string       `json:"category,omitempty" maxLength:"32"`
	Group    string       `json:"group,omitempty" maxLength:"64" doc:"Your own id for the group (团) that the order belongs to. Orders can be listed and cancelled by it." example:"group-8841"`
	Items    []PricedItem `json:"items" minItems:"1" maxItems:"100"`
	DeliveryTerms
}

// PricedItem is one line, with the helper's terms if there is a helper.
type PricedItem struct {
	split.Item
	Price       money.Fen `json:"price" minimum:"1" maximum:"10000000000"`
	SupplyPrice money.Fen `json:"supply_price" minimum:"0" maximum:"10000000000"`
	split.Terms
}

// check refuses a request that is wrong in itself, whatever the database holds.
func (r OrderRequest) check() error {
	var err error
	if r.Priced != nil {
		err = r.checkPricedItems()
	} else {
		err = r.checkCampaignItems()
	}
	if err != nil {
		return err
	}
	if r.Discount != nil && len(r.Discounts) > 0 {
		return fault.BadField("discount", discountTwice.With())
	}
	if r.AccountAmount != 0 && r.Account == "" {
		return fault.RequiredWith("account", "account_amount")
	}
	if err := fault.CheckName("buyer", r.Buyer, rule.MaxOwnerID); err != nil {
		return err
	}
	return r.Metadata.Check()
}

// discounts returns the request's discounts, in whichever form it gave them.
func (r OrderRequest) discounts() []split.Discount {
	if r.Discount != nil {
		return []split.Discount{*r.Discount}
	}
	return r.Discounts
}

func (r OrderRequest) checkCampaignItems() error {
	if r.Campaign == "" {
		return fault.Required("campaign")
	}
	if len(r.Items) == 0 {
		return fault.Required("items")
	}
	return split.CheckItems(r.Items)
}

func (r OrderRequest) checkPricedItems() error {
	if r.Campaign != "" || len(r.Items) > 0 {
		return fault.BadField("priced", pricedAndCampaign.With())
	}
	if r.Priced.Group != "" {
		if err := fault.CheckName("priced.group", r.Priced.Group, MaxGroupLength); err != nil {
			return err
		}
	}
	items := make([]split.Item, len(r.Priced.Items))
	for i, priced := range r.Priced.Items {
		hasTerms := priced.Terms != split.Terms{}
		if hasTerms && r.Helper == "" {
			return fault.BadField("helper", termsNeedHelper.With())
		}
		if err := priced.Check(); err != nil {
			return fault.Within(fmt.Sprintf("priced.items[%d]", i), err)
		}
		items[i] = priced.Item
	}
	return split.CheckItems(items)
}
