package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/app"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

type verifyCommand struct{ database }

func (c verifyCommand) Run(ctx context.Context) error {
	return c.read(ctx, func(d *db.DB) error {
		findings, err := app.Verify(ctx, d)
		// What was checked before a failure is printed too.
		verdict := printFindings(findings)
		if err != nil {
			return err
		}
		return verdict
	})
}

func printBreaches(findings []db.Finding) error {
	return printFindings(slices.DeleteFunc(findings, func(f db.Finding) bool { return len(f.Breaches) == 0 }))
}

func printFindings(findings []db.Finding) (err error) {
	for _, finding := range findings {
		if len(finding.Breaches) == 0 {
			fmt.Println("ok     ", finding.Invariant)
			continue
		}
		fmt.Println("BROKEN ", finding.Invariant)
		for _, breach := range finding.Breaches {
			fmt.Println("         ", breach)
		}
		if len(finding.Breaches) == db.MaxBreaches {
			fmt.Println("          and perhaps more")
		}
		err = errFindings
	}
	return err
}
