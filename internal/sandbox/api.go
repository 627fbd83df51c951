package sandbox

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/stoewer/go-strcase"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/union"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// Register adds a route under /sandbox for each control. Handlers return *fault.Error;
// authentication and the form of errors are the caller's.
func (s *Sandbox) Register(api huma.API) {
	s.registerClock(api)
	s.registerRecords(api)
	s.registerSharing(api)
	s.registerPayees(api)
	s.registerSupplierWithdrawals(api)
	s.registerFaults(api)
	s.registerCallbacks(api)
	s.registerMerchants(api)
	s.registerEnrolments(api)
	s.registerAffiliates(api)
}

func (s *Sandbox) registerClock(api huma.API) {
	route(api, http.MethodGet, "/clock", "get-clock", "Read the sandbox clock",
		func(ctx context.Context, _ *struct{}) (clockReading, error) {
			err := s.books.FollowClock(ctx)
			return clockReading{s.Now()}, err
		})
	route(api, http.MethodPost, "/clock", "advance-clock", "Move the clock on, and let what falls due happen",
		func(ctx context.Context, in *struct{ Body clockAdvance }) (clockReading, error) {
			var by Duration
			if err := by.UnmarshalText([]byte(in.Body.Advance)); err != nil {
				return clockReading{}, fault.BadField("advance", notDuration.With())
			}
			now, err := s.Advance(ctx, time.Duration(by))
			return clockReading{now}, err
		})
}

func (s *Sandbox) registerRecords(api huma.API) {
	route(api, http.MethodPost, "/payments/{number}/pay", "pay", "Pay as the buyer, and deliver the callbacks", delivering(s.Pay))
	route(api, http.MethodPost, "/payments/{number}/scan", "scan", "Open a payment as the buyer, without paying", reading(s.Scan))
	route(api, http.MethodPost, "/payments/{number}/notify", "notify", "Send a callback that may be stale", delivering(s.Notify))
	route(api, http.MethodPost, "/refunds/{number}/resolve", "resolve-refund", "Let an open refund succeed, fail or become abnormal", delivering(s.ResolveRefund))
	route(api, http.MethodPost, "/refunds/{number}/redirect", "redirect-refund", "Redirect an abnormal refund as if in WeChat's own console",
		func(ctx context.Context, in *byNumberWith[ConsoleRedirection]) (Refund, error) {
			return s.RedirectRefund(ctx, in.Number, orZero(in.Body))
		})
	route(api, http.MethodPost, "/transfers/{number}/resolve", "resolve-transfer", "Confirm, fail or expire an open transfer", delivering(s.ResolveTransfer))

	route(api, http.MethodGet, "/payments/{number}", "get-payment", "Read the channel's record of a payment, with its refunds and shares", reading(s.Payment))
	route(api, http.MethodGet, "/refunds/{number}", "get-refund", "Read the channel's record of a refund", reading(s.Refund))
	route(api, http.MethodGet, "/transfers/{number}", "get-transfer", "Read the channel's record of a transfer", reading(s.Transfer))
	route(api, http.MethodGet, "/movements/{number}", "get-movements", "See how often money moved for a number", reading(s.Movements))
}

func (s *Sandbox) registerSharing(api huma.API) {
	route(api, http.MethodGet, "/shares/{number}", "get-shares", "Read the channel's record of a share, release or return",
		func(ctx context.Context, in *byNumber) (listing[Share], error) {
			return list(s.Shares(ctx, in.Number))
		})
	route(api, http.MethodPost, "/shares/{number}/resolve", "resolve-share", "Let an open share, release or return succeed or fail",
		func(ctx context.Context, in *byNumberWith[ShareEnding]) (listing[Share], error) {
			return list(s.ResolveShare(ctx, in.Number, orZero(in.Body)))
		})
	route(api, http.MethodPost, "/payments/{number}/settle", "settle-payment", "Confirm receipt as the buyer, so that the payment can be shared", reading(s.SettlePayment))
	route(api, http.MethodPut, "/payments/{number}/complaint", "complain", "Open or end a complaint as the buyer in the mini-program",
		func(ctx context.Context, in *byNumberWith[Complaint]) (Payment, error) {
			return s.Complain(ctx, in.Number, orZero(in.Body))
		})
	route(api, http.MethodPut, "/accounts/{merchant}/penalty", "penalise", "Put a penalty on a WeChat merchant, or lift it",
		func(ctx context.Context, in *struct {
			Merchant string `path:"merchant" example:"1900000101" doc:"The mchid of a merchant or a sub-merchant."`
			Body     Penalty
		}) (Penalty, error) {
			return in.Body, s.Penalise(ctx, in.Merchant, in.Body)
		})
	route(api, http.MethodPut, "/accounts/{merchant}/returns", "authorise-returns", "Say whether shares can be asked back from a receiver",
		func(ctx context.Context, in *struct {
			Merchant string `path:"merchant" example:"2088102000000009" doc:"The receiver's account."`
			Body     authorisation
		}) (authorisation, error) {
			return in.Body, s.AuthoriseReturns(ctx, in.Merchant, in.Body.Authorised)
		})
}

