package rebate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
)

// Promoter (推广者) is someone who earns rebates on the orders made through their links.
type Promoter struct {
	ID          int64     `json:"-"`
	Number      string    `json:"number" example:"PM4T7B0X3KW8Q1H6NC9M2VE5DZ"`
	Application string    `json:"-"`
	Reference   string    `json:"reference" example:"user-42"`
	Name        string    `json:"name" example:"王芳"`
	Account     string    `json:"account" doc:"The wallet that rebates go to." example:"AC7K3M9QW2XH5T8B4NRD6VYE0F"`
	Tags        []Tag     `json:"tags,omitempty" db:"-" doc:"Given when one promoter is read."`
	CreatedAt   time.Time `json:"created_at"`
	UpdatedAt   time.Time `json:"updated_at"`
}

// PromoterRequest asks for a new promoter.
type PromoterRequest struct {
	Reference string `json:"reference" minLength:"1" maxLength:"64" doc:"Your own id for them, and the idempotency key." example:"user-42"`
	Name      string `json:"name" minLength:"1" maxLength:"64" example:"王芳"`
	Account   string `json:"account,omitempty" maxLength:"32" doc:"A balance account of theirs. Without it, one is opened whose owner is the reference."`
	Tags      []Tag  `json:"tags,omitempty" maxItems:"100"`
}

// PromoterChange holds the fields to change.
type PromoterChange struct {
	Name    string `json:"name,omitempty" maxLength:"64"`
	Account string `json:"account,omitempty" maxLength:"32" doc:"Only once the present wallet is closed."`
	Tags    *[]Tag `json:"tags,omitempty" maxItems:"100" doc:"Replaces them all. Orders that are attributed already stay so."`
}

var selectPromoters = db.Select[Promoter]("promoters")

// AddPromoter adds a promoter, and opens a wallet for them unless the request names one.
func (s *Service) AddPromoter(ctx context.Context, caller idempotency.Caller, r PromoterRequest) (idempotency.Written[Promoter], error) {
	key, err := s.Directory.Key(idempotency.Promoters, caller, r.Reference, r)
	if err != nil {
		return idempotency.Written[Promoter]{}, err
	}
	load := func(ctx context.Context, q db.Querier, _ int64) (Promoter, error) {
		return findPromoter(ctx, q, caller.Application, key.Number)
	}
	return idempotency.Once(ctx, s.DB, key, load, func(tx *db.Tx, id int64) (Promoter, error) {
		if err := lockRebates(ctx, tx, caller.Application); err != nil {
			return Promoter{}, err
		}
		p := Promoter{
			ID:          id,
			Number:      key.Number,
			Application: caller.Application,
			Reference:   r.Reference,
			Name:        r.Name,
			Account:     r.Account,
			CreatedAt:   tx.Now(),
			UpdatedAt:   tx.Now(),
		}
		var err error
		if p.Account == "" {
			p.Account, err = s.openWallet(ctx, tx, caller, p)
		} else {
			err = checkWallet(ctx, tx, p)
		}
		if err != nil {
			return Promoter{}, err
		}
		if err := db.Insert(ctx, tx, "promoters", p); err != nil {
			return Promoter{}, fmt.Errorf("insert promoter %s: %w", p.Number, err)
		}
		if err := setTags(ctx, tx, p, r.Tags); err != nil {
			return Promoter{}, err
		}
		return load(ctx, tx, id)
	})
}

func (s *Service) openWallet(ctx context.Context, tx *db.Tx, caller idempotency.Caller, p Promoter) (string, error) {
	identity, err := s.Directory.Derive(ctx, tx, idempotency.Accounts, p.Number)
	if err != nil {
		return "", fmt.Errorf("number the wallet of promoter %s: %w", p.Number, err)
	}
	account, err := ledger.OpenAccount(ctx, tx, ledger.Account{
		ID:          identity.ID,
		Number:      identity.Number,
		Application: p.Application,
		Reference:   p.Number,
		Owner:       p.Reference,
		Type:        ledger.Balance,
		Unit:        ledger.Yuan,
		Actor:       caller.Actor,
	})
	if err != nil {
		return "", fmt.Errorf("open the wallet of promoter %s: %w", p.Number, err)
	}
	return account.Number, event.Emit(ctx, tx, p.Application, "account.opened", account)
}

// checkWallet accepts an open balance account that is no other promoter's, so that a clawback takes only its own promoter's money.
func checkWallet(ctx context.Context, tx *db.Tx, p Promoter) error {
	account, err := ledger.FindAccount(ctx, tx, p.Application, p.Account)
	switch {
	case fault.Internal(err) != nil:
		return fmt.Errorf("load account %s: %w", p.Account, err)
	case err != nil:
		return fault.Refuse("unknown_account", noSuchAccount.With(reason.Field("account"), reason.Quoted(p.Account))).On("account")
	case account.Type != ledger.Balance:
		return fault.BadField("account", notABalanceAccount.With())
	case account.Status == ledger.Closed:
		return account.CheckActive().On("account")
	}
	other, err := db.One[string](ctx, tx, `SELECT number FROM promoters WHERE account = $1`, p.Account)
	if errors.Is(err, db.ErrNoRows) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("find the promoter of account %s: %w", p.Account, err)
	}
	return fault.Refuse("account_taken", walletTaken.With(reason.Record(p.Account), reason.Record(other))).On("account").About(other)
}

