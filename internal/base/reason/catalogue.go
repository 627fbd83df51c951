package reason

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Entry is one code of the catalogue, with its wording in both languages.
type Entry struct {
	code             string
	english, chinese string
	placeholders     []string // in the order in which the English first has them
}

// catalogue is filled while packages are initialized, and only read after that.
var catalogue = map[string]Entry{}

var (
	validCode   = regexp.MustCompile(`^[a-z]+\.[a-z0-9_]+$`)
	placeholder = regexp.MustCompile(`\{[a-z_]+\}`)
)

// Define adds an entry to the catalogue. Call it only for a package's variable: it panics on a mistake, and so fails every test.
//
// The code is "area.name". It and the names of the placeholders are stored, so they never change; the wording may.
func Define(code, english, chinese string) Entry {
	e := Entry{code: code, english: english, chinese: chinese, placeholders: placeholdersOf(english)}
	if err := e.check(); err != nil {
		panic(fmt.Sprintf("reason %s %v", code, err))
	}
	catalogue[code] = e
	return e
}

func (e Entry) check() error {
	_, defined := catalogue[e.code]
	hasWords := strings.ContainsFunc(placeholder.ReplaceAllString(e.english, ""), unicode.IsLetter)
	hasChinese := strings.ContainsFunc(e.chinese, func(r rune) bool { return unicode.Is(unicode.Han, r) })
	inEnglish := slices.Sorted(slices.Values(e.placeholders))
	inChinese := slices.Sorted(slices.Values(placeholdersOf(e.chinese)))
	switch {
	case !validCode.MatchString(e.code):
		return fmt.Errorf("does not match %s", validCode)
	case defined:
		return errors.New("is defined twice")
	case e.english == "":
		return errors.New("has no English")
	case e.chinese == "", hasWords && !hasChinese:
		return errors.New("has no Chinese")
	case !slices.Equal(inEnglish, inChinese):
		return fmt.Errorf("has %v in English, and %v in Chinese", inEnglish, inChinese)
	}
	return nil
}

func placeholdersOf(wording string) (names []string) {
	for _, found := range placeholder.FindAllString(wording, -1) {
		name := strings.Trim(found, "{}")
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// With makes a reason of e. It takes one value for each placeholder, in the order in which the English first has them.
// A test of the source checks that every call gives as many as that.
func (e Entry) With(values ...Reason) Reason {
	n := node{Code: e.code, Values: map[string]node{}}
	for i, value := range values[:min(len(values), len(e.placeholders))] {
		n.Values[e.placeholders[i]] = value.decode()
	}
	return n.encode()
}

// unknownWording stands in for a stored code that this version does not define.
func unknownWording(n node) string {
	wording := n.Code
	for _, name := range slices.Sorted(maps.Keys(n.Values)) {
		wording += " {" + name + "}"
	}
	return wording
}
