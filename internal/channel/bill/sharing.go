package bill

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// ShareKind says which way a line of a sharing bill moved money.
type ShareKind string

// The kinds of line.
const (
	Shared   ShareKind = "share"
	Returned ShareKind = "return"
	Released ShareKind = "release" // to the payee, on request or because the time for sharing ran out
)

// ShareLine is one line of WeChat's sharing bill (分账账单).
type ShareLine struct {
	Kind      ShareKind
	Status    Status // Succeeded, Failed or Pending
	Number    string // the merchant's, for the whole call; a release that nobody asked for may have none
	CallNo    string // WeChat's number for the call
	DetailNo  string // WeChat's number for this line
	PaymentNo string // WeChat's number for the payment
	Payee     string // the merchant whose payment it is; empty unless the bill gives a plain account
	Receiver  string // likewise
	Amount    money.Fen
	Time      time.Time
	Row       int // its line number in the file
}

// Sharing is what a whole sharing bill says.
type Sharing struct {
	Heading
	Lines int
}

// WeChat's pages do not list this bill's columns or words. In each list, the first is reported of WeChat's sample file,
// and the others are its names for the same thing elsewhere.
var (
	shareTimeTitles     = []string{"分账时间", "分账/回退时间", "成功时间", "完成时间", "分账完成时间"}
	shareNumberTitles   = []string{"商户分账/回退单号", "商户分账单号"}
	shareReceiverTitles = []string{"分账接收方", "分账接收方账号", "接收方账号", "接收方"}
	shareAmountTitles   = []string{"金额", "分账/回退金额", "分账金额"}
	shareKindTitles     = []string{"业务类型", "分账类型"}

	requiredShareTitles = [][]string{shareTimeTitles, shareNumberTitles, shareReceiverTitles, shareAmountTitles, shareKindTitles}

	shareKinds = map[string]ShareKind{
		"分出": Shared, "分账": Shared,
		"分账回退": Returned, "回退": Returned,
		"解冻": Released, "逾期解冻": Released, "完结分账": Released, "分账完结": Released,
	}
	shareStatuses = map[string]Status{
		"成功": Succeeded, "分账成功": Succeeded, "回退成功": Succeeded, "解冻成功": Succeeded, "处理成功": Succeeded, "SUCCESS": Succeeded,
		"失败": Failed, "分账失败": Failed, "回退失败": Failed, "分账失败已转回分账方": Failed, "已关闭": Failed, "CLOSED": Failed, "FAILED": Failed,
		"处理中": Pending, "待分账": Pending, "PROCESSING": Pending, "PENDING": Pending,
	}
)

// ReadSharing streams the lines of the sharing bill in source to each, and returns its summary. It refuses a file that lacks
// a needed column, or has a kind or status that it does not know. As with [Read], every line must be discarded after an error.
func ReadSharing(ctx context.Context, source tabular.Source, each func(ShareLine) error) (Sharing, error) {
	r := sharingReader{each: each}
	if err := source.Each(ctx, r.readTable); err != nil {
		return Sharing{}, err
	}
	if r.Channel == "" {
		return Sharing{}, notABillError(source, wantedSharing.With(missingShareTitles(nil)), r.others)
	}
	return r.Sharing, nil
}

// sharingReader is the state of one ReadSharing.
type sharingReader struct {
	Sharing
	each   func(ShareLine) error
	others []reason.Reason // what each table that is not a sharing bill holds
}

func isSharing(header tabular.Header) bool {
	return header.Has(shareNumberTitles...) || header.Has(shareReceiverTitles...)
}

const digits = "0123456789"

// describeTitles says what titles a table has whose header is not known. A line with digits is
// rather one of data, which would say nothing of the layout and may name a person.
func describeTitles(table *tabular.Table) reason.Reason {
	titles := slices.DeleteFunc(slices.Clone(table.Titles), func(line string) bool { return strings.ContainsAny(line, digits) })
	if len(titles) > 0 {
		table.Titles = titles
	}
	return table.Describe()
}

// missingShareTitles lists the needed columns that a header lacks.
func missingShareTitles(header tabular.Header) reason.Reason {
	var missing []string
	for _, titles := range requiredShareTitles {
		if !header.Has(titles...) {
			missing = append(missing, titles[0])
		}
	}
	return reason.Each(reason.Text, missing)
}

func (r *sharingReader) readTable(table *tabular.Table) error {
	found, err := table.FindHeader(isSharing)
	if err != nil {
		return err
	}
	if !found {
		r.others = append(r.others, describeTitles(table))
		return nil
	}
	if r.Channel != "" {
		return table.Refuse(secondSharing.With())
	}
	missing := missingShareTitles(table.Header)
	if !missing.IsZero() {
		var titles []string
		for _, column := range table.Header {
			titles = append(titles, column.Title)
		}
		return table.Refuse(lacksColumns.With(missing, reason.Quoted(fmt.Sprintf("%.400s", strings.Join(titles, ",")))))
	}
	r.Channel = channel.WeChat
	return r.readRows(table)
}

