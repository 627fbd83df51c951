package demo

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/union"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// affiliates is the rebate side.
type affiliates struct {
	ordered  [days][]rebate.Updates
	promoter string // the number of the last one added
}

var (
	promoters = []string{"省钱日记", "好物种草机", "宝妈优选"}
	goods     = []string{"保温杯 500ml", "儿童绘本 全 10 册", "无线鼠标", "抽纸 24 包", "坚果礼盒", "羊毛围巾", "电动牙刷"}
)

func (s *story) enrolPromoters() {
	addRule(s, rebate.Rule{RateBP: 7000})
	for i, name := range promoters {
		id := strconv.Itoa(9001 + i)
		s.promoter = recordOf(s.Rebates.AddPromoter(s.ctx, s.caller, rebate.PromoterRequest{
			Reference: "promoter-" + id, Name: name, Tags: []rebate.Tag{{Kind: "relation", Value: id}, {Kind: "sub_union", Value: id}},
		}))(s).Number
	}
}

// promote places today's orders and settles those of a week ago. The networks know of each, and a reseller pushes it.
func (s *story) promote() {
	now := s.Sandbox.Now().Truncate(time.Second)
	for _, via := range []network.Name{network.Taobao, network.JD} {
		id := fmt.Sprint(3_100_000_000_000 + s.random.Int64N(1e11))
		price := s.between(29_00, 260_00)
		tag := strconv.Itoa(9001 + s.random.IntN(len(promoters)))
		if s.today%11 == 7 {
			tag = "9999" // nobody's
		}
		tags := network.PromoterTags{Relation: tag}
		if via == network.JD {
			tags = network.PromoterTags{SubUnion: tag}
		}
		row := network.OrderRow{
			RowID: id, OrderNo: id, Title: pick(s, goods), Tags: tags, OrderedAt: now, ModifiedAt: now,
			Facts: network.Facts{State: network.Paid, Price: price, Estimate: money.Rate(800).Of(price, money.Down)},
		}
		s.ordered[s.today] = append(s.ordered[s.today], rebate.Updates{Network: via, Orders: []network.OrderRow{row}})
	}
	updates := slices.Clone(s.ordered[s.today])
	if s.today >= 7 {
		for _, u := range s.ordered[s.today-7] {
			row := &u.Orders[0]
			row.ModifiedAt = now
			if s.random.IntN(10) == 0 {
				row.State = network.Void
			} else {
				row.State = network.Settled
				row.SettledAt = now
				row.Commission = row.Estimate
			}
			if u.Network == network.Taobao { // JD reports its commission net
				row.ServiceFee = money.Rate(1000).Of(row.Commission, money.Down)
			}
			updates = append(updates, u)
		}
	}
	for _, u := range updates {
		s.check(s.Sandbox.Affiliates.PutRows(s.ctx, u.Network, union.AffiliateNews{Orders: u.Orders}))
		s.check(errorOf(s.Rebates.Push(s.ctx, s.caller, u)))
	}
}
