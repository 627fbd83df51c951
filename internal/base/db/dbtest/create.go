package dbtest

import (
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"strings"

	"github.com/jackc/pgx/v5"
)

// CreateDatabase makes a database with a new name on a PostgreSQL server.
func CreateDatabase(ctx context.Context, server string) (location string, drop func(context.Context) error, err error) {
	address, err := url.Parse(server)
	if err != nil {
		return "", nil, errors.New("the PostgreSQL server's URL is malformed")
	}
	return createNamed(ctx, *address, newName())
}

func newName() string { return "zhangfang_test_" + strings.ToLower(rand.Text()) }

func createNamed(ctx context.Context, address url.URL, name string) (location string, drop func(context.Context) error, err error) {
	server := address.String()
	address.Path = "/" + name
	drop = func(ctx context.Context) (err error) {
		for range 3 { // Citus may start its daemon in the database again just then
			if err = run(ctx, server, "DROP DATABASE "+name+" WITH (FORCE)"); err == nil {
				break
			}
		}
		return err
	}
	return address.String(), drop, run(ctx, server, "CREATE DATABASE "+name)
}

func run(ctx context.Context, location, script string) error {
	conn, err := pgx.Connect(ctx, location)
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, script)
	return errors.Join(err, conn.Close(ctx))
}
