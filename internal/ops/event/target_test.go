package event

import (
	"net"
	"testing"

	"github.com/stretchr/testify/require"
)

// Nothing here opens a connection.
func TestTargetsMayBeInternalButNotLinkLocal(t *testing.T) {
	for host, allowed := range map[string]bool{
		"127.0.0.1": true, "::1": true, "10.1.2.3": true, "192.168.0.9": true, "fd12::1": true, "203.0.113.7": true, "::ffff:10.1.2.3": true,
		"169.254.169.254": false, "169.254.0.23": false, "::ffff:169.254.169.254": false, "fe80::1": false,
		"100.100.100.200": false, "fd00:ec2::254": false, "0.0.0.0": false, "::": false, "224.0.0.1": false, "255.255.255.255": false,
	} {
		address := net.JoinHostPort(host, "80")
		require.Equal(t, allowed, checkDial(address) == nil, host)
		require.Equal(t, allowed, checkURL("http://"+address+"/in") == nil, host)
	}
	require.Error(t, checkDial("[fe80::1%eth0]:80"))
	require.Error(t, checkDial("[fd00:ec2::254%eth0]:80"))
}
