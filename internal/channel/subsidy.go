package channel

import "github.com/zhangfang-ledger/zhangfang/internal/base/money"

// Subsidy (补差) is money that the platform adds to a held payment, out of its operation account.
type Subsidy struct {
	Number string // out_subsidy_no
	From   SharedPayment
	Amount money.Fen // as declared with the payment; less only if some of the payment has been refunded
}

// SubsidyReturn (补差回退) is part or all of a subsidy, to be taken back from the payee because of one refund.
type SubsidyReturn struct {
	Number         string
	From           SharedPayment
	SubsidyReceipt string // the channel's number for the subsidy
	RefundReceipt  string // the channel's number for the refund
	Amount         money.Fen
	FromHeld       bool // it comes out of what the payment holds, and not out of the payee's available balance
}
