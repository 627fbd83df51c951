package dbtest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

// dropAttempts is more than one because Citus may start its daemon in a database again while it is being dropped.
const dropAttempts = 3

// CreateDatabase makes a database with a new name on a PostgreSQL server, for a caller that is not a test.
func CreateDatabase(ctx context.Context, server string) (location string, drop func(context.Context) error, err error) {
	address, err := parseServer(server)
	if err != nil {
		return "", nil, err
	}
	d := newDatabase(address, newName())
	if err := d.create(ctx); err != nil {
		return "", nil, err
	}
	return d.location, d.drop, nil
}

func parseServer(server string) (url.URL, error) {
	address, err := url.Parse(server)
	if err != nil {
		// The parser's error would repeat the URL, which may hold a password.
		return url.URL{}, errors.New("the PostgreSQL server's URL is malformed")
	}
	return *address, nil
}

// database is a temporary database on a PostgreSQL server.
type database struct {
	name     string
	location string // its own URL
	server   string // the URL from which it is created and dropped
}

func newName() string { return "zhangfang_test_" + strings.ToLower(rand.Text()) }

func newDatabase(server url.URL, name string) database {
	own := server
	own.Path = "/" + name
	return database{name: name, location: own.String(), server: server.String()}
}

func (d database) create(ctx context.Context) error {
	if err := execute(ctx, d.server, "CREATE DATABASE "+d.name); err != nil {
		return fmt.Errorf("create database %s: %w", d.name, err)
	}
	return nil
}

func (d database) createFrom(ctx context.Context, template string) error {
	if err := execute(ctx, d.server, "CREATE DATABASE "+d.name+" TEMPLATE "+template); err != nil {
		return fmt.Errorf("copy database %s to %s: %w", template, d.name, err)
	}
	return nil
}

func (d database) drop(ctx context.Context) error {
	var err error
	for range dropAttempts {
		err = execute(ctx, d.server, "DROP DATABASE "+d.name+" WITH (FORCE)")
		if err == nil {
			return nil
		}
	}
	return fmt.Errorf("drop database %s: %w", d.name, err)
}

// dropAfter drops a database when a test ends.
func dropAfter(t *testing.T, d database) {
	t.Cleanup(func() { require.NoError(t, d.drop(context.WithoutCancel(t.Context()))) })
}

// execute runs SQL on a connection of its own.
func execute(ctx context.Context, location, script string) error {
	conn, err := pgx.Connect(ctx, location)
	if err != nil {
		return fmt.Errorf("connect: %w", err)
	}
	_, err = conn.Exec(ctx, script)
	return errors.Join(err, conn.Close(ctx))
}
