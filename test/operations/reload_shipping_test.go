package operations_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/channel/wechat"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
)

func TestReloadTakesAMiniProgramsNewSecretAndDoesNotRecordIt(t *testing.T) {
	eachReloading(t, func(t *testing.T, r *reloading) {
		secret := r.channels.Credentials().MiniProgram.Secret
		askWith := func(given string) error {
			require.NoError(t, os.WriteFile(filepath.Join(filepath.Dir(r.files.Config), "keys", "mini-program", "app_secret.txt"), []byte(given), 0o600))
			require.NoError(t, r.reload(r.written))
			client, err := r.Payments.Client("wechat")
			require.NoError(t, err)
			_, err = client.(*wechat.Client).QueryShippingManaged(t.Context(), sandbox.MiniProgramID)
			return err
		}
		require.ErrorContains(t, askWith("the-old-secret"), "40125")
		require.NoError(t, askWith(secret))
		audited := strings.Join(r.DumpTable("audit_log"), "\n")
		require.Contains(t, audited, "mini_programs")
		require.NotContains(t, audited, secret)
	})
}
