// Package orders holds the end-to-end tests of group-buy orders, commissions, settlements, payouts and clawbacks.
package orders
