package main

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/zhangfang-ledger/zhangfang/client"
)

// shop holds what a real one would keep in its own database.
type shop struct {
	books *client.Client
	inbox *inbox
	out   io.Writer
	run   string // makes this run's references its own
	today time.Time

	supplier, helper client.Leader
	campaign         client.Campaign
	order            client.Order
}

// reference stands for the id of the shop's own row. It must be stored before the call, so that a repeat sends the same.
func (s *shop) reference(what string) string { return s.run + "-" + what }

func yuan(fen int64) string { return fmt.Sprintf("¥%d.%02d", fen/100, fen%100) }

func (s *shop) openCampaign(ctx context.Context) (err error) {
	s.supplier, err = s.books.AddLeader(ctx, client.LeaderRequest{Reference: s.reference("orchard"), Name: "赣南果园"})
	if err != nil {
		return err
	}
	s.helper, err = s.books.AddLeader(ctx, client.LeaderRequest{Reference: s.reference("helper"), Name: "小区团长"})
	if err != nil {
		return err
	}
	s.campaign, err = s.books.AddCampaign(ctx, client.CampaignRequest{
		Reference: s.reference("oranges"), Leader: s.supplier.Number, Title: "脐橙", EndsAt: s.today.AddDate(0, 0, 3),
		HelperTerms: &client.Terms{RateBP: new(int64(1000))},
		SKUs:        []client.SKU{{Code: "box", Price: 50_00, SupplyPrice: 40_00, Stock: 100}},
	})
	return err
}

func (s *shop) sell(ctx context.Context) (err error) {
	s.order, err = s.books.PlaceOrder(ctx, client.OrderRequest{
		Reference: s.reference("order"), Campaign: s.campaign.Number, Helper: s.helper.Number, Buyer: "buyer-1",
		Items: []client.OrderItem{{SKU: "box", Quantity: 3}},
	})
	if err != nil {
		return err
	}
	parts := s.order.Parts
	fmt.Fprintf(s.out, "Ordered for %s: supplier %s, helper %s, platform %s\n", yuan(s.order.Total), yuan(parts.Supplier), yuan(parts.Helper), yuan(parts.Platform))

	payment, err := s.books.CreatePayment(ctx, client.PaymentRequest{
		Reference: s.reference("payment"), Order: s.order.Number, Amount: s.order.Total, Description: "脐橙 3 箱", Channel: "wechat",
	})
	if err != nil {
		return err
	}
	if payment.Checkout == nil {
		return fmt.Errorf("the channel did not answer, so the buyer must try again: %s", payment.LastError)
	}
	fmt.Fprintln(s.out, "The buyer scans", payment.Checkout.QRCode)
	if _, err := s.books.SandboxPay(ctx, payment.Number, client.SandboxPaying{}); err != nil {
		return err
	}
	if err := s.inbox.await(ctx, "order.paid", s.order.Number); err != nil {
		return err
	}
	fmt.Fprintln(s.out, "The webhook says that it is paid")
	return nil
}

func (s *shop) refundOneBox(ctx context.Context) error {
	refund, err := s.books.RefundOrder(ctx, s.order.Number, client.OrderRefundRequest{
		Reference: s.reference("refund"), Items: []client.OrderItem{{SKU: "box", Quantity: 1}}, Remark: "坏果",
	})
	if err != nil {
		return err
	}
	if err := s.inbox.await(ctx, "order_refund.succeeded", refund.Number); err != nil {
		return err
	}
	fmt.Fprintln(s.out, "Refunded", yuan(refund.Amount))
	return nil
}

func (s *shop) settle(ctx context.Context) error {
	if _, err := s.books.CompleteOrder(ctx, s.order.Number, client.OrderStep{}); err != nil {
		return err
	}
	if err := s.skip(ctx, "168h", "unfreeze", "settle", "payout"); err != nil {
		return err
	}
	for _, leader := range []client.Leader{s.supplier, s.helper} {
		for sheet, err := range s.books.AllSettlements(ctx, client.ListSettlementsQuery{Leader: leader.Number}) {
			if err != nil {
				return err
			}
			fmt.Fprintf(s.out, "%s's sheet of %s is %s\n", leader.Name, yuan(sheet.TotalAmount), sheet.Status)
		}
	}
	return nil
}

func (s *shop) reconcile(ctx context.Context) error {
	// A day's bills are out by 10:00 on the next.
	if err := s.skip(ctx, "36h", "reconcile"); err != nil {
		return err
	}
	beijing := time.FixedZone("Beijing", 8*60*60)
	days, err := s.books.ListChannelDays(ctx, s.today.In(beijing).Format(time.DateOnly))
	if err != nil {
		return err
	}
	for _, day := range days.Items {
		fmt.Fprintf(s.out, "The %s bill is %s: %d matched, %d differences\n", day.Channel, day.Status, day.Matched, day.Differences)
	}
	return nil
}

// skip moves the sandbox's clock on, and runs jobs that would otherwise wait for their turn.
func (s *shop) skip(ctx context.Context, advance string, jobs ...string) error {
	if _, err := s.books.SandboxAdvanceClock(ctx, client.SandboxClockAdvance{Advance: advance}); err != nil {
		return err
	}
	for _, name := range jobs {
		run, err := s.books.RunJob(ctx, name)
		if err != nil {
			return err
		}
		if run.Status != client.JobRunStatusSucceeded {
			return fmt.Errorf("the job %s has %s: %s", name, run.Status, run.Error)
		}
	}
	return nil
}
