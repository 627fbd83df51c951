package alipay

import (
	"archive/zip"
	"cmp"
	"compress/flate"
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/inject"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/link"
)

const (
	downloadPath = "/downloadBillFile.resource"
	linkLife     = 30 * time.Second
	billReady    = books.Day + 9*time.Hour // from the start of the bill's day
)

// billSpec says which file a link stands for.
type billSpec struct {
	books.BillScope
	Type string
}

func (o billSpec) account() string { return o.Merchant + "0156" }

func (o billSpec) fileName() string {
	return o.account() + "_" + o.Day.In(clock.Beijing).Format("20060102")
}

type billRequest struct {
	BillType string `json:"bill_type"`
	BillDate string `json:"bill_date"`
}

type billReply struct {
	result
	BillDownloadURL string `json:"bill_download_url"`
	BillFileCode    string `json:"bill_file_code,omitempty"`
}

func (s *Server) requestBill(ctx context.Context, r *request, in billRequest) (billReply, error) {
	if err := s.books.FollowClock(ctx); err != nil {
		return billReply{}, err
	}
	day, err := clock.ParseDate(in.BillDate)
	badDate := err != nil
	switch now := s.books.Now(); {
	case in.BillType != "trade" && in.BillType != "signcustomer":
		return billReply{}, refuse("TYPE_NOT_SUPPORTED", "bill_type must be trade or signcustomer")
	case badDate, day.After(now):
		return billReply{}, refuse("INVAILID_ARGUMENTS", "bill_date must be a past day, like 2026-01-02") // Alipay's spelling
	case now.Before(day.Add(billReady)):
		return billReply{}, refuse("BILL_NOT_EXIST", "账单不存在")
	}
	order := billSpec{books.BillScope{Merchant: r.app.SellerID, Day: day}, in.BillType}
	rows, _, err := s.writeDetail(ctx, io.Discard, order)
	reply := billReply{result: success}
	switch {
	case err != nil:
		return reply, err
	case rows == 0 && r.fault.Effect != inject.EmptyBill:
		return reply, refuse("NO_BILL_DATA", "商户在请求的账单时间内没有发生当前账单类型的业务")
	case rows == 0:
		reply.BillFileCode = "EMPTY_DATA_WITH_BILL_FILE"
	}
	token, err := link.Ticket(s.keys.LinkSecret, order, s.books.Now().Add(linkLife))
	reply.BillDownloadURL = link.Origin(r.http) + downloadPath + "?fileType=csv.zip&token=" + token
	return reply, err
}

func (s *Server) download(w http.ResponseWriter, r *http.Request) {
	order, ok := link.Redeem[billSpec](s.keys.LinkSecret, r.URL.Query().Get("token"), s.books.Now())
	if !ok {
		http.Error(w, "the link has expired", http.StatusForbidden)
		return
	}
	call := inject.Call{Channel: channel.Alipay, Operation: inject.DownloadBill, Number: clock.Date(order.Day)}
	f, err := s.script.TakeForCall(r.Context(), call)
	switch {
	case err != nil:
		http.Error(w, s.explain(r.Context(), err).Error(), http.StatusInternalServerError)
	case s.script.Interrupt(w, r, call, f.Effect):
	case f.Effect.Refuses():
		http.Error(w, "a sandbox fault", cmp.Or(f.Status, http.StatusInternalServerError))
	default:
		w.Header().Set("Content-Type", "application/zip")
		w.Header().Set("Content-Disposition", "attachment; filename="+order.fileName()+".csv.zip")
		if s.sendBill(r.Context(), w, order, f.Effect) != nil {
			panic(http.ErrAbortHandler) // so that half a file does not look whole
		}
	}
}

func (s *Server) sendBill(ctx context.Context, to io.Writer, order billSpec, effect inject.Effect) error {
	archive := zip.NewWriter(to)
	if effect == inject.Corrupt { // behind the archive's checksum, as damage on the way would be
		archive.RegisterCompressor(zip.Deflate, corruptingDeflate)
	}
	create := func(suffix string) (io.Writer, error) {
		name, err := gbk().String(order.fileName() + "_" + billTitles[order.Type] + "明细" + suffix + ".csv")
		if err != nil {
			return nil, err
		}
		return archive.CreateHeader(&zip.FileHeader{Name: name, NonUTF8: true, Method: zip.Deflate, Modified: order.Day.Add(billReady)})
	}
	entry, err := create("")
	if err != nil {
		return err
	}
	_, summary, err := s.writeDetail(ctx, entry, order)
	if err != nil {
		return fmt.Errorf("write the detail file: %w", err)
	}
	entry, err = create("(汇总)")
	if err != nil {
		return err
	}
	f := newBillFile(entry, order, "汇总", summary[0])
	for _, line := range summary[1:] {
		f.line(line)
	}
	if err := f.finish(); err != nil {
		return err
	}
	return archive.Close()
}

func corruptingDeflate(to io.Writer) (io.WriteCloser, error) {
	packer, err := flate.NewWriter(to, flate.DefaultCompression)
	return struct {
		io.Writer
		io.Closer
	}{inject.Corrupting(packer), packer}, err
}
