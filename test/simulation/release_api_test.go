package simulation

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/oasdiff/oasdiff/checker"
	"github.com/oasdiff/oasdiff/diff"
	"github.com/oasdiff/oasdiff/load"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// breakingChanges lists what would break a program that was written against one document, if it met the other.
func breakingChanges(t *testing.T, then, now []byte) (all []string) {
	read := func(document []byte) *load.SpecInfo {
		spec, err := openapi3.NewLoader().LoadFromData(document)
		require.NoError(t, err)
		return &load.SpecInfo{Spec: spec}
	}
	difference, sources, err := diff.GetWithOperationsSourcesMap(diff.NewConfig(), read(then), read(now))
	require.NoError(t, err)
	for _, change := range checker.CheckBackwardCompatibility(checker.NewConfig(checker.GetAllChecks(), checker.WithSeverityLevels(severities)), difference, sources) {
		all = append(all, fmt.Sprint(change.GetOperation(), " ", change.GetPath(), ": ", change.GetUncolorizedText(checker.NewDefaultLocalizer())))
	}
	return all
}

var severities = map[string]checker.Level{
	// Callers are told to expect new statuses, kinds and event types.
	checker.ResponsePropertyEnumValueAddedId: checker.INFO,
	// A field that is left out when it is empty is promised all the same, and so is what a route needs of a key.
	checker.ResponseOptionalPropertyRemovedId: checker.ERR,
	checker.APISecurityScopeAddedId:           checker.ERR,
	checker.APIOperationIdRemovedId:           checker.ERR,
}

// announced are the breaks that CHANGELOG.md has an upgrade step for: the sandbox's controls need scopes, and a freeze can be shorter or longer.
var announced = regexp.MustCompile(`^[A-Z]+ /sandbox/\S+: the security scope \S+ was added|^[A-Z]+ /v1/commission-rules\S*: .*freeze_days.* response property's (min|max) was`)

func TestAPIBreaksNoProgramOfAnyRelease(t *testing.T) {
	eachRelease(t, func(t *testing.T, folder string) {
		now := get[json.RawMessage](reopen(t, filepath.Join(t.TempDir(), "books.db")), "/openapi-3.0.json")
		breaks := breakingChanges(t, readGzip(t, filepath.Join(folder, "openapi.json.gz")), now)
		require.Empty(t, slices.DeleteFunc(breaks, announced.MatchString))
	})
}

func TestEachKindOfBreakIsFound(t *testing.T) {
	t.Parallel()
	const document = `{"openapi":"3.0.3","info":{"title":"a","version":"1"},"paths":{"/holds":{"post":{"operationId":"hold","security":[{"key":["transact"]}],
		"requestBody":{"content":{"application/json":{"schema":{"type":"object","required":[],"properties":{"remark":{"type":"string","maxLength":256}}}}}},
		"responses":{"200":{"description":"a","content":{"application/json":{"schema":{"type":"object","properties":{"fee":{"type":"integer"},"status":{"type":"string","enum":["open"]}}}}}}}}}}}`
	changed := func(from, to string) []string {
		require.Contains(t, document, from)
		return breakingChanges(t, []byte(document), []byte(strings.Replace(document, from, to, 1)))
	}
	for from, to := range map[string]string{
		`/holds`: `/reserves`, `"hold"`: `"reserve"`, `"transact"`: `"finance"`, `"required":[]`: `"required":["remark"]`,
		`"remark":`: `"note":`, `256`: `255`, `"fee"`: `"charge"`, `"integer"`: `"string"`,
	} {
		assert.NotEmpty(t, changed(from, to), "%s to %s", from, to)
	}
	for from, to := range map[string]string{`256`: `257`, `"fee":`: `"tax":{"type":"integer"},"fee":`, `["open"]`: `["open","lapsed"]`} {
		assert.Empty(t, changed(from, to), "%s to %s", from, to)
	}
}
