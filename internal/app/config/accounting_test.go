package config

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSubjectsAreReadByLine(t *testing.T) {
	config, err := load(t, `[subjects]
"customers:balance" = { code = "2241.01", name = "其他应付款-用户余额" }
"clearing:retired:*" = { code = "101202" }
"receivable:*" = { code = "1122.01" }
leaders = { code = "2202", name = "应付账款" }`)
	require.NoError(t, err)
	require.Equal(t, Subjects{
		"customers:balance": {Code: "2241.01", Name: "其他应付款-用户余额"}, "clearing:retired:*": {Code: "101202"},
		"receivable:*": {Code: "1122.01"}, "leaders": {Code: "2202", Name: "应付账款"},
	}, config.Subjects)
}

func TestSubjectThatWouldNeverApplyIsAMistake(t *testing.T) {
	for line, want := range map[string]string{
		`fees = { code = "6001" }`:                 `"fees" is no line of the trial balance; those are bank:*,`,
		`customers = { code = "2241" }`:            `"customers" is no line`,
		`"leaders:*" = { code = "2241" }`:          `"leaders:*" is no line`,
		`"customers:points" = { code = "2241" }`:   "after customers: comes balance, bonus or *",
		`"receivable:tmall" = { code = "1122" }`:   "after receivable: comes taobao, jd or *",
		`leaders = { name = "应付账款" }`:              `"leaders" needs its code`,
		`leaders = { code = "2202 应付账款" }`:         `"leaders" needs its code, with no spaces`,
		`leaders = { code = 2241.10 }`:             "give text in quotes",
		`leaders = "2202"`:                         "give a table",
		`leaders = { code = "2202", title = "x" }`: "title",
	} {
		_, err := load(t, "[subjects]\n"+line)
		require.ErrorContains(t, err, want, line)
	}
}
