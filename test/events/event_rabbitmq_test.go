package events_test

import (
	"bytes"
	"encoding/json"
	"io"
	"log/slog"
	"net"
	"net/url"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/app"
	"github.com/zhangfang-ledger/zhangfang/internal/app/config"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

const rabbitMQVariable = "ZHANGFANG_TEST_RABBITMQ"

// brokerRig is an exchange with a queue on it, and a proxy in front of the broker.
type brokerRig struct {
	t        *testing.T
	exchange string
	channel  *amqp.Channel
	messages <-chan amqp.Delivery
	proxied  url.URL

	application string // whose events take expects

	down, swallowing   atomic.Bool
	refused, swallowed atomic.Int64
	sockets            sync.Map
}

func newBrokerRig(t *testing.T) *brokerRig {
	location := os.Getenv(rabbitMQVariable)
	if location == "" {
		t.Skip("set " + rabbitMQVariable + " to an amqp:// URL, with its port, to run this on RabbitMQ")
	}
	connection, err := amqp.Dial(location)
	require.NoError(t, err)
	t.Cleanup(func() { _ = connection.Close() })
	channel, err := connection.Channel()
	require.NoError(t, err)

	// It has no alternate exchange, as when the first release or an operator has declared it.
	b := &brokerRig{t: t, channel: channel, application: "shop", exchange: "zhangfang-test-" + harness.NewReference()}
	require.NoError(t, channel.ExchangeDeclare(b.exchange, amqp.ExchangeTopic, true, false, false, false, nil))
	t.Cleanup(func() {
		_ = channel.ExchangeDelete(b.exchange, false, false)
		_ = channel.ExchangeDelete(b.exchange+".unrouted", false, false)
		_, _ = channel.QueueDelete(b.exchange+".unrouted", false, false, false)
	})
	queue, err := channel.QueueDeclare("", false, true, true, false, nil)
	require.NoError(t, err)
	require.NoError(t, channel.QueueBind(queue.Name, "shop.#", b.exchange, false, nil))
	b.messages, err = channel.Consume(queue.Name, "", true, true, false, false, nil)
	require.NoError(t, err)

	broker, err := url.Parse(location)
	require.NoError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	b.proxied = *broker
	b.proxied.Host = listener.Addr().String()
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go b.relay(client, broker.Host)
		}
	}()
	return b
}

func (b *brokerRig) relay(client net.Conn, address string) {
	defer client.Close()
	if b.down.Load() {
		b.refused.Add(1)
		return
	}
	broker, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer broker.Close()
	b.sockets.Store(client, true)
	go func() {
		_, _ = io.Copy(client, broker)
		_ = client.Close()
	}()
	for buffer := make([]byte, 4096); err == nil; {
		var n int
		n, err = client.Read(buffer)
		if b.swallowing.Load() {
			b.swallowed.Add(int64(n))
		} else {
			_, _ = broker.Write(buffer[:n])
		}
	}
}

func (b *brokerRig) cut() {
	for socket := range b.sockets.Range {
		_ = socket.(net.Conn).Close()
	}
}

func (b *brokerRig) options(location string) app.Options {
	return app.Options{Database: location, Clock: clock.NewManual(harness.Epoch), NoTimetable: true,
		Config: config.Config{Events: config.Events{RabbitMQURL: config.SecretOf(b.proxied.String()), RabbitMQExchange: b.exchange}}}
}

// take waits for n messages.
func (b *brokerRig) take(s *harness.Service, n int) (events []event.Event) {
	b.t.Helper()
	s.Eventually(func() bool {
		for len(events) < n {
			select {
			case message := <-b.messages:
				var e event.Event
				require.NoError(b.t, json.Unmarshal(message.Body, &e))
				require.Equal(b.t, []string{b.application + "." + string(e.Type), e.ID}, []string{message.RoutingKey, message.MessageId})
				require.Equal(b.t, amqp.Persistent, message.DeliveryMode)
				events = append(events, e)
			default:
				return false
			}
		}
		return true
	})
	return events
}

// publishedCount is the row id up to which the broker has confirmed.
func publishedCount(s *harness.Service) int64 {
	id, err := db.One[int64](s.T.Context(), s.DB, `SELECT last_event_id FROM event_readers`)
	require.NoError(s.T, err)
	return id
}

func TestRabbitMQGetsEachEventInOrderFromOneInstance(t *testing.T) {
	harness.EachDatabase(t, func(t *testing.T, location string) {
		b := newBrokerRig(t)
		s := harness.Start(t, b.options(location))
		next := s.StartSibling()
		s.As("shop.eu").FundedAccount("stranger", 5)
		s.Hold(s.FundedAccount("buyer", 100), 10)
		require.Equal(t, s.AwaitFeed(3, ""), b.take(s, 3))

		s.Eventually(func() bool { return publishedCount(s) == 5 })
		s.Stop()
		next.OpenAccount("seller", ledger.Balance)
		require.Equal(t, next.AwaitFeed(4, "")[3:], b.take(next, 1))
	})
}

