package ledger

import "github.com/zhangfang-ledger/zhangfang/internal/base/money"

// Charge is a fee (手续费) as it was fixed when its record was created. It is never worked out again.
type Charge struct {
	Fee      money.Fen `json:"fee" doc:"The platform's fee, which the payee or withdrawer bears out of the amount. On a refund, the part that came back." example:"19"`
	FeeBasis *FeeBasis `json:"fee_basis,omitempty" doc:"Absent if no rule applied."`
}

// FeeBasis is the arithmetic of a fee: by_rate plus fixed, raised to the minimum, and cut to the maximum and to the amount.
type FeeBasis struct {
	RuleVersion  int64          `json:"rule_version" example:"3"`
	TierFrom     money.Fen      `json:"tier_from" example:"0"`
	RateBP       money.Rate     `json:"rate_bp" example:"60"`
	Rounding     money.Rounding `json:"rounding" example:"half_up"`
	ByRate       money.Fen      `json:"by_rate" doc:"The amount times the rate, rounded." example:"19"`
	Fixed        money.Fen      `json:"fixed,omitempty"`
	Minimum      money.Fen      `json:"minimum,omitempty"`
	Maximum      money.Fen      `json:"maximum,omitempty"`
	KeptOnRefund bool           `json:"kept_on_refund,omitempty"`
}
