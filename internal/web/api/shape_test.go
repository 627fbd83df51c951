package api

import (
	"strings"
	"testing"

	"github.com/danielgtaylor/huma/v2"
	"github.com/stretchr/testify/require"
)

func listOf(n int, item string) string { return "[" + strings.Repeat(item+",", n-1) + item + "]" }

func TestShapeOfABody(t *testing.T) {
	for name, c := range map[string]struct{ body, refusal string }{
		"the longest list":        {`{"rows":` + listOf(1000, `{"a":1,"b":[2,3]}`) + `}`, ""},
		"one more":                {`{"x":"y","rows":` + listOf(1001, `{}`) + `}`, "field rows: is too long"},
		"a long list further in":  {`{"rows":[{"a":` + listOf(1001, `0`) + `}]}`, "field rows: is too long"},
		"too many fields":         {`{` + strings.Repeat(`"a":0,`, 1000) + `"a":0}`, "1000 fields at most"},
		"lists of lists":          {`{"rows":` + listOf(1000, listOf(200, `0`)) + `}`, "100000 values at most"},
		"nothing but openings":    {strings.Repeat("[", 200_000), "100000 values at most"},
		"punctuation in text":     {`{"a":"` + strings.Repeat(`,[{\"`, 200_000) + `\\"}`, ""},
		"text that does not end":  {`{"a\`, ""},
		"closings with no origin": {`]]}},`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			err := checkShape([]byte(c.body))
			if c.refusal == "" {
				require.NoError(t, err)
			} else {
				require.Error(t, err)
				found := findingOf(&huma.ErrorDetail{Location: "body", Message: err.Error()}, asSent)
				require.Contains(t, "field "+found.field+": "+found.why.String(), c.refusal)
			}
		})
	}
}
