package wallet

import (
	"cmp"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// TransactionRequest asks for a recharge, consume, transfer or gift.
type TransactionRequest struct {
	Reference string          `json:"reference" minLength:"1" maxLength:"64" doc:"Your own order number, and the idempotency key." example:"order-20260105-0001"`
	Kind      ledger.Kind     `json:"kind" enum:"recharge,consume,transfer,gift" example:"consume"`
	From      string          `json:"from,omitempty" maxLength:"32" doc:"The account that pays. Leave it out for a recharge or a gift." example:"AC7K3M9QW2XH5T8B4NRD6VYE0F"`
	To        string          `json:"to" maxLength:"32" doc:"The account that is paid." example:"AC2P6D0GXS4A9Z1KQH8WM3TB5N"`
	Amount    money.Fen       `json:"amount" minimum:"1" maximum:"9007199254740991" doc:"Fen, or points." example:"3200"`
	Recharge  string          `json:"recharge,omitempty" maxLength:"32" doc:"For a gift: the number of the recharge that it rewards. Refunding that reclaims the gift pro rata."`
	Remark    string          `json:"remark,omitempty" maxLength:"256" doc:"Shown on both statements." example:"两箱赣南脐橙"`
	Metadata  ledger.Metadata `json:"metadata,omitempty" maxProperties:"20" doc:"Your own labels: names of up to 40 characters, values of up to 500. Risk rules see them, and the lists check ip and device."`
}

func (r TransactionRequest) check() error {
	fromPlatform := r.Kind == ledger.Recharge || r.Kind == ledger.Gift
	switch {
	case !fromPlatform && r.Kind != ledger.Consume && r.Kind != ledger.Transfer:
		return fault.BadField("kind", "must be recharge, consume, transfer or gift")
	case fromPlatform && r.From != "":
		return fault.BadField("from", "must be left out: a %s comes from the platform's own account", r.Kind)
	case !fromPlatform && r.From == "":
		return fault.BadField("from", "is required for a %s", r.Kind)
	case r.Recharge != "" && r.Kind != ledger.Gift:
		return fault.BadField("recharge", "is only for a gift")
	}
	return cmp.Or(r.Metadata.Check(), fault.CheckAmount("amount", r.Amount))
}

// move is a request on its way into the ledger.
type move struct {
	TransactionRequest
	caller idempotency.Caller
	key    idempotency.Key
	hold   string // the hold that pays, for a capture
}

func (m move) intent() intent {
	in := intent{application: m.caller.Application, reference: m.Reference, kind: m.Kind, amount: m.Amount, metadata: m.Metadata, subject: m.To, counted: m.hold != ""}
	if m.From != "" {
		in.subject, in.payee = m.From, m.To
	}
	return in
}

// accounts lists what must be locked for a move.
func (w *Service) accounts(m move) []string {
	switch m.Kind {
	case ledger.Recharge:
		return []string{m.To, w.platform.Clearing}
	case ledger.Gift:
		return []string{m.To, w.platform.Marketing, w.platform.PointsMarketing}
	default:
		return []string{m.To, m.From}
	}
}

// post applies a move to the book, or refuses it. It touches nothing but memory.
// rewarded is the recharge that a gift points at.
func (w *Service) post(book *ledger.Book, screen *feeAndRiskCheck, id int64, m move, rewarded ledger.Transaction) (ledger.Transaction, error) {
	from, to, err := w.parties(book, m)
	if err != nil {
		return ledger.Transaction{}, err
	}
	if err := checkParties(m.Kind, from, to); err != nil {
		return ledger.Transaction{}, err
	}
	if err := checkRewarded(m, rewarded); err != nil {
		return ledger.Transaction{}, err
	}
	admission, err := screen.admit(m.intent(), book.Now())
	if err != nil {
		return ledger.Transaction{}, err
	}
	t, err := w.postWithFee(book, ledger.Transaction{
		ID: id, Number: m.key.Number, Application: m.caller.Application, Actor: m.caller.Actor,
		Reference: m.Reference, Kind: m.Kind, From: from.Number, To: to.Number, Amount: m.Amount, Charge: admission.Charge,
		Original: rewarded.Number, OriginalID: rewarded.ID, Source: m.hold, Remark: m.Remark, Metadata: m.Metadata,
	}, m.hold != "")
	if err == nil {
		screen.count(m.intent(), book.Now())
	}
	return t, err
}

func (w *Service) parties(book *ledger.Book, m move) (from, to *ledger.Account, err error) {
	if m.From != "" {
		if from, err = activeAccount(book, m.caller, "from", m.From); err != nil {
			return nil, nil, err
		}
	}
	if to, err = activeAccount(book, m.caller, "to", m.To); err != nil {
		return nil, nil, err
	}
	switch {
	case m.Kind == ledger.Recharge:
		from = book.Account(w.platform.Clearing)
	case m.Kind == ledger.Gift && to.Unit == ledger.Point:
		from = book.Account(w.platform.PointsMarketing)
	case m.Kind == ledger.Gift:
		from = book.Account(w.platform.Marketing)
	}
	return from, to, nil
}

// checkParties says who may pay whom. Together its rules keep bonus from being turned into cash.
func checkParties(kind ledger.Kind, from, to *ledger.Account) error {
	switch {
	case from.Unit != to.Unit:
		return fault.Refuse("unit_mismatch", "to: account %s counts %s, and this %s is in %s", to.Number, to.Unit, kind, from.Unit).On("to").About(to.Number)
	case from.IsPlatform():
		return nil
	case from.Owner == to.Owner:
		return fault.Refuse("same_owner", "to: an owner cannot pay themselves").On("to").About(to.Number)
	case from.Type == ledger.Bonus && kind != ledger.Consume:
		return fault.Refuse("bonus_restricted", "from: bonus can be spent, but not transferred").On("from").About(from.Number)
	case to.Type == ledger.Bonus:
		return fault.Refuse("bonus_restricted", "to: only the platform pays into a bonus account").On("to").About(to.Number)
	}
	return nil
}
