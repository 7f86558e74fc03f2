package transport

import (
	"errors"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"unicode"
)

// ParseHostURL turns a Host's address, as people paste it, into an http or https base URL with no trailing slash.
// With no scheme it means http. A path prefix is kept; a query, a fragment and a final [Path] are dropped.
// Its errors repeat none of the text, which may hold a password.
func ParseHostURL(text string) (string, error) {
	const fix = ": write it like https://fleet.example.com or http://192.168.1.20:8787"
	text = strings.TrimFunc(text, func(r rune) bool {
		return strings.ContainsRune("`<>", r) || unicode.In(r, unicode.White_Space, unicode.Quotation_Mark, unicode.Cf)
	})
	if text == "" {
		return "", errors.New("the Host URL is empty" + fix)
	}
	// Anywhere, because a password with a slash or a hash in it parses as a path or a fragment.
	if strings.Contains(text, "@") {
		return "", errors.New("the Host URL holds a user name or password: remove the part up to the @, since a Node proves itself with its key")
	}
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || strings.HasSuffix(u.Host, ":") {
		return "", errors.New("the Host URL has no valid host name and port" + fix)
	}
	switch u.Scheme {
	case "http", "ws":
		u.Scheme = "http"
	case "https", "wss":
		u.Scheme = "https"
	default:
		return "", errors.New("the Host URL must start with http:// or https://" + fix)
	}
	if port, err := strconv.ParseUint(u.Port(), 10, 16); u.Port() != "" && (err != nil || port == 0) {
		return "", errors.New("the Host URL's port must be between 1 and 65535" + fix)
	}
	// An IPv6 zone names an interface, and keeps its case.
	if !strings.Contains(u.Host, "%") {
		u.Host = strings.ToLower(u.Host)
	}
	prefix := strings.TrimRight(u.EscapedPath(), "/")
	prefix = strings.TrimRight(strings.TrimSuffix(prefix, Path), "/")
	return (&url.URL{Scheme: u.Scheme, Host: u.Host}).String() + prefix, nil
}

// IsLoopback reports whether a host name or an IP address always means the machine that it is used on.
func IsLoopback(name string) bool {
	if ip, err := netip.ParseAddr(name); err == nil {
		return ip.Unmap().IsLoopback()
	}
	return strings.HasSuffix("."+strings.TrimSuffix(strings.ToLower(name), "."), ".localhost")
}

// IsLocalURL reports whether a URL leads only to the machine that dials it: by loopback, or by an unspecified address such as 0.0.0.0.
func IsLocalURL(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	ip, _ := netip.ParseAddr(u.Hostname())
	return ip.IsUnspecified() || IsLoopback(u.Hostname())
}
