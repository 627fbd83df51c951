package sandbox_test

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
)

func TestHangingCallHasCommittedOnlyIfItExecuted(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		w := r.weChat()
		for moved, effect := range []sandbox.Effect{sandbox.Hang, sandbox.ExecuteThenHang} {
			r.script(sandbox.Fault{Operation: sandbox.OpTransfer, Effect: effect})
			ctx, giveUp := context.WithCancel(r.ctx)
			request := w.request(transfersPath, w.transferBody("T1", 100, "")).WithContext(ctx)
			var caller errgroup.Group
			caller.Go(func() error {
				_, err := send(request)
				return err
			})
			require.Eventually(t, func() bool { return len(r.Hanging()) == 1 }, time.Minute, time.Millisecond)
			call := r.Hanging()[0]
			require.Equal(t, sandbox.OpTransfer, call.Operation)
			require.Equal(t, "T1", call.Number)
			require.Equal(t, moved == 1, call.Executed)
			require.Equal(t, moved, r.moved("T1"))

			giveUp()
			require.ErrorIs(t, caller.Wait(), context.Canceled)
			require.Eventually(t, func() bool { return len(r.Hanging()) == 0 }, time.Minute, time.Millisecond)
		}
	})
}

func TestFaultsStrikeOnlyTheCallsTheyName(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		w := r.weChat()
		r.script(sandbox.Fault{Operation: sandbox.OpQueryPayment, Channel: channel.Alipay, Effect: sandbox.BadSignature})
		r.script(sandbox.Fault{Operation: sandbox.OpQueryPayment, Number: "ORDER2", Effect: sandbox.Error, Code: "FREQUENCY_LIMITED", Times: 2})
		r.script(sandbox.Fault{Operation: sandbox.OpQueryPayment, Number: "ORDER2", Effect: sandbox.Drop})
		r.has(w.query("ORDER1"), "code", "ORDER_NOT_EXIST")
		path := "/v3/pay/transactions/out-trade-no/ORDER2?mchid=" + w.MerchantID
		for range 2 {
			require.Equal(t, http.StatusTooManyRequests, w.send(path, "").status)
		}
		_, err := send(w.request(path, ""))
		require.Error(t, err, "a dropped GET must not be repeated behind the caller's back")
		_, signed := r.alipay().send("trade.query", `{"out_trade_no":"A1"}`)
		require.False(t, signed)

		for i, effect := range []sandbox.Effect{sandbox.BadSignature, sandbox.ProbeSignature, sandbox.NoSignature} {
			number := fmt.Sprint("T", i)
			r.script(sandbox.Fault{Operation: sandbox.OpTransfer, Effect: effect})
			r.script(sandbox.Fault{Operation: sandbox.OpTransfer, Effect: sandbox.Succeed})
			require.False(t, w.signed(w.send(transfersPath, w.transferBody(number, 100, ""))))
			r.has(w.queryTransfer(number), "state", "SUCCESS")
		}
		left, err := r.Faults(r.ctx)
		require.NoError(t, err)
		require.Empty(t, left)

		_, err = r.AddFault(r.ctx, sandbox.Fault{Operation: sandbox.OpQueryPayment, Effect: sandbox.Lose})
		require.Equal(t, "effect", fault.From(err).Field)
	})
}

func TestProbedCallbackIsFollowedByTheSameBodyRightlySigned(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		w := r.weChat()
		w.create("ORDER1", 100, "")
		r.inbox.answerWith(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
		deliveries := r.pay("ORDER1", sandbox.Paying{Sending: sandbox.Sending{Effect: sandbox.ProbeSignature}})
		require.Equal(t, http.StatusUnauthorized, deliveries[0].Status)
		probe := r.callback()
		require.Equal(t, "WECHATPAY/SIGNTEST/abc==", probe.header.Get("Wechatpay-Signature"))

		r.inbox.answerWith(nil)
		r.advance(48 * time.Hour)
		good := r.callback()
		require.True(t, w.signed(good))
		require.Equal(t, probe.body, good.body)
		require.WithinDuration(t, time.Now(), time.Unix(gjson.Parse(good.header.Get("Wechatpay-Timestamp")).Int(), 0), 5*time.Minute)
	})
}

