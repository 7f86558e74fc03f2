package host

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/agentfleet/agentfleet/enroll/private"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/auth"
	"github.com/agentfleet/agentfleet/fleet/node"
)

func localURL(address *net.TCPAddr) string {
	if address.IP.IsUnspecified() {
		address = &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: address.Port}
	}
	return "http://" + address.String()
}

// signInURL returns where a person can sign in, or "" if nowhere. It says localhost, since neither passkeys nor Entra take 127.0.0.1.
func signInURL(publicURL string, plain *net.TCPAddr) string {
	switch {
	case strings.HasPrefix(publicURL, "https:"), strings.HasPrefix(publicURL+":", "http://localhost:"):
		return publicURL
	case plain.IP.IsUnspecified() || plain.IP.Equal(net.IPv4(127, 0, 0, 1)) || plain.IP.Equal(net.IPv6loopback):
		return "http://localhost:" + strconv.Itoa(plain.Port)
	case plain.IP.IsLoopback():
		return localURL(plain)
	}
	return ""
}

// invite says how to get in, if nobody can. The code goes to the console and never to the log.
func (o *options) invite(ctx context.Context, out io.Writer, a *auth.Auth, site string, log *slog.Logger) {
	_ = private.WriteFile(filepath.Join(o.dataDir, siteFile), []byte(site)) // only later links would be lost
	if site == "" {
		fmt.Fprint(out, "Nobody can sign in over plain HTTP at this address. Listen on 127.0.0.1 or 0.0.0.0, or give the Host HTTPS.\n\n")
	}
	switch code, err := a.ClaimCode(onConsole(ctx)); {
	case err == nil:
		printClaim(out, site, code)
	case !errors.Is(err, fleet.ErrConflict):
		log.Warn("cannot make a claim code", "why", err)
	}
	if locked, _ := a.LockedOut(ctx); locked { // a failure has been logged
		fmt.Fprint(out, "No administrator has a way of signing in that is on now. `fleet-host recover` prints a code that sets one up.\n\n")
	}
}

func greet(out io.Writer, url, publicURL string, builtIn *node.Node) {
	fmt.Fprintf(out, "Fleet is serving at %s\n", url)
	if publicURL != "" {
		fmt.Fprintf(out, "Other machines reach it at %s\n", publicURL)
	}
	fmt.Fprintln(out)
	if builtIn != nil {
		agents := builtIn.Status().Agents
		fmt.Fprintf(out, "  fleet run \"your prompt\"   run an agent in the current folder\n")
		defer func() {
			if !slices.ContainsFunc(agents, func(a fleet.Agent) bool { return a.Available }) {
				fmt.Fprint(out, "Note: no agent is installed here. `fleet nodes doctor` says how to install one.\nTo try Fleet without one, start it with --mock-agent.\n\n")
			}
		}()
	}
	fmt.Fprintf(out, "  fleet nodes add           connect another machine\n\n")
}
