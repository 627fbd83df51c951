// Package idempotency gives every write its unique key, its id and its public number.
//
// A number is a keyed hash of the installation, application, collection and
// reference. The unique index on numbers is therefore the unique index on
// references, and a request repeated after a backup was restored gets the
// number it had before, which the channels then recognise.
package idempotency

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"hash"
	"strings"
	"sync"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

// Collection is a space of references, named by the two letters that begin its numbers.
type Collection string

// The collections.
const (
	Accounts     Collection = "AC"
	Transactions Collection = "TX"
	Refunds      Collection = "TF" // of wallet transactions
	Reversals    Collection = "TV"
	Captures     Collection = "TC"
	Postings     Collection = "TP" // transactions that another record causes
	Openings     Collection = "TO" // opening balances, numbered after their accounts
	Holds        Collection = "HD"
	SystemHolds  Collection = "HS" // holds that another record manages
	Releases     Collection = "HR"
	SystemSteps  Collection = "HX" // releases by expiry, or by the managing record

	Payments       Collection = "PY"
	PaymentRefunds Collection = "RF"
	SystemRefunds  Collection = "RS" // of a surplus, or for an order
	Withdrawals    Collection = "WD"
	PaymentLists   Collection = "PL"
	Rules          Collection = "RL" // followed by the type of rule; rules go by their versions, so these numbers are never shown
	Discrepancies  Collection = "DS"

	Leaders        Collection = "LD"
	Campaigns      Collection = "CP"
	Orders         Collection = "OD"
	OrderRefunds   Collection = "OR"
	Commissions    Collection = "CM"
	Adjustments    Collection = "CA"
	Instructions   Collection = "SH"
	Sheets         Collection = "ST"
	Debts          Collection = "DB"
	Repayments     Collection = "TD"
	Promoters      Collection = "PM"
	SubOrders      Collection = "RO"
	Rebates        Collection = "RB"
	RebateImports  Collection = "RI"
	NetworkPayouts Collection = "NP"
	Runs           Collection = "RN"
	Corrections    Collection = "CR"
	Recoveries     Collection = "RC"
	WriteOffs      Collection = "TW"
	Approvals      Collection = "AP"
)

// Has reports whether a number belongs to the collection.
func (c Collection) Has(number string) bool { return strings.HasPrefix(number, string(c)) }

// Twin returns the collection's number for a record that goes with exactly one
// of another collection. Twins sort alike, so both can be inserted in order.
func (c Collection) Twin(number string) string { return string(c) + number[len(c):] }

// Caller is who asks for something.
type Caller struct {
	Application string // owns the references and the records
	Actor       string // the key, person or job, for the record
}

// Directory derives one installation's numbers.
type Directory struct {
	secret []byte
	macs   sync.Pool // of hash.Hash, keyed with the secret: keying one costs more than using it
}

// Open loads the installation, creating it in a new database.
func Open(ctx context.Context, d *db.DB) (*Directory, error) {
	var dir Directory
	err := d.Write(ctx, func(tx *db.Tx) (err error) {
		if _, err := tx.Exec(ctx, `INSERT INTO installation (id, secret, mode) VALUES (1, $1, '') ON CONFLICT DO NOTHING`, []byte(rand.Text())); err != nil {
			return err
		}
		dir.secret, err = db.One[[]byte](ctx, tx, `SELECT secret FROM installation`)
		return err
	})
	return &dir, err
}

// Crockford's alphabet leaves out the letters that are misread as digits.
var alphabet = base32.NewEncoding("0123456789ABCDEFGHJKMNPQRSTVWXYZ")

// NumberLength is that of every number that the directory derives.
const NumberLength = 26

// Number returns the 26 letters and digits that name a record. Its 120 bits of
// hash make it as unique as a random UUID.
func (d *Directory) Number(c Collection, application, reference string) string {
	mac, ok := d.macs.Get().(hash.Hash)
	if !ok {
		mac = hmac.New(sha256.New, d.secret)
	}
	defer d.macs.Put(mac)
	mac.Reset()
	text := []byte(string(c) + application + "\x00" + reference)
	mac.Write(text)
	return string(c) + alphabet.EncodeToString(mac.Sum(text[:0])[:15])
}

// ByNumber is the condition that finds a table's row through the directory, given its number as $1.
func ByNumber(table string) string {
	return " WHERE " + table + ".id = (SELECT id FROM directory WHERE number = $1)"
}

// ByNumbers is ByNumber for a list of numbers.
func ByNumbers(table string) string {
	return " WHERE " + table + ".id IN (SELECT id FROM directory WHERE number = ANY($1))"
}

// Named narrows a list to the records with one of the given numbers.
func Named(f db.Filter, table string, numbers ...string) db.Filter {
	return f.And(table+".id IN (SELECT id FROM directory WHERE number = ANY(?))", numbers)
}
