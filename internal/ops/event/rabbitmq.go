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

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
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

// publishOrWarn is publish, with an alert if it has been failing for long.
func (s *Service) publishOrWarn(ctx context.Context) error {
	err := s.publish(ctx)
	return errors.Join(err, s.warnOfBrokerOutage(ctx))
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
	returns  <-chan amqp.Return // messages that reached no queue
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
	channel, err := openExchange(connection, b.Exchange)
	if err != nil {
		return link, fmt.Errorf("declare the exchange: %w", err)
	}
	// With room for a whole batch, since the library waits for room before it reads the confirmations.
	returns := channel.NotifyReturn(make(chan amqp.Return, publishSize))
	return brokerLink{channel, b.Exchange, hangUp, returns}, channel.Confirm(false)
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

// send publishes events, and waits until each is in a queue.
func (l brokerLink) send(events []Event) (err error) {
	defer within(confirmTimeout, l.hangUp, &err)()
	returned, err := l.sendTo(l.exchange, events)
	if err != nil {
		return err
	}
	if len(returned) == 0 {
		return nil
	}
	// The exchange has no alternate, or that has lost its queue, so we do its work.
	if err := declareUnrouted(l.channel, l.exchange); err != nil {
		return fmt.Errorf("keep events that no queue is bound for: %w", err)
	}
	returned, err = l.sendTo(unrouted(l.exchange), returned)
	if err != nil {
		return err
	}
	if len(returned) > 0 {
		return fmt.Errorf("no queue took event %s", returned[0].ID)
	}
	return nil
}

// sendTo publishes events, waits for the broker's confirmations, and returns the events that reached no queue.
func (l brokerLink) sendTo(exchange string, events []Event) (returned []Event, err error) {
	const mandatory = true
	confirmations := make([]*amqp.DeferredConfirmation, len(events))
	for i, e := range events {
		body, err := json.Marshal(e)
		if err != nil {
			return nil, err
		}
		confirmations[i], err = l.channel.PublishWithDeferredConfirm(exchange, routingKey(e.application, e.Type), mandatory, false, amqp.Publishing{
			MessageId: e.ID, Type: string(e.Type), Timestamp: e.Timestamp, Headers: amqp.Table{"application": e.application},
			ContentType: "application/json", DeliveryMode: amqp.Persistent, Body: body,
		})
		if err != nil {
			return nil, err
		}
	}
	for i, confirmation := range confirmations {
		if !confirmation.Wait() { // also when the channel closes
			return nil, fmt.Errorf("the broker did not confirm event %s", events[i].ID)
		}
	}
	// The broker returns a message before it confirms it, so all returns are here.
	isReturned := map[string]bool{}
	for range len(l.returns) {
		message := <-l.returns
		isReturned[message.MessageId] = true
	}
	for _, e := range events {
		if isReturned[e.ID] {
			returned = append(returned, e)
		}
	}
	return returned, nil
}

// routingKey keeps the application to one word, so that "shop.#" does not match
// "shop.eu", and the whole within AMQP's 255 bytes.
func routingKey(application string, t Type) string {
	word := strings.ReplaceAll(application, ".", "~")
	return strings.ToValidUTF8(word[:min(len(word), 254-len(t))], "") + "." + string(t)
}
