package order

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

type skuKey struct {
	CampaignID int64
	Code       string
}

// stock (库存) is some locked SKUs. Each is saved once, however many orders have taken from it.
type stock struct {
	skus    map[skuKey]*SKU
	changed map[skuKey]bool
}

func lockStock(ctx context.Context, tx *db.Tx, wanted []skuKey) (stock, error) {
	codes := map[int64][]string{}
	for _, key := range wanted {
		codes[key.CampaignID] = append(codes[key.CampaignID], key.Code)
	}
	s := stock{skus: map[skuKey]*SKU{}, changed: map[skuKey]bool{}}
	err := db.EachSharded(ctx, tx, func(sku SKU) error {
		s.skus[skuKey{sku.CampaignID, sku.Code}] = &sku
		return nil
	}, selectSKUs+" WHERE campaign_id = $1 AND code = ANY($2) ORDER BY code FOR UPDATE", codes)
	if err != nil {
		return stock{}, fmt.Errorf("lock the stock: %w", err)
	}
	return s, nil
}

// priceItem returns an item's order line, if there is enough of it.
func (s stock) priceItem(campaignID int64, item split.Item) (split.Line, error) {
	sku := s.skus[skuKey{campaignID, item.SKU}]
	if sku == nil {
		return split.Line{}, refuseUnknownSKU(item.SKU)
	}
	if sku.Cancellation != "" {
		return split.Line{}, sku.refuseCancelled().On("sku")
	}
	if sku.Stock < item.Quantity {
		return split.Line{}, fault.Refuse("out_of_stock", outOfStock.With(reason.Count(sku.Stock), reason.Quoted(sku.Code))).
			On("quantity").Short(money.Fen(item.Quantity), money.Fen(sku.Stock))
	}
	return split.Line{Item: item, Price: sku.Price, SupplyPrice: sku.SupplyPrice}, nil
}

func refuseUnknownSKU(code string) error {
	return fault.Refuse("unknown_sku", unknownSKU.With(reason.Quoted(code))).On("sku")
}

func (sku SKU) refuseCancelled() *fault.Error {
	return fault.Refuse("sku_cancelled", skuCancelled.With(reason.Quoted(sku.Code))).About(sku.Cancellation)
}

func (s stock) take(o *Order) {
	for _, line := range o.Lines {
		s.add(skuKey{o.CampaignID, line.SKU}, -line.Quantity)
	}
}

// add changes a SKU's stock. The lines of an order without a campaign have none.
func (s stock) add(key skuKey, quantity int64) {
	if sku := s.skus[key]; sku != nil {
		sku.Stock += quantity
		s.changed[key] = true
	}
}

// save writes the stock. The database refuses to go below zero.
func (s stock) save(ctx context.Context, tx *db.Tx) error {
	var skus []SKU
	for key := range s.changed {
		skus = append(skus, *s.skus[key])
	}
	err := db.ExecSet(ctx, tx, `UPDATE skus SET stock = given.stock FROM {set}
		WHERE skus.campaign_id = given.campaign_id AND skus.code = given.code`, skus)
	if err != nil {
		return fmt.Errorf("save the stock: %w", err)
	}
	return nil
}

// giveStockBack returns the stock that an order took from its campaign.
func giveStockBack(ctx context.Context, tx *db.Tx, o *Order) error {
	if o.CampaignID == 0 {
		return nil
	}
	keys := make([]skuKey, len(o.Lines))
	for i, line := range o.Lines {
		keys[i] = skuKey{o.CampaignID, line.SKU}
	}
	locked, err := lockStock(ctx, tx, keys)
	if err != nil {
		return err
	}
	for i, line := range o.Lines {
		locked.add(keys[i], line.Quantity)
	}
	return locked.save(ctx, tx)
}
