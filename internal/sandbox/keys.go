package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"sync"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/alipay"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/wechat"
)

var firstSubMerchants = []string{"1900000101", "1900000102", "1900000103"}

type keys struct {
	WeChat wechat.Keys
	Alipay alipay.Keys
}

// processKeys serve every new database of this process, because making RSA keys is slow.
var processKeys = sync.OnceValues(func() ([]byte, error) {
	w, weChatErr := wechat.NewKeys()
	a, alipayErr := alipay.NewKeys()
	if err := errors.Join(weChatErr, alipayErr); err != nil {
		return nil, err
	}
	return json.Marshal(keys{w, a})
})

// establish returns the database's keys, after giving it keys and accounts if it has none.
func establish(ctx context.Context, b *books.Books) (keys, error) {
	const stored = `SELECT credentials FROM sandbox_keys WHERE id = 1`
	type row struct{ Credentials keys }
	found, err := db.One[row](ctx, b, stored)
	if !errors.Is(err, db.ErrNoRows) {
		return found.Credentials, err
	}
	fresh, err := processKeys()
	if err != nil {
		return keys{}, err
	}
	err = b.Change(ctx, func(tx *books.Tx) error {
		if _, err := tx.Exec(ctx, `INSERT INTO sandbox_keys VALUES (1, $1) ON CONFLICT DO NOTHING`, string(fresh)); err != nil {
			return err
		}
		if found, err = db.One[row](ctx, tx, stored); err != nil {
			return err
		}
		for _, account := range found.Credentials.firstAccounts() {
			if err := tx.OpenAccount(ctx, account); err != nil {
				return err
			}
		}
		return nil
	})
	return found.Credentials, err
}

func (k keys) firstAccounts() []Account {
	accounts := []Account{
		{Channel: channel.WeChat, Merchant: k.WeChat.Direct.ID, Purse: BasicPurse},
		{Channel: channel.WeChat, Merchant: k.WeChat.Direct.ID, Purse: OperationPurse},
		{Channel: channel.WeChat, Merchant: k.WeChat.Platform.ID, Purse: BasicPurse},
		{Channel: channel.WeChat, Merchant: k.WeChat.Platform.ID, Purse: OperationPurse},
		{Channel: channel.Alipay, Merchant: k.Alipay.CertificateApp.SellerID, Purse: BasicPurse},
		{Channel: channel.Alipay, Merchant: k.Alipay.KeyApp.SellerID, Purse: BasicPurse},
	}
	for _, id := range firstSubMerchants {
		accounts = append(accounts, k.subMerchant(id))
	}
	return accounts
}

func (k keys) subMerchant(id string) Account {
	return Account{Channel: channel.WeChat, Merchant: id, Platform: k.WeChat.Platform.ID, Purse: BasicPurse}
}
