package api

import (
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/web"
)

// NewKeyless serves only the routes that register defines, with their document and /healthz.
// It asks for no key, so it belongs on a loopback address. Web pages of other origins are refused.
func NewKeyless(d *db.DB, log *slog.Logger, register func(huma.API)) http.Handler {
	s := &Server{Services: web.Services{DB: d, Log: log}, mux: http.NewServeMux(), load: newLoad(0), keyless: true}
	config := humaConfig()
	config.Info.Description = "Amounts are integer fen, and times RFC 3339. No call needs a key."
	config.Security = nil
	config.Components.SecuritySchemes = nil
	s.huma = humago.New(s.mux, config)

	group := huma.NewGroup(s.huma)
	group.UseSimpleModifier(func(operation *huma.Operation) {
		operation.Security = nil
		operation.Description = "" // it names the scope
	})
	register(group)
	s.documentRoutes()
	s.mux.HandleFunc("GET /healthz", s.health)
	return s
}

// checkLocalCaller keeps a browser on this machine from calling on behalf of somebody's web page.
func checkLocalCaller(r *http.Request) error {
	// A page whose own name has been pointed at loopback (DNS rebinding) is of the same origin. Only Host gives it away.
	host := (&url.URL{Host: r.Host}).Hostname()
	address, _ := netip.ParseAddr(host)
	if host != "localhost" && !address.IsLoopback() {
		return fault.New(fault.Forbidden, "forbidden", notLoopback.With())
	}
	if err := new(http.CrossOriginProtection).Check(r); err != nil {
		return fault.New(fault.Forbidden, "forbidden", otherOrigin.With())
	}
	return nil
}
