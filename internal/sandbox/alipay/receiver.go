package alipay

import (
	"context"
	"errors"
	"regexp"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/inject"
)

const (
	byUserID = "userId"
	byLogin  = "loginName"
	byOpenID = "openId"

	maxBound = 20
)

var (
	bindNumber    = regexp.MustCompile(`^\w{1,32}$`)
	receiverForms = map[string]*regexp.Regexp{
		byUserID: userID,
		byLogin:  regexp.MustCompile(`^([\w.+-]{1,64}@[\w.-]{1,63}|[\d-]{5,20})$`), // an email address or a phone number
		byOpenID: regexp.MustCompile(`^[\w-]{1,128}$`),
	}
)

func checkReceiver(kind, account string) error {
	if form := receiverForms[kind]; form == nil || !form.MatchString(account) {
		return badParam("a receiver must be a userId (2088 and 12 digits), a loginName or an openId, not %q %q", kind, account)
	}
	return nil
}

type bindRequest struct {
	OutRequestNo string `json:"out_request_no"`
	Receivers    []struct {
		Type    string `json:"type"`
		Account string `json:"account"`
		Name    string `json:"name"`
	} `json:"receiver_list"`
}

func (in bindRequest) check() error {
	if !bindNumber.MatchString(in.OutRequestNo) || len(in.Receivers) == 0 || len(in.Receivers) > maxBound {
		return badParam("out_request_no must be 1 to 32 letters, digits or _, and receiver_list have 1 to %d entries", maxBound)
	}
	for _, to := range in.Receivers {
		if err := checkReceiver(to.Type, to.Account); err != nil {
			return err
		}
		if to.Type == byLogin && to.Name == "" {
			return badParam("a loginName needs its name")
		}
	}
	return nil
}

type bindReply struct {
	result
	ResultCode string `json:"result_code"`
}

func (s *Server) bind(ctx context.Context, r *request, in bindRequest) (bindReply, error) {
	if err := in.check(); err != nil {
		return bindReply{}, err
	}
	var f inject.Fault
	err := s.books.Change(ctx, func(tx *books.Tx) (err error) {
		f, err = inject.TakeOutcome(ctx, tx.Tx, inject.Call{
			Channel:   channel.Alipay,
			Operation: inject.AddReceiver,
			Number:    in.Receivers[0].Account,
		})
		if err != nil {
			return err
		}
		if f.Effect == inject.Fail {
			return nil
		}
		for _, to := range in.Receivers {
			if err := tx.AddReceiver(ctx, channel.Alipay, r.app.SellerID, to.Account, to.Type); err != nil {
				return err
			}
		}
		return nil
	})
	switch {
	case errors.Is(err, books.ErrOtherChannel):
		return bindReply{}, badParam("%v", err)
	case err != nil:
		return bindReply{}, err
	case f.Effect != inject.Fail:
		return bindReply{success, "SUCCESS"}, nil
	case f.Code != "":
		return bindReply{}, refuse(f.Code, "a sandbox fault")
	default:
		return bindReply{success, "FAIL"}, nil
	}
}
