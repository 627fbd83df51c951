package wechat

import (
	"context"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
)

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
	switch partner := strings.HasPrefix(r.URL.Path, "/v3/pay/partner/"); {
	case partner != r.merchant.Partner:
		return refuse("NO_AUTH", "platforms call /v3/pay/partner/transactions, and direct merchants /v3/pay/transactions")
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
	account, err := books.FindAccount(ctx, s.books, id, books.Basic)
	if fault.From(err) != nil || err == nil && account.Platform != r.merchant.ID {
		return refuse("MCH_NOT_EXISTS", "%q is not a sub-merchant of %s", id, r.merchant.ID)
	}
	return err
}
