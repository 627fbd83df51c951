package miniprogram

import (
	"context"
	"errors"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
)

var errAppID = status{40013, "invalid appid"}

type tokenRequest struct {
	GrantType    string `json:"grant_type"`
	AppID        string `json:"appid"`
	Secret       string `json:"secret"`
	ForceRefresh bool   `json:"force_refresh"`
}

func (tokenRequest) paymentName() string { return "" }

// tokenReply has no errcode, as at WeChat.
type tokenReply struct {
	AccessToken string `json:"access_token"`
	ExpiresIn   int64  `json:"expires_in"`
}

func (s *Server) stableToken(ctx context.Context, in tokenRequest) (reply tokenReply, err error) {
	switch {
	case in.GrantType != "client_credential":
		return reply, status{40002, "invalid grant_type"}
	case in.AppID == "":
		return reply, status{41002, "appid missing"}
	case in.Secret == "":
		return reply, status{41004, "appsecret missing"}
	case in.AppID != books.MiniProgramID:
		return reply, errAppID
	case in.Secret != s.secret:
		return reply, status{40125, "invalid appsecret"}
	}
	err = s.books.Change(ctx, func(tx *books.Tx) error {
		token, err := tx.StableToken(ctx, in.ForceRefresh)
		reply = tokenReply{AccessToken: token.Token, ExpiresIn: int64(token.ExpiresAt.Sub(tx.At) / time.Second)}
		return err
	})
	return reply, err
}

func (s *Server) checkToken(ctx context.Context, given string) error {
	if given == "" {
		return status{41001, "access_token missing"}
	}
	token, err := books.FindToken(ctx, s.books, given)
	switch {
	case errors.Is(err, db.ErrNoRows):
		return status{40001, "invalid credential, access_token is invalid or not latest"}
	case err != nil:
		return err
	case !s.books.Now().Before(token.ExpiresAt):
		return status{42001, "access_token expired"}
	default:
		return nil
	}
}

type managedRequest struct {
	AppID string `json:"appid"`
}

func (managedRequest) paymentName() string { return "" }

type managedReply struct {
	status
	IsTradeManaged bool `json:"is_trade_managed"`
}

func (s *Server) isTradeManaged(ctx context.Context, in managedRequest) (managedReply, error) {
	if in.AppID == "" {
		return managedReply{}, status{40097, "invalid args"}
	}
	if in.AppID != books.MiniProgramID {
		return managedReply{}, errAppID
	}
	rules, err := s.books.Rules(ctx)
	return managedReply{status: ok, IsTradeManaged: !rules.WechatShippingUnmanaged}, err
}
