package importer

import (
	"cmp"
	"context"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
)

// leaderRow is a leader (团长). It has the fingerprint of the API request that would create
// the leader, so a caller who later sends that request gets the imported leader back.
type leaderRow struct {
	leader.LeaderRequest

	Owner string `json:"owner"` // of the wallet, if not the reference

	inviter   string // their reference; the request has their number
	wallet    walletName
	hasWallet bool
}

// leaders is the handler for a file of leaders.
type leaders struct {
	*job

	inFile map[string]bool // the references that the file has
}

var leaderLayout = layout{identity: "reference", batch: 500, fields: []field{
	required("reference", "leader_id", "团长编号", "团长ID", "leader"),
	required("name", "leader_name", "团长名称", "名称", "姓名"),
	optional("owner", ownerTitles...),
	accountColumn,
	optional("inviter", "inviter_id", "邀请人", "邀请人编号", "邀请人ID"),
	optional("collects", "收款商户"),
	optional("wechat_type", "微信接收方类型"),
	optional("wechat_account", "微信接收方账号"),
	optional("wechat_name", "微信接收方名称"),
	optional("wechat_app_id", "微信接收方AppID"),
	optional("wechat_openids", "其他微信OpenID"),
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
	c.require("reference", "name")
	var l leaderRow
	l.Reference = c.id("reference", idempotency.MaxReference)
	k.inFile[l.Reference] = true
	l.Name = c.text("name", 64)
	k.readInviter(c, &l)
	l.wallet = walletName{
		Owner:     cmp.Or(c.id("owner", rule.MaxOwnerID), l.Reference),
		Type:      ledger.Balance,
		Reference: c.id("account", idempotency.MaxReference),
	}
	if l.wallet.Owner != l.Reference {
		l.Owner = l.wallet.Owner
	}
	payout := leader.PayoutDetails{
		Collects: c.collectors(),
		WeChat:   c.receiver(channel.WeChat),
		Alipay:   c.receiver(channel.Alipay),
	}
	c.readApps(&payout)
	err := k.Leaders.CheckPayout(leader.PayoutDetails{Collects: payout.Collects})
	if refusal := fault.From(err); refusal != nil {
		// The reason starts with the path of an API field, of which only the last name means anything in a file.
		path, _, _ := strings.Cut(refusal.Field, "].")
		problem := strings.Replace(refusal.Reason.In(k.Language), path+"].", "", 1)
		c.reject("collects", collectsUnusable.With(reason.Text(problem), k.describeMerchants()))
	}
	if len(payout.Collects) > 0 || payout.WeChat != nil || payout.Alipay != nil {
		l.Payout = &payout
	}
	return l
}

// list reads a cell that has several items, apart by spaces or commas.
func (c *cells) list(field string) []string {
	isSeparator := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",;、", r) }
	return strings.FieldsFunc(width.Fold.String(c.text(field, 1024)), isSeparator)
}

var appIDPattern = regexp.MustCompile(`^w[0-9A-Za-z]{1,31}$`)

// readApps adds the app of a person's WeChat openid, and their openids in other apps, which are written "wx…:openid".
func (c *cells) readApps(payout *leader.PayoutDetails) {
	isPerson := payout.WeChat != nil && payout.WeChat.Type == channel.Person
	if !isPerson {
		for _, field := range []string{"wechat_app_id", "wechat_openids"} {
			if c.given(field) {
				c.reject(field, needsPerson.With())
			}
		}
		return
	}
	payout.WeChat.AppID = c.text("wechat_app_id", 32)
	if c.given("wechat_app_id") && !appIDPattern.MatchString(payout.WeChat.AppID) {
		c.reject("wechat_app_id", notAppID.With())
	}
	seen := map[string]bool{payout.WeChat.AppID: true}
	for _, item := range c.list("wechat_openids") {
		appID, openID, _ := strings.Cut(item, ":")
		if !appIDPattern.MatchString(appID) || openID == "" || seen[appID] {
			c.reject("wechat_openids", badOpenIDs.With())
			return
		}
		seen[appID] = true
		payout.WeChatOpenIDs = append(payout.WeChatOpenIDs, leader.AppOpenID{AppID: appID, OpenID: openID})
	}
}

