package config

import (
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// CallbackURL returns the address at which a merchant account's callbacks arrive.
func (c Config) CallbackURL(merchant string) string {
	return strings.TrimRight(c.PublicURL, "/") + "/notices/" + merchant
}

func (c *Config) reviewPublicURL(r reviewer) {
	const example = `such as "https://pay.example.com"`
	const notFull = "public_url is not a full URL; give one " + example
	if c.PublicURL == "" {
		if len(c.Merchants) > 0 {
			r.mistake("public_url is missing; give the address at which the channels can reach this service, %s", example)
		}
		return
	}
	address, err := url.Parse(c.PublicURL)
	if err != nil {
		r.mistake(notFull)
		return
	}
	if address.Hostname() == "" {
		r.mistake(notFull)
		return
	}
	c.PublicURL = strings.TrimRight(c.PublicURL, "/")

	ip, _ := netip.ParseAddr(address.Hostname())
	local := address.Hostname() == "localhost" || ip.IsLoopback()
	localHTTP := address.Scheme == "http" && local
	if address.Scheme != "https" && !localHTTP {
		r.mistake("public_url must use https://; put a proxy with a certificate in front of the service")
	}
	if strings.ContainsAny(c.PublicURL, "?#") || address.User != nil {
		r.mistake("public_url must have no query string, #fragment or login, since WeChat Pay refuses them; keep only the host and path")
	}
	unreachable := local || ip.IsPrivate() || ip.IsUnspecified()
	if unreachable && slices.ContainsFunc(c.Merchants, Merchant.isLive) {
		r.mistake("public_url is an address that the channels cannot reach; give a public one, %s", example)
	}
}
