package console

import (
	"cmp"
	"maps"
	"net/url"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/finder"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
)

// filterKinds says what the filters name. A filter's name means the same in every list.
var filterKinds = map[string]recordKind{
	"account":        accountRecord,
	"actor":          actorRecord,
	"buyer":          buyerRecord,
	"campaign":       campaignRecord,
	"cancellation":   cancellationRecord,
	"cart":           paymentRecord,
	"creditor":       partyRecord,
	"debtor":         partyRecord,
	"discrepancy":    discrepancyRecord,
	"helper":         leaderRecord,
	"inviter":        leaderRecord,
	"leader":         leaderRecord,
	"order":          orderRecord,
	"original":       transactionRecord,
	"owner":          ownerRecord,
	"payment":        paymentRecord,
	"payment_list":   paymentListRecord,
	"promoter":       promoterRecord,
	"reconciliation": runRecord,
	"record":         anyRecord,
	"refund":         refundRecord,
	"sheet":          settlementRecord,
	"source":         anyRecord,
	"subject":        anyRecord,
}

// requestedFilter reads the query's filters and days, with numbers in place of what was typed.
// It changes the controls to show what each text was taken for, or what it may mean.
func (r register[T, F]) requestedFilter(v *visit, controls []field) (filter F, paging db.Paging, err error) {
	sent := &form{values: maps.Clone(v.query)}
	for i := range controls {
		if controls[i].kind != textInput {
			continue
		}
		if err := r.resolveFilter(v, sent, &controls[i]); err != nil {
			return filter, paging, err
		}
	}
	return readFilter[F](sent.values)
}

// resolveFilter is less strict than a form, since it changes nothing: it takes a part of a name that only one record has.
func (r register[T, F]) resolveFilter(v *visit, sent *form, f *field) error {
	text := cmp.Or(sent.text(f.pickedName()), sent.text(f.name))
	if text == "" {
		return nil
	}
	sent.values.Set(f.name, text)
	spellings := finder.Spellings(text)
	if f.record == "" && len(spellings) == 1 {
		return nil
	}
	isLiteral := f.record == "" || f.record == anyRecord || lookups[f.record].takesAnyText
	if isLiteral {
		listed, err := r.valuesWithRows(v, f.name, spellings, 1)
		if err != nil {
			return err
		}
		if len(listed) > 0 {
			sent.values.Set(f.name, listed[0])
			f.value = listed[0]
			return nil
		}
	}
	if f.record == "" {
		return nil
	}
	found, err := r.filterCandidates(v, *f, text)
	if err != nil {
		return err
	}
	if len(found) > 1 {
		return f.offer(found, text)
	}
	if len(found) == 1 {
		f.settle(sent.values, found[0])
	}
	return nil
}

// filterCandidates narrows one owner's accounts to those with rows in this list, whose column shows only the owner.
func (r register[T, F]) filterCandidates(v *visit, f field, text string) ([]candidate, error) {
	found, err := v.candidates(f.record, text, false)
	if err != nil {
		return nil, err
	}
	found = closest(found, text)
	ofSeveralOwners := slices.ContainsFunc(found, func(c candidate) bool { return c.owner == "" || c.owner != found[0].owner })
	if len(found) < 2 || ofSeveralOwners {
		return found, nil
	}
	keys := make([]string, len(found))
	for i, c := range found {
		keys[i] = c.key
	}
	listed, err := r.valuesWithRows(v, f.name, keys, len(keys))
	if err != nil {
		return nil, err
	}
	if len(listed) == 0 {
		return found[:1], nil // the list is empty whichever is meant
	}
	return slices.DeleteFunc(found, func(c candidate) bool { return !slices.Contains(listed, c.key) }), nil
}

// valuesWithRows returns the first few of some values for which one filter, by itself, lets a record through.
func (r register[T, F]) valuesWithRows(v *visit, name string, values []string, most int) ([]string, error) {
	var listed []string
	for _, value := range values {
		filter, _, err := readFilter[F](url.Values{name: {value}})
		if err != nil {
			return nil, err
		}
		page, err := r.page(v, filter, db.Paging{Limit: 1})
		if fault.Internal(err) != nil {
			return nil, err
		}
		if len(page.Items) > 0 {
			listed = append(listed, value)
		}
		if len(listed) == most {
			break
		}
	}
	return listed, nil
}