// collectors reads "alipay wechat-partner:1900000109": merchant accounts, each with its sub-merchant if it has one.
func (c *cells) collectors() (all []leader.Collector) {
	for _, item := range c.list("collects") {
		name, subMerchant, _ := strings.Cut(item, ":")
		if subMerchant != "" && !subMerchantPattern.MatchString(subMerchant) {
			c.reject("collects", subMerchantNotNumber.With())
		}
		all = append(all, leader.Collector{MerchantAccount: name, SubMerchant: subMerchant})
	}
	return all
}

// receiver reads where a channel should send the leader's shares (分账接收方), or nil if the row does not say.
func (c *cells) receiver(via channel.Name) *channel.Receiver {
	typeField := string(via) + "_type"
	accountField := string(via) + "_account"
	nameField := string(via) + "_name"
	if !c.given(accountField) {
		return nil
	}
	if via == channel.WeChat { // WeChat needs the receiver's type to send a share
		c.require(typeField)
	}
	r := &channel.Receiver{
		Type:    receiverTypes.read(c, typeField, channel.Person),
		Account: c.id(accountField, 128),
		Name:    c.text(nameField, 64),
	}
	if via == channel.WeChat && r.Type == channel.Merchant {
		c.require(nameField)
	}
	return r
}

func (leaders) Count(leaderRow, addToTotal) {}

func (k leaders) Resolve(ctx context.Context, rows []*row[leaderRow]) error {
	for _, r := range rows {
		r.number = k.number(idempotency.Leaders, r.record.Reference)
		if err := k.findInviter(ctx, r); err != nil {
			return err
		}
	}
	return nil
}

// Check gives each leader their owner's balance account. A missing account is opened under
// the reference that a file of balances would give it, so either file can be imported first.
func (k leaders) Check(ctx context.Context, rows []*row[leaderRow]) error {
	accounts, err := walletsOf(ctx, k.job, rows, func(l leaderRow) walletName { return l.wallet })
	if err != nil {
		return err
	}
	for _, r := range rows {
		l := &r.record
		if account := accounts.find(&r.place, "owner", l.wallet); account != nil {
			l.wallet.Reference = account.Reference
			l.hasWallet = true
		} else if l.wallet.Reference != "" {
			accounts.existing(&r.place, "owner", l.wallet) // rejects the row, since an account that it names must exist
		}
	}
	return checkNewAccounts(ctx, k.job, rows, "owner", func(r *row[leaderRow]) string {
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
		l := r.record
		accountReference := l.wallet.reference()
		accountNumber := k.number(idempotency.Accounts, accountReference)
		imported[i] = leader.Leader{
			ID:        ids[i],
			Number:    r.number,
			Reference: l.Reference,
			Name:      l.Name,
			Wallet:    accountNumber,
			Inviter:   l.Inviter,
		}
		if l.Payout != nil {
			imported[i].Payout = *l.Payout
		}
		if !l.hasWallet {
			missing = append(missing, wallet.ImportedBalance{
				Account:        accountNumber,
				AccountRequest: wallet.AccountRequest{Reference: accountReference, Owner: l.wallet.Owner, Type: ledger.Balance},
			})
		}
	}
	if err := k.Leaders.Import(ctx, tx, k.caller, imported); err != nil {
		return err
	}
	return k.Wallets.ImportBalances(ctx, tx, k.caller, missing)
}

// findLeader loads the leader that a row's field names into j.leaders, and rejects the row if there is none.
// An empty reference names nobody, and is no fault.
func (j *job) findLeader(ctx context.Context, at *place, field, reference string) error {
	if reference == "" {
		return nil
	}
	l, known := j.leaders[reference]
	if !known {
		var err error
		l, err = leader.Find(ctx, j.DB, j.caller.Application, j.number(idempotency.Leaders, reference))
		if err := fault.Internal(err); err != nil { // "not found" is a fault of the row, and stops nothing
			return err
		}
		j.leaders[reference] = l
	}
	if l.ID == 0 {
		at.reject(field, unknownLeader.With(reason.Quoted(reference)))
	}
	return nil
}
