// Command demo serves the web UI over a busy fleet of mock agents, and prints a link that signs straight in.
// It listens on loopback only, needs no login or network, and removes its temporary folder at Ctrl-C.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/agentfleet/agentfleet/apps/web"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/auth"
	"github.com/agentfleet/agentfleet/fleet/host"
	"github.com/agentfleet/agentfleet/fleet/notify"
	"github.com/agentfleet/agentfleet/openapi/server"
)

// Not fleet-host's port, so that the two can run side by side.
const usualAddress = "127.0.0.1:8780"

// tempo is how fast the demo moves.
type tempo struct {
	word     time.Duration // between the words that an agent writes
	breath   time.Duration // between one turn of a busy session and its next
	patience time.Duration // how long a session that the visitor has dealt with is left alone
	rounds   int           // after which a session is replaced, so that nothing grows for ever
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	pace := tempo{word: 130 * time.Millisecond, breath: 2 * time.Second, patience: 2 * time.Minute, rounds: 30}
	err := run(ctx, usualAddress, pace, func(d *door) {
		fmt.Printf("The demo is running. This link signs you in:\n\n    %s\n\n", d.link())
		fmt.Printf("If it asks who you are, the name is %s and the password is %s\nCtrl-C ends it, and removes its files.\n", visitor, d.password)
	})
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

// run serves the demo until ctx ends. It calls ready once the fleet is at work.
func run(ctx context.Context, address string, pace tempo, ready func(*door)) (err error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		if listener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
			return err
		}
	}
	defer listener.Close()
	root, err := os.MkdirTemp("", "demo")
	if err != nil {
		return err
	}
	defer func() {
		if ctx.Err() != nil {
			err = nil // being interrupted is how it ends
		}
		err = errors.Join(err, os.RemoveAll(root))
	}()

	logger := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError}))
	h, err := host.Open(ctx, host.Config{DataDir: filepath.Join(root, "host"), ListenAddr: listener.Addr().String(), Logger: logger})
	if err != nil {
		return err
	}
	defer h.Close()
	people, err := auth.Open(ctx, h.DB(), auth.Config{Logger: logger})
	if err != nil {
		return err
	}
	defer people.Close()
	notifier, err := notify.Open(ctx, h, notify.Config{Credentials: people, Logger: logger})
	if err != nil {
		return err
	}
	defer notifier.Close()
	handler, err := server.New(ctx, server.Config{Host: h, Auth: people, Notify: notifier, UI: web.Handler(), Logger: logger})
	if err != nil {
		return err
	}
	entrance := newDoor(handler, listener.Addr().(*net.TCPAddr))
	httpServer := server.NewHTTPServer(entrance, logger)
	defer httpServer.Close()
	go func() { _ = httpServer.Serve(listener) }() // it ends only when closed
	if err := entrance.claim(ctx, people); err != nil {
		return err
	}

	s := &stage{host: h, root: root, address: "http://" + listener.Addr().String(), tempo: pace, log: logger}
	defer s.close()
	directing := fleet.WithPrincipal(ctx, fleet.Principal{ID: "operator", Name: "operator"})
	if err := s.set(directing); err != nil {
		return err
	}
	ready(entrance)
	s.direct(directing)
	return nil
}