func (s *Sandbox) registerFaults(api huma.API) {
	route(api, http.MethodPost, "/faults", "add-fault", "Make the next calls or callbacks go wrong",
		func(ctx context.Context, in *struct{ Body Fault }) (Fault, error) { return s.AddFault(ctx, in.Body) })
	route(api, http.MethodGet, "/faults", "list-faults", "List the faults that have yet to strike",
		func(ctx context.Context, _ *struct{}) (listing[Fault], error) { return list(s.Faults(ctx)) })
	route(api, http.MethodDelete, "/faults", "clear-faults", "Forget every fault",
		func(ctx context.Context, _ *struct{}) (listing[Fault], error) {
			return list([]Fault{}, s.ClearFaults(ctx))
		})
	route(api, http.MethodGet, "/hanging", "list-hanging", "List the calls that hang on this instance now",
		func(context.Context, *struct{}) (listing[HungCall], error) { return list(s.Hanging(), nil) })
}

func (s *Sandbox) registerCallbacks(api huma.API) {
	route(api, http.MethodGet, "/callbacks", "list-callbacks", "List the callbacks about a number, with their deliveries",
		func(ctx context.Context, in *struct {
			Number string `query:"number" required:"true" doc:"Of a payment, refund or transfer."`
		}) (listing[Callback], error) {
			return list(s.Callbacks(ctx, in.Number))
		})
	route(api, http.MethodPost, "/callbacks/{id}/resend", "resend-callback", "Send a callback again",
		func(ctx context.Context, in *struct {
			ID   int64 `path:"id" example:"42"`
			Body *Sending
		}) (deliveryLog, error) {
			deliveries, err := s.Resend(ctx, in.ID, orZero(in.Body))
			return deliveryLog{deliveries}, err
		})
}

func (s *Sandbox) registerMerchants(api huma.API) {
	route(api, http.MethodGet, "/accounts", "list-accounts", "List the merchants' money at the channels",
		func(ctx context.Context, _ *struct{}) (listing[Account], error) { return list(s.Accounts(ctx)) })
	route(api, http.MethodPost, "/accounts/{merchant}/top-up", "top-up", "Move money in from the merchant's bank", banking(s.TopUp))
	route(api, http.MethodPost, "/accounts/{merchant}/withdraw", "withdraw", "Move money out to the merchant's bank", banking(s.Withdraw))
	route(api, http.MethodPost, "/accounts/{merchant}/deduct", "deduct", "Take money from a merchant unasked, as for a fine",
		func(ctx context.Context, in *struct {
			Merchant string `path:"merchant" example:"1900000002"`
			Body     Deduction
		}) (Account, error) {
			return s.Deduct(ctx, in.Merchant, in.Body)
		})
	route(api, http.MethodPut, "/accounts/{merchant}/fee-account", "open-fee-account", "Give a WeChat merchant an empty fee account",
		func(ctx context.Context, in *struct {
			Merchant string `path:"merchant" example:"1900000002" doc:"The mchid of a direct merchant or of the platform."`
		}) (Account, error) {
			return s.OpenFeeAccount(ctx, in.Merchant)
		})
	route(api, http.MethodPost, "/sub-merchants", "enrol-sub-merchant", "Enrol a sub-merchant with the 收付通 platform, or the service provider",
		func(ctx context.Context, in *struct{ Body *enrolment }) (Account, error) {
			asked := orZero(in.Body)
			if asked.ServiceProvider {
				return s.EnrolWithProvider(ctx, asked.Merchant)
			}
			return s.EnrolSubMerchant(ctx, asked.Merchant)
		})
	route(api, http.MethodGet, "/rules", "get-rules", "Read the fee rate and the limits",
		func(ctx context.Context, _ *struct{}) (Rules, error) { return s.Rules(ctx) })
	route(api, http.MethodPut, "/rules", "set-rules", "Replace the fee rate and the limits",
		func(ctx context.Context, in *struct{ Body Rules }) (Rules, error) {
			return in.Body, s.SetRules(ctx, in.Body)
		})
}

