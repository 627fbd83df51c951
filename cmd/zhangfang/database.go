package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"
	"regexp"

	"github.com/zhangfang-ledger/zhangfang/internal/app"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/recovery"
)

// database is the flag of every command that uses the books.
type database struct {
	DB string `name:"db" default:"zhangfang.db" placeholder:"FILE|URL" help:"A SQLite file, or PostgreSQL's URL or keywords (default: ${default})."`
}

// create runs fn on the books, making them if they are new.
func (f database) create(ctx context.Context, fn func(*db.DB) error) error {
	d, err := app.OpenBooks(ctx, f.DB, clock.Wall{})
	if err != nil {
		return err
	}
	err = fn(d)
	return errors.Join(err, d.Close())
}

// use runs fn on books that exist, and may be written to.
func (f database) use(ctx context.Context, fn func(*db.DB) error) error {
	return f.read(ctx, func(d *db.DB) error {
		if err := recovery.CheckFile(ctx, d); err != nil {
			return err
		}
		return fn(d)
	})
}

// read runs fn on books that exist, or on a backup of them, and changes nothing.
// It creates no file, since a mistyped name would then give empty books, in which every check passes.
func (f database) read(ctx context.Context, fn func(*db.DB) error) error {
	if db.DialectOf(f.DB) == db.SQLite {
		if _, err := os.Stat(f.DB); err != nil {
			return fmt.Errorf("no database: %w", err)
		}
	}
	d, err := db.Open(ctx, f.DB, clock.Wall{})
	if err != nil {
		return err
	}
	if err := d.CheckCurrent(ctx, db.Books); err != nil {
		return errors.Join(err, d.Close())
	}
	err = fn(d)
	return errors.Join(err, d.Close())
}

// strayLocation matches the parser's complaint about a connection string that lacks its flag or its quotes.
var strayLocation = regexp.MustCompile(`unexpected argument .*[=@].*`)

// withoutLocations keeps the passwords of such strings out of what the parser prints.
type withoutLocations struct{ io.Writer }

func (w withoutLocations) Write(message []byte) (int, error) {
	const complaint = "unexpected argument that looks like a connection string: give it as --db, in quotes"
	_, err := w.Writer.Write(strayLocation.ReplaceAll(message, []byte(complaint)))
	return len(message), err
}

// actor names whoever runs the command, for the audit log.
func actor() string {
	if me, err := user.Current(); err == nil {
		return "cli:" + me.Username
	}
	return "cli"
}
