package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
)

// measureBills gives a sandbox two days of payments, and uploads each day's bill to a service that has done nothing else.
func measureBills(ctx context.Context, s settings, location string, r *report) error {
	r.heading("Reconciling a trade bill against " + engineOf(location))
	key, err := s.createKey(ctx, location, shop.Application)
	if err != nil {
		return err
	}
	wallet := filepath.Join(s.folder, "wallet.csv")
	if err := os.WriteFile(wallet, []byte("owner,type,available\nbuyer,balance,0\n"), 0o600); err != nil {
		return err
	}
	if _, err := s.command(ctx, "import", "balances", wallet, "--db", location, "--sandbox"); err != nil {
		return err
	}
	var days []tradeDay
	for i, lines := range []int{100_000, 1_000_000} {
		day, err := s.writeTradeDay(clock.StartOfDay(time.Now()).AddDate(0, 0, i-3), lines)
		if err != nil {
			return err
		}
		if _, err := s.command(ctx, "import", "payments", day.payments, "--db", location); err != nil {
			return err
		}
		days = append(days, day)
	}
	for _, day := range days {
		if err := s.measureBill(ctx, location, key, day); err != nil {
			return err
		}
	}
	return nil
}

// measureFiles compares two files of a million lines with the command that needs no database.
func measureFiles(ctx context.Context, s settings, _ string, r *report) error {
	const lines = 1_000_000
	r.heading(fmt.Sprintf("Reconciling two files of %d lines", lines))
	day, err := s.writeTradeDay(clock.StartOfDay(time.Now()).AddDate(0, 0, -1), lines)
	if err != nil {
		return err
	}
	var seconds []float64
	var peak int64
	for range s.Rounds {
		command := exec.CommandContext(ctx, s.binary, "reconcile", "--bill", day.bill, "--orders", day.payments, "--json")
		start := time.Now()
		printed, exitErr := command.Output() // differences make it exit 1
		var result struct{ Matched int }
		if err := json.Unmarshal(printed, &result); err != nil {
			return errors.Join(fmt.Errorf("read the report: %w", err), exitErr)
		}
		if result.Matched != lines-lines/wrongEvery {
			return fmt.Errorf("it matched %d lines", result.Matched)
		}
		seconds = append(seconds, time.Since(start).Seconds())
		peak = max(peak, peakMemory(command.ProcessState))
	}
	fmt.Printf("  %.1f s, peak memory %d MB\n", median(seconds), peak>>20)
	return nil
}

func (s settings) measureBill(ctx context.Context, location, key string, day tradeDay) error {
	running, err := s.startService(ctx, location, "--sandbox")
	if err != nil {
		return err
	}
	start := time.Now()
	run, err := running.upload(ctx, key, day)
	took := time.Since(start)
	if err := errors.Join(err, running.stop()); err != nil {
		return err
	}
	got := run.Summary
	wrong := day.lines / wrongEvery
	if got.Matched != day.lines-wrong || got.Differences != wrong {
		return fmt.Errorf("a bill of %d lines with %d wrong ones gave %+v", day.lines, wrong, got)
	}
	fmt.Printf("  %9d lines %8.1f s   %5.1f µs a line   peak memory %4d MB\n",
		day.lines, took.Seconds(), took.Seconds()*1e6/float64(day.lines), peakMemory(running.process.ProcessState)>>20)
	return nil
}

func (s *service) upload(ctx context.Context, key string, day tradeDay) (run recon.Reconciliation, err error) {
	file, err := os.Open(day.bill)
	if err != nil {
		return run, err
	}
	address := "http://" + s.address + "/v1/bills?merchant_account=wechat&day=" + clock.Date(day.startsAt)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, file)
	if err != nil {
		return run, errors.Join(err, file.Close())
	}
	request.Header.Set("Authorization", "Bearer "+key)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return run, fmt.Errorf("upload the bill: %w", err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return run, fmt.Errorf("read the answer to the upload: %w", err)
	}
	if response.StatusCode != http.StatusCreated {
		return run, fmt.Errorf("the upload answered %d: %s", response.StatusCode, body)
	}
	err = json.Unmarshal(body, &run)
	return run, err
}
