package user

// Receipt is what came of a form that a user sent. The next page shows it, and so does a second copy of the form.
// Its JSON is a stored format.
type Receipt struct {
	Next    string   `json:"next"` // the page to go on to
	Action  Text     `json:"action"`
	Results []Result `json:"results"` // one for each record
}

// Result is what came of an action on one record.
type Result struct {
	Record  string  `json:"record,omitempty"`
	Outcome Outcome `json:"outcome"`
	Note    Text    `json:"note,omitzero"` // the console's own words
	Why     string  `json:"why,omitempty"` // a stored reason.Reason, which JSON would otherwise turn into English
}

// Text is one text in both languages, so that it can be shown in either.
type Text struct {
	English string `json:"en"`
	Chinese string `json:"zh"`
}

// Outcome is how an action ended.
type Outcome string

// The outcomes. After the last two, nothing was tried.
const (
	Succeeded   Outcome = "succeeded"
	Waiting     Outcome = "waiting"      // it has begun, and a channel, a job or a second person has yet to finish it
	Refused     Outcome = "refused"      // by our rules or by a channel
	AlreadyDone Outcome = "already_done" // somebody had dealt with the record since the form showed it
	Changed     Outcome = "changed"      // the record or the preview is no longer what the form showed
)

// Tried reports whether the action was carried out, with whatever result.
func (o Outcome) Tried() bool { return o != AlreadyDone && o != Changed }
