package console

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// clientAddress is where a request comes from. Each proxy adds its own caller to the end of X-Forwarded-For,
// and the client can write anything before that. So the list is read backwards, for as long as its writer is trusted.
func clientAddress(r *http.Request, proxies []netip.Prefix) netip.Addr {
	address, _ := parseAddress(r.RemoteAddr) // the server wrote it, so it is well formed
	forwarded := strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")
	for _, text := range slices.Backward(forwarded) {
		trusted := address.IsLoopback() || slices.ContainsFunc(proxies, func(p netip.Prefix) bool { return p.Contains(address) })
		caller, ok := parseAddress(strings.TrimSpace(text))
		if !trusted || !ok {
			break
		}
		address = caller
	}
	return address
}

// parseAddress reads an address, with or without a port.
func parseAddress(text string) (address netip.Addr, ok bool) {
	address, err := netip.ParseAddr(text)
	if err != nil {
		withPort, err := netip.ParseAddrPort(text)
		if err != nil {
			return netip.Addr{}, false
		}
		address = withPort.Addr()
	}
	return address.Unmap().WithZone(""), true
}
