package payment

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

func TestPayeeGetsTheAmountLessTheFee(t *testing.T) {
	w := Withdrawal{Header: Header{Amount: 50_00, Charge: ledger.Charge{Fee: 1_00}}}
	require.EqualValues(t, 49_00, w.forChannel().Amount)
}

func TestWhenWeChatNeedsATransferSentAgain(t *testing.T) {
	for _, c := range []struct {
		name         string
		reported     channel.State
		confirmation *channel.Confirmation
		sentAgo, age time.Duration
		want         bool
	}{
		{"the reply with the confirmation was lost", channel.AwaitsPayee, nil, time.Minute, time.Minute, true},
		{"the payee has the confirmation", channel.AwaitsPayee, &channel.Confirmation{}, time.Hour, time.Hour, false},
		{"pending for 10 minutes", channel.Pending, nil, 10 * time.Minute, time.Hour, false},
		{"pending for 11 minutes", channel.Pending, nil, 11 * time.Minute, time.Hour, true},
		{"too old for WeChat to recognise a repeat", channel.Pending, nil, time.Hour, 2 * day, false},
		{"paid", channel.Succeeded, nil, time.Hour, time.Hour, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := Withdrawal{Header: Header{SentAt: now.Add(-c.sentAgo), CreatedAt: now.Add(-c.age)}, Confirmation: c.confirmation}
			require.Equal(t, c.want, w.needsResendAtWeChat(c.reported, now))
		})
	}
}

func TestWhenAPersonMayRecordAResult(t *testing.T) {
	for _, c := range []struct {
		name       string
		channel    channel.Name
		status     Status
		age        time.Duration
		recovering bool
		result     Status
		code       string
	}{
		{"manual, and on a list", channel.Manual, Processing, day, false, Failed, ""},
		{"manual, but on no list", channel.Manual, Created, day, false, Succeeded, "wrong_status"},
		{"paid from a list that a restore lost", channel.Manual, Review, day, true, Succeeded, ""},
		{"a recovery does not let an unlisted one fail", channel.Manual, Created, day, true, Failed, "wrong_status"},
		{"it has another result", channel.Manual, Succeeded, day, false, Failed, "wrong_status"},
		{"WeChat can still be asked", channel.WeChat, Processing, 28 * day, false, Succeeded, "not_manual"},
		{"WeChat can no longer be asked", channel.WeChat, AwaitsPayee, 29 * day, false, Succeeded, ""},
		{"Alipay can always be asked", channel.Alipay, Processing, 365 * day, false, Succeeded, "not_manual"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := Withdrawal{Header: Header{Channel: c.channel, Status: c.status, CreatedAt: now.Add(-c.age)}}
			require.Equal(t, c.code, fault.Code(w.checkManualResult(c.result, c.recovering, now)))
		})
	}
}

func TestBankPayeeNeedsACardANameAndABank(t *testing.T) {
	for _, c := range []struct {
		name  string
		payee channel.Payee
		field string
	}{
		{"complete", channel.Payee{Account: "62220000", Name: "张三", Bank: "工商银行"}, ""},
		{"seven digits", channel.Payee{Account: "6222000", Name: "张三", Bank: "工商银行"}, "payee.account"},
		{"a space among the digits", channel.Payee{Account: "6222 0000", Name: "张三", Bank: "工商银行"}, "payee.account"},
		{"no name", channel.Payee{Account: "62220000", Bank: "工商银行"}, "payee.name"},
		{"no bank", channel.Payee{Account: "62220000", Name: "张三"}, "payee.bank"},
	} {
		t.Run(c.name, func(t *testing.T) {
			require.Equal(t, c.field, refusedField(checkBankPayee(&Withdrawal{Payee: c.payee})))
		})
	}
}
