package console

import (
	"encoding/json"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/secret"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

// A page with a one-time secret cannot be loaded again, since the secret is not stored. So the page itself carries a sealed
// copy of what it shows, and its language switch sends that back. The copy opens only for the same form of the same user.
const (
	shownOnceField = "shown"
	showAgainParam = "again"
)

// shownSection is the part of a section that such a page can have.
type shownSection struct {
	Title, Note user.Text
	Image       string
	Facts       []shownFact
}

type shownFact struct {
	Label, Text user.Text
	Look        look
}

func (run *actionRun[T]) shownOnceOwner() string { return run.user.Actor() + " " + run.dialog.token }

// showOnce shows what an action's outcome has for this moment only.
func (run *actionRun[T]) showOnce(sections []section, next string) error {
	kept := make([]shownSection, len(sections))
	for i, s := range sections {
		kept[i] = shownSection{Title: s.title.stored(), Note: s.note.stored(), Image: s.image}
		for _, f := range s.facts {
			kept[i].Facts = append(kept[i].Facts, shownFact{Label: f.label.stored(), Text: f.text.stored(), Look: f.look})
		}
	}
	encoded, err := json.Marshal(kept)
	if err != nil {
		return fmt.Errorf("encode what is shown once: %w", err)
	}
	run.shownOnce = string(run.Users.Key.Seal(run.shownOnceOwner(), string(encoded)))
	run.query.Set(showAgainParam, ticked)
	doneButton := link{title: words{"Done", "完成"}, href: next}
	return run.showSections(heading{title: run.title, buttons: []link{doneButton}}, sections...)
}

// showOnceAgain answers the language switch of a page that showOnce made.
func (run *actionRun[T]) showOnceAgain(next string) error {
	f, err := run.readForm(maxForm)
	if err != nil {
		return err
	}
	encoded, err := run.Users.Key.Open(run.shownOnceOwner(), secret.Sealed(f.text(shownOnceField)))
	if err != nil {
		return fault.Refuse("invalid_request", secretGone.With())
	}
	var kept []shownSection
	if err := json.Unmarshal([]byte(encoded), &kept); err != nil {
		return fmt.Errorf("decode what is shown once: %w", err)
	}
	sections := make([]section, len(kept))
	for i, s := range kept {
		sections[i] = section{title: storedWords(s.Title), note: storedWords(s.Note), image: s.Image}
		for _, f := range s.Facts {
			sections[i].facts = append(sections[i].facts, fact{storedWords(f.Label), cell{text: storedWords(f.Text), look: f.Look}})
		}
	}
	return run.showOnce(sections, next)
}
