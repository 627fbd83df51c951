package idempotency

import "github.com/zhangfang-ledger/zhangfang/internal/base/fault"

// MaxReference is the most characters that a caller's reference may have.
const MaxReference = 64

// Key (幂等键) is a write's unique key, with what is needed to recognise the same request again.
type Key struct {
	Number    string
	ShardKey  int64 // the leader's id, for a record that is sharded by leader
	reference string
	fields    fields
}

// Key returns the key of a caller's request. The request is a struct with JSON tags.
func (d *Directory) Key(c Collection, caller Caller, reference string, request any) (Key, error) {
	if err := fault.CheckName("reference", reference, MaxReference); err != nil {
		return Key{}, err
	}
	return KeyOf(d.Number(c, caller.Application, reference), reference, request), nil
}

// KeyOf is [Directory.Key] for a number that is already known, such as one that another system gave out.
func KeyOf(number, reference string, request any) Key {
	return Key{Number: number, reference: reference, fields: fieldsOf(request)}
}
