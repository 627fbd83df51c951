package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/zhangfang-ledger/zhangfang/internal/app/config"
)

type checkCommand struct {
	Config string `required:"" placeholder:"FILE" help:"The configuration file."`
}

func (c *checkCommand) Run() error { return c.check(os.Stdout) }

func (c *checkCommand) check(out io.Writer) error {
	if c.Config == "" {
		return errors.New("--config is empty; name the file to check")
	}
	settings, report, err := config.Check(c.Config)
	if err != nil {
		return err
	}
	for _, mistake := range report.Mistakes {
		fmt.Fprintln(out, "mistake:", mistake)
	}
	for _, note := range report.Notes {
		fmt.Fprintln(out, "note:", note)
	}
	if len(report.Mistakes) > 0 {
		return errFindings
	}
	for _, merchant := range settings.Merchants {
		fmt.Fprintf(out, "merchant %q: %s will call back at %s\n", merchant.Name, merchant.Channel, settings.CallbackURL(merchant.Name))
	}
	fmt.Fprintln(out, "No mistakes found. Nothing was sent, so this does not show that the channels accept the keys.")
	return nil
}
