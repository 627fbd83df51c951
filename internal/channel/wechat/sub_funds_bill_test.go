package wechat

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha1"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/wechatpay-apiv3/wechatpay-go/utils"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

func TestSealedPartsAreOpenedJoinedAndChecked(t *testing.T) {
	texts := []string{"first,", "second"}
	keys := []string{strings.Repeat("a", 32), strings.Repeat("b", 32)}
	nonces := []string{"a8607ef79034c49c", "09ba90b74310"}
	private, err := utils.LoadPrivateKey(testConfig("").PrivateKey)
	require.NoError(t, err)

	var old, changed string
	client := scriptedPlatform(t, func(w http.ResponseWriter, r *http.Request) {
		var parts []string
		for i, text := range texts {
			if r.URL.Query().Get("token") == fmt.Sprint(i) {
				block, _ := aes.NewCipher([]byte(keys[i]))
				gcm, _ := cipher.NewGCMWithNonceSize(block, len(nonces[i]))
				_, _ = w.Write(gcm.Seal(nil, []byte(nonces[i]), []byte(text), nil))
				return
			}
			key, _ := utils.EncryptOAEPWithPublicKey(keys[i], &private.PublicKey)
			parts = append(parts, fmt.Sprintf(`{"bill_sequence":%d,"hash_type":"SHA1","hash_value":"%x","download_url":"http://%s/file?token=%d","nonce":%q,"encrypt_key":%q}`,
				i+1, sha1.Sum([]byte(text)), r.Host, i, nonces[i], key))
		}
		reply := `{"download_bill_count":2,"download_bill_list":[` + parts[1] + "," + parts[0] + "]}"
		signed(200, strings.Replace(reply, old, changed, 1))(w, r)
	})

	var file strings.Builder
	require.NoError(t, client.DownloadBill(t.Context(), channel.SubFundsBill, time.Now(), &file))
	require.Equal(t, "first,second", file.String())

	for _, c := range []struct{ old, changed, want string }{
		{`_count":2`, `_count":3`, "counts 3 parts"},
		{`sequence":2`, `sequence":3`, "lacks part 2"},
		{`"hash_value":"`, `"hash_value":"0`, "BAD_HASH"},
		{`"09ba90b74310"`, `"09ba90b74311"`, "cannot be decrypted"},
		{`"09ba90b74310"`, `""`, "has no nonce"},
		{`"encrypt_key":"`, `"encrypt_key":"AAAA`, "does not open"},
	} {
		old, changed = c.old, c.changed
		require.ErrorContains(t, client.DownloadBill(t.Context(), channel.SubFundsBill, time.Now(), &file), c.want)
	}
}

func TestADayEndBalanceMustBeOfItsSubMerchant(t *testing.T) {
	for reply, want := range map[string]string{
		`{"sub_mchid":"101","available_amount":5,"pending_amount":1}`: "{5 1} <nil>",
		`{"sub_mchid":"101","available_amount":0}`:                    "{0 0} <nil>",
		`{"sub_mchid":"101"}`:                                         "no usable available_amount",
		`{"sub_mchid":"102","available_amount":5}`:                    channel.Mismatch,
	} {
		balance, err := scriptedPlatform(t, signed(200, reply)).QueryDayEndBalance(t.Context(), "101", time.Now())
		require.Contains(t, fmt.Sprint(balance, " ", err), want)
	}
}