func TestRefusedCallbacksFollowEachChannelsScheduleAndNoRedirect(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.weChat().create("ORDER1", 100, "")
		r.alipay().create("A1", "1.00")
		r.inbox.answerWith(func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
		})
		r.pay("ORDER1", sandbox.Paying{})
		r.pay("A1", sandbox.Paying{})
		r.advance(240 * time.Hour)
		require.Len(t, r.inbox.take(), 16+8)
		for number, span := range map[string]time.Duration{"ORDER1": 24*time.Hour + 4*time.Minute, "A1": 24*time.Hour + 24*time.Minute} {
			callbacks, err := r.Callbacks(r.ctx, number)
			require.NoError(t, err)
			sent := callbacks[0].Deliveries
			require.WithinDuration(t, sent[0].SentAt.Add(span), sent[len(sent)-1].SentAt, time.Minute)
		}
	})
}

func TestCallbacksAreLostDelayedAndRepeated(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		w := r.weChat()
		for _, number := range []string{"LOST01", "LATER1", "LATER2", "FIFTY1"} {
			w.create(number, 100, "")
		}
		r.script(sandbox.Fault{Operation: sandbox.OpCallback, Effect: sandbox.Lose})
		require.Empty(t, r.pay("LOST01", sandbox.Paying{}))
		require.Empty(t, r.pay("LATER1", sandbox.Paying{Sending: sandbox.Sending{Delay: sandbox.Duration(2 * time.Hour)}}))
		r.script(sandbox.Fault{Operation: sandbox.OpCallback, Effect: sandbox.Delay, Delay: sandbox.Duration(time.Hour)})
		require.Empty(t, r.pay("LATER2", sandbox.Paying{}))
		for _, number := range []string{"LATER2", "LATER1"} {
			r.advance(time.Hour)
			_, content := w.notice()
			r.has(content, "out_trade_no", number)
		}

		var arrived atomic.Int64
		together := make(chan struct{})
		r.inbox.answerWith(func(_ http.ResponseWriter, r *http.Request) { // nobody is answered until all have come
			if arrived.Add(1) == 50 {
				close(together)
			}
			select {
			case <-together:
			case <-r.Context().Done():
			}
		})
		deliveries := r.pay("FIFTY1", sandbox.Paying{Sending: sandbox.Sending{Callbacks: new(50), Concurrent: true}})
		require.Len(t, deliveries, 50)
		for _, d := range deliveries {
			require.True(t, d.Accepted, d.Answer)
		}
	})
}

func TestInstancesShareBooksKeysClockAndFaults(t *testing.T) {
	each(t, func(t *testing.T, first *rig) {
		first.weChat().create("ORDER1", 100, "")
		first.pay("ORDER1", quietly)
		first.script(sandbox.Fault{Operation: sandbox.OpRefund, Effect: sandbox.ExecuteThenDrop})

		second := open(t, first.location, db.Books) // the service's own tables can stand beside them
		require.Equal(t, first.keys, second.keys)
		require.WithinDuration(t, first.Now(), second.Now(), time.Minute)

		var callers errgroup.Group
		var dropped atomic.Int64
		for i := range 10 {
			request := []*rig{first, second}[i%2].weChat().request(refundsPath, refundBody("ORDER1", fmt.Sprint("R", i), 60, 100, ""))
			callers.Go(func() error {
				if _, err := send(request); err != nil {
					dropped.Add(1)
				}
				return nil
			})
		}
		require.NoError(t, callers.Wait())
		require.EqualValues(t, 1, dropped.Load())
		payment, err := second.Payment(second.ctx, "ORDER1")
		require.NoError(t, err)
		require.Len(t, payment.Refunds, 1)

		ctx, stop := context.WithCancel(t.Context())
		var running sync.WaitGroup
		defer running.Wait()
		defer stop()
		running.Go(func() { second.Run(ctx) })
		require.Eventually(t, func() bool { return len(second.inbox.take()) == 1 }, time.Minute, 10*time.Millisecond, "Run finishes and notifies the refund")
		first.advance(240 * time.Hour)
		require.Eventually(t, func() bool { return first.Now().Sub(second.Now()) < time.Minute }, time.Minute, 10*time.Millisecond)
	})
}

func TestNumberAtTwoMerchantsMustBeQualified(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.weChat().create("ORDER1", 100, "")
		r.alipay().create("ORDER1", "1.00")
		_, err := r.Pay(r.ctx, "ORDER1", quietly)
		require.Equal(t, "ambiguous_number", fault.Code(err))
		r.pay(r.keys.WeChat.MerchantID+":ORDER1", quietly)
		r.pay(r.keys.Alipay.SellerID+":ORDER1", quietly)
		require.Equal(t, 2, r.moved("ORDER1"))
	})
}

func TestCallbacksGoOnlyToLoopback(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		_, err := sandbox.Open(t.Context(), dbtest.Open(t, location, &sandbox.Clock{}), sandbox.Options{NotifyURL: "https://shop.example"})
		require.ErrorContains(t, err, "loopback")
	})
}
