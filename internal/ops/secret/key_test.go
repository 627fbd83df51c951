package secret_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/ops/secret"
)

func TestSealedSecretOpensOnlyWithItsKeyAndForItsOwner(t *testing.T) {
	key := secret.NewKey()
	sealed := key.Seal("alice", "hunter2")
	opened, err := key.Open("alice", sealed)
	require.NoError(t, err)
	require.Equal(t, "hunter2", opened)
	require.NotEqual(t, sealed, key.Seal("alice", "hunter2"))

	require.False(t, key.CanOpen("bob", sealed))
	require.False(t, secret.NewKey().CanOpen("alice", sealed))
	for _, damaged := range []secret.Sealed{"", "hunter2", "sealed:v1:", sealed[:len(sealed)-4]} {
		_, err := key.Open("alice", damaged)
		require.ErrorIs(t, err, secret.ErrUnreadable, damaged)
	}
}

func TestMalformedKeyIsRefusedUnquoted(t *testing.T) {
	for _, text := range []string{"", "abcd", strings.Repeat("abcd", 8), strings.Repeat("abcd", 17), strings.Repeat("abcz", 16)} {
		_, err := secret.ParseKey(text)
		require.ErrorContains(t, err, "64 hex digits")
		require.NotContains(t, err.Error(), "abc")
	}
}

func TestKeyFileIsMadeOnceAndNeverReplaced(t *testing.T) {
	path := filepath.Join(t.TempDir(), "books.db.key")
	made, err := secret.KeyFromFile(path)
	require.NoError(t, err)
	read, err := secret.KeyFromFile(path)
	require.NoError(t, err)
	require.True(t, read.CanOpen("a", made.Seal("a", "b")))

	require.NoError(t, os.WriteFile(path, []byte("cut sho"), 0o600))
	_, err = secret.KeyFromFile(path)
	require.ErrorContains(t, err, path)
}
