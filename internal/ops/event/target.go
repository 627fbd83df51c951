package event

import (
	"fmt"
	"net/netip"
	"net/url"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
)

const maxURL = 500

// metadataServices hand out a cloud host's credentials. Most clouds put theirs at a link-local address, which is refused anyway.
var metadataServices = []netip.Addr{
	netip.MustParseAddr("100.100.100.200"), // Alibaba Cloud
	netip.MustParseAddr("fd00:ec2::254"),   // AWS
}

// isAllowedTarget allows loopback and private addresses, because receivers are a company's own services.
func isAllowedTarget(address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	if address.IsLoopback() {
		return true
	}
	return address.IsGlobalUnicast() && !slices.Contains(metadataServices, address)
}

// checkDial refuses a connection to an address that is not allowed. It sees the address after the name
// has been resolved, so no DNS answer can bypass it.
func checkDial(hostPort string) error {
	target, err := netip.ParseAddrPort(hostPort)
	if err != nil {
		return err
	}
	if !isAllowedTarget(target.Addr()) {
		return fmt.Errorf("%s is a link-local or reserved address, where no webhook is sent", target.Addr())
	}
	return nil
}

func checkURL(text string) error {
	if err := fault.CheckName("url", text, maxURL); err != nil {
		return err
	}
	notHTTP := fault.BadField("url", notWebAddress.With())
	target, err := url.Parse(text)
	if err != nil {
		return notHTTP
	}
	if !isHTTP(target) {
		return notHTTP
	}
	if target.User != nil {
		return fault.BadField("url", passwordInURL.With())
	}
	address, err := netip.ParseAddr(target.Hostname())
	isLiteralAddress := err == nil
	if isLiteralAddress && !isAllowedTarget(address) {
		return fault.BadField("url", reservedAddress.With())
	}
	return nil
}

func isHTTP(target *url.URL) bool {
	return (target.Scheme == "http" || target.Scheme == "https") && target.Hostname() != ""
}
