package idempotency

import (
	"encoding/hex"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

// Databases keep these for good. The values were computed with Python's hmac and hashlib.
func TestNumbersAndFingerprintsKeepTheirValues(t *testing.T) {
	d := Directory{secret: []byte("secret")}
	for range 2 { // the second time, with a hash that has been used
		require.Equal(t, "AC63NRDH3Q4K0F2T8NVEPH4DTR", d.Number(Accounts, "shop", "user-42-balance"))
	}
	request := struct {
		Owner  string    `json:"owner"`
		Amount money.Fen `json:"amount"`
		Fee    money.Fen `json:"fee"`
		Remark string    `json:"remark"`
		At     time.Time `json:"at"`
	}{Owner: "user-42", Amount: 120050, Remark: "<账房>", At: time.UnixMicro(1766000000123456)}
	require.Equal(t, "4c102b81e552b159cf384f08d2317c0c1ffc9ee464b07decb1d605645daa599c", hex.EncodeToString(fieldsOf(request).fingerprint))
}
