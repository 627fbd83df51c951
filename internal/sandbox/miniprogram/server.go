// Package miniprogram is a stand-in for api.weixin.qq.com: a mini-program's access tokens, and its shipping service (发货信息管理).
//
// Unlike WeChat Pay, it signs nothing, and answers every call with HTTP 200 and an errcode.
package miniprogram

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"strconv"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/inject"
)

const maxBody = 1 << 20

// Server answers the calls under /cgi-bin/ and /wxa/.
type Server struct {
	books  *books.Books
	script *inject.Script
	secret string
	log    *slog.Logger
}

// New returns a stand-in whose mini-program has that AppSecret.
func New(b *books.Books, script *inject.Script, secret string, log *slog.Logger) *Server {
	return &Server{books: b, script: script, secret: secret, log: log}
}

// Mount adds the stand-in's routes.
func (s *Server) Mount(mux *http.ServeMux) {
	const orders = "POST /wxa/sec/order/"
	mux.Handle("POST /cgi-bin/stable_token", route(s, inject.AccessToken, s.stableToken))
	mux.Handle(orders+"upload_shipping_info", route(s, inject.ReportShipment, s.upload))
	mux.Handle(orders+"upload_combined_shipping_info", route(s, inject.ReportShipment, s.uploadCombined))
	mux.Handle(orders+"opspecialorder", route(s, inject.DeclarePresale, s.declareSpecial))
	mux.Handle(orders+"get_order", route(s, inject.QueryShipment, s.getOrder))
	mux.Handle(orders+"is_trade_managed", route(s, inject.QueryShipment, s.isTradeManaged))
}

// status is the part that every reply has. Any but ok is a refusal.
type status struct {
	Code    int    `json:"errcode"`
	Message string `json:"errmsg"`
}

func (s status) Error() string { return strconv.Itoa(s.Code) + ": " + s.Message }

var (
	ok        = status{0, "ok"}
	errSystem = status{-1, "system error"}
	errFormat = status{47001, "data format error"}
)

// request is the body of a call.
type request interface {
	// paymentName is either number of the payment that the call is about, or "".
	paymentName() string
}

// route checks a call's token, and applies any scripted fault.
func route[In request, Reply any](s *Server, operation inject.Operation, handle func(context.Context, In) (Reply, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var in In
		if err := s.admit(w, r, operation, &in); err != nil {
			s.fail(w, r, err)
			return
		}
		p, _ := books.MiniProgramPayment(r.Context(), s.books, in.paymentName()) // the handler refuses a payment that is not there
		call := inject.Call{Channel: channel.WeChat, Operation: operation, Number: p.Number}
		f, err := s.script.TakeForCall(r.Context(), call)
		if err != nil {
			s.fail(w, r, err)
			return
		}
		var reply Reply
		if f.Effect.Executes() {
			reply, err = handle(r.Context(), in)
		}
		switch {
		case s.script.Interrupt(w, r, call, f.Effect):
		case f.Effect.Refuses():
			answer(w, cmp.Or(f.Status, http.StatusOK), scripted(f))
		case err != nil:
			s.fail(w, r, err)
		default:
			answer(w, http.StatusOK, reply)
		}
	}
}

func (s *Server) admit(w http.ResponseWriter, r *http.Request, operation inject.Operation, in any) error {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if err != nil {
		return errFormat
	}
	if operation != inject.AccessToken {
		if err := s.checkToken(r.Context(), r.URL.Query().Get("access_token")); err != nil {
			return err
		}
	}
	if err := json.Unmarshal(body, in); err != nil {
		return errFormat
	}
	return nil
}

func scripted(f inject.Fault) status {
	code, err := strconv.Atoi(f.Code)
	if err != nil {
		code = errSystem.Code
	}
	return status{code, "a sandbox fault"}
}

func (s *Server) fail(w http.ResponseWriter, r *http.Request, err error) {
	refused, isRefusal := errors.AsType[status](err)
	if !isRefusal {
		if r.Context().Err() == nil {
			s.log.Error("the mini-program stand-in failed", "path", r.URL.Path, "error", err)
		}
		refused = errSystem
	}
	answer(w, http.StatusOK, refused)
}

func answer[Reply any](w http.ResponseWriter, httpStatus int, reply Reply) {
	w.Header().Set("Content-Type", "application/json; encoding=utf-8")
	w.WriteHeader(httpStatus)
	_ = json.NewEncoder(w).Encode(reply) // the caller may have left
}