func (s *Sandbox) registerAffiliates(api huma.API) {
	route(api, http.MethodPost, "/affiliates/{network}/orders", "affiliate-orders", "Let an affiliate network learn of orders, claims and penalties",
		func(ctx context.Context, in *atNetwork[union.AffiliateNews]) (clockReading, error) {
			return clockReading{s.Now()}, s.Affiliates.PutRows(ctx, in.Network, in.Body)
		})
	route(api, http.MethodPost, "/affiliates/{network}/ban", "affiliate-ban", "Let an affiliate network refuse calls for a while",
		func(ctx context.Context, in *atNetwork[union.Ban]) (union.Ban, error) {
			return in.Body, s.Affiliates.Ban(ctx, in.Network, in.Body)
		})
}

func route[In, Out any](api huma.API, method, path, id, summary string, handle func(context.Context, *In) (Out, error)) {
	type output struct{ Body Out }
	operation := huma.Operation{
		Method:      method,
		Path:        "/sandbox" + path,
		OperationID: strcase.LowerCamelCase("sandbox-" + id),
		Summary:     summary,
		Tags:        []string{"Sandbox"},
	}
	scope := string(scopeOf(method, path))
	operation.Security = []map[string][]string{{"key": {scope}}}
	operation.Description = "Scope: `" + scope + "`."
	huma.Register(api, operation, func(ctx context.Context, in *In) (*output, error) {
		body, err := handle(ctx, in)
		if err != nil {
			return nil, err
		}
		return &output{body}, nil
	})
}

// scopeOf lets a shop play the buyer or the payee of a record whose number it knows.
// The other controls change what every application meets, so they need admin.
func scopeOf(method, path string) auth.Scope {
	switch {
	case strings.HasPrefix(path, "/transfers/"), strings.HasPrefix(path, "/consents/"), strings.HasPrefix(path, "/movements/"): // they show the payee
		return auth.Withdrawals
	case method == http.MethodGet:
		return auth.Read
	case strings.HasPrefix(path, "/payments/"):
		return auth.Payments
	case strings.HasPrefix(path, "/enrolments/"):
		return auth.Leaders
	case strings.HasPrefix(path, "/refunds/"):
		return auth.Refunds
	default:
		return auth.Admin
	}
}

type byNumber struct {
	Number string `path:"number" maxLength:"128" doc:"The number that the channel was given, or MERCHANT:NUMBER if several merchants use it."`
}

type byNumberWith[Body any] struct {
	Number string `path:"number" maxLength:"128" doc:"The number that the channel was given, or MERCHANT:NUMBER if several merchants use it."`
	Body   *Body
}

type byMerchant struct {
	Merchant string `path:"merchant" example:"1900000001" doc:"WeChat's mchid, Alipay's seller id, or a receiver's account."`
	Body     bankTransfer
}

type atNetwork[Body any] struct {
	Network network.Name `path:"network" enum:"taobao,jd"`
	Body    Body
}

func reading[Out any](control func(context.Context, string) (Out, error)) func(context.Context, *byNumber) (Out, error) {
	return func(ctx context.Context, in *byNumber) (Out, error) { return control(ctx, in.Number) }
}

func delivering[Body any](
	control func(context.Context, string, Body) ([]Delivery, error),
) func(context.Context, *byNumberWith[Body]) (deliveryLog, error) {
	return func(ctx context.Context, in *byNumberWith[Body]) (deliveryLog, error) {
		deliveries, err := control(ctx, in.Number, orZero(in.Body))
		return deliveryLog{deliveries}, err
	}
}

func banking(control func(context.Context, string, Purse, money.Fen) (Account, error)) func(context.Context, *byMerchant) (Account, error) {
	return func(ctx context.Context, in *byMerchant) (Account, error) {
		return control(ctx, in.Merchant, cmp.Or(in.Body.Purse, BasicPurse), in.Body.Amount)
	}
}

func orZero[T any](body *T) T { return *cmp.Or(body, new(T)) }

func list[T any](items []T, err error) (listing[T], error) { return listing[T]{items}, err }

type (
	listing[T any] struct {
		Items []T `json:"items"`
	}
	deliveryLog struct {
		Deliveries []Delivery `json:"deliveries"`
	}
	clockReading struct {
		Now time.Time `json:"now"`
	}
	clockAdvance struct {
		Advance string `json:"advance" example:"240h" doc:"In hours, minutes and seconds."`
	}
	bankTransfer struct {
		Amount money.Fen `json:"amount" minimum:"1" example:"100000"`
		Purse  Purse     `json:"purse,omitempty" enum:"basic,operation,fees" doc:"basic if left out. WeChat transfers are paid from operation."`
	}
	authorisation struct {
		Authorised bool `json:"authorised"`
	}
	enrolment struct {
		Merchant        string `json:"merchant,omitempty" example:"1900000201" doc:"A new id if left out."`
		ServiceProvider bool   `json:"service_provider,omitempty" doc:"Enrol it with the ordinary service provider (普通服务商)."`
	}
)
