package reason_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

var exceeds = reason.Define("test.exceeds", "{asked} is more than the {owed} that is owed", "未还 {owed}，少于 {asked}")

func TestWording(t *testing.T) {
	for _, c := range []struct {
		why              reason.Reason
		english, chinese string
	}{
		{reason.Reason{}, "", ""},
		{exceeds.With(reason.Yuan(123450), reason.Yuan(-5)), "¥1,234.50 is more than the -¥0.05 that is owed", "未还 -¥0.05，少于 ¥1,234.50"},
		{exceeds.With(reason.Text("{owed}"), reason.Reason{}), "{owed} is more than the  that is owed", "未还 ，少于 {owed}"},
		{reason.Points(300), "300 points", "300 积分"},
		{reason.Percent(55), "0.55%", "0.55%"},
		{reason.Quoted("张\u200b三"), `"张\u200b三"`, `“张\u200b三”`},
		{reason.Each(reason.Term, []string{"paid", "merchant account", "made_up"}), "paid, merchant account, made_up", "已付款、商户账户、made_up"},
		{reason.Lines(reason.Count(1), reason.Reason{}, reason.Count(2)), "1\n2", "1\n2"},
		{reason.Field("amount"), "amount", "「amount」"},
		{reason.Time(time.Date(2026, 1, 5, 16, 30, 0, 0, time.UTC)), "2026-01-06 00:30", "2026-01-06 00:30"},
		{reason.Duration(24 * time.Hour), "1 day", "1 天"},
		{reason.Duration(90 * time.Minute), "90 minutes", "90 分钟"},
		{reason.Of(fmt.Errorf("wrapped: %w", reason.Points(1).Err())), "1 points", "1 积分"},
		{reason.Of(errors.New("EOF")), "EOF", "EOF"},
	} {
		assert.Equal(t, c.english, c.why.In(reason.English))
		assert.Equal(t, c.chinese, c.why.In(reason.Chinese))
	}
}

func TestAReaderSeesLabelsAndNames(t *testing.T) {
	reader := reason.Reader{
		Language: reason.Chinese,
		Label:    func(string) string { return "金额" },
		Name:     func(string) string { return "王芳" },
	}
	require.Equal(t, "未还 王芳，少于 「金额」", exceeds.With(reason.Field("amount"), reason.Record("LD1")).For(reader))
}

func TestStoredFormat(t *testing.T) {
	const stored = `{"code":"test.exceeds","values":{"asked":{"code":"yuan","text":"900"},"owed":{"code":"text","text":"3"}}}`
	why := exceeds.With(reason.Yuan(900), reason.Count(3))
	require.Equal(t, stored, why.Stored())
	require.Equal(t, why, reason.FromStored(stored))
	require.True(t, why.Is(exceeds))

	require.Equal(t, "a refund goes first", reason.FromStored("a refund goes first").In(reason.Chinese), "an old row")
	require.Equal(t, "test.gone ¥9.00", reason.FromStored(`{"code":"test.gone","values":{"a":{"code":"yuan","text":"900"}}}`).String())
	require.Equal(t, stored, reason.FromStored(reason.Text(stored).Stored()).String(), "a person's words cannot pass as a code")

	encoded, err := json.Marshal(why)
	require.NoError(t, err)
	require.JSONEq(t, `"¥9.00 is more than the 3 that is owed"`, string(encoded))
}

func TestAnEntryNeedsBothLanguages(t *testing.T) {
	for message, entry := range map[string][3]string{
		"reason test.a has no Chinese":                           {"test.a", "is required", ""},
		"reason test.b has no Chinese":                           {"test.b", "is required", "is required"},
		"reason test.c has no English":                           {"test.c", "", "必须填写"},
		"reason test.d has [most] in English, and [] in Chinese": {"test.d", "{most} at most", "太长"},
		"reason test.exceeds is defined twice":                   {"test.exceeds", "again", "重复"},
	} {
		assert.PanicsWithValue(t, message, func() { reason.Define(entry[0], entry[1], entry[2]) })
	}
}

func TestChoosingALanguage(t *testing.T) {
	for header, want := range map[string]reason.Language{
		"": reason.English, "zh-CN": reason.Chinese, "fr, zh-TW;q=0.8, en;q=0.5": reason.Chinese, "zh;q=0.2, en": reason.English, ";;": reason.English,
	} {
		assert.Equal(t, want, reason.Accepted(header), header)
	}
	environment := map[string]string{"LANG": "zh_CN.UTF-8"}
	getenv := func(name string) string { return environment[name] }
	require.Equal(t, reason.Chinese, reason.OfLocale(getenv))
	environment["LC_ALL"] = "C"
	require.Equal(t, reason.English, reason.OfLocale(getenv))
}
