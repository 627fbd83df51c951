package event

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/zhangfang-ledger/zhangfang/internal/db"
)

const (
	publishSize    = 1000 // messages that are confirmed together
	connectTimeout = 10 * time.Second
	confirmTimeout = 30 * time.Second
)

// Broker is the RabbitMQ exchange that every application's events are published to.
type Broker struct {
	URL      string // holds a password
	Exchange string
}

// publish relays events in order until ctx ends or something fails. The stored
// position moves only past confirmed messages, so a failure can only repeat some.
func (s *Service) publish(ctx context.Context) error {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	link, err := s.broker.connect(ctx, hangUp)
	if err != nil {
		return err
	}
	s.log.Info("publishing events to RabbitMQ", "exchange", s.broker.Exchange)
	for !link.channel.IsClosed() {
		count, err := s.publishNext(ctx, link)
		if err != nil {
			return err
		}
		if count < publishSize {
			pause(ctx, pollEvery)
		}
	}
	return errors.New("the connection was closed")
}

func (s *Service) publishNext(ctx context.Context, link brokerLink) (int, error) {
	after, err := db.One[int64](ctx, s.db, `SELECT last_event_id FROM event_readers WHERE name = 'rabbitmq'`)
	if err != nil {
		return 0, err
	}
	horizon, err := s.horizon.Read(ctx)
	if err != nil || after >= horizon {
		return 0, err
	}
	events, err := load(ctx, s.db, " WHERE id > $1 AND id <= $2 ORDER BY id LIMIT $3", after, horizon, publishSize)
	if err != nil || len(events) == 0 {
		return 0, err
	}
	if err := link.send(events); err != nil {
		return 0, err
	}
	// What was confirmed is recorded even during a shutdown.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), roundTimeout)
	defer cancel()
	return len(events), s.db.Write(ctx, func(tx *db.Tx) error {
		moved, err := tx.Exec(ctx, `UPDATE event_readers SET last_event_id = $2 WHERE name = 'rabbitmq' AND last_event_id = $1`, after, events[len(events)-1].rowID)
		if err == nil && moved == 0 {
			return errRival
		}
		return err
	})
}

// brokerLink is a connection. The library's calls heed no context, so the way to
// end one that is stuck is hangUp, which closes the socket.
type brokerLink struct {
	channel  *amqp.Channel
	exchange string
	hangUp   func()
}

// connect opens a link that lasts until ctx ends, which hangUp must bring about.
func (b Broker) connect(ctx context.Context, hangUp func()) (link brokerLink, err error) {
	if err := CheckBrokerURL(b.URL); err != nil {
		return link, err
	}
	defer within(connectTimeout, hangUp, &err)()
	properties := amqp.NewConnectionProperties()
	properties.SetClientConnectionName("zhangfang")
	connection, err := amqp.DialConfig(b.URL, amqp.Config{Properties: properties, Dial: func(network, address string) (net.Conn, error) {
		socket, err := new(net.Dialer).DialContext(ctx, network, address)
		if err == nil {
			context.AfterFunc(ctx, func() { _ = socket.Close() })
		}
		return socket, err
	}})
	if err != nil {
		return link, fmt.Errorf("connect: %w", err)
	}
	channel, err := connection.Channel()
	if err != nil {
		return link, err
	}
	const durable = true
	if err := channel.ExchangeDeclare(b.Exchange, amqp.ExchangeTopic, durable, false, false, false, nil); err != nil {
		return link, fmt.Errorf("declare the exchange: %w", err)
	}
	return brokerLink{channel, b.Exchange, hangUp}, channel.Confirm(false)
}

// within hangs up unless its result is called in time, and then says so in err.
func within(timeout time.Duration, hangUp func(), err *error) (done func()) {
	timer := time.AfterFunc(timeout, hangUp)
	return func() {
		if !timer.Stop() {
			*err = fmt.Errorf("the broker did not answer within %s", timeout)
		}
	}
}

// CheckBrokerURL refuses a URL that cannot be dialled without showing its password. The parser's
// error would quote it; and one with a bare / ? or # is taken in part for the host, which a dial error names.
func CheckBrokerURL(text string) error {
	parsed, err := url.Parse(text)
	if err == nil {
		_, err = amqp.ParseURI(text)
	}
	if err != nil || strings.Contains(parsed.EscapedPath()+parsed.RawQuery+parsed.Fragment, "@") {
		return errors.New("rabbitmq_url must look like amqps://user:password@host/vhost, with any special characters percent-encoded")
	}
	return nil
}

// send publishes events, and waits until the broker has taken responsibility for them all.
func (l brokerLink) send(events []Event) (err error) {
	defer within(confirmTimeout, l.hangUp, &err)()
	confirmations := make([]*amqp.DeferredConfirmation, len(events))
	for i, e := range events {
		body, err := json.Marshal(e)
		if err != nil {
			return err
		}
		confirmations[i], err = l.channel.PublishWithDeferredConfirm(l.exchange, routingKey(e.application, e.Type), false, false, amqp.Publishing{
			MessageId: e.ID, Type: string(e.Type), Timestamp: e.Timestamp, Headers: amqp.Table{"application": e.application},
			ContentType: "application/json", DeliveryMode: amqp.Persistent, Body: body,
		})
		if err != nil {
			return err
		}
	}
	for i, confirmation := range confirmations {
		if !confirmation.Wait() { // also when the channel closes
			return fmt.Errorf("the broker did not confirm event %s", events[i].ID)
		}
	}
	return nil
}

// routingKey keeps the application to one word, so that "shop.#" does not match
// "shop.eu", and the whole within AMQP's 255 bytes.
func routingKey(application string, t Type) string {
	word := strings.ReplaceAll(application, ".", "~")
	return strings.ToValidUTF8(word[:min(len(word), 254-len(t))], "") + "." + string(t)
}
