package api

import (
	"context"
	"errors"
	"net/http"

	"github.com/zhangfang-ledger/zhangfang/internal/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/db"
	"github.com/zhangfang-ledger/zhangfang/internal/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/payment"
)

type merchantAccountChange struct {
	Name string `path:"name"`
	Body payment.MerchantAccountChange
}

func (s *Server) channelRoutes() {
	g := routes{s, "Channels"}

	handle(g, route{id: "listMerchantAccounts", pattern: "GET /v1/merchant-accounts", scope: auth.Read, summary: "List merchant accounts and their routing settings"},
		func(ctx context.Context, _ *struct{}) (page db.Page[payment.MerchantAccount], err error) {
			page.Items, err = s.Cashier.MerchantAccounts(ctx, s.DB)
			return page, err
		})

	handle(g, route{id: "changeMerchantAccount", pattern: "PATCH /v1/merchant-accounts/{name}", scope: auth.Admin, summary: "Change routing settings",
		about: "Holds at once on every instance. Callbacks, queries and refunds go on for a disabled account."},
		func(ctx context.Context, in *merchantAccountChange) (payment.MerchantAccount, error) {
			return s.Cashier.ChangeMerchantAccount(ctx, callerOf(ctx).Actor, in.Name, in.Body)
		})

	s.mux.HandleFunc("POST /notices/{name}", s.notice)
}

// notice takes a channel's callback. Its signature is its only credential, and it
// is acknowledged only after what it says has been committed.
func (s *Server) notice(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	client, err := s.Cashier.Client(name)
	if err != nil {
		writeProblem(w, r, err)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), Timeout)
	defer cancel()
	status := http.StatusOK
	if notice, err := client.ReadNotice(r.WithContext(ctx)); errors.Is(err, errOverloaded) {
		writeProblem(w, r, errOverloaded)
		return
	} else if err != nil {
		status = http.StatusBadRequest
		s.Log.Warn("callback refused", "request_id", requestOf(ctx).id, "merchant_account", name, "error", err)
	} else if err := s.Cashier.Notify(ctx, name, notice); err != nil {
		if status, requestOf(ctx).failure = http.StatusInternalServerError, err; fault.Code(err) == errOverloaded.Code {
			writeProblem(w, r, err)
			return
		}
	}
	client.Answer(w, status)
}
