package console

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/finder"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
)

// recordKind says what a field may name. It is part of the address of the field's suggestions.
type recordKind string

const (
	anyRecord          recordKind = "any"
	accountRecord      recordKind = "account"
	anyAccountRecord   recordKind = "any-account" // of whichever application
	actorRecord        recordKind = "actor"
	buyerRecord        recordKind = "buyer"
	campaignRecord     recordKind = "campaign"
	cancellationRecord recordKind = "cancellation"
	discrepancyRecord  recordKind = "discrepancy"
	leaderRecord       recordKind = "leader"
	orderRecord        recordKind = "order"
	ownerRecord        recordKind = "owner"
	partyRecord        recordKind = "party" // of a debt
	paymentListRecord  recordKind = "payment-list"
	paymentRecord      recordKind = "payment"
	promoterRecord     recordKind = "promoter"
	refundRecord       recordKind = "refund"
	runRecord          recordKind = "run"
	settlementRecord   recordKind = "sheet"
	transactionRecord  recordKind = "transaction"
	withdrawalRecord   recordKind = "withdrawal"
)

// lookup says where the candidates of one kind of field come from.
type lookup struct {
	types            []finder.Type                     // nil for all
	others           func(*visit) ([]candidate, error) // a short list of candidates that are no records
	role             user.Role                         // who may see them, if not every user
	takesAnyText     bool                              // what the field names need not exist yet
	installationWide bool                              // it looks in every application
}

func among(types ...finder.Type) []finder.Type { return types }

var lookups = map[recordKind]lookup{
	anyRecord:          {installationWide: true},
	accountRecord:      {types: among(idempotency.Accounts)},
	anyAccountRecord:   {types: among(idempotency.Accounts), installationWide: true},
	actorRecord:        {types: []finder.Type{}, others: actorCandidates, role: user.Finance, takesAnyText: true},
	buyerRecord:        {types: among(finder.Buyers), takesAnyText: true},
	campaignRecord:     {types: among(idempotency.Campaigns)},
	cancellationRecord: {types: among(idempotency.Cancellations)},
	discrepancyRecord:  {types: among(idempotency.Discrepancies)},
	leaderRecord:       {types: among(idempotency.Leaders)},
	orderRecord:        {types: among(idempotency.Orders)},
	ownerRecord:        {types: among(finder.Owners), takesAnyText: true},
	partyRecord:        {types: among(idempotency.Leaders, idempotency.Promoters), others: platformCandidate},
	paymentListRecord:  {types: among(idempotency.PaymentLists)},
	paymentRecord:      {types: among(idempotency.Payments)},
	promoterRecord:     {types: among(idempotency.Promoters)},
	refundRecord:       {types: among(idempotency.PaymentRefunds, idempotency.SystemRefunds, idempotency.OrderRefunds)},
	runRecord:          {types: among(idempotency.Runs)},
	settlementRecord:   {types: among(idempotency.Settlements)},
	transactionRecord:  {types: among(idempotency.Transactions, idempotency.Captures, idempotency.Postings, idempotency.Refunds, idempotency.Reversals)},
	withdrawalRecord:   {types: among(idempotency.Withdrawals), installationWide: true},
}

// candidate is something that a field's text may mean.
type candidate struct {
	key     string   // what a service takes: usually a number
	name    string   // what people call it, if they have a name for it
	text    string   // what stands for it in a field, and for nothing else
	about   string   // what tells it from others of its name
	aliases []string // what else finds one that is no record
	exact   bool
	owner   string // of a wallet
}

const maxCandidates = 10

// candidates returns what a text may mean in a field, exact matches first.
func (v *visit) candidates(kind recordKind, text string, unfinished bool) ([]candidate, error) {
	l := lookups[kind]
	found, err := v.otherCandidates(l, text)
	if err != nil {
		return nil, err
	}
	if l.types != nil && len(l.types) == 0 {
		return found, nil
	}
	query := finder.Query{Text: text, Applications: []string{v.application}, Types: l.types, Limit: maxCandidates, Unfinished: unfinished}
	if l.installationWide {
		query.Applications = v.allApplications()
	}
	hits, err := v.lookFor(query)
	if err != nil {
		return nil, err
	}
	for _, h := range hits {
		if !slices.ContainsFunc(found, func(c candidate) bool { return c.key == h.Key }) {
			found = append(found, v.candidateOf(h))
		}
	}
	return found, nil
}

