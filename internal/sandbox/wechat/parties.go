package wechat

import (
	"context"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
)

// A family is the calls that have one base path for direct merchants, and another for 收付通 platforms.
// Service providers use one of the two.
type family struct {
	direct, platform   string
	providerAsPlatform bool
}

var (
	paymentAPI = family{"/v3/pay/transactions", "/v3/pay/partner/transactions", true}
	refundAPI  = family{"/v3/refund/domestic/refunds", "/v3/ecommerce/refunds", false}
	sharingAPI = family{"/v3/profitsharing", "/v3/ecommerce/profitsharing", false}
)

// check makes sure that the merchant has called the path for its kind.
func (f family) check(r *request) error {
	base := f.direct
	if r.merchant.Partner || r.merchant.ServiceProvider && f.providerAsPlatform {
		base = f.platform
	}
	if !strings.HasPrefix(r.URL.Path, base) {
		return refuse("NO_AUTH", "a merchant of this kind calls %s", base)
	}
	return nil
}

// parties are the fields that say whose order a message is about.
type parties struct {
	AppID    string `json:"appid,omitempty"`
	MchID    string `json:"mchid,omitempty"`
	SpAppID  string `json:"sp_appid,omitempty"`
	SpMchID  string `json:"sp_mchid,omitempty"`
	SubAppID string `json:"sub_appid,omitempty"`
	SubMchID string `json:"sub_mchid,omitempty"`
}

func partiesOf(p books.Payment) parties {
	if p.SubMerchant != "" {
		return parties{SpAppID: p.AppID, SpMchID: p.Merchant, SubAppID: p.SubAppID, SubMchID: p.SubMerchant}
	}
	return parties{AppID: p.AppID, MchID: p.Merchant}
}

// checkParties makes sure that a payment call names the merchant who signed it, in that merchant's family of APIs.
func (s *Server) checkParties(ctx context.Context, r *request, in parties) error {
	if err := paymentAPI.check(r); err != nil {
		return err
	}
	partner := r.merchant.hasSubMerchants()
	switch {
	case partner && in.SpMchID != r.merchant.ID:
		return badParam("sp_mchid must be the merchant who signed")
	case !partner && in.MchID != r.merchant.ID:
		return badParam("mchid must be the merchant who signed")
	}
	return s.checkSubMerchant(ctx, r, in.SubMchID)
}

// checkSubMerchant makes sure that a platform or provider names one of its sub-merchants, and a direct merchant none.
func (s *Server) checkSubMerchant(ctx context.Context, r *request, id string) error {
	if id == "" {
		if r.merchant.hasSubMerchants() {
			return badParam("sub_mchid is missing")
		}
		return nil
	}
	platform, err := s.books.PlatformOf(ctx, id)
	if err != nil {
		return err
	}
	if platform != r.merchant.ID {
		return refuse("MCH_NOT_EXISTS", "%q is not a sub-merchant of %s", id, r.merchant.ID)
	}
	return nil
}
