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

// publishOrAlert is publish, with an alert if it has been failing for long.
func (s *Service) publishOrAlert(ctx context.Context) error {
	publishErr := s.publish(ctx)
	alertErr := s.alertOnBrokerOutage(ctx)
	return errors.Join(publishErr, alertErr)
}

// publish relays events in order until ctx ends or something fails. The stored
// position moves only past confirmed messages, so a failure can only repeat some.
func (s *Service) publish(ctx context.Context) error {
	ctx, disconnect := context.WithCancel(ctx)
	defer disconnect()
	p, err := s.broker.connect(ctx, disconnect)
	if err != nil {
		return err
	}
	s.log.Info("publishing events to RabbitMQ", "exchange", s.broker.Exchange)
	for !p.channel.IsClosed() {
		count, err := s.publishNext(ctx, p)
		if err != nil {
			return err
		}
		if count < publishSize {
			pause(ctx, pollEvery)
		}
	}
	return errors.New("the connection was closed")
}

// publishNext publishes one batch of events, and returns how many it published.
func (s *Service) publishNext(ctx context.Context, p publisher) (int, error) {
	after, err := db.One[int64](ctx, s.db, `SELECT last_event_id FROM event_readers WHERE name = 'rabbitmq'`)
	if err != nil {
		return 0, fmt.Errorf("load the publisher's position: %w", err)
	}
	horizon, err := s.horizon.Read(ctx)
	if err != nil {
		return 0, fmt.Errorf("find the last committed event: %w", err)
	}
	if after >= horizon {
		return 0, nil
	}
	events, err := loadEvents(ctx, s.db, " WHERE id > $1 AND id <= $2 ORDER BY id LIMIT $3", after, horizon, publishSize)
	if err != nil {
		return 0, err
	}
	if len(events) == 0 {
		return 0, nil
	}
	if err := p.send(events); err != nil {
		return 0, err
	}
	if err := s.savePublished(ctx, after, events[len(events)-1].rowID); err != nil {
		return 0, err
	}
	return len(events), nil
}

// savePublished moves the publisher's position from one row id to another. It does so even during a shutdown.
func (s *Service) savePublished(ctx context.Context, from, to int64) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), roundTimeout)
	defer cancel()
	return s.db.Write(ctx, func(tx *db.Tx) error {
		moved, err := tx.Exec(ctx, `UPDATE event_readers SET last_event_id = $2 WHERE name = 'rabbitmq' AND last_event_id = $1`, from, to)
		if err != nil {
			return fmt.Errorf("save the publisher's position: %w", err)
		}
		if moved == 0 {
			return errOtherInstance
		}
		return nil
	})
}

// publisher is a connection to the broker. The AMQP library's calls take no context,
// so the only way to end a call that is stuck is disconnect, which closes the socket.
type publisher struct {
	channel    *amqp.Channel
	exchange   string
	disconnect func()
	returns    <-chan amqp.Return // messages that reached no queue
}

// connect opens a connection that lasts until ctx ends. The function disconnect must end ctx.
func (b Broker) connect(ctx context.Context, disconnect func()) (publisher, error) {
	if err := CheckBrokerURL(b.URL); err != nil {
		return publisher{}, err
	}
	p := publisher{exchange: b.Exchange, disconnect: disconnect}
	err := p.withTimeout(connectTimeout, func() error {
		connection, err := b.dial(ctx)
		if err != nil {
			return fmt.Errorf("connect: %w", err)
		}
		p.channel, err = openExchange(connection, b.Exchange)
		if err != nil {
			return fmt.Errorf("declare the exchange: %w", err)
		}
		// The buffer has room for a whole batch, because the library waits for room before it reads the confirmations.
		p.returns = p.channel.NotifyReturn(make(chan amqp.Return, publishSize))
		if err := p.channel.Confirm(false); err != nil {
			return fmt.Errorf("turn on confirmations: %w", err)
		}
		return nil
	})
	return p, err
}

