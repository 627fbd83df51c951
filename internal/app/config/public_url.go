package config

import (
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// NoticeURL returns the address at which a merchant account's callbacks arrive.
func (c Config) NoticeURL(merchant string) string {
	return strings.TrimRight(c.PublicURL, "/") + "/notices/" + merchant
}

func (c *Config) reviewPublicURL(r reviewer) {
	const example = `such as "https://pay.example.com"`
	if c.PublicURL == "" {
		if len(c.Merchants) > 0 {
			r.mistake("public_url is missing; give the address at which the channels can reach this service, %s", example)
		}
		return
	}
	address, err := url.Parse(c.PublicURL)
	if err != nil || address.Hostname() == "" {
		r.mistake("public_url is not a full URL; give one %s", example)
		return
	}
	c.PublicURL = strings.TrimRight(c.PublicURL, "/")

	ip, _ := netip.ParseAddr(address.Hostname())
	local := address.Hostname() == "localhost" || ip.IsLoopback()
	if address.Scheme != "https" && (address.Scheme != "http" || !local) {
		r.mistake("public_url must use https://; put a proxy with a certificate in front of the service")
	}
	if strings.ContainsAny(c.PublicURL, "?#") || address.User != nil {
		r.mistake("public_url must have no query string, #fragment or login, since WeChat Pay refuses them; keep only the host and path")
	}
	if (local || ip.IsPrivate() || ip.IsUnspecified()) && slices.ContainsFunc(c.Merchants, Merchant.isLive) {
		r.mistake("public_url is an address that the channels cannot reach; give a public one, %s", example)
	}
}
