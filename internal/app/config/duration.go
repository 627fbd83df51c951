package config

import "time"

// Duration is a length of time written as "90s", "5m" or "2h".
type Duration struct{ time.Duration }

// UnmarshalText makes a bad text negative, so that it is reported with the other mistakes.
func (d *Duration) UnmarshalText(text []byte) error {
	d.Duration = -1
	if parsed, err := time.ParseDuration(string(text)); err == nil {
		d.Duration = parsed
	}
	return nil
}

// within checks d against bounds that are written as they would be in the file.
func (d Duration) within(r reviewer, setting, shortest, longest string) bool {
	low, _ := time.ParseDuration(shortest)
	high, _ := time.ParseDuration(longest)
	if d.Duration < low || d.Duration > high {
		r.mistake("%s must be a time from %q to %q, with its unit: s, m or h", setting, shortest, longest)
		return false
	}
	return true
}
