package importer

import (
	"cmp"
	"context"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
)

// leaderRow has the fingerprint of its request, so that the caller can go on sending that.
type leaderRow struct {
	leader.LeaderRequest

	Owner string `json:"owner"` // of the wallet, if not the reference

	wallet    walletName
	hasWallet bool
}

type leaders struct{ *job }

var leaderLayout = layout{identity: "reference", batch: 500, fields: []field{
	required("reference", "leader_id", "团长编号", "团长ID", "leader"),
	required("name", "leader_name", "团长名称", "名称", "姓名"),
	optional("owner", ownerTitles...),
	accountColumn,
	optional("collects", "收款商户"),
	optional("wechat_type", "微信接收方类型"),
	optional("wechat_account", "微信接收方账号"),
	optional("wechat_name", "微信接收方名称"),
	optional("alipay_type", "支付宝接收方类型"),
	optional("alipay_account", "支付宝接收方账号", "支付宝账号"),
	optional("alipay_name", "支付宝接收方名称"),
}}

var receiverTypes = wordsFor(
	meaning[channel.ReceiverType]{channel.Person, "person personal_openid 个人"},
	meaning[channel.ReceiverType]{channel.Merchant, "merchant merchant_id 商户"},
)

func (leaders) Layout() layout { return leaderLayout }

func (k leaders) Read(c *cells) leaderRow {
	c.need("reference", "name")
	l := leaderRow{LeaderRequest: leader.LeaderRequest{Reference: c.id("reference", idempotency.MaxReference), Name: c.text("name", 64)}}
	l.wallet = walletName{cmp.Or(c.id("owner", rule.MaxID), l.Reference), ledger.Balance, c.id("account", idempotency.MaxReference)}
	if l.wallet.Owner != l.Reference {
		l.Owner = l.wallet.Owner
	}
	payout := leader.PayoutDetails{Collects: c.collectors(), WeChat: c.receiver(channel.WeChat), Alipay: c.receiver(channel.Alipay)}
	if refusal := fault.From(k.Leaders.CheckPayout(leader.PayoutDetails{Collects: payout.Collects})); refusal != nil {
		_, message, _ := strings.Cut(refusal.Message, "].")
		c.reject("collects", "is not usable: %s; %s", message, k.configured())
	}
	if len(payout.Collects) > 0 || payout.WeChat != nil || payout.Alipay != nil {
		l.Payout = &payout
	}
	return l
}

// collectors reads "alipay wechat-partner:1900000109": merchant accounts, each with its sub-merchant if it has one.
func (c *cells) collectors() (all []leader.Collector) {
	text := width.Fold.String(c.text("collects", 1024))
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",;、", r) }) {
		name, sub, _ := strings.Cut(item, ":")
		if sub != "" && !subMerchantPattern.MatchString(sub) {
			c.reject("collects", "has a sub-merchant that is not a number")
		}
		all = append(all, leader.Collector{MerchantAccount: name, SubMerchant: sub})
	}
	return all
}

func (c *cells) receiver(via channel.Name) *channel.Receiver {
	kind, account, name := string(via)+"_type", string(via)+"_account", string(via)+"_name"
	if !c.given(account) {
		return nil
	}
	if via == channel.WeChat { // which sends a share by its receiver's type
		c.need(kind)
	}
	r := &channel.Receiver{Type: receiverTypes.read(c, kind, channel.Person), Account: c.id(account, 128), Name: c.text(name, 64)}
	if via == channel.WeChat && r.Type == channel.Merchant {
		c.need(name)
	}
	return r
}

func (leaders) Count(leaderRow, func(string, ledger.Unit, money.Fen)) {}

func (k leaders) Resolve(_ context.Context, rows []*row[leaderRow]) error {
	for _, r := range rows {
		r.number = k.number(idempotency.Leaders, r.record.Reference)
	}
	return nil
}

// Admit gives each leader their owner's balance account. One that is missing is
// opened as its balance would open it, so either file can come first.
func (k leaders) Admit(ctx context.Context, rows []*row[leaderRow]) error {
	accounts, err := walletsOf(ctx, k.job, rows, func(l leaderRow) walletName { return l.wallet })
	if err != nil {
		return err
	}
	for _, r := range rows {
		if a := accounts.find(&r.place, "owner", r.record.wallet); a != nil {
			r.record.wallet.Reference, r.record.hasWallet = a.Reference, true
		} else if r.record.wallet.Reference != "" {
			accounts.existing(&r.place, "owner", r.record.wallet)
		}
	}
	return admitAccounts(ctx, k.job, rows, "owner", func(r *row[leaderRow]) string {
		if r.record.hasWallet {
			return ""
		}
		return k.number(idempotency.Accounts, r.record.wallet.reference())
	})
}

func (k leaders) Write(ctx context.Context, tx *db.Tx, rows []*row[leaderRow], ids []int64) error {
	var missing []wallet.ImportedBalance
	imported := make([]leader.Leader, len(rows))
	for i, r := range rows {
		l, reference := r.record, r.record.wallet.reference()
		imported[i] = leader.Leader{
			ID: ids[i], Number: r.number, Reference: l.Reference, Name: l.Name, Wallet: k.number(idempotency.Accounts, reference), Payout: *cmp.Or(l.Payout, &leader.PayoutDetails{}),
		}
		if !l.hasWallet {
			missing = append(missing, wallet.ImportedBalance{Account: imported[i].Wallet, AccountRequest: wallet.AccountRequest{Reference: reference, Owner: l.wallet.Owner, Type: ledger.Balance}})
		}
	}
	if err := k.Leaders.Import(ctx, tx, k.caller, imported); err != nil {
		return err
	}
	return k.Wallets.ImportBalances(ctx, tx, k.caller, missing)
}
