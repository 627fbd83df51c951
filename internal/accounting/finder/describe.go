package finder

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// An account goes by its owner, or else by the leader whom it is for, or else by its reference.
// A payment that another system numbered has no prefix of ours, so only its row says what it is.
var describeQuery = `SELECT 'LD' AS type, number AS key, application, name, reference, '' AS account_type FROM leaders` + idempotency.ByNumbers("leaders") + `
	UNION ALL SELECT 'PM', number, application, name, reference, '' FROM promoters` + idempotency.ByNumbers("promoters") + `
	UNION ALL SELECT 'CP', number, application, title, reference, '' FROM campaigns` + idempotency.ByNumbers("campaigns") + `
	UNION ALL SELECT 'RN', number, '', day, merchant_account, '' FROM reconciliations` + idempotency.ByNumbers("reconciliations") + `
	UNION ALL SELECT 'PY', number, '', '', '', '' FROM payments` + idempotency.ByNumbers("payments") + `
	UNION ALL SELECT 'WD', number, application, '', reference, '' FROM withdrawals` + idempotency.ByNumbers("withdrawals") + `
	UNION ALL SELECT 'AC', number, application, CASE WHEN application <> '' THEN owner ELSE COALESCE(
		(SELECT name FROM leaders WHERE id = (SELECT id FROM directory WHERE number = REPLACE(accounts.reference, 'leader:', ''))),
		reference) END, reference, type FROM accounts` + idempotency.ByNumbers("accounts")

// Describe returns the records that have some of our numbers, by number, if they have a name or are payments or withdrawals.
func Describe(ctx context.Context, q db.Querier, numbers []string) (map[string]Hit, error) {
	described := map[string]Hit{}
	if len(numbers) == 0 {
		return described, nil
	}
	err := db.Each(ctx, q, func(h Hit) error {
		described[h.Key] = h
		return nil
	}, describeQuery, numbers)
	if err != nil {
		return nil, fmt.Errorf("load the names of records: %w", err)
	}
	return described, nil
}

// hitsOf returns an exact hit for each number that the query asks for, in the same order.
func (f Finder) hitsOf(ctx context.Context, q Query, numbers []string) ([]Hit, error) {
	described, err := Describe(ctx, f.DB, numbers)
	if err != nil {
		return nil, err
	}
	var hits []Hit
	for _, number := range numbers {
		h, found := described[number]
		if !found {
			h = Hit{Type: Type(number[:min(2, len(number))]), Key: number}
		}
		h.Exact = true
		if q.wants(h.Type) {
			hits = append(hits, h)
		}
	}
	return hits, nil
}
