package payment

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

var (
	toCard     = Destination{To: BuyerCard, Card: &channel.Card{Bank: "ICBC", Number: "****3445", Name: "****明"}}
	toMerchant = Destination{To: MerchantBank}
)

// fate words a redirection's status, with its failure.
func fate(d Redirection) string { return strings.TrimSpace(string(d.Status) + " " + string(d.Failure)) }

func TestDestinationIsCheckedAndTidied(t *testing.T) {
	card := func(bank channel.Bank, number, name string) Destination {
		return Destination{To: BuyerCard, Card: &channel.Card{Bank: bank, Number: number, Name: name}}
	}
	for name, c := range map[string]struct {
		typed Destination
		field string
	}{
		"the merchant, with a card": {Destination{To: MerchantBank, Card: toCard.Card}, "card"},
		"a card, without one":       {Destination{To: BuyerCard}, "card"},
		"nobody":                    {Destination{}, "to"},
		"a bank that is not listed": {card("HXB", "6222020200112233445", "王"), "card.bank"},
		"11 digits":                 {card("CMB", "62220202001", "王"), "card.number"},
		"20 digits":                 {card("CMB", "62220202001122334455", "王"), "card.number"},
		"a masked number":           {card("CMB", "622202******3445", "王"), "card.number"},
		"no name":                   {card("CMB", "6222020200112233445", " "), "card.name"},
	} {
		_, err := c.typed.tidied()
		require.Equal(t, c.field, fault.From(err).Field, name)
		require.NotContains(t, err.Error(), "622202", name)
	}
	got, err := card("CMB", "6222 0202 0011 2233 445", " 王小明 ").tidied()
	require.NoError(t, err)
	require.Equal(t, card("CMB", "6222020200112233445", "王小明"), got)

	withMiddleDot := card("CMB", "6222020200112233445", "买买提·艾力")
	got, err = withMiddleDot.tidied()
	require.NoError(t, err)
	require.Equal(t, withMiddleDot, got)
}

func TestTheAPIOffersExactlyTheListedBanks(t *testing.T) {
	var listed []string
	for _, b := range channel.Banks {
		listed = append(listed, string(b.Bank))
	}
	field, _ := reflect.TypeFor[channel.Card]().FieldByName("Bank")
	require.Equal(t, strings.Join(listed, ","), field.Tag.Get("enum"))
}

func TestRedirectionFailsOnlyIfItsOnlySendIsRefused(t *testing.T) {
	for _, c := range []struct {
		name     string
		sends    int
		state    channel.State
		callErr  error
		want     string
		underWay bool
	}{
		{"taken", 1, channel.Pending, nil, "processing", true},
		{"taken, and still called abnormal", 1, channel.Abnormal, nil, "processing", false},
		{"refused", 1, "", errRejected, "failed refused", false},
		{"refused, after a send that may have got through", 2, "", errRejected, "sending", false},
		{"no answer", 1, "", errNetwork, "sending", false},
		{"throttled", 1, "", errThrottled, "sending", false},
	} {
		got := Redirection{Status: RedirectionSending, Sends: c.sends}.afterSend(c.state, c.callErr)
		require.Equal(t, c.want, fate(got), c.name)
		require.Equal(t, c.underWay, got.UnderWay, c.name)
	}
}

func TestOnlyAFreshQueryShowsARefundAbnormalAgain(t *testing.T) {
	sending := Redirection{Status: RedirectionSending, SentAt: now.Add(-time.Minute)}
	taken := Redirection{Status: RedirectionProcessing, SentAt: sending.SentAt}
	underWay := Redirection{Status: RedirectionProcessing, SentAt: sending.SentAt, UnderWay: true}
	justSent := Redirection{Status: RedirectionProcessing, SentAt: now.Add(-59 * time.Second), UnderWay: true}
	for _, c := range []struct {
		name         string
		seen, locked Redirection
		state        channel.State
		callErr      error
		want         string
	}{
		{"the answer was lost, and it is under way", sending, sending, channel.Pending, nil, "processing"},
		{"the call may have been lost", sending, sending, channel.Abnormal, nil, "sending"},
		{"it has never been shown as under way", taken, taken, channel.Abnormal, nil, "processing"},
		{"abnormal again", underWay, underWay, channel.Abnormal, nil, "failed abnormal_again"},
		{"the query began before the send was answered", sending, underWay, channel.Abnormal, nil, "processing"},
		{"the query may lag behind the send", justSent, justSent, channel.Abnormal, nil, "processing"},
		{"no answer", underWay, underWay, "", errNetwork, "processing"},
	} {
		require.Equal(t, c.want, fate(c.locked.afterQuery(c.seen, now, c.state, c.callErr)), c.name)
	}
}

func TestTheAccountThatGotARefundDecidesItsRedirections(t *testing.T) {
	open := func(to Destination) Redirection { return Redirection{Status: RedirectionProcessing, Destination: to} }
	abandoned := open(toCard).failedBy(RedirectionAbandoned, reason.Reason{})
	refused := open(toCard).failedBy(RedirectionRefused, reason.Reason{})
	type all = []Redirection
	for _, c := range []struct {
		name       string
		all        all
		state      channel.State
		receivedBy string
		want       string
	}{
		{"our card", all{open(toCard)}, channel.Succeeded, "工商银行借记卡3445", "succeeded"},
		{"another card", all{open(toCard)}, channel.Succeeded, "招商银行借记卡0403", "failed went_elsewhere"},
		{"the merchant, and not our card", all{open(toCard)}, channel.Succeeded, "商户结算银行账户", "failed went_elsewhere"},
		{"the merchant", all{open(toMerchant)}, channel.Succeeded, "商户基本账户", "succeeded"},
		{"a buyer who is a company", all{open(toMerchant)}, channel.Succeeded, "企业支付商户", "failed went_elsewhere"},
		{"no account is named", all{open(toMerchant), abandoned}, channel.Succeeded, "", "succeeded, failed abandoned"},
		{"the abandoned one got through", all{open(toMerchant), abandoned}, channel.Succeeded, "工商银行借记卡3445", "failed went_elsewhere, succeeded"},
		{"only one gets the credit", all{open(toCard), abandoned}, channel.Succeeded, "工商银行借记卡3445", "succeeded, failed abandoned"},
		{"no account is named, and the merchant may have it", all{open(toMerchant).failedBy(RedirectionAbandoned, reason.Reason{})}, channel.Succeeded, "", "succeeded"},
		{"it only seemed abnormal again", all{open(toCard).failedBy(AbnormalAgain, reason.Reason{})}, channel.Succeeded, "工商银行借记卡3445", "succeeded"},
		{"a refused one gets none", all{refused}, channel.Succeeded, "工商银行借记卡3445", "failed refused"},
		{"the refund is closed", all{open(toCard), abandoned}, channel.Failed, "工商银行借记卡3445", "failed refund_closed, failed abandoned"},
	} {
		var got []string
		for _, d := range endRedirections(c.all, channel.RefundResult{State: c.state, ReceivedBy: c.receivedBy}) {
			got = append(got, fate(d))
		}
		require.Equal(t, c.want, strings.Join(got, ", "), c.name)
	}
}
