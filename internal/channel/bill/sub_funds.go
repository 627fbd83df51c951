package bill

import (
	"context"
	"slices"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// WeChat publishes the columns of the sub-merchants' bill only as a sample file. We expect those of
// a merchant's own fund-flow bill, in any order, with one that names the sub-merchant and perhaps one that names its account.

// subMerchantTitles are in order of preference: beside one of the others, 商户号 may be the platform's.
var subMerchantTitles = []string{"二级商户号", "子商户号", "特约商户号", "商户号"}

// basicAccounts says of each kind of account whether it is the basic one, in which sales and refunds are.
var basicAccounts = map[string]bool{
	"基本账户": true, "basic": true,
	"运营账户": false, "operation": false,
	"手续费账户": false, "fees": false,
	"保证金账户": false, "deposit": false,
}

// SubFlow is one line of a sub-merchant's basic account.
type SubFlow struct {
	Flow
	SubMerchant string
}

// SubAccount is what a bill says of one sub-merchant's basic account. If lines are missing or repeated,
// Closing is not Opening plus Net.
type SubAccount struct {
	Opening, Closing money.Fen
	Net              money.Fen // the sum of its lines
}

// SubFunds is what a whole fund-flow bill of a platform's sub-merchants (二级商户资金账单) says.
// Its totals are of all lines, and it has no balance of its own.
type SubFunds struct {
	Funds
	SubAccounts map[string]SubAccount // by sub-merchant
}

// ReadSubFunds streams the lines of the sub-merchants' basic accounts to each, and returns the bill's summary.
// As with [Read], every line must be discarded after an error.
func ReadSubFunds(ctx context.Context, source tabular.Source, each func(SubFlow) error) (SubFunds, error) {
	r := subFundsReader{each: each, accounts: map[string]*subAccountReader{}}
	if err := source.Each(ctx, r.readTable); err != nil {
		return SubFunds{}, err
	}
	if r.Channel == "" {
		return SubFunds{}, notABillError(source, wantedSubFunds.With(), r.others)
	}
	funds := SubFunds{Funds: r.Funds, SubAccounts: map[string]SubAccount{}}
	for subMerchant, account := range r.accounts {
		funds.SubAccounts[subMerchant] = account.result()
	}
	return funds, nil
}

// subFundsReader is the state of one ReadSubFunds.
type subFundsReader struct {
	Funds
	each     func(SubFlow) error
	others   []reason.Reason // what each table that is not such a bill holds
	accounts map[string]*subAccountReader
}

// subAccountReader follows one sub-merchant's balance.
type subAccountReader struct{ fundsReader }

func (r *subAccountReader) result() SubAccount {
	first := r.openings.balances[0]
	last := r.closings.balances[len(r.closings.balances)-1]
	if r.newestFirst {
		first = r.openings.balances[len(r.openings.balances)-1]
		last = r.closings.balances[0]
	}
	net := r.In.Amount - r.Out.Amount
	if r.findBalances() {
		return SubAccount{Opening: r.Opening, Closing: r.Closing, Net: net}
	}
	return SubAccount{Opening: first, Closing: last, Net: net}
}

type subFundsColumns struct {
	wechatFundsColumns
	subMerchant tabular.Column
	account     tabular.Column
}

func (r *subFundsReader) readTable(table *tabular.Table) error {
	found, err := table.FindHeader(func(h tabular.Header) bool { return h.Has("记账时间") && h.Has("收支类型") })
	if err != nil {
		return err
	}
	if !found {
		r.others = append(r.others, table.Describe())
		return nil
	}
	r.Channel = channel.WeChat
	columns := subFundsColumns{
		wechatFundsColumns: findWeChatFundsColumns(table),
		subMerchant:        table.Require(subMerchantTitles...),
		account:            table.Column("账户类型", "资金账户类型", "资金账户"),
	}
	return r.readRows(table, columns)
}

// readRows reads a bill that may have been joined from parts. A later part may repeat the header,
// and a summary may be of its own part or of all the lines above it.
func (r *subFundsReader) readRows(table *tabular.Table, columns subFundsColumns) error {
	var all, part Funds
	var summary tabular.Header // its titles, while its row is awaited
	lastLine := 0
	checked := false
	for row := range table.Rows() {
		lastLine = row.Line
		switch {
		case summary != nil:
			checkSubFunds(row, summary, part, all)
			summary = nil
			part = Funds{}
			checked = true
		case beginsSummary(row):
			summary = tabular.NewHeader(row.Cells)
		case repeatsHeader(row, table.Header):
			checked = false
		case checked:
			row.Fail(rowAfterSummary.With())
		default:
			if err := r.readLine(row, columns, len(table.Header), &all, &part); err != nil {
				return err
			}
		}
		if err := row.Err(); err != nil {
			return err
		}
	}
	if !checked || summary != nil {
		return cutOffError(table, lastLine, itsSummary.With(reason.Text("资金流水总笔数")))
	}
	return table.Err()
}

const countTitle = "资金流水总笔数"

// beginsSummary reports whether a row has the summary's titles, in any order. The cells of a line have a backtick before them.
func beginsSummary(row *tabular.Row) bool {
	return row.First() == countTitle || slices.Contains(row.Cells, countTitle)
}

func repeatsHeader(row *tabular.Row, header tabular.Header) bool {
	return len(row.Cells) >= len(header) && !slices.ContainsFunc(header, func(c tabular.Column) bool {
		return strings.TrimPrefix(row.Text(c), "\uFEFF") != c.Title
	})
}

// checkSubFunds compares a row of totals with the lines of its part or, if it counts more than those, with all so far.
func checkSubFunds(row *tabular.Row, summary tabular.Header, part, all Funds) {
	count := summary[slices.IndexFunc(summary, func(c tabular.Column) bool { return c.Title == countTitle })]
	count.Unit = tabular.Fen // in fen, a cell is read as a whole number
	if int(row.Amount(count)) == all.Count() {
		part = all
	}
	checkWeChatFunds(row, summary, part)
}

// readLine adds a line to the totals, and passes it on if it is of a basic account.
func (r *subFundsReader) readLine(row *tabular.Row, columns subFundsColumns, width int, totals ...*Funds) error {
	flow := columns.flow(row, width)
	subMerchant := row.ID(columns.subMerchant)
	if subMerchant == "" || strings.Trim(subMerchant, "0123456789") != "" {
		row.Reject(columns.subMerchant, notMerchantNumber.With())
	}
	basic := columns.isOfBasicAccount(row)
	for _, sum := range append(totals, &r.Funds) {
		if err := sum.add(flow); err != nil {
			row.Fail(totalTooLarge.With())
		}
	}
	r.Period = r.Period.Including(flow.Time)
	if !basic {
		return nil
	}
	return r.accountOf(subMerchant).deliver(row, flow, &Funds{})
}

func (c subFundsColumns) isOfBasicAccount(row *tabular.Row) bool {
	if !c.account.Exists() {
		return true
	}
	basic, known := basicAccounts[tabular.Fold(row.Text(c.account))]
	if !known {
		row.Reject(c.account, unknownAccount.With())
	}
	return basic
}

func (r *subFundsReader) accountOf(subMerchant string) *subAccountReader {
	account := r.accounts[subMerchant]
	if account == nil {
		subMerchant = strings.Clone(subMerchant)
		account = &subAccountReader{}
		account.each = func(flow Flow) error { return r.each(SubFlow{Flow: flow, SubMerchant: subMerchant}) }
		r.accounts[subMerchant] = account
	}
	return account
}
