// Package operations holds the end-to-end tests of access, idempotency, overload, monitoring, verification and recovery.
package operations
