package notify

import (
	"cmp"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/agentfleet/agentfleet/fleet"
)

// refusal is why Fleet will not send somewhere. It names no address, and is fit to show.
type refusal string

func (r refusal) Error() string { return string(r) }
func (refusal) Unwrap() error   { return fleet.ErrInvalid }

const (
	errNeverThere refusal = "Fleet never sends to a link-local, multicast or cloud metadata address"
	errNotPublic  refusal = "a device's endpoint must be at a public address"
	errNotHTTPS   refusal = "a device's endpoint must use https"
)

const (
	// Where clouds serve a machine's credentials outside the link-local ranges: Alibaba, Azure, Oracle, AWS and Google.
	metadataRanges = "100.100.100.200/32 168.63.129.16/32 192.0.0.192/32 fd00:ec2::/32 fd20:ce::254/128"
	// What is not public, although package netip does not call it private.
	reservedRanges = "100.64.0.0/10 192.0.0.0/24 192.0.2.0/24 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4 " +
		"::/96 64:ff9b:1::/48 100::/64 2001::/32 2001:db8::/32 fec0::/10"
)

// checkAddress refuses what no target may reach, and unless private is set, all that is not public.
func checkAddress(address netip.Addr, private bool) error {
	a := address.WithZone("").Unmap()
	// These two carry an IPv4 address, at which the packet ends up.
	if b := a.As16(); within(a, "64:ff9b::/96") {
		a = netip.AddrFrom4([4]byte(b[12:]))
	} else if within(a, "2002::/16") {
		a = netip.AddrFrom4([4]byte(b[2:6]))
	}
	switch {
	case !a.IsGlobalUnicast() && !a.IsLoopback(), within(a, "0.0.0.0/8 "+metadataRanges):
		return errNeverThere
	case !private && (a.IsLoopback() || a.IsPrivate() || within(a, reservedRanges)):
		return errNotPublic
	}
	return nil
}

func within(a netip.Addr, ranges string) bool {
	return slices.ContainsFunc(strings.Fields(ranges), func(r string) bool { return netip.MustParsePrefix(r).Contains(a) })
}

// parseURL reads a URL as it is pasted, and refuses at once what could never be sent to. No error repeats it.
func parseURL(text string, private bool) (*url.URL, error) {
	text = strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("\"'<>`\ufeff\u200b", r) })
	if len(text) > fleet.MaxTargetURL {
		return nil, fleet.Errorf(fleet.ErrInvalid, "a URL can have at most %d bytes", fleet.MaxTargetURL)
	}
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Hostname() == "" || strings.ContainsFunc(text, unicode.IsSpace) {
		return nil, fleet.Errorf(fleet.ErrInvalid, "that is not a whole URL; it must start with https:// or http://, and have no spaces")
	}
	if _, err := strconv.ParseUint(cmp.Or(u.Port(), "0"), 10, 16); err != nil {
		return nil, fleet.Errorf(fleet.ErrInvalid, "a URL's port can be at most 65535")
	}
	if u.Host, u.Fragment = strings.ToLower(u.Host), ""; !private && u.Scheme != "https" {
		return nil, errNotHTTPS
	}
	if address, err := netip.ParseAddr(u.Hostname()); err == nil {
		return u, checkAddress(address, private)
	}
	return u, nil
}

// domainOf leaves out the first label of a long host name, which some services make the secret.
func domainOf(rawURL string) string {
	u, err := url.Parse(rawURL)
	if err != nil {
		return ""
	}
	name := u.Hostname()
	if _, err := netip.ParseAddr(name); err != nil && strings.Count(name, ".") > 1 {
		_, name, _ = strings.Cut(name, ".")
	}
	return name
}

func under(name string, domains ...string) bool {
	return slices.ContainsFunc(domains, func(domain string) bool { return strings.HasSuffix("."+name, "."+domain) })
}

func isApple(name string) bool { return under(name, "push.apple.com") }

func isPushService(name string) bool {
	return isApple(name) || under(name, "fcm.googleapis.com", "push.services.mozilla.com", "notify.windows.com")
}
