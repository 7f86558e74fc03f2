package acpclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tidwall/gjson"
)

// Connection is a running agent that has introduced itself and has no session yet.
type Connection struct {
	// Version is the agent's own word for its version. It may be empty.
	Version      string
	Capabilities Capabilities
	AuthMethods  []AuthMethod

	cfg   Config
	s     *Session
	hello gjson.Result
}

// Capabilities is what an agent says that it can do.
type Capabilities struct {
	// With its sessions: replay one, continue one without a replay, and list, close and delete them.
	Load, Resume, List, Close, Delete bool
	// What a prompt may hold.
	Images, Resources bool
	// How it reaches MCP servers, besides stdio.
	MCPOverHTTP, MCPOverSSE bool
}

// AuthMethod is a way in which an agent can be signed in.
type AuthMethod struct{ ID, Name, Description string }

// Connect launches an agent and initializes it, which calls no model and opens
// no session. The context bounds only that. If it fails, no process is left.
func Connect(ctx context.Context, cfg Config) (*Connection, error) {
	ctx, cancel := cfg.starting(ctx)
	defer cancel()

	s, err := newSession(ctx, &cfg)
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", cfg.Profile.Name, err)
	}
	s.run()
	c := &Connection{cfg: cfg, s: s}
	if c.hello, err = s.initialize(ctx); err != nil {
		return nil, c.abandon(ctx, err)
	}
	c.Version = shorten(c.hello.Get("agentInfo.version").Str, 100)
	c.Capabilities = decodeCapabilities(c.hello.Get("agentCapabilities"))
	c.AuthMethods = decodeEach(c.hello.Get("authMethods"), func(m gjson.Result) AuthMethod {
		return AuthMethod{field(m, "id"), field(m, "name"), field(m, "description")}
	})
	return c, nil
}

func decodeCapabilities(all gjson.Result) Capabilities {
	offers := func(name string) bool { return all.Get("sessionCapabilities." + name).IsObject() }
	return Capabilities{
		Load: all.Get("loadSession").Bool(), Resume: offers("resume"), List: offers("list"), Close: offers("close"), Delete: offers("delete"),
		Images: all.Get("promptCapabilities.image").Bool(), Resources: all.Get("promptCapabilities.embeddedContext").Bool(),
		MCPOverHTTP: all.Get("mcpCapabilities.http").Bool(), MCPOverSSE: all.Get("mcpCapabilities.sse").Bool(),
	}
}

// Open opens the session that the connection's [Config] describes. It may be
// called once. If it fails, no process is left.
func (c *Connection) Open(ctx context.Context) (*Session, error) {
	ctx, cancel := c.cfg.starting(ctx)
	defer cancel()
	if c.cfg.History {
		if err := c.checkFolder(ctx); err != nil {
			return nil, c.abandon(ctx, err)
		}
	}
	if err := c.s.open(ctx, c.cfg, c.Capabilities); err != nil {
		return nil, c.abandon(ctx, err)
	}
	c.s.log.Debug("agent started", "agent", c.s.profile.Name, "session", c.s.id)
	return c.s, nil
}

// Close is [Session.Close], whether or not a session was opened.
func (c *Connection) Close() error { return c.s.Close() }

// starting bounds a start by StartTimeout.
func (cfg Config) starting(ctx context.Context) (context.Context, context.CancelFunc) {
	timeout := cmp.Or(cfg.StartTimeout, 2*time.Minute)
	return context.WithTimeoutCause(ctx, timeout,
		fmt.Errorf("it was not ready after %v; check that its command speaks ACP: %w", timeout, context.DeadlineExceeded))
}

// abandon ends an agent whose start failed, and says all that is known of why.
func (c *Connection) abandon(ctx context.Context, err error) error {
	s := c.s
	mute := !c.hello.Exists() && errors.Is(err, ErrClosed) // the agent ended without a word of ACP
	s.abandoned.Store(true)
	stopErr := s.Close()
	if errors.Is(err, ErrClosed) && s.err != nil {
		err = s.err
	} else {
		err = s.withStderr(err)
	}
	if mute {
		if old := c.cfg.probeVersion(ctx, s.asking); old != nil {
			err = fmt.Errorf("%w (%w)", old, err)
		}
	}
	return errors.Join(fmt.Errorf("start %s: %w", s.profile.Name, err), stopErr)
}
