package event

import (
	"errors"
	"fmt"

	amqp "github.com/rabbitmq/amqp091-go"
)

const (
	durable        = true
	unroutedSuffix = ".unrouted"
	// MaxExchangeName leaves room for the suffix within AMQP's 255 bytes.
	MaxExchangeName = 255 - len(unroutedSuffix)
)

// unrouted names the alternate exchange, and its queue, that keep the events for which no other queue is bound.
func unrouted(exchange string) string { return exchange + unroutedSuffix }

// openExchange returns a channel on which the exchange exists. One that is there already
// is used as it is, since its arguments cannot be changed without losing its bindings.
func openExchange(connection *amqp.Connection, exchange string) (*amqp.Channel, error) {
	channel, err := connection.Channel()
	if err != nil {
		return nil, fmt.Errorf("open a channel: %w", err)
	}
	err = channel.ExchangeDeclarePassive(exchange, amqp.ExchangeTopic, durable, false, false, false, nil)
	refusal, refused := errors.AsType[*amqp.Error](err)
	notFound := refused && refusal.Code == amqp.NotFound
	if !notFound {
		return channel, err
	}
	// The exchange does not exist, and the broker has closed the channel on which it said so.
	channel, err = connection.Channel()
	if err != nil {
		return nil, fmt.Errorf("open another channel: %w", err)
	}
	if err := declareUnrouted(channel, exchange); err != nil {
		return nil, err
	}
	arguments := amqp.Table{"alternate-exchange": unrouted(exchange)}
	err = channel.ExchangeDeclare(exchange, amqp.ExchangeTopic, durable, false, false, false, arguments)
	return channel, err
}

func declareUnrouted(channel *amqp.Channel, exchange string) error {
	name := unrouted(exchange)
	if err := channel.ExchangeDeclare(name, amqp.ExchangeFanout, durable, false, false, false, nil); err != nil {
		return fmt.Errorf("declare the exchange %s: %w", name, err)
	}
	if _, err := channel.QueueDeclare(name, durable, false, false, false, nil); err != nil {
		return fmt.Errorf("declare the queue %s: %w", name, err)
	}
	if err := channel.QueueBind(name, "", name, false, nil); err != nil {
		return fmt.Errorf("bind the queue %s: %w", name, err)
	}
	return nil
}