func (r *sharingReader) readRows(table *tabular.Table) error {
	columns := findShareColumns(table)
	var summary tabular.Header // its titles, once it has begun
	lastLine := 0
	checked := false
	for row := range table.Rows() {
		lastLine = row.Line
		switch {
		case checked:
			row.Fail(rowAfterSummary.With())
		case summary != nil:
			r.checkCount(row, summary)
			checked = true
		case columns.beginsSummary(row):
			summary = tabular.NewHeader(row.Cells)
		default:
			rejoinWeChatCells(row, len(table.Header))
			if err := r.deliver(row, columns); err != nil {
				return err
			}
		}
		if err := row.Err(); err != nil {
			return err
		}
	}
	if !checked {
		return cutOffError(table, lastLine, itsSummary.With(reason.Text("总条数")))
	}
	return table.Err()
}

// maxInitiators bounds Heading.Accounts. One more than the merchant's own is enough to refuse a file.
const maxInitiators = 2

func (r *sharingReader) deliver(row *tabular.Row, columns shareColumns) error {
	line := columns.line(row)
	if err := row.Err(); err != nil {
		return err
	}
	r.Lines++
	r.Period = r.Period.Including(line.Time)
	initiator := row.Text(columns.initiator)
	if len(r.Accounts) < maxInitiators && !slices.Contains(r.Accounts, initiator) && merchantNumber.MatchString(initiator) {
		r.Accounts = append(r.Accounts, initiator)
	}
	return r.each(line)
}

// isCountTitle reports whether a cell is a title such as 总条数.
func isCountTitle(cell string) bool {
	return strings.HasSuffix(cell, "数") && strings.Contains(cell, "总")
}

// checkCount compares the summary's count with the lines. What its amounts add up is not published, so they are not checked.
func (r *sharingReader) checkCount(row *tabular.Row, summary tabular.Header) {
	count := summary[slices.IndexFunc(summary, func(c tabular.Column) bool { return isCountTitle(c.Title) })]
	count.Unit = tabular.Fen // in fen, a cell is read as a whole number
	stated := int(row.Amount(count))
	if stated != r.Lines {
		row.Fail(summaryDisagrees.With(tabular.Shown(count.Title), reason.Count(stated), reason.Count(r.Lines)))
	}
}

type shareColumns struct {
	time, number, receiver, amount, kind                  tabular.Column
	status, initiator, payee, paymentNo, callNo, detailNo tabular.Column // a bill may lack these
}

func findShareColumns(table *tabular.Table) shareColumns {
	return shareColumns{
		time:      table.Require(shareTimeTitles...),
		number:    table.Require(shareNumberTitles...),
		receiver:  table.Require(shareReceiverTitles...),
		amount:    table.Require(shareAmountTitles...),
		kind:      table.Require(shareKindTitles...),
		status:    table.Column("处理状态", "分账状态", "分账结果", "状态"),
		initiator: table.Column("分账发起方", "分账发起方商户号"),
		payee:     table.Column("分账方", "分账方商户号", "出资商户号"),
		paymentNo: table.Column("微信订单号", "微信支付订单号"),
		callNo:    table.Column("微信分账/回退单号", "微信分账单号"),
		detailNo:  table.Column("分账明细单号"),
	}
}

// beginsSummary reports whether a row has the summary's titles. A line has a time, whatever its description says.
func (c shareColumns) beginsSummary(row *tabular.Row) bool {
	if strings.ContainsAny(row.Text(c.time), digits) {
		return false
	}
	return slices.ContainsFunc(row.Cells, func(cell string) bool { return isCountTitle(tabular.Clean(cell)) })
}

func (c shareColumns) line(row *tabular.Row) ShareLine {
	row.CheckShape()
	line := ShareLine{
		Kind:      shareKinds[row.Text(c.kind)],
		Status:    Succeeded, // WeChat says that the bill lists no others
		Number:    row.ID(c.number),
		CallNo:    row.ID(c.callNo),
		DetailNo:  row.ID(c.detailNo),
		PaymentNo: row.ID(c.paymentNo),
		Payee:     plainAccount(row, c.payee),
		Receiver:  plainAccount(row, c.receiver),
		Amount:    row.Amount(c.amount),
		Time:      row.Time(c.time),
		Row:       row.Line,
	}
	if c.status.Exists() {
		line.Status = shareStatuses[row.Text(c.status)]
	}
	switch {
	case line.Kind == "":
		row.Reject(c.kind, unknownKind.With())
	case line.Status == "":
		row.Reject(c.status, unknownStatus.With())
	case line.Kind != Released && line.Number == "":
		row.Reject(c.number, notShareNumber.With())
	case line.Kind == Shared && line.Amount < 0:
		row.Reject(c.amount, negative.With())
	}
	line.Amount = line.Amount.Abs() // a return may be written as a negative share
	return line
}

var (
	merchantNumber = regexp.MustCompile(`^[0-9]+$`)
	accountNumber  = regexp.MustCompile(`^[0-9A-Za-z_-]+$`)
)

// plainAccount returns a merchant number or an openid, or "" if the cell has a name, a masked account or nothing.
func plainAccount(row *tabular.Row, column tabular.Column) string {
	if row.Blank(column) || !accountNumber.MatchString(row.Text(column)) {
		return ""
	}
	return row.Text(column)
}
