package console

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

// Charts are laid out here in whole numbers, and drawn as SVG by overview.templ. No chart library is used:
// they take amounts as floats, and write inline styles, which the content security policy forbids.

// The size of a chart, and of the plot inside its axes, in SVG units.
const (
	chartWidth  = 560
	chartHeight = 190
	plotLeft    = 64
	plotTop     = 8
	plotWidth   = chartWidth - plotLeft - 12
	plotHeight  = 156
	gridSteps   = 4
)

// noValue stands for a day that has no rate.
const noValue = -1

type series struct {
	name   words
	total  string
	values []int64 // one a day
}

type chart struct {
	title     words
	days      []string
	series    []series
	low, high int64 // the ends of the vertical axis
	label     func(int64) string

	bars, dots []shape
	line       string // the points of an SVG polyline through the dots
}

// shape is a bar or a dot.
type shape struct {
	series              int
	x, y, width, height int64
	tip                 string
}

// y returns the height at which a value is drawn, measured from the top.
func (c *chart) y(value int64) int64 {
	return plotTop + plotHeight - int64(money.Fraction(plotHeight, value-c.low, c.high-c.low, money.HalfUp))
}

// slot returns the width of one day.
func (c *chart) slot() int64 { return plotWidth / int64(len(c.days)) }

// x returns the left edge of a day.
func (c *chart) x(day int) int64 { return plotLeft + int64(day)*plotWidth/int64(len(c.days)) }

// grid returns the values at which lines are drawn.
func (c *chart) grid() (values []int64) {
	for step := range int64(gridSteps + 1) {
		values = append(values, c.low+(c.high-c.low)/gridSteps*step)
	}
	return values
}

// addBar adds a bar between two values, at an offset from its day's left edge. A bar that is not empty is at least one unit high.
func (c *chart) addBar(series, day int, offset, width, from, to int64, label string) {
	if from == to {
		return
	}
	top := c.y(max(from, to))
	bottom := c.y(min(from, to))
	c.bars = append(c.bars, shape{
		series: series,
		x:      c.x(day) + offset,
		y:      top,
		width:  width,
		height: max(bottom-top, 1),
		tip:    c.days[day] + "  " + label,
	})
}

// amountAxis returns the ends of the shortest axis that holds least and most, where least <= 0 <= most.
// Its grid lines are 1, 2, 5, 10, 20, 50... yuan apart, and one of them is at zero.
func amountAxis(least, most int64) (low, high int64) {
	for magnitude := int64(100); ; magnitude *= 10 {
		for _, factor := range []int64{1, 2, 5} {
			step := factor * magnitude
			low = (least - step + 1) / step * step // rounded down to a whole step
			high = low + gridSteps*step
			if high >= most {
				return low, high
			}
		}
	}
}

func yuanLabel(fen int64) string { return strings.TrimSuffix(money.Fen(fen).Display(), ".00") }

// barChart draws each day's amounts side by side.
func barChart(title words, days []string, all ...series) chart {
	c := chart{title: title, days: days, series: all, label: yuanLabel}
	var least, most int64
	for _, s := range all {
		least = min(least, slices.Min(s.values))
		most = max(most, slices.Max(s.values))
	}
	c.low, c.high = amountAxis(least, most)
	width := (c.slot() - 4) / int64(len(all))
	for i, s := range all {
		for day, value := range s.values {
			c.addBar(i, day, 2+int64(i)*width, width, 0, value, money.Fen(value).Display())
		}
	}
	return c
}

func percentLabel(rate int64) string { return percent(money.Rate(rate)).text.en }

// stackedChart stacks rates that make up a whole.
func stackedChart(title words, days []string, all ...series) chart {
	c := chart{title: title, days: days, series: all, high: int64(money.Whole), label: percentLabel}
	for day := range days {
		var below int64
		for i, s := range all {
			if value := s.values[day]; value != noValue {
				c.addBar(i, day, 2, c.slot()-4, below, min(below+value, c.high), c.label(value))
				below += value
			}
		}
	}
	return c
}

// rateChart draws a rate that is usually near 100%, on an axis that reaches down only as far as it must.
func rateChart(title words, days []string, s series) chart {
	const step = gridSteps * 100
	c := chart{title: title, days: days, series: []series{s}, low: int64(money.Whole) - step, high: int64(money.Whole), label: percentLabel}
	for _, value := range s.values {
		if value != noValue {
			c.low = min(c.low, value/step*step)
		}
	}
	for day, value := range s.values {
		if value != noValue {
			dot := shape{x: c.x(day) + c.slot()/2, y: c.y(value), tip: days[day] + "  " + c.label(value)}
			c.dots = append(c.dots, dot)
			c.line += fmt.Sprintf("%d,%d ", dot.x, dot.y)
		}
	}
	return c
}
