package console

import (
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

// action is something that a user can do to a record. It always has a page of its own, which says what will happen
// and asks for confirmation.
type action[T any] struct {
	name          string // its part of the URL, and of the audit log's action
	title         words
	about         words // what it will do
	role          user.Role
	needsNoRecord bool         // it needs no record, and is given the zero T
	bulk          bool         // it can take the records that were ticked in a list
	danger        bool         // it cannot be undone
	repeatable    bool         // it only asks or shows, so it does no harm if the record has changed
	personal      bool         // its form holds identity data: no file of it reaches the disk, and nothing of it the audit log
	maxUpload     int64        // the most bytes that its file may have
	offeredFor    func(T) bool // the records that it is offered for; all of them if nil

	// checkKind refuses a record that the action is never for. Without it, one that is not offered is taken to have changed.
	checkKind func(T) error

	fields     func(*visit, T) []field
	besideForm func(*visit, T, []field) (section, error) // returns what is shown beside the form, or the zero section
	do         func(*visit, T, *form) (outcome, error)

	// preview runs once the form is filled in, and must refuse whatever do would refuse. It runs again when the
	// user confirms. If it then shows something else, nothing is done, unless previewIsEstimate is set.
	preview           func(*visit, T, *form) (table, error)
	previewIsEstimate bool

	// dependsOn describes what else decides the action, beyond the record's statuses and the form's first values.
	// If that changes while the form is open, nothing is done.
	dependsOn func(*visit, T) (string, error)
}

func (a action[T]) appliesTo(record T) bool { return a.offeredFor == nil || a.offeredFor(record) }

func (r register[T, F]) pathOf(a action[T]) string { return "/" + r.path + "/do/" + a.name }
