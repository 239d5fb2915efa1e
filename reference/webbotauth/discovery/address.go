package discovery

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"time"
)

const (
	maxAddresses   = 16
	maxHeaderBytes = 16 << 10
)

// ErrAddressDenied means that a directory's host has an address that is not public.
var ErrAddressDenied = errors.New("address-denied")

var (
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	// special holds IANA's special-purpose ranges, multicast, and the reserved rest of IPv4.
	special = prefixes(
		"0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12",
		"192.0.0.0/24", "192.0.2.0/24", "192.31.196.0/24", "192.52.193.0/24", "192.88.99.0/24",
		"192.168.0.0/16", "192.175.48.0/24", "198.18.0.0/15", "198.51.100.0/24", "203.0.113.0/24",
		"224.0.0.0/4", "240.0.0.0/4",
		"2001::/23", "2001:db8::/32", "2002::/16", "2620:4f:8000::/48", "3fff::/20",
	)
)

func prefixes(texts ...string) []netip.Prefix {
	list := make([]netip.Prefix, len(texts))
	for i, text := range texts {
		list[i] = netip.MustParsePrefix(text)
	}
	return list
}

func within(ranges []netip.Prefix, addr netip.Addr) bool {
	return slices.ContainsFunc(ranges, func(p netip.Prefix) bool { return p.Contains(addr) })
}

func public(addr netip.Addr) bool {
	return (addr.Is4() || globalIPv6.Contains(addr)) && !within(special, addr)
}

// guard applies the address policy at the dial, so that the address it has
// checked is the address it connects to, whatever DNS says a moment later.
type guard struct {
	lookup     func(ctx context.Context, network, host string) ([]netip.Addr, error)
	dial       func(ctx context.Context, network, address string) (net.Conn, error)
	exceptions []netip.Prefix
	timeout    time.Duration
}

func guardedTransport(c Config) *http.Transport {
	g := guard{c.Lookup, c.Dial, slices.Clone(c.AllowAddresses), c.Timeout}
	if g.lookup == nil {
		g.lookup = net.DefaultResolver.LookupNetIP
	}
	if g.dial == nil {
		g.dial = new(net.Dialer).DialContext
	}
	return &http.Transport{
		DialContext:            g.connect,
		TLSClientConfig:        &tls.Config{RootCAs: c.RootCAs, MinVersion: tls.VersionTLS12},
		TLSHandshakeTimeout:    c.Timeout,
		MaxResponseHeaderBytes: maxHeaderBytes,
		DisableKeepAlives:      true,
		DisableCompression:     true,
	}
}

func (g guard) connect(ctx context.Context, network, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, g.timeout) // A transport goes on dialling after its request has ended.
	defer cancel()
	host, portText, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil {
		return nil, err
	}
	addrs, err := g.resolve(ctx, host)
	if err != nil {
		return nil, err
	}
	for i, addr := range addrs {
		// Go's resolver may return an A record as a mapped IPv6 address.
		addrs[i] = addr.Unmap()
		if !public(addrs[i]) && !within(g.exceptions, addrs[i]) {
			return nil, fmt.Errorf("%w: %s has the address %s, which is not public", ErrAddressDenied, host, addr)
		}
	}
	first := addrs[max(0, slices.IndexFunc(addrs, netip.Addr.Is4))]
	return g.dial(ctx, network, netip.AddrPortFrom(first, uint16(port)).String())
}

func (g guard) resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	if addr, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{addr}, nil
	}
	// The final dot keeps the machine's search domains out of the lookup.
	addrs, err := g.lookup(ctx, "ip", host+".")
	if err != nil {
		return nil, err
	}
	if len(addrs) == 0 || len(addrs) > maxAddresses {
		return nil, fmt.Errorf("%s has %d addresses, not 1 to %d", host, len(addrs), maxAddresses)
	}
	return slices.Clone(addrs), nil
}
