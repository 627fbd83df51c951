package console

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

// Charts are laid out here in whole numbers. Chart libraries take floats, which no amount may
// pass through, and write inline styles, which the content security policy forbids.

// A chart's plot, in its own units.
const (
	chartWidth, chartHeight = 560, 190
	plotLeft, plotTop       = 64, 8
	plotWidth, plotHeight   = chartWidth - plotLeft - 12, 156
	gridSteps               = 4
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
	low, high int64
	label     func(int64) string

	bars, dots []shape
	line       string
}

type shape struct {
	series              int
	x, y, width, height int64
	tip                 string
}

func (c *chart) y(value int64) int64 {
	return plotTop + plotHeight - int64(money.Share(plotHeight, value-c.low, c.high-c.low, money.HalfUp))
}

func (c *chart) slot() int64 { return plotWidth / int64(len(c.days)) }

func (c *chart) x(day int) int64 { return plotLeft + int64(day)*plotWidth/int64(len(c.days)) }

// grid returns the values at which lines are drawn.
func (c *chart) grid() (values []int64) {
	for step := range int64(gridSteps + 1) {
		values = append(values, c.low+(c.high-c.low)/gridSteps*step)
	}
	return values
}

func (c *chart) addBar(series, day int, x, width, from, to int64, label string) {
	if top, bottom := c.y(max(from, to)), c.y(min(from, to)); from != to {
		c.bars = append(c.bars, shape{series, c.x(day) + x, top, width, max(bottom-top, 1), c.days[day] + "  " + label})
	}
}

// barChart stands amounts side by side, on an axis of round yuan that takes in zero.
func barChart(title words, days []string, all ...series) chart {
	c := chart{title: title, days: days, series: all, label: func(fen int64) string { return strings.TrimSuffix(money.Fen(fen).Display(), ".00") }}
	var least, most int64
	for _, s := range all {
		least, most = min(least, slices.Min(s.values)), max(most, slices.Max(s.values))
	}
	for i, step := 0, int64(100); c.high <= c.low || c.high < most; i++ {
		c.low = (least - step + 1) / step * step
		c.high = c.low + gridSteps*step
		step = step * []int64{4, 5, 4}[i%3] / 2 // 1, 2, 5, 10
	}
	width := (c.slot() - 4) / int64(len(all))
	for i, s := range all {
		for day, value := range s.values {
			c.addBar(i, day, 2+int64(i)*width, width, 0, value, money.Fen(value).Display())
		}
	}
	return c
}

func percentLabel(rate int64) string { return percent(money.Rate(rate)).text.en }

// shareChart stacks rates that make up a whole.
func shareChart(title words, days []string, all ...series) chart {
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
			c.dots, c.line = append(c.dots, dot), c.line+fmt.Sprintf("%d,%d ", dot.x, dot.y)
		}
	}
	return c
}
