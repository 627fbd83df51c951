package wire

import (
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// CheckShare refuses a share that no channel would take. checkReceiver is the channel's own check.
func CheckShare(share channel.Share, checkReceiver func(channel.Receiver) error) error {
	if len(share.Lines) == 0 {
		return Unsendable(noReceiver.With())
	}
	for i, line := range share.Lines {
		if err := checkReceiver(line.Receiver); err != nil {
			return BadReceiver(err)
		}
		if line.Amount <= 0 {
			return Unsendable(NotPositive.With())
		}
		sameAccount := func(other channel.ShareLine) bool { return other.Receiver.Account == line.Receiver.Account }
		if slices.ContainsFunc(share.Lines[:i], sameAccount) {
			return Unsendable(receiverTwice.With())
		}
	}
	return nil
}

// Naming says what a line in a channel's record tells about a receiver.
type Naming int

// The namings.
const (
	NamesAnother Naming = iota
	NamesThem
	CannotTell // it has another kind of id than the receiver's
)

// RecordedLine is a line in the channel's record of a share.
type RecordedLine struct {
	channel.OtherLine
	Names func(channel.Receiver) Naming
}

// fits returns a test for a recorded line that has the asked amount, and names the receiver in that way.
func fits(asked channel.ShareLine, naming Naming) func(RecordedLine) bool {
	return func(r RecordedLine) bool { return r.Amount == asked.Amount && r.Names(asked.Receiver) == naming }
}

// MatchLines pairs a share's lines with those of the channel's record: by receiver, or else by amount.
// It returns a mismatch where a wrong pairing could change who counts as paid.
// The share goes under its first line's number, so a record without that line is a mismatch too.
func MatchLines(share channel.Share, recorded []RecordedLine) (channel.ShareReport, error) {
	mismatch := Unknown(channel.Mismatch, otherShare.With(Value(share.Number)))
	report := share.ReportAll(channel.ShareResult{State: channel.Absent})
	left := slices.Clone(recorded)
	pair := func(i int, naming Naming) bool {
		found := slices.IndexFunc(left, fits(share.Lines[i], naming))
		if found < 0 {
			return false
		}
		report.Results[i] = left[found].Result
		left = slices.Delete(left, found, found+1)
		return true
	}

	var unnamed []int
	for i := range share.Lines {
		if !pair(i, NamesThem) {
			unnamed = append(unnamed, i)
		}
	}
	candidates := slices.Clone(left)
	for _, i := range unnamed {
		pair(i, CannotTell)
	}
	for _, i := range unnamed {
		if inDoubt(share.Lines[i], report.Results[i].State, candidates, left) {
			return channel.ShareReport{}, mismatch
		}
	}
	if len(report.Results) > 0 && report.Results[0].State == channel.Absent {
		return channel.ShareReport{}, mismatch
	}
	for _, line := range left {
		report.Others = append(report.Others, line.OtherLine)
	}
	return report, nil
}

// inDoubt reports whether a line that was not paired by receiver may have another state than it was given.
// The candidates are the recorded lines that were not paired by receiver, and left are those not paired at all.
func inDoubt(asked channel.ShareLine, state channel.State, candidates, left []RecordedLine) bool {
	for _, r := range candidates {
		if r.Names(asked.Receiver) == NamesThem { // for another amount
			return true
		}
		if fits(asked, CannotTell)(r) && r.Result.State != state {
			return true
		}
	}
	if state != channel.Absent {
		return false
	}
	// A line that is left over may be this receiver's, for another amount.
	return slices.ContainsFunc(left, func(r RecordedLine) bool { return r.Names(asked.Receiver) == CannotTell })
}
