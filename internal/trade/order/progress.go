package order

import (
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// Progress is where a share order or a refund stands.
type Progress string

// The stages of a share order or a refund.
const (
	// Created is only for a refund, since a share order is saved as it is first sent.
	Created    Progress = "created"
	Processing          = Progress(split.Processing)
	Succeeded           = Progress(split.Succeeded)
	Failed              = Progress(split.Failed)
	// ShareCancelled is only for a share order: it was withdrawn while the channel did not have it.
	ShareCancelled = Progress(split.Cancelled)
)

var progressStates = db.Machine[Progress]{
	Created:    {Processing, Succeeded},
	Processing: {Succeeded, Failed, ShareCancelled},
}
