package site

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/idna"

	"github.com/agentfleet/agentfleet/transport"
)

// A prefix goes into cookies and pages as it is, so it is kept plain.
var prefixFormat = regexp.MustCompile(`^(/[\w~-][\w.~-]*)*$`)

// Set is the addresses that a Host answers to.
type Set struct {
	public    string
	published []Site   // the public URL first
	names     []string // such as fleet.example.com, *.example.com or *
}

// NewSet returns the set of loopback, every IP address, the public URL, and the allowed hosts.
// Each of those is a name, *.NAME, * for any name, or the URL of a further proxy.
func NewSet(publicURL string, allowedHosts []string) (*Set, error) {
	set := new(Set)
	if publicURL != "" {
		if err := set.publish(publicURL); err != nil {
			return nil, fmt.Errorf("the public URL cannot be used: %w", err)
		}
		set.public = set.published[0].URL()
	}
	for _, entry := range allowedHosts {
		for _, host := range strings.FieldsFunc(entry, func(r rune) bool { return strings.ContainsRune(",; \t\r\n\"'", r) }) {
			add := set.allow
			if strings.Contains(host, "://") {
				add = set.publish
			}
			if err := add(host); err != nil {
				return nil, fmt.Errorf("one of the allowed hosts cannot be used: %w", err)
			}
		}
	}
	return set, nil
}

func (set *Set) publish(address string) error {
	base, err := transport.ParseHostURL(address)
	if err != nil {
		return err
	}
	u, err := url.Parse(base)
	if err != nil {
		return err
	}
	if first, _, _ := strings.Cut(strings.TrimPrefix(u.Path, "/"), "/"); first == "api" || first == "ws" || !prefixFormat.MatchString(u.Path) {
		return errors.New("its path must be plain letters, digits and dashes, such as /fleet, and cannot start with /api or /ws")
	}
	if strings.Contains(u.Host, "*") {
		return errors.New("a URL names one address, and cannot have a * in it")
	}
	if err := set.allow(u.Host); err != nil {
		return err
	}
	name := set.names[len(set.names)-1]
	host := strings.Replace(u.Host, u.Hostname(), name, 1)
	set.published = append(set.published, Site{Origin: origin(u.Scheme, host), Prefix: u.Path, Safe: u.Scheme == "https" || transport.IsLoopback(name)})
	return nil
}

func (set *Set) allow(host string) error {
	name := hostname(strings.TrimRight(host, "/"))
	if _, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil {
		name = strings.Trim(host, "[]")
	} else if _, err := netip.ParseAddr(name); err != nil && host != "*" {
		// Browsers send a name in its ASCII form.
		ascii, err := idna.New(idna.MapForLookup(), idna.StrictDomainName(false)).ToASCII(name)
		if name = ascii; err != nil || strings.ContainsAny(strings.TrimPrefix(name, "*."), "*/@?#") || name == "" {
			return errors.New("write each like fleet.example.com, *.example.com or https://fleet.example.com, with commas between")
		}
	}
	set.names = append(set.names, name)
	return nil
}

// Knows reports whether the Host answers under the name in a base URL.
func (set *Set) Knows(baseURL string) bool {
	u, err := url.Parse(baseURL)
	return err == nil && set.knows(hostname(u.Host))
}

// knows lets every IP address pass: the check is against DNS rebinding, which needs a name.
func (set *Set) knows(name string) bool {
	if _, err := netip.ParseAddr(name); err == nil || transport.IsLoopback(name) {
		return true
	}
	return slices.ContainsFunc(set.names, func(known string) bool {
		suffix, wild := strings.CutPrefix(known, "*")
		return name == known || wild && strings.HasSuffix(name, suffix)
	})
}
