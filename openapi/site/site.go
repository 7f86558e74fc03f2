// Package site decides under which of a Host's addresses a request came, and whether
// signing in is safe there. It reads no forwarded header and no source address: behind
// a proxy or a tunnel both describe the relay. Only the owner's configuration makes an address safe.
package site

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/transport"
)

// Site is the address at which a caller sees the Host.
type Site struct {
	// Origin is such as https://fleet.example.com, as a browser would write it.
	Origin string
	// Prefix is the path under which the Host is served there, such as /fleet, or "".
	Prefix string
	// Safe says that it is HTTPS or loopback, so that a password and a cookie can travel.
	Safe bool
	// Public is the base URL at which other machines reach the Host, or "".
	Public string
}

// URL returns the site's base URL, with no trailing slash.
func (s Site) URL() string { return s.Origin + s.Prefix }

// HTTPS reports whether the caller sees the Host over HTTPS.
func (s Site) HTTPS() bool { return strings.HasPrefix(s.Origin, "https:") }

// Remote returns a base URL at which a phone could sign in, or "" if there is none.
func (s Site) Remote() string {
	for _, base := range []string{s.URL(), s.Public} {
		if u, err := url.Parse(base); err == nil && u.Scheme == "https" && !transport.IsLoopback(u.Hostname()) {
			return base
		}
	}
	return ""
}

type siteKey struct{}

// From returns the site that [Set.Admit] found. The zero Site is not safe.
func From(ctx context.Context) Site {
	s, _ := ctx.Value(siteKey{}).(Site)
	return s
}

var errForeignOrigin = fleet.Errorf(fleet.ErrForbidden,
	"the request comes from a page of another site; if that is the Host's own, behind a proxy, start it with that address as --public-url")

// Admit refuses a request under an unknown name or from another site's page.
// It returns the others with their [Site], and with the site's prefix taken off their path.
func (set *Set) Admit(r *http.Request) (*http.Request, error) {
	s, err := set.find(r)
	if err != nil {
		return nil, err
	}
	for _, origin := range r.Header.Values("Origin") {
		// A page on HTTPS at the same name is the Host's own, behind a proxy that it was not told of.
		if origin != s.Origin && origin != strings.Replace(s.Origin, "http:", "https:", 1) {
			return nil, errForeignOrigin
		}
	}
	// A proxy may pass the prefix on, or take it off.
	u := *r.URL
	for _, published := range set.published {
		if rest, ok := strings.CutPrefix(u.Path, published.Prefix); ok && published.Prefix != "" && (rest == "" || rest[0] == '/') {
			if s.Origin == published.Origin || !set.isPublished(s.Origin) {
				s.Prefix = published.Prefix
				u.Path, u.RawPath = "/"+strings.TrimPrefix(rest, "/"), strings.TrimPrefix(u.RawPath, s.Prefix)
				break
			}
		}
	}
	s.Public = set.public
	r = r.WithContext(context.WithValue(r.Context(), siteKey{}, s))
	r.URL = &u
	return r, nil
}

func (set *Set) find(r *http.Request) (Site, error) {
	scheme := "http"
	if r.TLS != nil {
		scheme = "https"
	}
	name := hostname(r.Host)
	if !set.knows(name) {
		return Site{}, fleet.Errorf(fleet.ErrForbidden,
			"the Host does not answer to the name %.100q; if it should, start it with --public-url, or add the name to FLEET_ALLOWED_HOSTS", name)
	}
	direct, page := origin(scheme, r.Host), pageOf(r)
	for _, s := range set.published {
		// Many proxies put their target in the Host header. The browser still says which page is asking.
		// That also gives away a proxy that serves the same name over plain HTTP too.
		if s.Origin == page || s.Origin == direct || s.Origin == origin("https", r.Host) && page != direct {
			return s, nil
		}
	}
	return Site{Origin: direct, Safe: r.TLS != nil || transport.IsLoopback(name) && listensOnLoopback(r)}, nil
}

// pageOf returns the origin of the page that made a request, or "". Browsers send no Origin with a page's own GETs.
func pageOf(r *http.Request) string {
	if u, err := url.Parse(cmp.Or(r.Header.Get("Origin"), r.Referer())); err == nil && u.Host != "" {
		return u.Scheme + "://" + u.Host
	}
	return ""
}

func (set *Set) isPublished(origin string) bool {
	return slices.ContainsFunc(set.published, func(s Site) bool { return s.Origin == origin })
}

// listensOnLoopback reports whether the request reached the Host's own end of a loopback connection.
func listensOnLoopback(r *http.Request) bool {
	address, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return ok && address.IP.IsLoopback()
}

func origin(scheme, host string) string {
	host = strings.ToLower(host)
	if scheme == "https" {
		return "https://" + strings.TrimSuffix(host, ":443")
	}
	return "http://" + strings.TrimSuffix(host, ":80")
}

func hostname(host string) string {
	return strings.TrimSuffix(strings.ToLower((&url.URL{Host: host}).Hostname()), ".")
}
