package cli

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/agentfleet/agentfleet/apps/internal/localhost"
	"github.com/agentfleet/agentfleet/openapi/client"
	"github.com/agentfleet/agentfleet/transport"
)

// connect chooses the Host and its token. It sends nothing.
func (a *app) connect() error {
	chosen, err := a.chooseHost()
	if err != nil {
		return err
	}
	return a.useHost(chosen)
}

func (a *app) useHost(l login) (err error) {
	var options []client.Option
	if l.local {
		options = append(options, client.WithTransport(a.localTransport(l.URL)))
	}
	if a.host, err = client.New(l.URL, l.Token, options...); err != nil {
		return usagef("%v", err)
	}
	a.hostURL = l.URL
	return nil
}

// localTransport connects only while a local Host vouches for the address. A
// command can outlast its Host, and the port may then be anyone's.
func (a *app) localTransport(address string) *http.Transport {
	return &http.Transport{DialContext: func(ctx context.Context, network, target string) (net.Conn, error) {
		if !slices.ContainsFunc(a.localHosts(), func(l login) bool { return l.URL == address }) {
			return nil, localhost.ErrNoHost
		}
		return new(net.Dialer).DialContext(ctx, network, target)
	}}
}

func (a *app) chooseHost() (login, error) {
	token := cmp.Or(a.flags.token, a.Getenv("FLEET_TOKEN"))
	address := cmp.Or(a.flags.url, a.Getenv("FLEET_HOST_URL"))
	if address == "" {
		chosen, err := a.defaultHost()
		chosen.Token = cmp.Or(token, chosen.Token)
		return chosen, err
	}
	address, err := transport.ParseHostURL(address)
	if err != nil {
		return login{}, usagef("%v", err)
	}
	if token != "" {
		return login{URL: address, Token: token}, nil
	}
	saved, _ := loadLogin()
	known := append([]login{saved}, a.localHosts()...)
	if a.flags.dataDir != "" {
		known = append(known[1:], saved)
	}
	for _, l := range known {
		if sameHost(address, l.URL) {
			return l, nil // with its own address, since localhost may resolve to another listener
		}
	}
	return login{}, connectionf("there is no token for %s: run `fleet login %[1]s`, or pass --token or set FLEET_TOKEN", address)
}

func (a *app) defaultHost() (login, error) {
	if a.flags.dataDir == "" {
		if saved, err := loadLogin(); err != nil || saved.URL != "" {
			return saved, err
		}
	}
	address, token, err := localhost.Find(a.flags.dataDir)
	if err != nil {
		return login{}, connectionf("%v", err)
	}
	return login{address, token, true}, nil
}

// localHosts returns the Hosts that are running on this machine, that of --data-dir first.
func (a *app) localHosts() (hosts []login) {
	if a.flags.dataDir != "" {
		if address, token, err := localhost.Find(a.flags.dataDir); err == nil {
			hosts = append(hosts, login{address, token, true})
		}
	}
	for _, h := range localhost.Running() {
		hosts = append(hosts, login{h.URL, h.Token, true})
	}
	return hosts
}

// sameHost reports whether an address that a person gave names a known one.
func sameHost(given, known string) bool {
	g, errGiven := url.Parse(given)
	k, errKnown := url.Parse(known)
	if errGiven != nil || errKnown != nil {
		return false
	}
	port := func(u *url.URL) string {
		return cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	}
	sameName := g.Hostname() == k.Hostname() || g.Hostname() == "localhost" && transport.IsLocalURL(known)
	return sameName && g.Scheme == k.Scheme && port(g) == port(k) && g.Path == k.Path
}

// One try of a request that is worth repeating may take this long. The Host waits up to 15 s for a stop.
const tryTimeout = 30 * time.Second

// persist repeats a request while the Host is unreachable, until ctx ends. The
// first try is always made and no try is cut short, so that its result is known.
func persist[T any](ctx context.Context, request func(context.Context) (T, error)) (T, error) {
	for pause := 100 * time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
		try, cancel := context.WithTimeout(context.WithoutCancel(ctx), tryTimeout)
		value, err := request(try)
		cancel()
		if !unreachable(err) && !errors.Is(err, context.DeadlineExceeded) {
			return value, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return value, err
		}
	}
}
