// Package inject is the script of what goes wrong at the stand-in channels.
package inject

import (
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// Operation is something that a channel does, in words common to both.
type Operation string

// The operations.
const (
	CreatePayment   Operation = "create_payment"
	QueryPayment    Operation = "query_payment"
	ClosePayment    Operation = "close_payment"
	Refund          Operation = "refund"
	QueryRefund     Operation = "query_refund"
	RedirectRefund  Operation = "redirect_refund"
	Transfer        Operation = "transfer"
	QueryTransfer   Operation = "query_transfer"
	CancelTransfer  Operation = "cancel_transfer"
	RequestConsent  Operation = "request_consent"
	QueryConsent    Operation = "query_consent"
	CloseConsent    Operation = "close_consent"
	RequestReceipt  Operation = "request_receipt"
	QueryReceipt    Operation = "query_receipt"
	DownloadReceipt Operation = "download_receipt"
	AddReceiver     Operation = "add_receiver"
	RemoveReceiver  Operation = "remove_receiver"
	Share           Operation = "share"
	QueryShare      Operation = "query_share" // also of a release, and of the amount left
	Release         Operation = "release"
	ReturnShare     Operation = "return_share"
	QueryReturn     Operation = "query_return"
	Subsidy         Operation = "subsidy" // also its cancellation
	SubsidyReturn   Operation = "subsidy_return"
	AccessToken     Operation = "access_token" // of the mini-program, like the next three
	ReportShipment  Operation = "report_shipment"
	QueryShipment   Operation = "query_shipment"
	DeclarePresale  Operation = "declare_presale"
	RequestBill     Operation = "request_bill"
	DownloadBill    Operation = "download_bill"
	QueryBalance    Operation = "query_balance"
	Certificates    Operation = "certificates"
	Callback        Operation = "callback"
	SharingBillLine Operation = "sharing_bill_line" // a successful share's or return's, when that bill is next requested

	SubFundsBillLine Operation = "sub_funds_bill_line" // likewise, a line of the sub-merchants' fund-flow bill

	ReturnAdvance      Operation = "return_advance"
	QueryAdvanceReturn Operation = "query_advance_return"

	UploadMedia      Operation = "upload_media"
	Enrol            Operation = "enrol" // also an amendment
	QueryEnrolment   Operation = "query_enrolment"
	QuerySubMerchant Operation = "query_sub_merchant"

	SupplierWithdrawal      Operation = "supplier_withdrawal"
	QuerySupplierWithdrawal Operation = "query_supplier_withdrawal"
)

// Effect is what goes wrong.
type Effect string

// Effects on a call. Those that start with Execute carry it out first.
const (
	Hang             Effect = "hang"  // no answer until the caller gives up
	Drop             Effect = "drop"  // the connection breaks at once
	Error            Effect = "error" // the answer is the fault's Code and Status
	ExecuteThenHang  Effect = "execute_then_hang"
	ExecuteThenDrop  Effect = "execute_then_drop"
	ExecuteThenError Effect = "execute_then_error"
	Corrupt          Effect = "corrupt"    // DownloadBill: one byte is changed
	EmptyBill        Effect = "empty_bill" // Alipay's RequestBill: a day without business gets a file, not NO_BILL_DATA
)

// Effects on the form of a callback, or of the reply to a call that was carried out.
const (
	BadSignature        Effect = "bad_signature"
	ProbeSignature      Effect = "probe_signature" // WECHATPAY/SIGNTEST/abc==; at Alipay, a bad signature
	NoSignature         Effect = "no_signature"
	SignWithCertificate Effect = "sign_with_certificate" // WeChat, whichever key the merchant asked for
	SignWithPublicKey   Effect = "sign_with_public_key"  // likewise
	GBK                 Effect = "gbk"                   // Alipay callbacks
)

// Effects on the sending of a callback.
const (
	Lose   Effect = "lose"   // it is never sent, nor retried
	Delay  Effect = "delay"  // it is put off by the fault's Delay
	Repeat Effect = "repeat" // the fault's Copies arrive at once
)

// Effects on a line of the sharing bill, besides Lose and Repeat.
const (
	WrongAmount   Effect = "wrong_amount" // it has a fen more
	WrongReceiver Effect = "wrong_receiver"
	Stray         Effect = "stray" // it is followed by a copy under numbers that nobody sent
)

// Effects on how a new refund, transfer, share, release or return ends. A call can meet one of these and one of the others.
const (
	Fail     Effect = "fail"     // with the fault's Code as the reason, where the channel gives one
	Hold     Effect = "hold"     // it stays in processing until a control resolves it
	Abnormal Effect = "abnormal" // WeChat refunds
	Succeed  Effect = "succeed"  // WeChat transfers: without waiting for the payee
	Stall    Effect = "stall"    // a supplier's withdrawal: it stays INIT until it is sent again, and the answer is a system error
	Bounce   Effect = "bounce"   // a supplier's withdrawal: it succeeds, and the bank returns it after the fault's Delay, or 7 days
)

var (
	onConnection = []Effect{Hang, Drop, Error, ExecuteThenHang, ExecuteThenDrop, ExecuteThenError}
	signatures   = []Effect{BadSignature, ProbeSignature, NoSignature, SignWithCertificate, SignWithPublicKey}
	onReply      = slices.Concat(onConnection, signatures)
	onSharing    = slices.Concat(onReply, []Effect{Fail, Hold})
	forms        = slices.Concat(signatures, []Effect{GBK})
	outcomes     = []Effect{Fail, Hold, Abnormal, Succeed, Stall, Bounce}

	effectsOn = map[Operation][]Effect{
		CreatePayment: onReply, QueryPayment: onReply, ClosePayment: onReply,
		QueryRefund: onReply, QueryTransfer: onReply, Certificates: onReply, QueryBalance: onReply,
		Share: onSharing, Release: onSharing, ReturnShare: onSharing, QueryShare: onReply, QueryReturn: onReply, RemoveReceiver: onReply,
		AccessToken: onConnection, ReportShipment: onConnection, QueryShipment: onConnection, DeclarePresale: onConnection,
		ReturnAdvance: onSharing, QueryAdvanceReturn: onReply,
		UploadMedia: onReply, Enrol: onReply, QueryEnrolment: onReply, QuerySubMerchant: onReply,
		RequestConsent: onReply, QueryConsent: onReply, CloseConsent: onReply, QueryReceipt: onReply,
		CancelTransfer:  slices.Concat(onReply, []Effect{Hold, Succeed}),
		RequestReceipt:  slices.Concat(onReply, []Effect{Fail, Hold}),
		DownloadReceipt: {Hang, Drop, Error, Corrupt},
		AddReceiver:     slices.Concat(onReply, []Effect{Fail}),
		Subsidy:         slices.Concat(onReply, []Effect{Fail}),
		SubsidyReturn:   slices.Concat(onReply, []Effect{Fail}),
		Refund:          slices.Concat(onReply, []Effect{Fail, Hold, Abnormal}),
		RedirectRefund:  slices.Concat(onReply, []Effect{Hold, Abnormal}),
		Transfer:        slices.Concat(onReply, []Effect{Fail, Hold, Succeed}),
		RequestBill:     slices.Concat(onReply, []Effect{EmptyBill}),
		SharingBillLine: {Lose, Repeat, WrongAmount, WrongReceiver, Stray},
		DownloadBill:    {Hang, Drop, Error, Corrupt},
		Callback:        slices.Concat(forms, []Effect{Lose, Delay, Repeat}),

		SubFundsBillLine:        {Lose, Repeat, WrongAmount},
		SupplierWithdrawal:      slices.Concat(onReply, []Effect{Fail, Hold, Stall, Bounce}),
		QuerySupplierWithdrawal: onReply,
	}
	onlyAt = map[Effect]channel.Name{
		SignWithCertificate: channel.WeChat, SignWithPublicKey: channel.WeChat, Abnormal: channel.WeChat, Succeed: channel.WeChat,
		GBK: channel.Alipay, EmptyBill: channel.Alipay,
	}
)

// IsForm reports whether the effect changes how a callback is signed or encoded.
func (e Effect) IsForm() bool { return slices.Contains(forms, e) }

// Executes reports whether a call that meets the effect is carried out.
func (e Effect) Executes() bool { return e != Hang && e != Drop && e != Error }

// Refuses reports whether the answer is the fault's error.
func (e Effect) Refuses() bool { return e == Error || e == ExecuteThenError }

// MaxCopies bounds the copies of one callback that are sent together.
const MaxCopies = 200

// Fault is one thing that will go wrong.
type Fault struct {
	ID        int64        `json:"id,omitempty" readOnly:"true" required:"false"`
	Channel   channel.Name `json:"channel,omitempty" enum:"wechat,alipay" doc:"Either, if left out."`
	Operation Operation    `json:"operation" example:"transfer" enum:"create_payment,query_payment,close_payment,refund,query_refund,redirect_refund,transfer,query_transfer,cancel_transfer,request_consent,query_consent,close_consent,request_receipt,query_receipt,download_receipt,add_receiver,remove_receiver,share,query_share,release,return_share,query_return,subsidy,subsidy_return,return_advance,query_advance_return,access_token,report_shipment,query_shipment,declare_presale,request_bill,download_bill,sharing_bill_line,sub_funds_bill_line,query_balance,supplier_withdrawal,query_supplier_withdrawal,upload_media,enrol,query_enrolment,query_sub_merchant,certificates,callback"`
	Number    string       `json:"number,omitempty" maxLength:"128" doc:"Only calls about this payment, refund, transfer, share, release or return. A payment's number also covers its refunds and sharing; a bill's is its date. A receiver's account narrows add_receiver, fail and hold."`
	Effect    Effect       `json:"effect" example:"execute_then_hang" enum:"hang,drop,error,execute_then_hang,execute_then_drop,execute_then_error,corrupt,empty_bill,wrong_amount,wrong_receiver,stray,bad_signature,probe_signature,no_signature,sign_with_certificate,sign_with_public_key,gbk,lose,delay,repeat,fail,hold,abnormal,succeed,stall,bounce"`
	Times     int          `json:"times,omitempty" minimum:"0" doc:"How many more calls it strikes. 1 if left out."`
	Code      string       `json:"code,omitempty" maxLength:"64" doc:"WeChat's code or Alipay's sub_code, for an error (a system error if left out) or a failure."`
	Status    int          `json:"status,omitempty" doc:"The HTTP status of an error. The code's usual one if left out."`
	Delay     Duration     `json:"delay,omitempty" doc:"For the effects delay and bounce, such as 10m."`
	Copies    int          `json:"copies,omitempty" doc:"For the effect repeat. 2 if left out."`
}

func (f Fault) check() error {
	effects, known := effectsOn[f.Operation]
	only := onlyAt[f.Effect]
	switch {
	case !known:
		return fault.BadField("operation", unknownOperation.With(reason.Quoted(f.Operation)))
	case !slices.Contains(effects, f.Effect):
		return fault.BadField("effect", effectDoesNotFit.With(reason.Text(f.Operation), reason.Each(reason.Text, effects)))
	case f.Channel != "" && f.Channel != channel.WeChat && f.Channel != channel.Alipay:
		return fault.NotOneOf("channel", channel.WeChat, channel.Alipay)
	case only != "" && f.Channel != only:
		return fault.BadField("effect", onlyAtChannel.With(reason.Text(f.Effect), reason.Term(only)))
	case (f.Operation == SharingBillLine || f.Operation == SubFundsBillLine) && f.Channel == channel.Alipay:
		return fault.BadField("operation", onlyAtChannel.With(reason.Text(f.Operation), reason.Term(channel.WeChat)))
	case f.Times < 1:
		return fault.NotPositive("times")
	case f.Status != 0 && (f.Status < 200 || f.Status > 599):
		return fault.OutOfRange("status", 200, 599)
	case f.Effect == Delay && f.Delay <= 0:
		return fault.NotPositive("delay")
	case f.Copies < 0 || f.Copies > MaxCopies:
		return fault.OutOfRange("copies", 1, MaxCopies)
	}
	return nil
}

// Duration is a [time.Duration] that JSON spells like "1h30m".
type Duration time.Duration

// MarshalText implements [encoding.TextMarshaler].
func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil {
		return fmt.Errorf("%q is not a duration in hours, minutes and seconds, such as 240h or 1m30s", text)
	}
	*d = Duration(parsed)
	return nil
}
