package acpclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	acp "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"
)

// Config says which agent to start, and where.
type Config struct {
	Profile Profile
	// Dir is the agent's working folder. Empty means this process's.
	Dir string
	// Env is the agent's environment, before the profile's changes. Nil means
	// this process's.
	Env []string
	// AllowAll lets the agent act without asking. If it asks all the same, the
	// request is still delivered and needs an answer.
	AllowAll bool
	// SessionID, if set, is an earlier [Session.ID] to continue. Its history is
	// not delivered again.
	SessionID string
	// History has that history kept for [Session.History], from the [Past.Place] HistoryFrom on.
	// The agent must list the session as one of Dir's.
	History     bool
	HistoryFrom int64
	// MCPServers give the agent tools, beside those of its own settings. A session that is continued needs them again.
	MCPServers []MCPServer
	// Marker and Adopt are as in [proc.Command].
	Marker string
	Adopt  bool
	// OnUpdate is called one at a time, in the order in which the agent wrote,
	// and possibly before Start returns. While it runs the agent is not read, so
	// it must not wait for Prompt, SetOption or Done. If it is nil, every
	// permission is denied and every question declined.
	OnUpdate func(Update)
	// StartTimeout bounds Start. Zero means two minutes.
	StartTimeout time.Duration
	// Logger may be nil.
	Logger *slog.Logger
}

// Start launches an agent and opens a session. The context bounds only the
// start. If the start fails, no process is left.
func Start(ctx context.Context, cfg Config) (*Session, error) {
	ctx, cancel := cfg.starting(ctx)
	defer cancel()
	c, err := Connect(ctx, cfg)
	if err != nil {
		return nil, err
	}
	return c.Open(ctx)
}

// newSession completes cfg and launches the agent.
func newSession(ctx context.Context, cfg *Config) (*Session, error) {
	if err := cmp.Or(ctx.Err(), cfg.Profile.Find()); err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(cfg.Dir)
	if err == nil {
		_, err = os.Stat(dir)
	}
	if err != nil {
		return nil, fmt.Errorf("its working folder cannot be used: %w", err)
	}
	cfg.Dir, cfg.Profile.given = dir, cfg.Env

	s := &Session{
		profile:  cfg.Profile,
		allowAll: cfg.AllowAll,
		onUpdate: cfg.OnUpdate,
		log:      cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler)),
		stopping: make(chan struct{}),
		gone:     make(chan struct{}),
		done:     make(chan struct{}),
	}
	if !cfg.AllowAll {
		if s.asking, err = cfg.Profile.Asking.inFolder(*cfg); err != nil {
			return nil, err
		}
	}
	if s.agent, err = launch(*cfg, s.asking); err != nil {
		return nil, err
	}
	s.rpc = newRPC()
	return s, nil
}

func (s *Session) initialize(ctx context.Context) (gjson.Result, error) {
	hello, err := s.rpc.request(ctx, acp.AgentMethodInitialize, acp.InitializeRequest{
		ProtocolVersion: acp.ProtocolVersionNumber, ClientCapabilities: acp.ClientCapabilities{Elicitation: formsOnly()},
	}, nil).wait()
	if err != nil {
		return hello, s.profile.explain(err)
	}
	if err := s.profile.checkVersion(field(hello, "agentInfo.version")); err != nil {
		return hello, err
	}
	if version := hello.Get("protocolVersion").Int(); version != acp.ProtocolVersionNumber {
		return hello, fmt.Errorf("it speaks ACP version %d, and only version %d is supported", version, acp.ProtocolVersionNumber)
	}
	return hello, nil
}

// open creates or continues the session, and leaves the agent asking.
func (s *Session) open(ctx context.Context, cfg Config, can Capabilities) error {
	s.id = acp.SessionId(cfg.SessionID)
	s.canClose, s.canResume, s.takesImages, s.takesResources = can.Close, can.Resume || can.Load, can.Images, can.Resources

	servers, err := encodeServers(cfg.MCPServers, can)
	if err != nil {
		return err
	}
	var method string
	var request any
	switch {
	case s.id == "":
		method, request = acp.AgentMethodSessionNew, acp.NewSessionRequest{Cwd: cfg.Dir, McpServers: servers, Meta: s.asking.Meta}
	case cfg.History && !can.Load:
		return errors.New("it cannot replay an earlier session: start a new one")
	case can.Resume && !cfg.History:
		method, request = acp.AgentMethodSessionResume, acp.ResumeSessionRequest{SessionId: s.id, Cwd: cfg.Dir, McpServers: servers, Meta: s.asking.Meta}
	case s.canResume:
		method, request = acp.AgentMethodSessionLoad, acp.LoadSessionRequest{SessionId: s.id, Cwd: cfg.Dir, McpServers: servers, Meta: s.asking.Meta}
		s.replay.begin(cfg)
	default:
		return errors.New("it cannot continue an earlier session: start a new one")
	}
	reply, err := s.rpc.request(ctx, method, request, func(result gjson.Result, _ error) {
		s.replay.replied.Store(true)
		s.firstOptions(result)
		if s.asking.notice != "" {
			s.note("%s", s.asking.notice)
		}
	}).wait()
	if err != nil {
		return s.profile.explain(err)
	}
	if s.id = cmp.Or(s.id, acp.SessionId(field(reply, "sessionId"))); s.id == "" {
		return errors.New("it opened a session with no id")
	}
	if err := s.pin(ctx, s.Options())(); err != nil {
		return err
	}
	if s.allowAll {
		s.loosen(ctx)
	}
	s.started.Store(true)
	if s.asking.drifted(s.Options()) {
		s.repin()
	}
	if method == acp.AgentMethodSessionLoad {
		return s.replay.settle(ctx, s.stopping)
	}
	return nil
}
