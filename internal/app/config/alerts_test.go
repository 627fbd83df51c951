package config

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAlertDestinationsAreReadAndTheirMistakesQuoteNoSecret(t *testing.T) {
	const address = "https://robot.example/webhook/send?key=hunter2"
	t.Setenv("ROBOT_URL", address)
	t.Setenv("NO_KEY", "https://robot.example/hunter2")
	t.Setenv("ONLY_KEY", "hunter2!")
	t.Setenv("HOOK_SECRET", "whsec_c2VjcmV0")
	robot := func(name, url string) string { return "[[alerts.robots]]\nname = '" + name + "'\nurl = " + url + "\n" }
	good := robot("finance", "{ env = 'ROBOT_URL' }")
	const hook = "[[alerts.webhooks]]\nname = 'pager'\nurl = { env = 'NO_KEY' }\n"

	config, err := load(t, good+hook+"secret = { env = 'HOOK_SECRET' }")
	require.NoError(t, err)
	require.Equal(t, address, config.Alerts.Robots[0].URL.Reveal())
	require.Equal(t, "pager", config.Alerts.Webhooks[0].Name)
	require.Equal(t, "whsec_c2VjcmV0", config.Alerts.Webhooks[0].Secret.Reveal())

	for _, c := range []struct{ text, want string }{
		{robot("a", "'"+address+"'"), "alerts.robots[1].url is written into the configuration"},
		{robot("a", "{ env = 'NO_KEY' }"), "the robot's whole address"},
		{robot("a", "{ env = 'ONLY_KEY' }"), "must hold an https://"},
		{"[[alerts.robots]]\nname = 'a'", "must hold an https://"},
		{robot(address, "{ env = 'ROBOT_URL' }"), "name must be"},
		{good + robot("other", "{ env = 'ROBOT_URL' }"), "robots[2].url names the same robot"},
		{robot("pager", "{ env = 'ROBOT_URL' }") + hook, "is taken"},
		{hook + "secret = { env = 'ONLY_KEY' }", "secret must be base64"},
	} {
		_, err := load(t, c.text)
		require.ErrorContains(t, err, c.want)
		require.NotContains(t, err.Error(), "hunter2")
	}
}
