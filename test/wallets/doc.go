// Package wallets holds the end-to-end tests of accounts, transactions, holds, fees, limits and risk rules.
package wallets
