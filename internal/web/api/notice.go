package api

import (
	"context"
	"errors"
	"net/http"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
)

// notice takes a channel's callback. Its signature is its only credential, and it
// is acknowledged only after what it says has been committed.
func (s *Server) notice(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	client, err := s.Payments.Client(name)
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
	} else if err := s.Payments.Notify(ctx, name, notice); err != nil {
		if status, requestOf(ctx).failure = http.StatusInternalServerError, err; fault.Code(err) == errOverloaded.Code {
			writeProblem(w, r, err)
			return
		}
	}
	client.Answer(w, status)
}
