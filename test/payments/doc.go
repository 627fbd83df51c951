// Package payments holds the end-to-end tests of payments, their refunds and withdrawals, against the stand-in channels.
package payments
