package config

import "fmt"

// Report is what a check of the file found, in words for whoever wrote it.
type Report struct {
	Mistakes []string // each stops the service from starting
	Notes    []string
}

// reviewer adds to a report from one place in the file.
type reviewer struct {
	report    *Report
	directory string // that relative paths start from
	place     string // what each finding begins with
}

func (r reviewer) in(place string) reviewer {
	r.place += place
	return r
}

func (r reviewer) mistake(format string, args ...any) {
	r.report.Mistakes = append(r.report.Mistakes, r.place+fmt.Sprintf(format, args...))
}

func (r reviewer) note(format string, args ...any) {
	r.report.Notes = append(r.report.Notes, r.place+fmt.Sprintf(format, args...))
}
