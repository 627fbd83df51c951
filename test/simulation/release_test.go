package simulation

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/recovery"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

var release = flag.String("release", "", "store this version's databases and OpenAPI document in testdata, under this name")

// releaseManifest is what a release's database must go on giving.
type releaseManifest struct {
	Migrations map[string]string          // their SHA-256, by file
	Answers    map[string]json.RawMessage // by path
	Requests   []acceptedRequest
}

var storedLists = strings.Fields(
	`accounts platform-accounts transactions journal holds payments refunds withdrawals payment-lists leaders campaigns orders
	commissions settlements debts promoters sub-orders rebates network-payouts reconciliations discrepancies daily-closes fee-rules limit-rules rebate-rules`,
)

func migrations(t *testing.T) map[string]string {
	files, err := fs.Glob(db.Books.Files, "migrations/*.sql")
	require.NoError(t, err)
	sums := map[string]string{}
	for _, name := range files {
		content, err := fs.ReadFile(db.Books.Files, name)
		require.NoError(t, err)
		sums[name] = fmt.Sprintf("%x", sha256.Sum256(content))
	}
	return sums
}

func writeGzip(t *testing.T, path string, content []byte) {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write(content)
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, packed.Bytes(), 0o644))
}

func readGzip(t *testing.T, path string) []byte {
	packed, err := os.ReadFile(path)
	require.NoError(t, err)
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	require.NoError(t, err)
	content, err := io.ReadAll(reader)
	require.NoError(t, err)
	return content
}

// TestStoreRelease stops a simulation halfway, with money still on its way, and keeps what it leaves.
func TestStoreRelease(t *testing.T) {
	if *release == "" {
		t.Skip("give -release NAME to store a release")
	}
	harness.EachEmptyDatabase(t, func(t *testing.T, location string) {
		w := newWorld(t, location, 1)
		w.play(1, 700)
		s := releaseManifest{migrations(t), map[string]json.RawMessage{}, w.accepted}
		prefix := filepath.Join("testdata", *release, string(w.DB.Dialect()))
		for _, name := range storedLists {
			path := "/v1/" + name + "?sort=oldest&limit=60"
			s.Answers[path] = get[struct{ Items json.RawMessage }](w, path).Items
		}
		manifest, err := json.Marshal(s)
		require.NoError(t, err)
		writeGzip(t, prefix+".json.gz", manifest)

		// The stand-ins make new keys, and the repository should hold none.
		_, err = w.DB.Pool().ExecContext(w.ctx, `DELETE FROM sandbox_keys`)
		require.NoError(t, err)
		if w.DB.Dialect() == db.Postgres {
			writeGzip(t, prefix+".gz", dbtest.Tool(t, "pg_dump", "--format=custom", "--compress=0", location))
			return
		}
		writeGzip(t, filepath.Join("testdata", *release, "openapi.json.gz"), get[json.RawMessage](w, "/openapi-3.0.json"))
		require.NoError(t, w.DB.CopyTo(w.ctx, location+".copy"))
		file, err := os.ReadFile(location + ".copy")
		require.NoError(t, err)
		writeGzip(t, prefix+".gz", file)
	})
}

func eachRelease(t *testing.T, test func(t *testing.T, folder string)) {
	t.Parallel()
	folders, err := filepath.Glob("testdata/v*")
	require.NoError(t, err)
	require.NotEmpty(t, folders)
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) { test(t, folder) })
	}
}

func reopen(t *testing.T, location string) *world {
	w, books := prepare(t, location, 1)
	require.NoError(t, books.Close())
	w.start()
	return w
}

func TestDatabaseOfEachReleaseOpensWholeAndGoesOn(t *testing.T) {
	eachRelease(t, func(t *testing.T, folder string) {
		harness.EachEmptyDatabase(t, func(t *testing.T, location string) {
			prefix := filepath.Join(folder, string(db.DialectOf(location)))
			file := location
			if db.DialectOf(location) == db.Postgres {
				file = filepath.Join(t.TempDir(), "dump")
			}
			require.NoError(t, os.WriteFile(file, readGzip(t, prefix+".gz"), 0o600))
			if file != location {
				dbtest.Tool(t, "pg_restore", "--single-transaction", "--no-owner", "--dbname", location, file)
			}
			var s releaseManifest
			require.NoError(t, json.Unmarshal(readGzip(t, prefix+".json.gz"), &s))
			require.Subset(t, migrations(t), s.Migrations, "a released migration has been edited")

			w := reopen(t, location)
			w.verify()
			for path, then := range s.Answers {
				requireKept(t, path, parse[any](w, then), get[struct{ Items any }](w, path).Items)
			}
			for _, r := range s.Requests {
				w.sendAgain(r)
			}
			for _, r := range list[recovery.Recovery](w, "/v1/recoveries?status=open") {
				must[recovery.Recovery](w, "/v1/recoveries/"+r.Number+"/end", recon.RecoveryEnding{Reason: "迁移", NothingLost: true})
			}
			settlements := len(list[order.Settlement](w, "/v1/settlements"))
			_, err := w.Sandbox.Advance(w.ctx, 26*day)
			require.NoError(t, err)
			for _, job := range []string{"expire-holds", "query-pending", "unfreeze", "settle", "payout", "close"} {
				require.NoError(t, w.Jobs.RunHere(w.ctx, job), job)
			}
			require.Greater(t, len(list[order.Settlement](w, "/v1/settlements")), settlements)
			w.verify()
		})
	})
}

// requireKept requires that an answer is as it was in the release, except that it may have new fields.
func requireKept(t *testing.T, at string, then, now any) {
	switch then := then.(type) {
	case map[string]any:
		require.IsType(t, then, now, at)
		for name, value := range then {
			requireKept(t, at+"."+name, value, now.(map[string]any)[name])
		}
	case []any:
		require.Len(t, now, len(then), at)
		for i, value := range then {
			requireKept(t, fmt.Sprintf("%s[%d]", at, i), value, now.([]any)[i])
		}
	default:
		require.Equal(t, then, now, at)
	}
}