// dial connects to the broker with a socket that closes when ctx ends.
func (b Broker) dial(ctx context.Context) (*amqp.Connection, error) {
	dialSocket := func(network, address string) (net.Conn, error) {
		socket, err := new(net.Dialer).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, func() { _ = socket.Close() })
		return socket, nil
	}
	properties := amqp.NewConnectionProperties()
	properties.SetClientConnectionName("zhangfang")
	return amqp.DialConfig(b.URL, amqp.Config{Properties: properties, Dial: dialSocket})
}

// withTimeout runs call, and disconnects if it takes too long.
func (p publisher) withTimeout(timeout time.Duration, call func() error) error {
	timer := time.AfterFunc(timeout, p.disconnect)
	err := call()
	inTime := timer.Stop()
	if !inTime {
		return fmt.Errorf("the broker did not answer within %s", timeout)
	}
	return err
}

// CheckBrokerURL refuses a URL that cannot be dialled without showing its password in an error.
func CheckBrokerURL(text string) error {
	// The parsers' own errors would quote the URL.
	malformed := errors.New("rabbitmq_url must look like amqps://user:password@host/vhost, with any special characters percent-encoded")
	parsed, err := url.Parse(text)
	if err != nil {
		return malformed
	}
	if _, err := amqp.ParseURI(text); err != nil {
		return malformed
	}
	// If a password has a bare / ? or #, the part before that is taken for the host, which a dial error would name.
	if strings.Contains(parsed.EscapedPath()+parsed.RawQuery+parsed.Fragment, "@") {
		return malformed
	}
	return nil
}

// send publishes events, and waits until each is in a queue.
func (p publisher) send(events []Event) error {
	return p.withTimeout(confirmTimeout, func() error { return p.sendOrKeep(events) })
}

// sendOrKeep publishes events, and puts those that no queue is bound for into the unrouted queue.
func (p publisher) sendOrKeep(events []Event) error {
	returned, err := p.sendTo(p.exchange, events)
	if err != nil {
		return err
	}
	if len(returned) == 0 {
		return nil
	}
	// The exchange has no alternate exchange, or the alternate has lost its queue. So we publish there ourselves.
	if err := declareUnrouted(p.channel, p.exchange); err != nil {
		return fmt.Errorf("keep events that no queue is bound for: %w", err)
	}
	returned, err = p.sendTo(unrouted(p.exchange), returned)
	if err != nil {
		return err
	}
	if len(returned) > 0 {
		return fmt.Errorf("no queue took event %s", returned[0].ID)
	}
	return nil
}

// sendTo publishes events, waits for the broker's confirmations, and returns the events that reached no queue.
func (p publisher) sendTo(exchange string, events []Event) (returned []Event, err error) {
	const mandatory = true
	confirmations := make([]*amqp.DeferredConfirmation, len(events))
	for i, e := range events {
		body, err := json.Marshal(e)
		if err != nil {
			return nil, fmt.Errorf("encode event %s: %w", e.ID, err)
		}
		confirmations[i], err = p.channel.PublishWithDeferredConfirm(exchange, routingKey(e.application, e.Type), mandatory, false, amqp.Publishing{
			MessageId: e.ID, Type: string(e.Type), Timestamp: e.Timestamp, Headers: amqp.Table{"application": e.application},
			ContentType: "application/json", DeliveryMode: amqp.Persistent, Body: body,
		})
		if err != nil {
			return nil, fmt.Errorf("publish event %s: %w", e.ID, err)
		}
	}
	for i, confirmation := range confirmations {
		if !confirmation.Wait() { // also when the channel closes
			return nil, fmt.Errorf("the broker did not confirm event %s", events[i].ID)
		}
	}
	// The broker returns a message before it confirms it, so all returns are here.
	isReturned := map[string]bool{}
	for range len(p.returns) {
		message := <-p.returns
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
