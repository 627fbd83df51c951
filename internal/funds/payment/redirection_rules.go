package payment

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// WeChat gives a redirection no number and no query, so these rules infer its fate from the state of its refund.

const (
	maxCardHolder = 50 // characters; more would not fit in one block of WeChat's key

	// redirectionQueryWait is the longest wait between two queries of a redirection. Its buyer has already waited long.
	redirectionQueryWait = time.Hour
)

var cardNumber = regexp.MustCompile(`^[0-9]{12,19}$`)

// tidied checks a destination as a person has typed it, and returns it without stray spaces. No refusal repeats the card.
func (d Destination) tidied() (Destination, error) {
	switch {
	case d.To == MerchantBank && d.Card == nil:
		return d, nil
	case d.To == MerchantBank:
		return Destination{}, fault.BadField("card", cardNotWanted.With())
	case d.To != BuyerCard:
		return Destination{}, fault.NotOneOf("to", BuyerCard, MerchantBank)
	case d.Card == nil:
		return Destination{}, fault.BadField("card", cardNeeded.With())
	}
	card := channel.Card{Bank: d.Card.Bank, Number: strings.Join(strings.Fields(d.Card.Number), ""), Name: strings.TrimSpace(d.Card.Name)}
	if !slices.ContainsFunc(channel.Banks, func(b channel.BankName) bool { return b.Bank == card.Bank }) {
		return Destination{}, fault.BadField("card.bank", unknownBank.With())
	}
	if !cardNumber.MatchString(card.Number) {
		return Destination{}, fault.BadField("card.number", notCardNumber.With())
	}
	if err := fault.CheckName("card.name", card.Name, maxCardHolder); err != nil {
		return Destination{}, err
	}
	return Destination{To: BuyerCard, Card: &card}, nil
}

// matches reports whether a refund that has succeeded went to this destination. WeChat names a card by its last four digits.
func (d Destination) matches(result channel.RefundResult) bool {
	if d.To == MerchantBank {
		return result.WentToMerchant()
	}
	lastDigits := strings.TrimLeft(d.Card.Number, "*")
	return !result.WentToMerchant() && strings.HasSuffix(result.ReceivedBy, lastDigits)
}

func (d Redirection) failedBy(failure RedirectionFailure, channelMessage reason.Reason) Redirection {
	d.Status = RedirectionFailed
	d.Failure = failure
	d.ChannelMessage = channelMessage
	return d
}

func (d Redirection) succeededInto(account string) Redirection {
	d.Status = RedirectionSucceeded
	d.Failure = ""
	d.ChannelMessage = reason.Text(account)
	return d
}

// afterSend returns an open redirection as it stands after the answer to its last send.
func (d Redirection) afterSend(state channel.State, callErr error) Redirection {
	if callErr == nil {
		d.Status = RedirectionProcessing
		d.UnderWay = d.UnderWay || state == channel.Pending
		d.ChannelMessage = reason.Reason{}
		return d
	}
	// The refusal of a later send may mean only that the channel is carrying out an earlier one.
	if channel.OutcomeOf(callErr) == channel.Rejected && d.Sends == 1 {
		return d.failedBy(RedirectionRefused, reason.Of(callErr))
	}
	d.ChannelMessage = reason.Of(callErr)
	return d
}

// afterQuery returns an open redirection as it stands after a query of its refund, which began at a time.
// seen is the redirection as it was then: what has been learnt since may be newer than the query's answer.
func (d Redirection) afterQuery(seen Redirection, began time.Time, state channel.State, callErr error) Redirection {
	switch {
	case callErr != nil:
		d.ChannelMessage = reason.Of(callErr)
	case state == channel.Pending:
		d.Status = RedirectionProcessing
		d.UnderWay = true
		d.ChannelMessage = reason.Reason{}
	case state == channel.Abnormal && seen.UnderWay && began.Sub(d.SentAt) >= ResendGap: // sooner, the query may lag behind the send
		return d.failedBy(AbnormalAgain, reason.Reason{})
	case d.Status == RedirectionProcessing:
		d.ChannelMessage = reason.Reason{}
	}
	return d
}

// nextQuery is when an open redirection is next asked about: after a sixth of its age, within limits.
func (d Redirection) nextQuery(now time.Time) time.Time {
	return now.Add(min(max(now.Sub(d.CreatedAt)/6, ResendGap), redirectionQueryWait))
}

// endRedirections returns a refund's redirections as they stand once it has succeeded or failed. The open one must come first.
func endRedirections(all []Redirection, result channel.RefundResult) []Redirection {
	ended := slices.Clone(all)
	unexplained := result.State == channel.Succeeded // the money has arrived, and no redirection has the credit yet
	for i, d := range all {
		// A 收付通 reply need not name the account. The open redirection is then taken to have decided,
		// or else one to the merchant that was given up: the buyer must not count as paid by mistake.
		unnamed := result.ReceivedBy == "" && (d.Open() || d.To == MerchantBank)
		mayHaveBeenTaken := d.Open() || d.Failure == RedirectionAbandoned || d.Failure == AbnormalAgain
		switch {
		case unexplained && mayHaveBeenTaken && (unnamed || d.matches(result)):
			ended[i] = d.succeededInto(result.ReceivedBy)
			unexplained = false
		case d.Open() && result.State == channel.Succeeded:
			ended[i] = d.failedBy(WentElsewhere, reason.Text(result.ReceivedBy))
		case d.Open():
			ended[i] = d.failedBy(RefundClosed, result.Reason)
		}
	}
	return ended
}
