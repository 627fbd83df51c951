package event

import (
	"fmt"
	"net/netip"
	"net/url"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
)

const maxURL = 500

// metadataServices hand out a cloud host's credentials. Most clouds' are link-local; these are not.
var metadataServices = []netip.Addr{
	netip.MustParseAddr("100.100.100.200"), // Alibaba Cloud
	netip.MustParseAddr("fd00:ec2::254"),   // AWS
}

// reachable allows loopback and private addresses, because receivers are a company's own services.
func reachable(address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	return address.IsLoopback() || address.IsGlobalUnicast() && !slices.Contains(metadataServices, address)
}

// checkDial sees the address that a name has resolved to, so no DNS answer can get round it.
func checkDial(hostPort string) error {
	target, err := netip.ParseAddrPort(hostPort)
	if err == nil && !reachable(target.Addr()) {
		return fmt.Errorf("%s is a link-local or reserved address, where no webhook is sent", target.Addr())
	}
	return err
}

func checkURL(text string) error {
	if err := fault.CheckName("url", text, maxURL); err != nil {
		return err
	}
	target, err := url.Parse(text)
	if err != nil || target.Scheme != "http" && target.Scheme != "https" || target.Hostname() == "" {
		return fault.BadField("url", "must be an http:// or https:// address")
	}
	if target.User != nil {
		return fault.BadField("url", "must not hold a user or password, which the audit log would show; check the signature instead")
	}
	if address, err := netip.ParseAddr(target.Hostname()); err == nil && !reachable(address) {
		return fault.BadField("url", "must not be a link-local or reserved address")
	}
	return nil
}
