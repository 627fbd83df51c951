package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
)

// The textbook ledger: one database transaction for each transfer, and an optimistic
// version on each account. It runs as straight SQL, with no HTTP and no authentication.
const baselineSchema = `
	CREATE TABLE account (id bigint PRIMARY KEY, balance bigint NOT NULL, version bigint NOT NULL);
	CREATE TABLE flow (id bigserial PRIMARY KEY, key text NOT NULL UNIQUE, account_id bigint NOT NULL, amount bigint NOT NULL,
		balance_before bigint NOT NULL, balance_after bigint NOT NULL, created_at timestamptz NOT NULL DEFAULT now());
	CREATE INDEX ON flow (account_id, id);
	CREATE TABLE journal (id bigserial PRIMARY KEY, flow_id bigint NOT NULL, account_id bigint NOT NULL,
		debit bigint NOT NULL, credit bigint NOT NULL, created_at timestamptz NOT NULL DEFAULT now());
	INSERT INTO account SELECT id, %d, 0 FROM generate_series(0, %d) AS id;
	ANALYZE account`

const baselineAttempts = 10_000

var errStale = errors.New("the account changed since it was read")

func measureBaseline(ctx context.Context, s settings, location string, r *report) error {
	conns := make([]*pgx.Conn, s.Clients)
	for i := range conns {
		conn, err := pgx.Connect(ctx, location)
		if err != nil {
			return fmt.Errorf("connect: %w", err)
		}
		defer conn.Close(ctx)
		conns[i] = conn
	}
	var durable bool
	err := conns[0].QueryRow(ctx, `SELECT current_setting('fsync') = 'on' AND current_setting('synchronous_commit') <> 'off'`).Scan(&durable)
	if err != nil {
		return fmt.Errorf("read the server's settings: %w", err)
	}
	if !durable {
		return errors.New("the server must have fsync and synchronous_commit on")
	}
	if _, err := conns[0].Exec(ctx, fmt.Sprintf(baselineSchema, openingBalance, s.Accounts-1)); err != nil {
		return fmt.Errorf("create the tables: %w", err)
	}

	r.heading("Textbook baseline on PostgreSQL")
	var keys atomic.Int64
	for _, workload := range []struct {
		name string
		pair pairing
		rate *float64
	}{{"random pairs", randomPair, &r.baselineRandom}, {"one hot payee", hotPayee, &r.baselineHot}} {
		got, err := s.measure(ctx, s.Clients, func(client int, random *rand.Rand) (int, error) {
			from, to := workload.pair(random, s.Accounts)
			return 1, baselineTransfer(ctx, conns[client], keys.Add(1), from, to)
		})
		if err != nil {
			return err
		}
		*workload.rate = got.rate
		r.line(workload.name, got)
	}
	return nil
}

func baselineTransfer(ctx context.Context, conn *pgx.Conn, key int64, from, to int) error {
	// The lower id goes first, which spares the baseline deadlocks.
	first := from
	second := to
	amount := -transferAmount
	if to < from {
		first = to
		second = from
		amount = transferAmount
	}
	err := errStale
	for attempt := 0; attempt < baselineAttempts && errors.Is(err, errStale); attempt++ {
		err = pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
			if err := baselineLeg(ctx, tx, key, first, amount); err != nil {
				return err
			}
			return baselineLeg(ctx, tx, key, second, -amount)
		})
	}
	return err
}

func baselineLeg(ctx context.Context, tx pgx.Tx, transfer int64, account, amount int) error {
	key := fmt.Sprintf("transfer-%d-%d", transfer, account)
	var flow, balance, version int
	if err := tx.QueryRow(ctx, `SELECT id FROM flow WHERE key = $1`, key).Scan(&flow); !errors.Is(err, pgx.ErrNoRows) {
		return err
	}
	if err := tx.QueryRow(ctx, `SELECT balance, version FROM account WHERE id = $1`, account).Scan(&balance, &version); err != nil {
		return err
	}
	if err := tx.QueryRow(ctx, `INSERT INTO flow (key, account_id, amount, balance_before, balance_after) VALUES ($1, $2, $3, $4, $5) RETURNING id`,
		key, account, amount, balance, balance+amount).Scan(&flow); err != nil {
		return err
	}
	updated, err := tx.Exec(ctx, `UPDATE account SET balance = $2, version = version + 1 WHERE id = $1 AND version = $3`,
		account, balance+amount, version)
	if err != nil {
		return err
	}
	if updated.RowsAffected() == 0 {
		return errStale
	}
	_, err = tx.Exec(ctx, `INSERT INTO journal (flow_id, account_id, debit, credit) VALUES ($1, $2, $3, $4)`,
		flow, account, max(-amount, 0), max(amount, 0))
	return err
}
