package wechat

import (
	"context"
	"fmt"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
)

// A family is the calls that have one base path for direct merchants, and another for 收付通 platforms.
type family struct{ direct, platform string }

var (
	paymentAPI = family{"/v3/pay/transactions", "/v3/pay/partner/transactions"}
	refundAPI  = family{"/v3/refund/domestic/refunds", "/v3/ecommerce/refunds"}
	sharingAPI = family{"/v3/profitsharing", "/v3/ecommerce/profitsharing"}
)

// check makes sure that the merchant has called the path for its kind.
func (f family) check(r *request) error {
	if strings.HasPrefix(r.URL.Path, f.platform) != r.merchant.Partner {
		return refuse("NO_AUTH", "platforms call %s, and direct merchants %s", f.platform, f.direct)
	}
	return nil
}

func foreignApp(id string, m Merchant) error {
	return refuse("APPID_MCHID_NOT_MATCH", "app %q does not belong to merchant %s", id, m.ID)
}

// parties are the fields that say whose order a message is about.
type parties struct {
	AppID    string `json:"appid,omitempty"`
	MchID    string `json:"mchid,omitempty"`
	SpAppID  string `json:"sp_appid,omitempty"`
	SpMchID  string `json:"sp_mchid,omitempty"`
	SubMchID string `json:"sub_mchid,omitempty"`
}

func partiesOf(p books.Payment) parties {
	if p.SubMerchant != "" {
		return parties{SpAppID: p.AppID, SpMchID: p.Merchant, SubMchID: p.SubMerchant}
	}
	return parties{AppID: p.AppID, MchID: p.Merchant}
}

// checkParties makes sure that a payment call names the merchant who signed it, in that merchant's family of APIs.
func (s *Server) checkParties(ctx context.Context, r *request, in parties) error {
	if err := paymentAPI.check(r); err != nil {
		return err
	}
	switch partner := r.merchant.Partner; {
	case partner && in.SpMchID != r.merchant.ID:
		return badParam("sp_mchid must be the merchant who signed")
	case !partner && in.MchID != r.merchant.ID:
		return badParam("mchid must be the merchant who signed")
	}
	return s.checkSubMerchant(ctx, r, in.SubMchID)
}

// checkSubMerchant makes sure that a platform names one of its sub-merchants, and a direct merchant none.
func (s *Server) checkSubMerchant(ctx context.Context, r *request, id string) error {
	if id == "" {
		if r.merchant.Partner {
			return badParam("sub_mchid is missing")
		}
		return nil
	}
	account, err := books.FindAccount(ctx, s.books, id, books.BasicPurse)
	if fault.Internal(err) != nil {
		return fmt.Errorf("look for sub-merchant %s: %w", id, err)
	}
	if account.Platform != r.merchant.ID { // an unknown account has no platform
		return refuse("MCH_NOT_EXISTS", "%q is not a sub-merchant of %s", id, r.merchant.ID)
	}
	return nil
}
