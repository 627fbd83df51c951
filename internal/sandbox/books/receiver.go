package books

import (
	"context"
	"errors"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// ErrOtherChannel reports a receiver whose id already names an account at the other channel.
var ErrOtherChannel = errors.New("the sandbox has an account of that id at the other channel")

// AddReceiver lets a merchant share with a receiver, who gets an empty account unless they have one.
func (tx *Tx) AddReceiver(ctx context.Context, at channel.Name, merchant, receiver, receiverType string) error {
	if _, err := tx.openEmpty(ctx, Account{Channel: at, Merchant: receiver, Purse: BasicPurse}); err != nil {
		return err
	}
	account, err := FindAccount(ctx, tx, receiver, BasicPurse)
	if err != nil {
		return err
	}
	if account.Channel != at {
		return ErrOtherChannel
	}
	_, err = tx.Exec(ctx, `INSERT INTO sandbox_receivers VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, merchant, receiver, receiverType)
	if err != nil {
		return fmt.Errorf("add receiver %s: %w", receiver, err)
	}
	return nil
}

// HasReceiver reports whether the merchant has added the line's receiver.
func (tx *Tx) HasReceiver(ctx context.Context, merchant string, s Share) (bool, error) {
	n, err := db.One[int](ctx, tx, `SELECT count(*) FROM sandbox_receivers WHERE merchant = $1 AND receiver = $2 AND receiver_type = $3`,
		merchant, s.Receiver, s.ReceiverType)
	if err != nil {
		return false, fmt.Errorf("look for receiver %s: %w", s.Receiver, err)
	}
	return n > 0, nil
}

// AuthoriseReturns sets whether shares can be asked back from a receiver. At first they can.
func (tx *Tx) AuthoriseReturns(ctx context.Context, receiver string, authorised bool) error {
	change := `INSERT INTO sandbox_return_refusers VALUES ($1) ON CONFLICT DO NOTHING`
	if authorised {
		change = `DELETE FROM sandbox_return_refusers WHERE receiver = $1`
	}
	_, err := tx.Exec(ctx, change, receiver)
	if err != nil {
		return fmt.Errorf("set whether %s allows returns: %w", receiver, err)
	}
	return nil
}

// ReturnsAuthorised reports whether shares can be asked back from a receiver.
func (tx *Tx) ReturnsAuthorised(ctx context.Context, receiver string) (bool, error) {
	n, err := db.One[int](ctx, tx, `SELECT count(*) FROM sandbox_return_refusers WHERE receiver = $1`, receiver)
	if err != nil {
		return false, fmt.Errorf("ask whether %s allows returns: %w", receiver, err)
	}
	return n == 0, nil
}
