package process_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
)

// runIn runs a command in a folder, and returns its exit code and all that it printed.
func (p program) runIn(folder string, args ...string) (code int, output string) {
	command := p.command(args...)
	command.Dir = folder
	printed, _ := command.CombinedOutput()
	return command.ProcessState.ExitCode(), string(printed)
}

func TestPostgreSQLIsReachedByKeywords(t *testing.T) {
	t.Parallel()
	url := dbtest.Postgres(t)
	folder := t.TempDir()
	c, err := pgx.ParseConfig(url)
	require.NoError(t, err)
	keywords := fmt.Sprintf("host=%s port=%d user=%s password='%s' dbname = %s", c.Host, c.Port, c.User, c.Password, c.Database)

	code, output := program{t, keywords}.runIn(folder, "key", "create", "shop")
	require.Zero(t, code, output)
	require.Contains(t, program{t, url}.run(0, "key", "list"), "shop")
	files, err := os.ReadDir(folder)
	require.NoError(t, err)
	require.Empty(t, files)
}

func TestLocationThatCannotBeUsedIsNeverRepeatedAndMakesNoFile(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	for _, location := range []string{
		"host=127.0.0.1 port=1 password=S3cret dbname=prod",
		"host=127.0.0.1 port=1 password = S3cret sslmode=wrong",
		"host=127.0.0.1 port=1 password=my S3cret",
		"host=127.0.0.1 port=1 password=my S3cret dbname=prod",
		"host=127.0.0.1;port=1;password=S3cret",
		"host=127.0.0.1 port=1 user=root,password=S3cret",
		"postgres://localhost:1/S3cret@127.0.0.1:1/prod", // the user is localhost, and the password 1/S3cret
		"postgres://root:my@S3cret@127.0.0.1:1/prod",
		"root:S3cret@tcp(127.0.0.1:1)/prod",
		"root:S3cret@127.0.0.1",
		"mysql://root:S3cret@127.0.0.1:1/prod",
		"mysql:host=127.0.0.1;password=S3cret",
		"Server=127.0.0.1;Uid=root;Pwd=S3cret",
		"jdbc:postgresql:prod?password=S3cret",
	} {
		for _, command := range [][]string{{"migrate"}, {"verify"}, {"restore", os.DevNull}} {
			code, output := program{t, location}.runIn(folder, command...)
			assert.Equal(t, exitError, code, "%s: %s", location, output)
			assert.NotContains(t, output, "S3cret")
		}
	}
	files, err := os.ReadDir(folder)
	require.NoError(t, err)
	require.Empty(t, files)
}

func TestMisplacedConnectionStringIsNotRepeated(t *testing.T) {
	t.Parallel()
	const url = "postgres://root:S3cret@127.0.0.1:1/prod"
	p := program{t, filepath.Join(t.TempDir(), "books.db")}
	p.run(0, "migrate")
	for _, command := range [][]string{{"verify", url}, {"verify", "--db", "host=127.0.0.1", "password=S3cret"}, {"backup", url}, {"restore", url}} {
		assert.NotContains(t, p.run(exitError, command...), "S3cret")
	}
}

func TestBooksInAFileThatIsNamedLikeAConnectionStringAreNotLeftBehind(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	const keywords, odd = "host=127.0.0.1 port=1 password=S3cret", "shop@2026.db"
	for _, name := range []string{keywords, odd} {
		program{t, filepath.Join(folder, name)}.run(0, "key", "create", "shop")
	}

	code, output := program{t, keywords}.runIn(folder, "key", "list")
	require.Equal(t, exitError, code)
	require.Contains(t, output, "a file of that very name")
	require.NotContains(t, output, "S3cret")

	code, output = program{t, odd}.runIn(folder, "key", "list")
	require.Zero(t, code)
	require.Contains(t, output, "shop")
}

func TestServeSaysWhichDatabasesItTakes(t *testing.T) {
	t.Parallel()
	refusal := program{t, "root:S3cret@tcp(127.0.0.1:1)/prod"}.run(exitError, "serve", "--listen", "127.0.0.1:0")
	require.Contains(t, refusal, "no other database is supported")
	require.NotContains(t, refusal, "S3cret")
}
