package demo

import (
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/correction"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
)

var callbackLost = sandbox.Sending{Callbacks: new(0)}

// causeDiscrepancies gives reconciliation something to find. It avoids
// the last day, whose bills may not have arrived when the demo starts.
func (s *story) causeDiscrepancies() {
	switch days - s.today {
	case 17:
		s.collectElsewhere("wechat", 68_00)
	case 12: // paid so late that no query finds it before the bill does
		s.at(21*time.Hour + 2*time.Minute)
		s.check(errorOf(s.Sandbox.Pay(s.ctx, s.startTopUp(s.buyers[4], channel.WeChat, 100_00).Number, sandbox.Paying{Sending: callbackLost})))
	case 4:
		s.collectElsewhere("alipay", 88_00)
	case 3:
		s.collectElsewhere("wechat", 156_00)
		s.check(errorOf(s.Sandbox.Pay(s.ctx, s.startTopUp(s.buyers[2], channel.WeChat, 100_00).Number, sandbox.Paying{Amount: 99_00})))
	case 2:
		s.collectElsewhere("wechat", 42_50)
		s.withFeeRate(100, func() {
			s.check(errorOf(s.Sandbox.Pay(s.ctx, s.startTopUp(s.buyers[3], channel.Alipay, 300_00).Number, sandbox.Paying{})))
		})
	}
}

// collectElsewhere has a channel take a payment that the service never made, as a counter's own QR code would.
func (s *story) collectElsewhere(account string, amount money.Fen) {
	client, err := s.Payments.Client(account)
	s.check(err)
	if s.err != nil {
		return
	}
	number := s.reference("POS")
	s.check(errorOf(client.CreatePayment(s.ctx, channel.Payment{
		Number:      number,
		Method:      channel.QR,
		Amount:      amount,
		Description: "门店收款码",
		ExpiresAt:   s.Sandbox.Now().Add(time.Hour),
	})))
	s.check(errorOf(s.Sandbox.Pay(s.ctx, number, sandbox.Paying{Sending: callbackLost})))
}

func (s *story) withFeeRate(rate money.Rate, scene func()) {
	usual, err := s.Sandbox.Rules(s.ctx)
	s.check(err)
	raised := usual
	raised.FeeRateBP = rate
	s.check(s.Sandbox.SetRules(s.ctx, raised))
	scene()
	s.check(s.Sandbox.SetRules(s.ctx, usual))
}

// workQueues does what finance would have done by now, and leaves the last days to the visitor.
func (s *story) workQueues() {
	channelOnly := discrepancy.Filter{Kind: discrepancy.ChannelOnly, Status: discrepancy.Open}
	unknown, err := discrepancy.List(s.ctx, s.DB, channelOnly, db.Paging{OldestFirst: true, Limit: 2})
	s.check(err)
	for i, d := range unknown.Items {
		c := recordOf(s.Corrections.Propose(s.ctx, s.as(user.Finance), correction.CorrectionRequest{
			Discrepancy: d.Number,
			Reference:   s.reference("TZ"),
			Proposal:    correction.Proposal{Action: correction.Book, Account: s.shops[0].Number},
			Reason:      "门店收款码直收，补记商户余额",
		}))(s)
		if i == 0 {
			s.check(errorOf(s.Corrections.Approve(s.ctx, s.as(user.Administrator), c.Number, "")))
		}
	}
	for day := 0; day < days-5 && s.err == nil; day++ {
		s.check(errorOf(s.Closer.Sign(s.ctx, s.as(user.Finance).Actor, clock.Date(s.start.AddDate(0, 0, day)), "")))
	}
}
