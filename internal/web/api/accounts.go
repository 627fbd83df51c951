package api

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
)

type accountQuery struct {
	ledger.AccountFilter
	Window
}

type statementQuery struct {
	Number string `path:"number"`
	ledger.EntryFilter
	Window
}

type balanceQuery struct {
	Number string `path:"number"`
	At     string `query:"at" doc:"Without it, now." example:"2026-01-05T23:59:59.999999+08:00"`
}

func (s *Server) accountRoutes() {
	g := routeGroup{server: s, tag: "Accounts"}

	write(g, route{
		id:      "openAccount",
		pattern: "POST /v1/accounts",
		scope:   auth.Accounts,
		summary: "Open an account",
	}, func(ctx context.Context, in *body[wallet.AccountRequest]) (idempotency.Written[ledger.Account], error) {
		return s.Wallets.OpenAccount(ctx, callerOf(ctx), in.Body)
	})

	list(g, route{
		id:      "listAccounts",
		pattern: "GET /v1/accounts",
		scope:   auth.Read,
		summary: "List accounts",
	}, func(ctx context.Context, in accountQuery, paging db.Paging) (db.Page[ledger.Account], error) {
		return s.Ledger.ListAccounts(ctx, callerOf(ctx).Application, in.AccountFilter, paging)
	})

	handle(g, route{
		id:      "getAccount",
		pattern: "GET /v1/accounts/{number}",
		scope:   auth.Read,
		summary: "Read an account",
	}, func(ctx context.Context, in *numberPath) (ledger.Account, error) { return s.account(ctx, in.Number) })

	list(g, route{
		id:      "listEntries",
		pattern: "GET /v1/accounts/{number}/entries",
		scope:   auth.Read,
		summary: "Read an account's statement",
	}, func(ctx context.Context, in statementQuery, paging db.Paging) (db.Page[ledger.Entry], error) {
		account, err := s.account(ctx, in.Number)
		if err != nil {
			return db.Page[ledger.Entry]{}, err
		}
		return s.Ledger.Statement(ctx, account, in.EntryFilter, paging)
	})

	handle(g, route{
		id:      "getBalance",
		pattern: "GET /v1/accounts/{number}/balance",
		scope:   auth.Read,
		summary: "Read a balance at any time",
	}, func(ctx context.Context, in *balanceQuery) (wallet.Balance, error) {
		at, err := parseInstant("at", in.At)
		if err != nil {
			return wallet.Balance{}, err
		}
		account, err := s.account(ctx, in.Number)
		if err != nil {
			return wallet.Balance{}, err
		}
		return s.Wallets.BalanceAt(ctx, account, at)
	})

	s.accountStatusRoute(g, "suspend", ledger.Suspended, "Suspend an account",
		"It takes no new business until it is resumed. Refunds to it, releases and reversals still go through.")
	s.accountStatusRoute(g, "resume", ledger.Active, "Resume a suspended account", "")
	s.accountStatusRoute(g, "close", ledger.Closed, "Close an empty account", "This is final.")
}

// accountStatusRoute adds a route that gives an account a status.
func (s *Server) accountStatusRoute(g routeGroup, verb string, status ledger.Status, summary, about string) {
	handle(g, route{
		id:      verb + "Account",
		pattern: "POST /v1/accounts/{number}/" + verb,
		scope:   auth.Accounts,
		summary: summary,
		about:   about,
	}, func(ctx context.Context, in *numberedBody[*Reason]) (ledger.Account, error) {
		return s.Wallets.SetStatus(ctx, callerOf(ctx), in.Number, status, in.Body.text())
	})
}

// account finds one of the caller's accounts or, for an auditor, one of the platform's.
func (s *Server) account(ctx context.Context, number string) (ledger.Account, error) {
	account, err := ledger.FindAccount(ctx, s.DB, callerOf(ctx).Application, number)
	notTheCallers := fault.From(err) != nil
	if notTheCallers && hasAnyScope(ctx, auth.Audit) {
		return ledger.FindAccount(ctx, s.DB, "", number)
	}
	return account, err
}
