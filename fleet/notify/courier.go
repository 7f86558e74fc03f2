package notify

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
)

const (
	attemptTimeout = 15 * time.Second
	maxReplyHeader = 32 << 10
	maxReplyBody   = 4 << 10
	// The longest that a Retry-After is believed.
	longestHold = 6 * time.Hour
)

// courier makes one request, follows no redirect, and checks each address as it dials it.
type courier struct {
	proxy   func(*http.Request) (*url.URL, error)
	private bool
}

func (c courier) Do(req *http.Request) (*http.Response, error) {
	if !c.private && req.URL.Scheme != "https" {
		return nil, errNotHTTPS
	}
	proxy, err := c.proxy(req)
	if err != nil {
		return nil, refusal("the Host's proxy setting is not a URL; correct HTTPS_PROXY or HTTP_PROXY")
	}
	var dialer net.Dialer
	if proxy == nil {
		dialer.Control = func(_, address string, _ syscall.RawConn) error {
			to, err := netip.ParseAddrPort(address)
			if err != nil {
				return err
			}
			return checkAddress(to.Addr(), c.private)
		}
	} else if err := c.checkName(req.Context(), req.URL.Hostname()); err != nil {
		return nil, err
	}
	if password, ok := req.URL.User.Password(); ok || req.URL.User.Username() != "" {
		req.SetBasicAuth(req.URL.User.Username(), password)
	}
	req.Header.Set("User-Agent", "Fleet/"+fleet.Version())
	// No connection is kept, so none that was allowed for one target can serve another.
	transport := &http.Transport{
		Proxy: http.ProxyURL(proxy), DialContext: dialer.DialContext, ForceAttemptHTTP2: true,
		DisableKeepAlives: true, DisableCompression: true, MaxResponseHeaderBytes: maxReplyHeader,
	}
	return transport.RoundTrip(req)
}

// checkName stands in for the check at dial time where a proxy does the dialling.
func (c courier) checkName(ctx context.Context, name string) error {
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", name)
	if err != nil && !c.private && !isPushService(name) { // behind a proxy, outside names often do not resolve
		return err
	}
	for _, address := range addresses {
		if err := checkAddress(address, c.private); err != nil {
			return err
		}
	}
	return nil
}

// result is what came of one attempt.
type result struct {
	status  int // 0 with no answer
	reason  string
	retryAt time.Time
}

func (r result) ok() bool { return r.status/100 == 2 }

// resultOf words an answer. Errors and replies tend to repeat the URL, so none is passed on as it is.
func resultOf(response *http.Response, err error, secretURL string, now time.Time) result {
	if err != nil {
		return result{reason: reasonOf(err)}
	}
	defer response.Body.Close()
	r := result{status: response.StatusCode}
	if r.ok() {
		return r
	}
	r.reason = strings.TrimSpace(fmt.Sprintf("It answered %d %s", r.status, http.StatusText(r.status)))
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxReplyBody)) // the status is what counts
	if code := errorCode(body); code != "" && !strings.Contains(secretURL, code) {
		r.reason += " (" + code + ")"
	}
	if r.reason += "."; r.status/100 == 3 {
		r.reason += " Redirects are not followed, so give the final URL."
	}
	header := response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(header, 64); err == nil && seconds > 0 {
		r.retryAt = now.Add(time.Duration(min(seconds, longestHold.Seconds()) * float64(time.Second)))
	} else if at, err := http.ParseTime(header); err == nil {
		r.retryAt = earliest(at, now.Add(longestHold))
	}
	return r
}

// errorCode returns the one word with which Slack or Apple explains a refusal, if the reply is such a word.
func errorCode(body []byte) string {
	reply := struct{ Reason string }{strings.TrimSpace(string(body))}
	_ = json.Unmarshal(body, &reply) // Slack's is plain text
	if len(reply.Reason) > 40 || strings.ContainsFunc(strings.ToLower(reply.Reason), func(r rune) bool { return (r < 'a' || r > 'z') && r != '_' }) {
		return ""
	}
	return reply.Reason
}

func reasonOf(err error) string {
	if refused, ok := errors.AsType[refusal](err); ok {
		return "It was not sent: " + string(refused) + "."
	}
	op, _ := errors.AsType[*net.OpError](err)
	if op != nil && op.Op == "proxyconnect" {
		return "The Host's proxy could not be reached."
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "Its host name could not be looked up."
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "Its certificate has expired, is for another name, or is not trusted by the Host's machine."
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return "It does not speak HTTPS."
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Sprintf("It did not answer within %.0f seconds.", attemptTimeout.Seconds())
	case op != nil && op.Op == "dial":
		return "Nothing took the connection."
	}
	return "The connection ended with no proper answer."
}