// ChangePromoter changes a promoter, and records that in the audit log.
func (s *Service) ChangePromoter(ctx context.Context, caller idempotency.Caller, number string, c PromoterChange) (after Promoter, err error) {
	err = s.DB.Write(ctx, func(tx *db.Tx) error {
		if err := lockRebates(ctx, tx, caller.Application); err != nil {
			return err
		}
		before, err := findPromoter(ctx, tx, caller.Application, number)
		if err != nil {
			return err
		}
		after = before
		after.Name = cmp.Or(c.Name, before.Name)
		after.Account = cmp.Or(c.Account, before.Account)
		after.UpdatedAt = tx.Now()
		if after.Account != before.Account {
			if err := checkWalletChange(ctx, tx, before, after); err != nil {
				return err
			}
		}
		if c.Tags != nil {
			if err := setTags(ctx, tx, after, *c.Tags); err != nil {
				return err
			}
		}
		if err := db.Update(ctx, tx, "promoters", after, "id"); err != nil {
			return fmt.Errorf("update promoter %s: %w", number, err)
		}
		after, err = findPromoter(ctx, tx, caller.Application, number)
		if err != nil {
			return err
		}
		return audit.Write(ctx, tx, audit.Change{Actor: caller.Actor, Action: "promoter.changed", Subject: number}, &before, &after)
	})
	return after, err
}

// checkWalletChange keeps a promoter from leaving a wallet that still holds money which could be clawed back.
func checkWalletChange(ctx context.Context, tx *db.Tx, before, after Promoter) error {
	old, err := ledger.FindAccount(ctx, tx, before.Application, before.Account)
	if err != nil {
		return fmt.Errorf("load the wallet of promoter %s: %w", before.Number, err)
	}
	if old.Status != ledger.Closed {
		return fault.Refuse("wallet_in_use", walletInUse.With(reason.Record(old.Number))).On("account").About(old.Number)
	}
	return checkWallet(ctx, tx, after)
}

func findPromoter(ctx context.Context, q db.Querier, application, number string) (Promoter, error) {
	p, err := db.One[Promoter](ctx, q, selectPromoters+idempotency.ByNumber("promoters")+" AND application = $2", number, application)
	if err != nil {
		return p, db.OrMissing(fmt.Errorf("load promoter %s: %w", number, err), fault.Missing("promoter", number))
	}
	p.Tags, err = db.All[Tag](ctx, q, `SELECT kind, value FROM promoter_tags WHERE promoter_id = $1 ORDER BY kind, value`, p.ID)
	if err != nil {
		return p, fmt.Errorf("load the tags of promoter %s: %w", number, err)
	}
	return p, nil
}

// FindPromoter loads one of an application's promoters, with their tags.
func (s *Service) FindPromoter(ctx context.Context, application, number string) (Promoter, error) {
	return findPromoter(ctx, s.DB, application, number)
}

// PromoterFilter narrows a list of promoters.
type PromoterFilter struct {
	Reference string `query:"reference"`
	Name      string `query:"name" maxLength:"128" doc:"Only those whose name holds these words."`
}

// ListPromoters lists an application's promoters.
func (s *Service) ListPromoters(ctx context.Context, application string, f PromoterFilter, paging db.Paging) (db.Page[Promoter], error) {
	filter := db.Filter{}.And("application = ?", application).Containing(s.DB, "name", f.Name)
	if f.Reference != "" {
		filter = idempotency.WithNumbers(filter, "promoters", s.Directory.Number(idempotency.Promoters, application, f.Reference))
	}
	return db.Listing[Promoter]{
		Select: selectPromoters, Time: "created_at", ID: "id",
		Position: func(p Promoter) (time.Time, int64) { return p.CreatedAt, p.ID },
	}.Page(ctx, s.DB, filter, paging)
}

// PromoterEarnings say where a promoter's money is.
type PromoterEarnings struct {
	Estimated money.Fen `json:"estimated" doc:"On orders that are not settled yet. It is in no wallet." example:"1260"`
	Settled   money.Fen `json:"settled" doc:"All that was credited, less all that was clawed back." example:"630"`
	Frozen    money.Fen `json:"frozen" doc:"Of that, what waits for a network's payout, or for the end of a penalty." example:"630"`
	Penalised money.Fen `json:"penalised" doc:"Of all that was credited, the rebates whose commission the network has frozen." example:"0"`
	Failed    money.Fen `json:"failed" doc:"Settled, but not credited yet." example:"0"`
	Owes      money.Fen `json:"owes" doc:"Their open debts." example:"0"`
}

// Earnings sums a promoter's rebates.
func (s *Service) Earnings(ctx context.Context, application, number string) (PromoterEarnings, error) {
	p, err := findPromoter(ctx, s.DB, application, number)
	if err != nil {
		return PromoterEarnings{}, err
	}
	earnings, err := db.One[PromoterEarnings](ctx, s.DB, `SELECT
		COALESCE(SUM(r.amount) FILTER (WHERE r.type = 'estimated' AND o.state IN ('paid', 'completed')), 0) AS estimated,
		COALESCE(SUM(r.booked), 0) AS settled,
		COALESCE(SUM(r.booked) FILTER (WHERE o.penalty = 'frozen'), 0) AS penalised,
		COALESCE(SUM(r.amount - r.booked) FILTER (WHERE r.type = 'settled'), 0) AS failed,
		(SELECT COALESCE(SUM(remaining), 0) FROM holds WHERE account_id = (SELECT id FROM accounts WHERE number = $2)
			AND status = 'open' AND source <> '' AND source LIKE 'RB%') AS frozen,
		(SELECT COALESCE(SUM(remaining), 0) FROM debts WHERE status = 'open' AND debtor_id = $1) AS owes
		FROM rebates r JOIN sub_orders o ON o.id = r.sub_order_id WHERE r.promoter_id = $1`, p.ID, p.Account)
	if err != nil {
		return PromoterEarnings{}, fmt.Errorf("sum the earnings of promoter %s: %w", number, err)
	}
	return earnings, nil
}
