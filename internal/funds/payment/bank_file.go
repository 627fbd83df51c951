package payment

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
)

// BankFile holds the withdrawals that a person is to pay at the bank.
type BankFile []Withdrawal

// BankFileOf returns those of a list's withdrawals that have no result yet, and are not withheld.
func (s *Service) BankFileOf(ctx context.Context, list PaymentList) (BankFile, error) {
	if err := refuseIfPaused(ctx, s.DB); err != nil {
		return nil, err
	}
	payable, _, err := s.unpaidOn(ctx, list)
	return payable, err
}

// Save writes the file as xlsx.
func (f BankFile) Save(to io.Writer) (err error) {
	workbook := tabular.NewWorkbook()
	defer func() { err = errors.Join(err, workbook.Close()) }()
	workbook.Sheet("付款清单",
		tabular.Heading{Title: "提现单号", Width: 30},
		tabular.Heading{Title: "收款户名", Width: 20},
		tabular.Heading{Title: "收款账号", Width: 26},
		tabular.Heading{Title: "开户行", Width: 36},
		tabular.Heading{Title: "金额（元）", Width: 14},
		tabular.Heading{Title: "用途", Width: 30},
	)
	for _, w := range f {
		workbook.Row(
			tabular.TextCell(w.Number),
			tabular.TextCell(w.Payee.Name),
			tabular.TextCell(w.Payee.Account),
			tabular.TextCell(w.Payee.Bank),
			tabular.AmountCell(w.Net()),
			tabular.TextCell(w.Remark),
		)
	}
	if err := workbook.Save(to); err != nil {
		return fmt.Errorf("write the bank file: %w", err)
	}
	return nil
}
