// Package api serves the HTTP interface and its OpenAPI document. It turns requests into calls
// to the services, and decides nothing about money.
package api

import (
	"context"
	"fmt"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/web"
)

// Server is the HTTP interface.
type Server struct {
	web.Services
	huma          huma.API
	mux           *http.ServeMux
	authenticator *auth.Authenticator
	load          *load
	pages         http.Handler
	earnings      http.Handler
	keyless       bool // see NewKeyless
}

func init() {
	// huma offers these settings only as global variables.
	huma.ValidateStrictCasing = true
	huma.DefaultArrayNullable = false
	huma.NewError = func(status int, message string, errs ...error) huma.StatusError {
		return problemOf(context.Background(), status, message, errs...)
	}
	huma.NewErrorWithContext = func(ctx huma.Context, status int, message string, errs ...error) huma.StatusError {
		return problemOf(ctx.Context(), status, message, errs...)
	}
}

// New returns the interface to the services. Each application may make rate calls a second; 0 means [DefaultRate].
func New(services web.Services, rate int) *Server {
	s := &Server{Services: services, mux: http.NewServeMux(), authenticator: auth.NewAuthenticator(services.DB), load: newLoad(rate)}
	s.huma = humago.New(s.mux, humaConfig())

	s.accountRoutes()
	s.transactionRoutes()
	s.holdRoutes()
	s.paymentRoutes()
	s.redirectionRoutes()
	s.withdrawalRoutes()
	s.channelRoutes()
	s.leaderRoutes()
	s.enrolmentRoutes()
	s.supplierWithdrawalRoutes()
	s.campaignRoutes()
	s.orderRoutes()
	s.cancellationRoutes()
	s.instructionRoutes()
	s.commissionRoutes()
	s.debtRoutes()
	s.advanceRoutes()
	s.rebateRoutes()
	s.linkRoutes()
	s.reconciliationRoutes()
	s.reportRoutes()
	s.feeRoutes()
	s.riskRoutes()
	s.auditRoutes()
	s.eventRoutes()
	s.alertRoutes()
	s.jobRoutes()
	s.documentRoutes()
	s.mux.HandleFunc("GET /healthz", s.health)
	return s
}

func humaConfig() huma.Config {
	config := huma.DefaultConfig("Zhangfang", "1")
	config.Info.Description = description
	config.Formats = map[string]huma.Format{"application/json": strictJSON, "json": strictJSON}
	config.RejectUnknownQueryParameters = true // a misspelt filter would otherwise list everything
	config.Components.Schemas = huma.NewMapRegistry("#/components/schemas/", schemaName)
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"key": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"key": {}}}

	// huma adds no links to schemas in answers, and serves no documents itself: documentRoutes does that.
	config.CreateHooks = nil
	config.SchemasPath = ""
	config.OpenAPIPath = ""
	config.DocsPath = ""
	return config
}

// ServePages gives earnings every path that begins with [web.EarningsPath], and the console every other that is not the API's.
func (s *Server) ServePages(console, earnings http.Handler) { s.pages, s.earnings = console, earnings }

func (s *Server) health(w http.ResponseWriter, r *http.Request) {
	if err := s.DB.Ping(r.Context()); err != nil {
		requestOf(r.Context()).failure = fmt.Errorf("ping the database: %w", err)
		writeProblem(w, r, fault.New(fault.Unavailable, "unavailable", databaseDown.With()))
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write([]byte(`{"status":"ok"}` + "\n"))
}
