package risk

import (
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// allChannels stands for every channel together, in a limit's scope and in a tally.
const allChannels channel.Name = ""

// tally is what one owner has done of one kind, this day and this month. It is stored as JSON.
type tally struct {
	Day    int64                 `json:"d"`           // start of the day of the last addition, in Unix seconds
	Sums   map[channel.Name]sums `json:"s,omitempty"` // by channel, and under allChannels all together
	Recent []int64               `json:"r,omitempty"` // the latest times, in microseconds, oldest first
}

type sums struct {
	Day        money.Fen `json:"d"`
	Month      money.Fen `json:"m"`
	DayCount   int64     `json:"dn"`
	MonthCount int64     `json:"mn"`
}

// over returns the amount that a window has used so far. For the window Single that is nothing.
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

// sums returns the totals as they stand at an instant: those of a day or month that has ended are zero.
// If now is before the last addition, as on an instance whose clock lags, the later day's totals still count.
func (t *tally) sums(via channel.Name, now time.Time) sums {
	s := t.Sums[via]
	if clock.StartOfDay(now).Unix() > t.Day {
		s.Day = 0
		s.DayCount = 0
	}
	if clock.StartOfMonth(now).Unix() > t.Day {
		s.Month = 0
		s.MonthCount = 0
	}
	return s
}

// add counts an intent. Of the intents' times, it keeps only the latest timesToKeep.
func (t *tally) add(via channel.Name, amount money.Fen, at time.Time, timesToKeep int) {
	if t.Sums == nil {
		t.Sums = map[channel.Name]sums{}
	}
	day := clock.StartOfDay(at).Unix()
	if day > t.Day {
		for name := range t.Sums {
			t.Sums[name] = t.sums(name, at)
		}
		t.Day = day
	}
	t.Sums[allChannels] = t.Sums[allChannels].plus(amount)
	if via != allChannels {
		t.Sums[via] = t.Sums[via].plus(amount)
	}
	if timesToKeep > 0 {
		t.Recent = append(t.Recent, at.UnixMicro())
		t.Recent = t.Recent[max(len(t.Recent)-timesToKeep, 0):]
	}
}

// plus adds one intent. The amounts stop at money.Max, since no limit is above that.
func (s sums) plus(amount money.Fen) sums {
	return sums{
		Day:        min(s.Day+amount, money.Max),
		Month:      min(s.Month+amount, money.Max),
		DayCount:   s.DayCount + 1,
		MonthCount: s.MonthCount + 1,
	}
}
