package sandbox

import (
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/courier"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/trouble"
)

// The types of the subpackages, so that a caller imports this package alone.
type (
	// Clock is wall time plus an offset that only grows. Its zero value is ready to use.
	Clock = books.Clock
	// Account is money that a channel holds for a merchant.
	Account = books.Account
	// Purse tells a merchant's accounts apart.
	Purse = books.Purse
	// Flow is one line of an account's journal.
	Flow = books.Flow
	// Refund is a refund as its channel knows it.
	Refund = books.Refund
	// Transfer is a payout as its channel knows it.
	Transfer = books.Transfer
	// Share is one receiver's line of a share or a return, or a release.
	Share = books.Share
	// ShareKind says which of those a Share is.
	ShareKind = books.ShareKind
	// Status is where a payment, refund, share or transfer stands.
	Status = books.Status
	// Callback is one event that a channel has to tell a merchant of.
	Callback = books.Callback
	// Delivery is one copy of a callback: the Status of the answer, and whether it was Accepted.
	Delivery = books.Delivery
	// Rules are the fee rate, the waits, the cap on shares and the transfer limits.
	Rules = books.Rules
	// Sending says how a callback is sent: how many Callbacks, whether Concurrent, with what Effect or Delay.
	Sending = courier.Sending
	// Fault is an Effect on the next Times calls of an Operation, perhaps only at one Channel or for one Number.
	Fault = trouble.Fault
	// Operation is something that a channel does.
	Operation = trouble.Operation
	// Effect is what goes wrong.
	Effect = trouble.Effect
	// HungCall is a call that is being left without an answer.
	HungCall = trouble.HungCall
	// Duration is a time.Duration that JSON spells like "1h30m".
	Duration = trouble.Duration
)

// OpeningBalance is what every merchant's account starts with, as a top-up: ¥10,000,000. A mere receiver of shares starts at zero.
const OpeningBalance = books.OpeningBalance

// The purses.
const (
	BasicPurse     = books.BasicPurse     // sales and refunds; Alipay's only one
	OperationPurse = books.OperationPurse // pays WeChat transfers
)

// The kinds of Share.
const (
	KindShare   = books.Sharing
	KindRelease = books.Releasing
	KindReturn  = books.Returning
)

// The statuses.
const (
	Waiting    = books.Waiting
	Processing = books.Processing
	Succeeded  = books.Succeeded
	Failed     = books.Failed
	Closed     = books.Closed
	Abnormal   = books.Abnormal
	Finished   = books.Finished    // only in a Notice
	Expired    = Status("expired") // only in a TransferEnding
)

// The operations.
const (
	OpCreatePayment  = trouble.CreatePayment
	OpQueryPayment   = trouble.QueryPayment
	OpClosePayment   = trouble.ClosePayment
	OpRefund         = trouble.Refund
	OpQueryRefund    = trouble.QueryRefund
	OpTransfer       = trouble.Transfer
	OpQueryTransfer  = trouble.QueryTransfer
	OpCancelTransfer = trouble.CancelTransfer
	OpAddReceiver    = trouble.AddReceiver
	OpShare          = trouble.Share
	OpQueryShare     = trouble.QueryShare // also of a release, and of the amount left
	OpRelease        = trouble.Release
	OpReturnShare    = trouble.ReturnShare
	OpQueryReturn    = trouble.QueryReturn
	OpRequestBill    = trouble.RequestBill
	OpDownloadBill   = trouble.DownloadBill
	OpCertificates   = trouble.Certificates
	OpCallback       = trouble.Callback
)

// The effects.
const (
	// On any call.
	Hang             = trouble.Hang  // not carried out; no answer until the caller gives up
	Drop             = trouble.Drop  // not carried out; the connection breaks at once
	Error            = trouble.Error // not carried out; the answer is the fault's Code and Status
	ExecuteThenHang  = trouble.ExecuteThenHang
	ExecuteThenDrop  = trouble.ExecuteThenDrop
	ExecuteThenError = trouble.ExecuteThenError

	// On a callback, or on the reply to a call that is carried out.
	BadSignature        = trouble.BadSignature
	ProbeSignature      = trouble.ProbeSignature // WECHATPAY/SIGNTEST/abc==
	NoSignature         = trouble.NoSignature
	SignWithCertificate = trouble.SignWithCertificate
	SignWithPublicKey   = trouble.SignWithPublicKey

	// On OpCallback.
	GBK    = trouble.GBK
	Lose   = trouble.Lose
	Delay  = trouble.Delay
	Repeat = trouble.Repeat

	// On OpRefund, OpTransfer, OpShare, OpRelease and OpReturnShare: how a new one ends. OpAddReceiver can Fail.
	Fail         = trouble.Fail
	Hold         = trouble.Hold     // processing until it is resolved
	MakeAbnormal = trouble.Abnormal // WeChat refunds
	Succeed      = trouble.Succeed  // WeChat transfers, without the payee's confirmation

	// On bills.
	EmptyBill = trouble.EmptyBill // OpRequestBill at Alipay: a day without business gets a file
	Corrupt   = trouble.Corrupt   // OpDownloadBill: one byte is changed
)
