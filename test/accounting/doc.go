// Package accounting holds the end-to-end tests of reconciliation, corrections, closes, imports, reports and archives.
package accounting
