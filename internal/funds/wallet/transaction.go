package wallet

import (
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// TransactionRequest asks for a recharge (充值), consume (消费), transfer (转账) or gift (赠送).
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

// check refuses a request that is wrong in itself, whatever the accounts hold.
func (r TransactionRequest) check() error {
	switch r.Kind {
	case ledger.Recharge, ledger.Gift:
		if r.From != "" {
			return fault.BadField("from", comesFromPlatform.With(reason.Term(r.Kind)))
		}
	case ledger.Consume, ledger.Transfer:
		if r.From == "" {
			return fault.BadField("from", requiredForKind.With(reason.Term(r.Kind)))
		}
	default:
		return fault.NotOneOf("kind", ledger.Recharge, ledger.Consume, ledger.Transfer, ledger.Gift)
	}
	if r.Recharge != "" && r.Kind != ledger.Gift {
		return fault.BadField("recharge", onlyForGift.With())
	}
	if err := r.Metadata.Check(); err != nil {
		return err
	}
	return checkQuantity(r.Amount)
}

// checkQuantity accepts an amount that can be moved. Its refusal names no figure, since the amount may be points.
func checkQuantity(amount money.Fen) error {
	if amount <= 0 {
		return fault.NotPositive("amount")
	}
	if amount > money.Max {
		return fault.BadField("amount", quantityTooLarge.With())
	}
	return nil
}

// keyedRequest is a well-formed request with its caller and its idempotency key.
type keyedRequest struct {
	TransactionRequest
	caller idempotency.Caller
	key    idempotency.Key
	hold   string // the hold that pays, for a capture
}

func (s *Service) newKeyedRequest(caller idempotency.Caller, r TransactionRequest) (keyedRequest, error) {
	if err := r.check(); err != nil {
		return keyedRequest{}, err
	}
	key, err := s.directory.Key(idempotency.Transactions, caller, r.Reference, r)
	if err != nil {
		return keyedRequest{}, err
	}
	return keyedRequest{TransactionRequest: r, caller: caller, key: key}, nil
}

func (r keyedRequest) isCapture() bool { return r.hold != "" }

// intent counts towards the payer's limits, or the receiver's if the platform pays.
func (r keyedRequest) intent() intent {
	in := intent{
		application:    r.caller.Application,
		reference:      r.Reference,
		kind:           r.Kind,
		amount:         r.Amount,
		metadata:       r.Metadata,
		subject:        r.To,
		alreadyCounted: r.isCapture(),
	}
	if r.From != "" {
		in.subject = r.From
		in.payee = r.To
	}
	return in
}

// accountsToLock lists the accounts that a request could touch, apart from the fee account.
func (s *Service) accountsToLock(r keyedRequest) []string {
	switch r.Kind {
	case ledger.Recharge:
		return []string{r.To, s.platform.Clearing}
	case ledger.Gift: // which of the two pays depends on the unit of To, which is not known yet
		return []string{r.To, s.platform.Marketing, s.platform.PointsMarketing}
	default:
		return []string{r.To, r.From}
	}
}

// post applies a request to the book, or refuses it. It makes no query.
// recharge is the transaction that a gift points at, and otherwise zero.
func (s *Service) post(book *ledger.Book, check *feeAndRiskCheck, id int64, r keyedRequest, recharge ledger.Transaction) (ledger.Transaction, error) {
	from, to, err := s.parties(book, r)
	if err != nil {
		return ledger.Transaction{}, err
	}
	if err := checkParties(r.Kind, from, to); err != nil {
		return ledger.Transaction{}, err
	}
	if err := checkRewardedRecharge(r, recharge); err != nil {
		return ledger.Transaction{}, err
	}
	in := r.intent()
	result, err := check.apply(in, book.Now())
	if err != nil {
		return ledger.Transaction{}, err
	}
	t := ledger.Transaction{
		ID:          id,
		Number:      r.key.Number,
		Application: r.caller.Application,
		Reference:   r.Reference,
		Kind:        r.Kind,
		From:        from.Number,
		To:          to.Number,
		Amount:      r.Amount,
		Charge:      result.Charge,
		Original:    recharge.Number,
		OriginalID:  recharge.ID,
		Source:      r.hold,
		Remark:      r.Remark,
		Metadata:    r.Metadata,
		Actor:       r.caller.Actor,
	}
	part := fromAvailable
	if r.isCapture() {
		part = fromFrozen
	}
	posted, err := s.postWithFee(book, t, part)
	if err != nil {
		return ledger.Transaction{}, err
	}
	check.count(in, book.Now())
	return posted, nil
}

// parties returns the locked accounts of a request's payer and payee. The platform pays a recharge or a gift.
func (s *Service) parties(book *ledger.Book, r keyedRequest) (from, to *ledger.Account, err error) {
	if r.From != "" {
		from, err = activeAccount(book, r.caller, "from", r.From)
		if err != nil {
			return nil, nil, err
		}
	}
	to, err = activeAccount(book, r.caller, "to", r.To)
	if err != nil {
		return nil, nil, err
	}
	switch {
	case r.Kind == ledger.Recharge:
		from = book.Account(s.platform.Clearing)
	case r.Kind == ledger.Gift && to.Unit == ledger.Point:
		from = book.Account(s.platform.PointsMarketing)
	case r.Kind == ledger.Gift:
		from = book.Account(s.platform.Marketing)
	}
	return from, to, nil
}

// checkParties says who may pay whom. Together, its rules keep an owner from turning their bonus (赠送金) into cash.
func checkParties(kind ledger.Kind, from, to *ledger.Account) error {
	switch {
	case from.Unit != to.Unit:
		why := unitsDiffer.With(reason.Field("to"), reason.Record(to.Number), reason.Term(to.Unit), reason.Term(kind), reason.Term(from.Unit))
		return fault.Refuse("unit_mismatch", why).On("to").About(to.Number)
	case from.IsPlatform():
		return nil
	case from.Owner == to.Owner:
		return fault.Refuse("same_owner", paysThemselves.With(reason.Field("to"))).On("to").About(to.Number)
	case from.Type == ledger.Bonus && kind != ledger.Consume:
		return fault.Refuse("bonus_restricted", bonusNotTransferred.With(reason.Field("from"))).On("from").About(from.Number)
	case to.Type == ledger.Bonus:
		return fault.Refuse("bonus_restricted", bonusFromPlatform.With(reason.Field("to"))).On("to").About(to.Number)
	}
	return nil
}
