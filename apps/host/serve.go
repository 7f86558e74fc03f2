package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/agentfleet/agentfleet/apps/internal/nodeapp"
	"github.com/agentfleet/agentfleet/apps/web"
	"github.com/agentfleet/agentfleet/fleet/auth"
	"github.com/agentfleet/agentfleet/fleet/host"
	"github.com/agentfleet/agentfleet/fleet/local"
	"github.com/agentfleet/agentfleet/fleet/node"
	"github.com/agentfleet/agentfleet/fleet/notify"
	"github.com/agentfleet/agentfleet/openapi/server"
	"github.com/agentfleet/agentfleet/openapi/site"
)

// How long requests have to finish when the Host ends.
const shutdownWait = 2 * time.Second

func (o *options) serve(cmd *cobra.Command) (err error) {
	ctx, log := cmd.Context(), nodeapp.Logger(cmd.ErrOrStderr())
	nodeConfig, err := o.node.Config(o.dataDir, log)
	if err != nil {
		return err
	}
	provider, err := o.provider.open()
	if err != nil {
		return err
	}
	plain, err := o.listenPlain()
	if err != nil {
		return err
	}
	defer plain.Close()
	secure, err := o.https.open(o.dataDir, log)
	if err != nil {
		return err
	}
	if secure != nil {
		defer secure.close()
		o.publicURL = cmp.Or(o.publicURL, secure.url(o.https.certs.ACMEDomain != ""))
		o.allowedHosts = append(o.allowedHosts, secure.certs.Names()...)
	}
	if _, err := site.NewSet(o.publicURL, o.allowedHosts); err != nil { // before anything is made or started
		return err
	}

	hostConfig := host.Config{DataDir: o.dataDir, PublicURL: o.publicURL, ListenAddr: plain.Addr().String(), Logger: log}
	h, builtIn, closer, err := o.open(ctx, local.Config{Host: hostConfig, Node: nodeConfig})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, closer.Close()) }()
	a, err := auth.Open(ctx, h.DB(), auth.Config{Provider: provider, Logger: log})
	if err != nil {
		return err
	}
	defer a.Close()
	n, err := notify.Open(ctx, h, notify.Config{Credentials: a, Logger: log})
	if err != nil {
		return err
	}
	defer n.Close()
	handler, err := server.New(ctx, server.Config{Host: h, Auth: a, Notify: n, UI: web.Handler(), AllowedHosts: o.allowedHosts, Logger: log})
	if err != nil {
		return err
	}
	address := plain.Addr().(*net.TCPAddr)
	withdraw, err := o.publish(ctx, a, localURL(address), log)
	if err != nil { // a full disk must not keep the Host from stopping agents
		log.Warn("the fleet command will not find this Host by itself", "why", err)
	} else {
		defer withdraw()
	}

	// One server for both listeners would set up HTTP/2 for whichever came first.
	servers, failed := []*http.Server{server.NewHTTPServer(handler, log)}, make(chan error, 2)
	go func(s *http.Server) { failed <- s.Serve(plain) }(servers[0])
	if secure != nil {
		s := server.NewHTTPServer(handler, log)
		s.TLSConfig, servers = secure.certs.TLSConfig(), append(servers, s)
		go func() { failed <- s.ServeTLS(secure, "", "") }()
	}
	greet(cmd.OutOrStdout(), localURL(address), h.PublicURL(), builtIn)
	o.invite(ctx, cmd.OutOrStdout(), a, signInURL(h.PublicURL(), address), log)
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	if builtIn != nil {
		err = errors.Join(err, nodeapp.Leave(ctx, builtIn, log))
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownWait)
	defer cancel()
	for _, s := range servers {
		_ = s.Shutdown(ctx) // closing the Host ends whatever is left
	}
	return err
}

func (o *options) listenPlain() (net.Listener, error) {
	address := cmp.Or(o.listen, "127.0.0.1:"+strconv.Itoa(o.port))
	if _, err := strconv.Atoi(address); err == nil {
		address = "127.0.0.1:" + address
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("cannot serve on %s (%w); stop what is using it, or choose another address with --listen", address, err)
	}
	return listener, nil
}

// open opens the Host, and its built-in Node if it has one.
func (o *options) open(ctx context.Context, cfg local.Config) (*host.Host, *node.Node, io.Closer, error) {
	if o.noLocalNode {
		h, err := host.Open(ctx, cfg.Host)
		return h, nil, h, err
	}
	f, err := local.Open(ctx, cfg)
	if err != nil {
		return nil, nil, nil, err
	}
	return f.Host, f.Node, f, nil
}
