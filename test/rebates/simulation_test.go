package rebates_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/union"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

var simulatedOrders = flag.Int("rebate-orders", 200, "how many orders TestLossyRepeatedShuffledUpdatesEndExactlyRight makes")

// feed is what a network has to say about a day: every update, and the last of each.
type feed struct {
	updates []rebate.Updates
	truth   union.AffiliateNews
	owed    money.Fen
}

// live plays one order from payment on, and returns the commission that it ends with.
func (f *feed) live(random *rand.Rand, via network.Name, id int, promoter string, start time.Time) money.Fen {
	at := start.Add(time.Duration(random.IntN(20*3600)) * time.Second)
	fee := money.Fen(10 + random.IntN(5000))
	row := network.OrderRow{
		RowID: fmt.Sprint(1_000_000_000 + id), OrderNo: fmt.Sprint(2_000_000_000 + id/3), Item: fmt.Sprint(100 + id%2), OrderedAt: at,
		Facts: network.Facts{Price: fee * 20, Estimate: fee}, Tags: network.PromoterTags{SubUnion: promoter},
	}
	if via == network.Taobao {
		row.Tags = network.PromoterTags{Relation: promoter}
	}
	next := func() time.Time {
		at = at.Add(time.Duration(1+random.IntN(1800)) * time.Second)
		return at
	}
	become := func(state network.State, commission money.Fen) {
		row.State = state
		row.Commission = commission
		row.ModifiedAt = next()
		row.SettledAt = (time.Time{})
		if state == network.Settled {
			row.SettledAt = start
		}
		if via == network.Taobao {
			row.ServiceFee = commission / 10
		}
		f.updates = append(f.updates, rebate.Updates{Network: via, Orders: []network.OrderRow{row}})
	}
	var claimed money.Fen
	become(network.Paid, 0)
	switch fate := random.IntN(100); {
	case fate < 10:
	case fate < 20:
		become(network.Void, 0)
	default:
		become(network.Completed, 0)
		become(network.Settled, fee)
		switch {
		case fate < 25:
			become(network.Void, 0)
		case fate < 35:
			become(network.Settled, fee/2)
		case fate < 45 && via == network.Taobao:
			claimed = fee / 3
			opened := network.ClaimRow{ClaimID: row.RowID, RowID: row.RowID, Amount: claimed, ModifiedAt: next()}
			upheld := network.ClaimRow{ClaimID: row.RowID, RowID: row.RowID, Amount: claimed, ModifiedAt: next(), Upheld: true}
			f.updates = append(
				f.updates,
				rebate.Updates{Network: via, Claims: []network.ClaimRow{opened}},
				rebate.Updates{Network: via, Claims: []network.ClaimRow{upheld}},
			)
			f.truth.Claims = append(f.truth.Claims, upheld)
		}
	}
	f.truth.Orders = append(f.truth.Orders, row)
	f.owed += row.Commission - row.ServiceFee - claimed
	return row.Commission - row.ServiceFee - claimed
}

// mangled loses 5% of the updates, repeats 20%, and shuffles them all.
func (f *feed) mangled(random *rand.Rand) (sent []rebate.Updates) {
	for _, update := range f.updates {
		if luck := random.IntN(100); luck >= 80 {
			sent = append(sent, update, update)
		} else if luck >= 5 {
			sent = append(sent, update)
		}
	}
	random.Shuffle(len(sent), func(i, j int) { sent[i], sent[j] = sent[j], sent[i] })
	return sent
}

func (f *feed) play(s *harness.Service, random *rand.Rand, via network.Name) {
	for orders := range slices.Chunk(f.truth.Orders, 1000) {
		networkLearns(s, via, union.AffiliateNews{Orders: orders})
	}
	for claims := range slices.Chunk(f.truth.Claims, 1000) {
		networkLearns(s, via, union.AffiliateNews{Claims: claims})
	}
	sent := f.mangled(random)
	for updates := range slices.Chunk(sent, min(500, len(sent)/10+1)) {
		push := rebate.Updates{Network: via}
		for _, update := range updates {
			push.Orders = append(push.Orders, update.Orders...)
			push.Claims = append(push.Claims, update.Claims...)
		}
		s.PushUpdates(push)
	}
	s.T.Logf("%s: %d orders, %d updates, %d delivered", via, len(f.truth.Orders), len(f.updates), len(sent))
}

func TestLossyRepeatedShuffledUpdatesEndExactlyRight(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		random := rand.New(rand.NewPCG(7, 28))
		shares := map[network.Name]money.Fen{network.Taobao: 7000, network.JD: 6150}
		feeds := map[network.Name]*feed{}
		for _, via := range network.Names {
			s.AddRebateRule(rebate.Rule{Network: via, RateBP: money.Rate(shares[via])})
			feeds[via] = &feed{}
		}
		promoters := make([]rebate.Promoter, 5+*simulatedOrders/200)
		for i := range promoters {
			promoters[i] = s.AddPromoter(fmt.Sprint(i + 1))
		}
		nextDayAt(s, 2*time.Hour)
		yesterday := clock.StartOfDay(s.Sandbox.Now()).Add(-harness.Day)
		want := make([]money.Fen, len(promoters)+1) // the last is nobody's
		for id := range *simulatedOrders {
			via := network.Names[random.IntN(2)]
			who := random.IntN(len(want))
			want[who] += feeds[via].live(random, via, id, fmt.Sprint(who+1), yesterday) * shares[via] / 10000
		}
		for _, via := range network.Names {
			feeds[via].play(s, random, via)
		}
		wrong := 0
		for i, p := range promoters {
			if s.PromoterEarnings(p).Settled != want[i] {
				wrong++
			}
		}
		require.Positive(t, wrong, "the losses must leave the daily job something to do")

		t.Logf("%d of %d promoters were wrong before the daily job, which found %d missing", wrong, len(promoters), s.RunJob("audit-rebates"))
		for i, p := range promoters {
			s.RequireBalance(p.Account, 0, want[i])
		}
		s.Advance(32 * harness.Day)
		for _, via := range network.Names {
			harness.Create[harness.Identity](
				s,
				"/v1/network-payouts",
				harness.NetworkPayoutRequest(via, clock.Date(yesterday)[:len("2026-01")], feeds[via].owed),
			)
			requirePlatformTotal(s, "receivable:"+string(via), 0)
		}
		for i, p := range promoters {
			s.RequireBalance(p.Account, want[i], 0)
		}

		// Every row was first seen a day late, after its claim, so each claim is put to a person. Nothing else differs.
		var claimed, doubted []money.Fen
		for _, claim := range feeds[network.Taobao].truth.Claims {
			claimed = append(claimed, claim.Amount)
		}
		list := func(p db.Paging) (db.Page[discrepancy.Discrepancy], error) {
			return harness.Get[db.Page[discrepancy.Discrepancy]](s, "/v1/discrepancies?status=open&cursor="+p.Cursor), nil
		}
		require.NoError(t, db.EachPage(db.Paging{}, list, func(open []discrepancy.Discrepancy) error {
			for _, d := range open {
				doubted = append(doubted, d.Gap)
			}
			return nil
		}))
		require.ElementsMatch(t, claimed, doubted)
	})
}