func TestRabbitMQOutageLosesNothing(t *testing.T) {
	harness.EachDatabase(t, func(t *testing.T, location string) {
		b := newBrokerRig(t)
		b.down.Store(true)
		s := harness.Start(t, b.options(location))
		buyer := s.FundedAccount("buyer", 100)
		s.Eventually(func() bool { return b.refused.Load() > 0 })
		b.down.Store(false)
		require.Equal(t, s.AwaitFeed(2, ""), b.take(s, 2))
		s.Eventually(func() bool { return publishedCount(s) == 2 })

		// A message leaves, and never arrives.
		b.swallowing.Store(true)
		s.Hold(buyer, 10)
		s.Eventually(func() bool { return b.swallowed.Load() > 200 })
		require.EqualValues(t, 2, publishedCount(s))
		b.cut()
		b.swallowing.Store(false)
		require.Equal(t, s.AwaitFeed(3, "")[2:], b.take(s, 1))
	})
}

// readUnrouted makes take read the queue of events that no other queue took.
func (b *brokerRig) readUnrouted() {
	var err error
	b.messages, err = b.channel.Consume(b.exchange+".unrouted", "", true, true, false, false, nil)
	require.NoError(b.t, err)
}

func TestRabbitMQKeepsEventsThatNoQueueIsBoundFor(t *testing.T) {
	harness.EachDatabase(t, func(t *testing.T, location string) {
		b := newBrokerRig(t)
		require.NoError(t, b.channel.ExchangeDelete(b.exchange, false, false))
		s := harness.Start(t, b.options(location))
		s.Hold(s.FundedAccount("buyer", 100), 10)
		s.Eventually(func() bool { return publishedCount(s) == 3 })
		b.readUnrouted()
		require.Equal(t, s.AwaitFeed(3, ""), b.take(s, 3))
		// The broker refuses this unless the exchange is just so.
		require.NoError(t,
			b.channel.ExchangeDeclare(b.exchange, amqp.ExchangeTopic, true, false, false, false, amqp.Table{"alternate-exchange": b.exchange + ".unrouted"}),
		)

		_, err := b.channel.QueueDelete(b.exchange+".unrouted", false, false, false)
		require.NoError(t, err)
		s.OpenAccount("seller", ledger.Balance)
		s.Eventually(func() bool { return publishedCount(s) == 4 })
		b.readUnrouted()
		require.Equal(t, s.AwaitFeed(4, "")[3:], b.take(s, 1), "the queue is made again")
	})
}

func TestRabbitMQExchangeWithoutAnAlternateLosesNothing(t *testing.T) {
	harness.EachDatabase(t, func(t *testing.T, location string) {
		b := newBrokerRig(t)
		s := harness.Start(t, b.options(location))
		other := s.As("other")
		other.FundedAccount("stranger", 5)
		s.OpenAccount("buyer", ledger.Balance)
		require.Equal(t, s.AwaitFeed(1, ""), b.take(s, 1))
		s.Eventually(func() bool { return publishedCount(s) == 3 })
		b.readUnrouted()
		b.application = "other"
		require.Equal(t, other.AwaitFeed(2, ""), b.take(s, 2))
	})
}

func TestLongRabbitMQOutageRaisesAnAlert(t *testing.T) {
	harness.EachDatabase(t, func(t *testing.T, location string) {
		b := newBrokerRig(t)
		b.down.Store(true)
		s := harness.Start(t, b.options(location))
		s.OpenAccount("buyer", ledger.Balance)
		s.Clock.Advance(time.Hour)
		s.Eventually(func() bool { return len(harness.Items[alert.Alert](s, "/v1/alerts")) > 0 })
		require.EqualValues(t, "rabbitmq_failing", harness.Items[alert.Alert](s, "/v1/alerts")[0].Kind)
	})
}

// watchedLog can be read while the service writes it.
type watchedLog struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (w *watchedLog) Write(line []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.text.Write(line)
}

func (w *watchedLog) has(text string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return bytes.Contains(w.text.Bytes(), []byte(text))
}

func TestRefusedRabbitMQPasswordStaysOutOfTheLog(t *testing.T) {
	harness.EachDatabase(t, func(t *testing.T, location string) {
		b := newBrokerRig(t)
		b.proxied.User = url.UserPassword("nobody", "hunter2")
		var log watchedLog
		options := b.options(location)
		options.Log = slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
		harness.Start(t, options).Eventually(func() bool { return log.has("username or password not allowed") })
		require.False(t, log.has("hunter2"))
	})
}
