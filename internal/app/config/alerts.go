package config

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"unicode/utf8"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// Alerts says where alerts are sent.
type Alerts struct {
	Title    string             `toml:"title"`    // tells this installation's alerts from another's
	Language string             `toml:"language"` // "zh", the default, or "en"
	Robots   []AlertDestination `toml:"robots"`
	Webhooks []AlertWebhook     `toml:"webhooks"`
}

// AlertDestination is a place that is told of every alert.
type AlertDestination struct {
	Name string `toml:"name"` // its progress is kept under this
	URL  Secret `toml:"url"`
}

// AlertWebhook is a destination that takes JSON.
type AlertWebhook struct {
	AlertDestination
	Secret Secret `toml:"secret"` // without it nothing is signed
}

const maxAlertTitle = 40

var destinationName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,31}$`)

// WordedIn returns the language of alerts.
func (a *Alerts) WordedIn() reason.Language { return reason.Accepted(cmp.Or(a.Language, "zh")) }

func (a *Alerts) review(r reviewer) {
	if !slices.Contains([]string{"", "zh", "en"}, a.Language) {
		r.mistake(`language must be "zh" or "en"`)
	}
	if utf8.RuneCountInString(a.Title) > maxAlertTitle {
		r.mistake("title must have at most %d characters", maxAlertTitle)
	}
	names, keys := map[string]bool{}, map[string]bool{}
	for i := range a.Robots {
		r := r.in(fmt.Sprintf("robots[%d].", i+1))
		address := a.Robots[i].review(r, names)
		if address == nil {
			continue
		}
		key := address.Query().Get("key")
		if key == "" {
			r.mistake("url must be the robot's whole address, ending in /webhook/send?key=…")
		} else if keys[key] {
			r.mistake("url names the same robot as an earlier one; together they would pass its limit")
		}
		keys[key] = true
	}
	for i := range a.Webhooks {
		w := &a.Webhooks[i]
		r := r.in(fmt.Sprintf("webhooks[%d].", i+1))
		w.review(r, names)
		if w.Secret.read(r, "secret") && w.Secret.Reveal() != "" {
			if _, err := standardwebhooks.NewWebhook(w.Secret.Reveal()); err != nil {
				r.mistake("secret must be base64, with or without whsec_ in front; make one with: openssl rand -base64 32")
			}
		}
	}
}

// review returns the address, or nil after a mistake in it. No finding quotes it.
func (d *AlertDestination) review(r reviewer, names map[string]bool) *url.URL {
	if !destinationName.MatchString(d.Name) {
		r.mistake("name must be 1 to 32 small letters, digits, - or _")
	} else if names[d.Name] {
		r.mistake("name %q is taken by another robot or webhook", d.Name)
	}
	names[d.Name] = true
	if !d.URL.read(r, "url") {
		return nil
	}
	address := parseHTTPURL(d.URL.Reveal())
	if address == nil {
		r.mistake(`url must be { file = "…" } or { env = "…" }, and that must hold an https:// or http:// address`)
		return nil
	}
	if address.Scheme == "http" {
		r.note("url is http://, so it and the alerts travel unencrypted")
	}
	return address
}

// parseHTTPURL returns nil unless text is an http:// or https:// address with a host.
func parseHTTPURL(text string) *url.URL {
	address, err := url.Parse(text)
	if err != nil {
		return nil
	}
	if address.Scheme != "http" && address.Scheme != "https" {
		return nil
	}
	if address.Hostname() == "" {
		return nil
	}
	return address
}
