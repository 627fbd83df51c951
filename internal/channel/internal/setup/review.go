// Package setup reads a merchant account's settings, and says in plain words what
// is wrong with them. Its messages never quote a key.
package setup

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// Review collects what is wrong with some settings, so that all of it can be reported
// at once. It calls each setting by its name in the configuration file.
type Review struct {
	Mistakes []channel.Mistake
	Notes    []string
}

// Mistake records something that stops the account from working. The message continues the setting's name.
func (r *Review) Mistake(setting, format string, args ...any) {
	r.Mistakes = append(r.Mistakes, channel.Mistake{Setting: setting, Problem: fmt.Sprintf(format, args...)})
}

// Note records something worth knowing that stops nothing.
func (r *Review) Note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

// Err joins the mistakes. It is nil if there are none.
func (r *Review) Err() error {
	errs := make([]error, len(r.Mistakes))
	for i, mistake := range r.Mistakes {
		errs[i] = mistake
	}
	return errors.Join(errs...)
}

// Match checks an id against its pattern. The value is not quoted, since it may be a misplaced key.
func (r *Review) Match(setting, value string, pattern *regexp.Regexp, want string) {
	switch {
	case value == "":
		r.Mistake(setting, "is missing; give %s", want)
	case !pattern.MatchString(value):
		r.Mistake(setting, "has the wrong form; give %s", want)
	}
}

// Methods returns the chosen ways to pay, or all that are offered if none is chosen.
func (r *Review) Methods(chosen, offered []channel.Method) []channel.Method {
	if len(chosen) == 0 {
		return offered
	}
	for i, method := range chosen {
		if !slices.Contains(offered, method) {
			r.Mistake("methods", "lists %q, which this channel does not offer; choose from %q", method, offered)
		} else if slices.Contains(chosen[:i], method) {
			r.Mistake("methods", "lists %q twice; remove one", method)
		}
	}
	return slices.Clone(chosen)
}

// ShareCap returns the chosen cap on a payment's shares, or the channels' default if none is chosen.
func (r *Review) ShareCap(chosen money.Rate) money.Rate {
	const (
		least money.Rate = 100
		usual money.Rate = 3000
	)
	limit := cmp.Or(chosen, usual)
	if limit < least || limit > money.Whole {
		r.Mistake("share_cap_bp", "must be from %d to %d basis points; %d is 30%%", least, money.Whole, usual)
	}
	return limit
}

// URL reads an address that must be HTTPS unless it is on this machine. It returns nil after a mistake.
func (r *Review) URL(setting, text string) *url.URL {
	const notFull = "is not a full URL; it must start with https://"
	address, err := url.Parse(text)
	if err != nil {
		r.Mistake(setting, notFull)
		return nil
	}
	localHTTP := address.Scheme == "http" && IsLoopback(address)
	switch {
	case address.Hostname() == "":
		r.Mistake(setting, notFull)
	case address.Scheme != "https" && !localHTTP:
		r.Mistake(setting, "must use https://; plain HTTP is only for a sandbox on this machine")
	case address.User != nil || address.Fragment != "":
		r.Mistake(setting, "must have no login and no #fragment; remove it")
	default:
		return address
	}
	return nil
}

// BareURL is URL for an address that may not have a query string either.
func (r *Review) BareURL(setting, text string) *url.URL {
	address := r.URL(setting, text)
	if address == nil {
		return nil
	}
	if address.RawQuery != "" || address.ForceQuery {
		r.Mistake(setting, "must have no query string; remove everything from the ? on")
		return nil
	}
	return address
}

// IsLoopback reports whether an address is on this machine.
func IsLoopback(address *url.URL) bool {
	if address.Hostname() == "localhost" {
		return true
	}
	ip, err := netip.ParseAddr(address.Hostname())
	if err != nil {
		return false
	}
	return ip.IsLoopback()
}
