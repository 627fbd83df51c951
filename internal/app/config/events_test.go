package config

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBrokerURLThatWouldNeverBeDialledIsAMistake(t *testing.T) {
	for _, url := range []string{
		"amqp://app:12/hunter@127.0.0.1/", "amqp://app:12#hunter@127.0.0.1/", "amqp://app:12?hunter@127.0.0.1/",
		"amqp://app:hunter@127.0.0.1/?heartbeat=soon", "http://app:hunter@127.0.0.1/",
	} {
		t.Setenv("BROKER", url)
		_, err := load(t, "events.rabbitmq_url.env = 'BROKER'")
		require.ErrorContains(t, err, "events.rabbitmq_url must look like", url)
		require.NotContains(t, err.Error(), "hunter")
	}
}
