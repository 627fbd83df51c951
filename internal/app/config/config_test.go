package config

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func load(t *testing.T, text string) (Config, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "zhangfang.toml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return Load(path)
}

func TestWhatIsLeftOutHasItsDefault(t *testing.T) {
	config, err := Load("")
	require.NoError(t, err)
	require.Equal(t, Config{
		Payments: Payments{Duration{5 * time.Minute}, Duration{3 * time.Minute}, Duration{30 * time.Minute}},
		Orders:   Orders{Duration{30 * time.Minute}, Duration{240 * time.Hour}, Duration{7 * 24 * time.Hour}, "week"},
		Rebates:  Rebates{PollEvery: Duration{5 * time.Minute}, Overlap: Duration{10 * time.Minute}, MissingRateBP: 50},
		Events:   Events{RabbitMQExchange: "zhangfang"},
	}, config)

	partial, err := load(t, "[payments]\nquery_after = '0s'")
	require.NoError(t, err)
	config.Payments.QueryAfter = Duration{}
	require.Equal(t, config, partial)
}

func TestMissingFileIsNotTheDefaults(t *testing.T) {
	_, err := Load(filepath.Join(t.TempDir(), "absent.toml"))
	require.ErrorIs(t, err, fs.ErrNotExist)
}

func TestMistakeIsExplained(t *testing.T) {
	const merchant = "[[merchants]]\nname = 'a'\n"
	for text, want := range map[string]string{
		merchant:                                        "public_url is missing",
		merchant + "channel = 'weixin'":                 `channel must be "wechat" or "alipay"`,
		merchant + "channel = 'alipay'":                 "no [merchants.alipay] section",
		merchant + "rate_bp = 10001":                    "rate_bp must be from 0 to 10000",
		merchant + "rate_bp = 0.6":                      "line 3: merchants.rate_bp is written as a TOML float; give a whole number",
		merchant + "share_cap_bp = 0":                   "share_cap_bp cannot be 0",
		merchant + "share_cap_bp = 0.3":                 "give a whole number",
		merchant + "platform_receiver = '1900000002'":   "give a table, such as",
		merchant + "platform_receiver.type = 'person'":  "always a merchant",
		merchant + "methods = 'qr'":                     "give a list",
		merchant + "wechat.merchant_id = 1":             "give text in quotes",
		merchant + "wechat = {}\nalipay = {}":           "settings for both channels",
		"[[merchants]]\nname = 'a/b'":                   "name must be 1 to 32",
		"[[merchants]]\nname = 'manual'":                "name is that of another channel",
		"public_url = 'pay.example.com'":                "not a full URL",
		"payments.expire_after = '30s'":                 `expire_after must be a time from "1m"`,
		"events.rabbitmq_exchange = ''":                 "rabbitmq_exchange must be a name",
		"events.rabbitmq_url = {file = 'a', env = 'B'}": "names both",
		"events.rabbitmq_url.env = 'ZHANGFANG_UNSET'":   `no value in its environment variable "ZHANGFANG_UNSET"`,
		"# \xd6\xd0": "line 1: this is not valid TOML in UTF-8",
		"public_url = 'http://127.0.0.1'\n" + merchant + "wechat.app_id = 'wx1'": "cannot reach",
	} {
		_, err := load(t, text)
		require.ErrorContains(t, err, want)
	}
}

func TestMisplacedSecretIsNotQuoted(t *testing.T) {
	t.Setenv("BAD_URL", "amqp://app:hunter2%zz@broker.example")
	for _, value := range []string{
		`"` + brokerURL + `"`, `"hunter2`, "hunter2", `{ env = "hunter2" }`, `{ file = "hunter2" }`,
		`{ file = "` + brokerURL + `" }`, `{ value = "hunter2" }`, `{ env = "BAD_URL" }`,
	} {
		_, err := load(t, "[events]\nrabbitmq_url = "+value)
		require.Error(t, err, value)
		require.NotContains(t, err.Error(), "hunter2")
	}
}
