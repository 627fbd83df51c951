package idempotency

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
)

func TestManyKeysGetTheirStoredIDsWhetherFreeOrTaken(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		ctx, d := t.Context(), dbtest.Open(t, location, clock.Wall{}, db.Books)
		taken := map[string]bool{}
		for _, step := range []int{3, 1, 2} { // none taken, some, and all
			var keys []Key
			for i := 0; i < 256; i += step {
				keys = append(keys, Key{Number: fmt.Sprint("TX", i)})
			}
			require.NoError(t, d.Write(ctx, func(tx *db.Tx) error {
				acquired, err := Acquire(ctx, tx, keys...)
				require.NoError(t, err)
				for _, key := range keys {
					stored, err := db.One[int64](ctx, tx, `SELECT id FROM directory WHERE number = $1`, key.Number)
					require.NoError(t, err)
					id, free := acquired.Take(key.Number)
					require.Equal(t, stored, id, key.Number)
					require.Equal(t, !taken[key.Number], free, key.Number)
					taken[key.Number] = true
				}
				return nil
			}))
		}
	})
}
