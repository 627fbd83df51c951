package alipay

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
)

// checkoutProducts are the methods that the buyer's device calls, with the product_code of each.
var checkoutProducts = map[string]string{
	"alipay.trade.page.pay": "FAST_INSTANT_TRADE_PAY",
	"alipay.trade.wap.pay":  "QUICK_WAP_WAY",
	"alipay.trade.app.pay":  "QUICK_MSECURITY_PAY",
}

// checkoutOrder verifies what the buyer's device brings, and returns the order in it.
func (s *Server) checkoutOrder(fields url.Values, now time.Time) (books.Payment, error) {
	r, err := s.admit(fields)
	if err != nil {
		return books.Payment{}, err
	}
	if _, forBuyer := checkoutProducts[fields.Get("method")]; !forBuyer {
		return books.Payment{}, refuse("isv.invalid-method", "%q is no way to pay", fields.Get("method"))
	}
	in, err := decode[orderRequest](r)
	if err != nil {
		return books.Payment{}, err
	}
	return in.order(r, now)
}

// ReadCheckout records the order in a signed page or wap URL, or in an app's order string. It fetches nothing.
func (s *Server) ReadCheckout(ctx context.Context, tx *books.Tx, checkout string) (books.Payment, error) {
	if _, query, isURL := strings.Cut(checkout, "?"); isURL {
		checkout = query
	}
	fields, err := url.ParseQuery(checkout)
	if err != nil {
		return books.Payment{}, fault.Refuse("checkout_refused", checkoutUnreadable.With())
	}
	p, err := s.checkoutOrder(fields, tx.At)
	if err == nil {
		p, err = place(ctx, tx, p)
	}
	if refused, ok := errors.AsType[*refusal](err); ok {
		return p, fault.Refuse("checkout_refused", checkoutRefused.With(reason.Text(refused.Error())))
	}
	return p, err
}

// checkoutPage is the page that a buyer's browser lands on. From then on the trade exists.
func (s *Server) checkoutPage(w http.ResponseWriter, r *http.Request) {
	ctx := r.Context()
	var p books.Payment
	err := s.books.Change(ctx, func(tx *books.Tx) (err error) {
		p, err = s.checkoutOrder(r.Form, tx.At)
		if err != nil {
			return err
		}
		if !p.ExpiresAt.After(tx.At) {
			return badParam("time_expire has passed")
		}
		p, err = place(ctx, tx, p)
		if err != nil {
			return err
		}
		return tx.OpenPayment(ctx, &p)
	})
	if err != nil {
		http.Error(w, s.explain(ctx, err).Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = fmt.Fprintf(w, "Alipay sandbox: %s is due. Pay it with POST /sandbox/payments/%s/pay\n", p.Amount.Display(), p.Number)
}
