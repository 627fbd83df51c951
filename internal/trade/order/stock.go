package order

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

type skuKey struct {
	CampaignID int64
	Code       string
}

// stock is some locked SKUs. Each is saved once, however many orders have taken from it.
type stock struct {
	skus    map[skuKey]*SKU
	changed map[skuKey]bool
}

func lockStock(ctx context.Context, tx *db.Tx, wanted []skuKey) (stock, error) {
	s, codes := stock{map[skuKey]*SKU{}, map[skuKey]bool{}}, map[int64][]string{}
	for _, key := range wanted {
		codes[key.CampaignID] = append(codes[key.CampaignID], key.Code)
	}
	return s, db.EachSharded(ctx, tx, func(sku SKU) error {
		s.skus[skuKey{sku.CampaignID, sku.Code}] = &sku
		return nil
	}, selectSKUs+" WHERE campaign_id = $1 AND code = ANY($2) ORDER BY code FOR UPDATE", codes)
}

// line prices an item, if there is enough of it.
func (s stock) line(campaignID int64, item split.Item) (split.Line, error) {
	switch sku := s.skus[skuKey{campaignID, item.SKU}]; {
	case sku == nil:
		return split.Line{}, fault.Refuse("unknown_sku", "the campaign has no SKU %q", item.SKU).On("sku")
	case sku.Stock < item.Quantity:
		return split.Line{}, fault.Refuse("out_of_stock", "only %d of SKU %q are left", sku.Stock, sku.Code).On("quantity").Short(money.Fen(item.Quantity), money.Fen(sku.Stock))
	default:
		return split.Line{Item: item, Price: sku.Price, SupplyPrice: sku.SupplyPrice}, nil
	}
}

// move takes an order's stock with direction -1, and gives it back with +1.
func (s stock) move(o *Order, direction int64) {
	for _, l := range o.Lines {
		if key := (skuKey{o.CampaignID, l.SKU}); s.skus[key] != nil {
			s.skus[key].Stock += direction * l.Quantity
			s.changed[key] = true
		}
	}
}

// save writes the stock. The database refuses to go below zero.
func (s stock) save(ctx context.Context, tx *db.Tx) error {
	var skus []SKU
	for key := range s.changed {
		skus = append(skus, *s.skus[key])
	}
	return db.ExecSet(ctx, tx, `UPDATE skus SET stock = given.stock FROM {set} WHERE skus.campaign_id = given.campaign_id AND skus.code = given.code`, skus)
}
