package db_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
)

func TestContainingMatchesWordsAndTakesNoWildcards(t *testing.T) {
	const names = `SELECT column1 FROM (VALUES ('王芳'), ('买买提·艾力'), ('Fresh Box（二店）'), ('ＡＢＣ果园'), ('%')) AS names`
	dbtest.Each(t, func(t *testing.T, location string) {
		d := dbtest.Open(t, location, clock.Wall{})
		for text, want := range map[string][]string{
			"芳":             {"王芳"},
			"王 芳":           {"王芳"},
			"芳王":            {},
			"买买提•艾力":        {"买买提·艾力"},
			"ｆｒｅｓｈ BOX(二店)": {"Fresh Box（二店）"},
			"ＡＢＣ":           {"ＡＢＣ果园"},
			"%":             {"%"},
			"_":             {},
			`\`:             {},
		} {
			where, args := db.Filter{}.Containing(d, "column1", text).Where()
			found, err := db.All[string](t.Context(), d, names+where, args...)
			require.NoError(t, err)
			assert.Equal(t, want, found, text)
		}
	})
}
