package db

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// A location may hold a password anywhere, above all when it is malformed. So no error in this file repeats any of it.

var (
	postgresURL      = regexp.MustCompile(`^postgres(ql)?://`)
	postgresKeywords = regexp.MustCompile(`^\s*(host|hostaddr|port|dbname|user|password|passfile|service|ssl\w+|` +
		`options|connect_timeout|application_name|target_session_attrs|client_encoding|channel_binding)\s*=`)
	settingName = regexp.MustCompile(`^[\w.]+$`)
)

// DialectOf says which database a location names: PostgreSQL for its URL or its keywords, and SQLite for a path.
// It is "" for what looks like the connection string of some other database.
func DialectOf(location string) Dialect {
	switch {
	case postgresURL.MatchString(location), postgresKeywords.MatchString(location):
		return Postgres
	case strings.Contains(location, "://"):
		return ""
	case filepath.IsAbs(location), filepath.VolumeName(location) != "", strings.HasPrefix(location, "."):
		return SQLite
	case strings.ContainsAny(location, "=@:") && !isFile(location):
		return ""
	}
	return SQLite
}

// CheckLocation refuses a location that names no database that could hold the books.
func CheckLocation(location string) error {
	dialect := DialectOf(location)
	if dialect == "" {
		return errors.New("give a SQLite file, a postgres:// URL, or PostgreSQL's keywords such as 'host=… dbname=…'; " +
			"no other database is supported. Put ./ before a file name that has =, @ or : in it")
	}
	if dialect == Postgres && isFile(location) {
		return errors.New("this names a PostgreSQL database, but a file of that very name is in this folder and may hold the books: " +
			"rename the file, and then give its new name as --db, to serve it or to move it with 'zhangfang copy'")
	}
	return nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	if err != nil {
		return false
	}
	return info.Mode().IsRegular()
}

// parseLocation reads a URL or keywords.
func parseLocation(location string) (*pgx.ConnConfig, error) {
	const advice = "in a URL, percent-encode the password; between keywords put spaces, and put single quotes around a value that has one"
	config, err := pgx.ParseConfig(location)
	if err != nil {
		return nil, fmt.Errorf("the connection string cannot be used (%s): %s", parseFailure(err), advice)
	}
	if isMisread(location, config) {
		return nil, errors.New("the connection string is malformed: " + advice)
	}
	return config, nil
}

// parseFailure is pgx's own wording of an error, without the connection string and the pieces of it that causes quote.
func parseFailure(err error) string {
	if unread, ok := errors.AsType[*fs.PathError](err); ok {
		return "a certificate, key or service file that it names: " + unread.Err.Error()
	}
	failure, ok := errors.AsType[*pgconn.ParseConfigError](err)
	if !ok {
		return "a setting is not valid"
	}
	failure.ConnString = ""
	text := strings.TrimPrefix(failure.Error(), "cannot parse ``: ")
	if end := strings.IndexAny(text, ":("); end >= 0 {
		text = text[:end]
	}
	return strings.TrimSpace(text)
}

// isMisread reports whether a piece of the password may have been taken for a name, which an error in connecting would show.
func isMisread(location string, config *pgx.ConnConfig) bool {
	hosts := []string{config.Host}
	for _, fallback := range config.Fallbacks {
		hosts = append(hosts, fallback.Host)
	}
	for _, host := range hosts {
		if strings.Contains(host, "=") || strings.LastIndex(host, "@") > 0 { // an abstract socket begins with @
			return true
		}
	}
	for name := range config.RuntimeParams {
		if !settingName.MatchString(name) {
			return true
		}
	}
	if strings.Contains(config.User+config.Database, "=") {
		return true
	}
	unescapedAt := strings.Contains(config.Database, "@") && strings.Contains(location, "/"+config.Database)
	return unescapedAt && postgresURL.MatchString(location)
}