func (v *visit) otherCandidates(l lookup, text string) ([]candidate, error) {
	if l.others == nil {
		return nil, nil
	}
	all, err := l.others(v)
	if err != nil {
		return nil, err
	}
	var found []candidate
	for _, c := range all {
		names := append([]string{c.key, c.text}, c.aliases...)
		c.exact = slices.ContainsFunc(names, func(name string) bool { return finder.Same(name, text) })
		if slices.ContainsFunc(names, func(name string) bool { return finder.Contains(name, text) }) {
			found = append(found, c)
		}
	}
	return found, nil
}

func platformCandidate(v *visit) ([]candidate, error) {
	name := wordsOf(debt.Platform)
	return []candidate{{key: debt.Platform, text: v.localize(name), aliases: []string{name.zh}}}, nil
}

func (v *visit) allApplications() []string {
	var all []string
	for _, a := range v.applications {
		all = append(all, a.Application)
	}
	return all
}

// lookFor is the finder's search, and also knows the platform's accounts by the names that pages give them.
func (v *visit) lookFor(query finder.Query) ([]finder.Hit, error) {
	f := finder.Finder{DB: v.DB, Directory: v.Directory}
	var hits []finder.Hit
	if query.Types == nil || slices.Contains(query.Types, idempotency.Accounts) {
		for _, reference := range platformReferences(query.Text) {
			found, err := f.Find(v.ctx, finder.Query{Text: reference, Applications: []string{""}, Types: among(idempotency.Accounts), Limit: 1})
			if err != nil {
				return nil, fmt.Errorf("look for a platform account: %w", err)
			}
			hits = append(hits, found...)
		}
	}
	found, err := f.Find(v.ctx, query)
	if err != nil {
		return nil, fmt.Errorf("search: %w", err)
	}
	return append(hits, found...), nil
}

// platformReferences is the reverse of platformName. It takes a reference too.
func platformReferences(text string) []string {
	_, which, _ := strings.Cut(text, "·")
	var references []string
	for kind := range platformNames {
		possible := []string{kind, kind + ":points"}
		for _, spelling := range finder.Spellings(which) {
			possible = append(possible, kind+":"+spelling)
		}
		if strings.HasPrefix(text, kind+":") {
			possible = append(possible, text)
		}
		i := slices.IndexFunc(possible, func(reference string) bool {
			name := platformName(reference)
			return reference == text || finder.Same(name.en, text) || finder.Same(name.zh, text)
		})
		if i >= 0 {
			references = append(references, possible[i])
		}
	}
	return references
}

// candidateOf words a hit. A name is followed by the ends of the number, since two records may share it.
func (v *visit) candidateOf(h finder.Hit) candidate {
	c := candidate{key: h.Key, name: h.Name, text: h.Key, exact: h.Exact}
	about := v.nounOf(h.Type)
	switch {
	case h.Type == idempotency.Accounts && h.Application == "":
		about = about.join(" · ", term(ledger.Type(h.AccountType)).text)
	case h.Type == idempotency.Accounts:
		c.owner = h.Name
		about = about.join(" · ", term(ledger.Type(h.AccountType)).text).join(" · ", plain(h.Reference))
	default:
		about = about.join(" · ", plain(h.Reference))
	}
	if len(v.applications) > 1 { // each has its own owners and references
		about = about.join(" · ", plain(h.Application))
	}
	c.about = v.localize(about)
	if h.Name != "" {
		c.text = h.Name + " (" + finder.Shorten(h.Key) + ")"
	}
	if h.Type == idempotency.Accounts && h.Application == "" && h.Name == h.Reference {
		c.text = cmp.Or(v.localize(platformName(h.Reference)), c.text)
	}
	return c
}

// suggestion is an option of a field's datalist.
type suggestion struct {
	Value string `json:"value"`
	Label string `json:"label"`
}

// suggest answers what a user may be typing into a field, for console.js.
func suggest(v *visit) error {
	kind := recordKind(v.r.PathValue("kind"))
	l, known := lookups[kind]
	if !known || !v.may(cmp.Or(l.role, user.Viewer)) {
		return fault.Missing("page", v.r.URL.Path)
	}
	found, err := v.candidates(kind, v.query.Get("q"), true)
	if err != nil {
		return err
	}
	suggestions := []suggestion{}
	for _, c := range found[:min(len(found), maxCandidates)] {
		// Firefox shows the label alone, so it repeats the name.
		label := plain(cmp.Or(c.name, c.text)).join(" · ", plain(c.about))
		suggestions = append(suggestions, suggestion{Value: c.text, Label: label.en})
	}
	v.w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(v.w).Encode(suggestions) // it fails only if the browser has gone
	return nil
}

func (v *visit) suggestionsFor(kind recordKind) string {
	return v.address("/suggestions/"+string(kind), nil)
}
