// Package rebates holds the end-to-end tests of promoters' rebates on the orders of affiliate networks.
package rebates
