package billcheck

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

type totalsJSON struct {
	Count     int        `json:"count"`
	Succeeded int        `json:"succeeded"`
	Pending   int        `json:"pending"`
	Failed    int        `json:"failed"`
	Payments  bill.Tally `json:"payments"`
	Refunds   bill.Tally `json:"refunds"`
}

type billJSON struct {
	Channel  channel.Name `json:"channel"`
	Accounts []string     `json:"accounts"`
	Lists    []bill.Kind  `json:"lists"`
	From     string       `json:"from,omitempty"`
	To       string       `json:"to,omitempty"`
	totalsJSON
	Fee     money.Fen `json:"fee"`
	FeeYuan string    `json:"fee_yuan"`
	Notes   []string  `json:"notes,omitempty"`
}

type reportJSON struct {
	Matched  int                      `json:"matched"`
	ByKind   map[discrepancy.Kind]int `json:"difference_counts"`
	ByReason map[Reason]int           `json:"set_aside"`
	Bill     billJSON                 `json:"bill"`
	Orders   totalsJSON               `json:"orders"`
	Notes    []string                 `json:"notes"`
}

type differenceJSON struct {
	Kind     discrepancy.Kind `json:"kind"`
	OrderNo  string           `json:"order_no"`
	RefundNo string           `json:"refund_no,omitempty"`
	Message  string           `json:"message"`
	Channel  *recordJSON      `json:"channel"`
	Local    *recordJSON      `json:"local"`
}

type recordJSON struct {
	Type       bill.Kind   `json:"type"`
	Amount     money.Fen   `json:"amount"`
	Status     bill.Status `json:"status"`
	StatusWord string      `json:"status_word,omitempty"`
	Fee        *money.Fen  `json:"fee,omitempty"`
	At         string      `json:"at,omitempty"`
	ChannelNo  string      `json:"channel_no,omitempty"`
	File       string      `json:"file"`
	Line       int         `json:"line"`
}

func newTotalsJSON(t bill.Totals) totalsJSON {
	return totalsJSON{
		Count:     t.Count(),
		Succeeded: t.Succeeded,
		Pending:   t.Pending,
		Failed:    t.Failed,
		Payments:  t.Payments,
		Refunds:   t.Refunds,
	}
}

func newBillJSON(s bill.Summary, l reason.Language) billJSON {
	from, to := s.Period.Days()
	return billJSON{
		Channel:    s.Channel,
		Accounts:   append([]string{}, s.Accounts...), // [] and not null
		Lists:      s.Kinds,
		From:       from,
		To:         to,
		totalsJSON: newTotalsJSON(s.Totals),
		Fee:        s.Fee.Fen(),
		FeeYuan:    s.Fee.Yuan(),
		Notes:      wordAll(s.Notes, l),
	}
}

func newDifferenceJSON(d Difference, l reason.Language) differenceJSON {
	orderNo, refundNo := d.Numbers()
	return differenceJSON{
		Kind:     d.Kind,
		OrderNo:  orderNo,
		RefundNo: refundNo,
		Message:  d.Message(l),
		Channel:  newRecordJSON(d.Channel),
		Local:    newRecordJSON(d.Local),
	}
}

func newRecordJSON(r *Record) *recordJSON {
	if r == nil {
		return nil
	}
	record := &recordJSON{
		Type:       r.Kind,
		Amount:     r.Amount,
		Status:     r.Status,
		StatusWord: r.StatusWord,
		ChannelNo:  r.ChannelNo,
		File:       r.Table,
		Line:       r.Row,
	}
	if r.HasFee {
		record.Fee = new(r.Fee.Fen())
	}
	if !r.Time.IsZero() {
		record.At = r.Time.Format(time.RFC3339)
	}
	return record
}

func newEncoder(w io.Writer, step string) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", step)
	return encoder
}

// WriteBillJSON prints a bill's totals as JSON.
func WriteBillJSON(w io.Writer, summary bill.Summary, l reason.Language) error {
	return newEncoder(w, "  ").Encode(newBillJSON(summary, l))
}

// WriteJSON prints the report as one JSON object, with a line for each difference.
func (r *Report) WriteJSON(w io.Writer) error {
	var piece bytes.Buffer
	head := reportJSON{
		Matched:  r.Matched,
		ByKind:   r.ByKind,
		ByReason: r.ByReason,
		Bill:     newBillJSON(r.Bill, r.language),
		Orders:   newTotalsJSON(r.Orders),
		Notes:    append([]string{}, r.Notes...), // [] and not null
	}
	if err := newEncoder(&piece, "  ").Encode(head); err != nil {
		return err
	}
	// There may be millions of differences, so we leave the object open and stream them into it.
	// The writer keeps its first error for Flush.
	out := bufio.NewWriterSize(w, 64<<10)
	_, _ = out.Write(bytes.TrimSuffix(piece.Bytes(), []byte("\n}\n")))
	_, _ = out.WriteString(",\n  \"differences\": [")
	encoder := newEncoder(&piece, "")
	separator := "\n    "
	end := "]\n}\n"
	for d := range r.Differences() {
		piece.Reset()
		piece.WriteString(separator)
		if err := encoder.Encode(newDifferenceJSON(d, r.language)); err != nil {
			return err
		}
		_, _ = out.Write(bytes.TrimSuffix(piece.Bytes(), []byte("\n")))
		separator = ",\n    "
		end = "\n  ]\n}\n"
	}
	_, _ = out.WriteString(end)
	return out.Flush()
}
