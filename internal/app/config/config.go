// Package config reads the configuration file.
//
// To add a section, give Config a field, put its defaults in defaults, and
// call its review method from Config.review.
package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Config is the whole file, with its secrets read.
type Config struct {
	PublicURL string     `toml:"public_url"` // where channels reach this service; no final slash
	Merchants []Merchant `toml:"merchants"`
	Payments  Payments   `toml:"payments"`
	Orders    Orders     `toml:"orders"`
	Rebates   Rebates    `toml:"rebates"`
	Subjects  Subjects   `toml:"subjects"`
	Alerts    Alerts     `toml:"alerts"`
	Events    Events     `toml:"events"`
}

func defaults() Config {
	return Config{
		Payments: Payments{
			QueryEvery:  Duration{5 * time.Minute},
			QueryAfter:  Duration{3 * time.Minute},
			ExpireAfter: Duration{30 * time.Minute},
		},
		Orders: Orders{
			ExpireAfter:   Duration{30 * time.Minute},
			CompleteAfter: Duration{10 * 24 * time.Hour},
			ShipWithin:    Duration{7 * 24 * time.Hour},
			SettleEvery:   "week",
		},
		Rebates: defaultRebates(),
		Events:  Events{RabbitMQExchange: "zhangfang"},
	}
}

func (c *Config) review(r reviewer) {
	c.reviewPublicURL(r)
	c.reviewMerchants(r)
	c.Payments.review(r.in("payments."))
	c.Orders.review(r.in("orders."))
	c.Rebates.review(r.in("rebates."))
	c.reviewSubjects(r.in("subjects."))
	c.Alerts.review(r.in("alerts."))
	c.Events.review(r.in("events."))
}

// Load reads the file at path, or returns the defaults if path is "". Its error lists every mistake.
func Load(path string) (Config, error) {
	config, report, err := Check(path)
	if err != nil {
		return Config{}, err
	}
	if len(report.Mistakes) > 0 {
		return Config{}, fmt.Errorf("%s is not usable:\n  %s", path, strings.Join(report.Mistakes, "\n  "))
	}
	return config, nil
}

// Check is Load with the findings apart. It fails only if the file cannot be read,
// and it makes no network call.
func Check(path string) (Config, Report, error) {
	config := defaults()
	if path == "" {
		return config, Report{}, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return Config{}, Report{}, fmt.Errorf("read the configuration: %w", err)
	}
	var report Report
	r := reviewer{report: &report, directory: filepath.Dir(path)}
	if config.decode(r, text) {
		config.review(r)
	}
	return config, report, nil
}
