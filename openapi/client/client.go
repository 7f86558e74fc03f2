// Package client calls a Host over its REST API and follows its stream.
//
// The methods of [Client] are generated from the OpenAPI document, and have the
// names and signatures of the Host's own. A problem comes back as a [*fleet.Error],
// so errors.Is(err, fleet.ErrNodeFull) works as it does in process.
package client

import (
	"errors"
	"net"
	"net/http"
	"strings"
	"time"
	"unicode"

	"github.com/agentfleet/agentfleet/transport"
)

// Client is one Host and a token for it. It is safe for concurrent use.
type Client struct {
	url       string
	token     func() string // a function, so that printing a Client does not show it
	transport *http.Transport
	patience  time.Duration
}

// Option changes a default of [New].
type Option func(*Client)

// WithTransport makes requests through t. The stream uses its dialer, proxy and TLS settings.
func WithTransport(t *http.Transport) Option { return func(c *Client) { c.transport = t } }

// WithStallTimeout sets how long the stream may be silent, pings unanswered, before a [Watcher] reconnects: 15 s by default.
func WithStallTimeout(d time.Duration) Option { return func(c *Client) { c.patience = d } }

// New returns a client. It does not connect. With no token, only Health works.
func New(hostURL, token string, options ...Option) (*Client, error) {
	base, err := transport.ParseHostURL(hostURL)
	if err != nil {
		return nil, err
	}
	token = strings.TrimFunc(token, func(r rune) bool { return unicode.In(r, unicode.White_Space, unicode.Quotation_Mark, unicode.Cf) })
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, errors.New("the token holds a space, a line break or another character that no token has; copy it again")
	}
	c := &Client{
		url: base, token: func() string { return token }, patience: 15 * time.Second,
		transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true,
			MaxIdleConnsPerHost: 16, IdleConnTimeout: 30 * time.Second, ExpectContinueTimeout: time.Second,
			DialContext: (&net.Dialer{Timeout: connectTimeout}).DialContext, TLSHandshakeTimeout: connectTimeout,
		},
	}
	for _, apply := range options {
		apply(c)
	}
	if c.transport == nil || c.patience < time.Millisecond {
		return nil, errors.New("WithTransport needs a transport, and WithStallTimeout at least a millisecond")
	}
	return c, nil
}

// URL returns the Host's base URL, with no trailing slash.
func (c *Client) URL() string { return c.url }

// CloseIdleConnections closes the connections that are kept for later requests.
func (c *Client) CloseIdleConnections() { c.transport.CloseIdleConnections() }

func (c *Client) header() http.Header {
	header := http.Header{}
	if token := c.token(); token != "" {
		header.Set("Authorization", "Bearer "+token)
	}
	return header
}
