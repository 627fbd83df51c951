package config

import (
	"regexp"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
)

// Events says where events are published, besides webhooks and the feed.
type Events struct {
	RabbitMQURL      Secret `toml:"rabbitmq_url"` // without it nothing goes to RabbitMQ
	RabbitMQExchange string `toml:"rabbitmq_exchange"`
}

var exchangePattern = regexp.MustCompile(`^[0-9A-Za-z_.:-]+$`)

func (e *Events) review(r reviewer) {
	if e.RabbitMQURL.read(r, "rabbitmq_url") && e.RabbitMQURL.Reveal() != "" {
		if err := event.CheckBrokerURL(e.RabbitMQURL.Reveal()); err != nil {
			r.mistake("%v", err)
		}
	}
	if !exchangePattern.MatchString(e.RabbitMQExchange) || strings.HasPrefix(e.RabbitMQExchange, "amq.") {
		r.mistake("rabbitmq_exchange must be a name of letters, digits and - _ . : that does not start with amq.")
	}
	if len(e.RabbitMQExchange) > event.MaxExchangeName {
		r.mistake("rabbitmq_exchange may have %d characters at most", event.MaxExchangeName)
	}
}
