package api

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
)

type auditQuery struct {
	audit.Filter
	Window
}

// auditRoutes adds the routes for auditors, which cover every application.
func (s *Server) auditRoutes() {
	g := routeGroup{server: s, tag: "Audit"}

	list(g, route{
		id:      "listJournal",
		pattern: "GET /v1/journal",
		scope:   auth.Audit,
		summary: "Read the debit and credit journal",
	}, func(ctx context.Context, in transactionQuery, paging db.Paging) (db.Page[ledger.JournalItem], error) {
		return s.Ledger.Journal(ctx, callerOf(ctx).Application, in.TransactionFilter, paging)
	})

	list(g, route{
		id:      "listPlatformAccounts",
		pattern: "GET /v1/platform-accounts",
		scope:   auth.Audit,
		summary: "List the platform's own accounts",
		about:   "A debit balance, as of clearing and marketing, is negative. Statements and past balances are under /v1/accounts.",
	}, func(ctx context.Context, in accountQuery, paging db.Paging) (db.Page[ledger.Account], error) {
		return s.Ledger.ListAccounts(ctx, "", in.AccountFilter, paging)
	})

	list(g, route{
		id:      "listAuditLog",
		pattern: "GET /v1/audit-log",
		scope:   auth.Audit,
		summary: "Read who changed what",
	}, func(ctx context.Context, in auditQuery, paging db.Paging) (db.Page[audit.Record], error) {
		page, err := audit.List(ctx, s.DB, in.Filter, paging)
		if err != nil {
			return page, err
		}
		err = maskAuditLog(ctx, page.Items)
		return page, err
	})
}
