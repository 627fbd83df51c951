// Package split holds the money rules of an order, as pure functions over plain values.
package split

import "github.com/zhangfang-ledger/zhangfang/internal/base/money"

// Role is a party to an order. The platform has a part, but no commission record.
type Role string

// The roles.
const (
	Supplier Role = "supplier"
	Helper   Role = "helper"
	Platform Role = "platform"
)

// Parts is an amount, divided among the parties.
type Parts struct {
	Supplier money.Fen `json:"supplier" example:"8000"`
	Helper   money.Fen `json:"helper" example:"1000"`
	Platform money.Fen `json:"platform" doc:"Before the channel's fee, which the platform bears." example:"1000"`
}

// Sum is the whole.
func (p Parts) Sum() money.Fen { return p.Supplier + p.Helper + p.Platform }

// Plus adds two divisions.
func (p Parts) Plus(q Parts) Parts {
	return Parts{p.Supplier + q.Supplier, p.Helper + q.Helper, p.Platform + q.Platform}
}

// Minus takes one division from another.
func (p Parts) Minus(q Parts) Parts { return p.Plus(Parts{-q.Supplier, -q.Helper, -q.Platform}) }

// Of points at a party's part.
func (p *Parts) Of(role Role) *money.Fen {
	switch role {
	case Supplier:
		return &p.Supplier
	case Helper:
		return &p.Helper
	default:
		return &p.Platform
	}
}

// Item is some of an order's line.
type Item struct {
	SKU      string `json:"sku" minLength:"1" maxLength:"64" example:"orange-5kg"`
	Quantity int64  `json:"quantity" minimum:"1" maximum:"100000" example:"2"`
}
