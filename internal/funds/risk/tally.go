package risk

import (
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// tally is what one owner has done of one kind, this day and this month.
type tally struct {
	Day    int64                 `json:"d"`           // start of the day of the last addition, in Unix seconds
	Sums   map[channel.Name]sums `json:"s,omitempty"` // by channel, and under "" all together
	Recent []int64               `json:"r,omitempty"` // the latest times, in microseconds, oldest first
}

type sums struct {
	Day        money.Fen `json:"d"`
	Month      money.Fen `json:"m"`
	DayCount   int64     `json:"dn"`
	MonthCount int64     `json:"mn"`
}

func (s sums) over(window Window) money.Fen {
	switch window {
	case Day:
		return s.Day
	case Month:
		return s.Month
	default:
		return 0
	}
}

// sums returns the totals as they stand at an instant. A clock that lags another's does not turn the day back.
func (t *tally) sums(via channel.Name, now time.Time) sums {
	s := t.Sums[via]
	if clock.StartOfDay(now).Unix() > t.Day {
		s.Day, s.DayCount = 0, 0
	}
	if clock.StartOfMonth(now).Unix() > t.Day {
		s.Month, s.MonthCount = 0, 0
	}
	return s
}

// add counts an intent, and remembers the times of the latest keep.
func (t *tally) add(via channel.Name, amount money.Fen, at time.Time, keep int) {
	if t.Sums == nil {
		t.Sums = map[channel.Name]sums{}
	}
	if day := clock.StartOfDay(at).Unix(); day > t.Day {
		for name := range t.Sums {
			t.Sums[name] = t.sums(name, at)
		}
		t.Day = day
	}
	t.Sums[""] = t.Sums[""].plus(amount)
	if via != "" {
		t.Sums[via] = t.Sums[via].plus(amount)
	}
	if keep > 0 {
		t.Recent = append(t.Recent, at.UnixMicro())
		t.Recent = t.Recent[max(len(t.Recent)-keep, 0):]
	}
}

// plus stops at money.Max, which is as good as any greater sum against a limit.
func (s sums) plus(amount money.Fen) sums {
	return sums{min(s.Day+amount, money.Max), min(s.Month+amount, money.Max), s.DayCount + 1, s.MonthCount + 1}
}
