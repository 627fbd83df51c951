package alert

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

func TestUsersTextStaysText(t *testing.T) {
	for text, want := range map[string]string{
		"<@all> @zhangsan":            "＜＠all＞ ＠zhangsan",
		"好\r\n[verify_failed] 假的":     "好 ［verify_failed］ 假的",
		"a\u2028b\u0085c\vd\u202ee":   "a b c d e",
		"a\u3000\u3164\u2800\u00a0 b": "a b",
		`<a href="x">点我</a>`:          `＜a href="x"＞点我＜/a＞`,
		"\xd5\xcb":                    "\uFFFD",
	} {
		require.Equal(t, want, sanitize(text))
	}
}

func TestEveryMessageFitsAndHasOneLineAnAlert(t *testing.T) {
	text := rapid.Custom(func(t *rapid.T) string {
		piece := rapid.StringOfN(rapid.SampledFrom([]rune("a账😀<@>[] \n\r\u2028\x00")), 0, 8, -1).Draw(t, "piece")
		return strings.Repeat(piece, rapid.IntRange(0, 400).Draw(t, "times"))
	})
	rapid.Check(t, func(t *rapid.T) {
		var alerts []Alert
		var kinds []kindCount
		for _, kind := range Kinds[:rapid.IntRange(1, len(Kinds)).Draw(t, "alerts")] {
			a := Alert{Kind: kind, Application: text.Draw(t, "application"), Subject: text.Draw(t, "subject"), Message: reason.Text(text.Draw(t, "message"))}
			alerts = append(alerts, a)
			kinds = append(kinds, kindCount{Alert: a, Count: 1})
		}
		style := Style{Title: text.Draw(t, "title"), Language: rapid.SampledFrom([]reason.Language{reason.English, reason.Chinese}).Draw(t, "language")}
		check := func(content string, count int) {
			require.LessOrEqual(t, len(content), maxContent)
			require.True(t, utf8.ValidString(content))
			require.False(t, strings.ContainsAny(content, "<@\r\u2028\x00"))
			require.Positive(t, count)
			lines := strings.Split(content, "\n")[1:]
			require.Len(t, lines, count)
			for i, line := range lines {
				require.Contains(t, line, "["+reason.Term(alerts[i].Kind).In(style.Language)+"]")
				require.Equal(t, 1, strings.Count(line, "["))
			}
		}
		check(style.digest(alerts))
		check(style.summary(kinds))
	})
}

func TestExcerptIsOneShortLineThatCanBeStored(t *testing.T) {
	require.Equal(t, "a <b> \uFFFD c", Excerpt("a\x00<b>\n\xff\u202ec", 100))
	require.Equal(t, "系统…", Excerpt("系统繁忙", 10))
}

func TestEveryKindHasAChineseName(t *testing.T) {
	for _, kind := range Kinds {
		require.NotEmpty(t, reason.ChineseTerm(string(kind)), kind)
	}
}
