package mockagent

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"path/filepath"
	"strings"
	"sync"

	acp "github.com/coder/acp-go-sdk"
)

// agent handles the client's messages one at a time, in wire order, so a cancel
// can never overtake its prompt. Turns run beside it.
type agent struct {
	opts     Options
	wire     *wire
	sessions map[string]*session
	work     sync.WaitGroup
}

// params holds the fields that the agent reads, from all of its methods.
type params struct {
	SessionID string             `json:"sessionId"`
	Cwd       string             `json:"cwd"`
	Cursor    string             `json:"cursor"`
	Prompt    []acp.ContentBlock `json:"prompt"`
	ConfigID  string             `json:"configId"`
	Value     string             `json:"value"`
	ModeID    string             `json:"modeId"`
	ModelID   string             `json:"modelId"`
}

func (a *agent) handle(ctx context.Context, line []byte) {
	var m message
	if err := json.Unmarshal(line, &m); err != nil {
		a.wire.refuse(json.RawMessage("null"), acp.NewParseError(err.Error()))
		return
	}
	switch {
	case m.Method == "":
		if response := a.wire.claim(string(m.ID)); response != nil {
			response <- m
		}
	case m.ID != nil:
		if err := a.call(ctx, m); err != nil {
			a.wire.refuse(m.ID, err)
		}
	case m.Method == acp.AgentMethodSessionCancel:
		var p params
		if json.Unmarshal(m.Params, &p) == nil && a.sessions[p.SessionID] != nil {
			a.sessions[p.SessionID].cancel()
		}
	}
}

// call answers a request, now or later, unless it returns an error.
func (a *agent) call(ctx context.Context, m message) error {
	var p params
	if m.Params != nil {
		if err := json.Unmarshal(m.Params, &p); err != nil {
			return rpcError(codeInvalidParams, "bad parameters for %s: %v", m.Method, err)
		}
	}
	inSession := func(do func(*session) error) error {
		s := a.sessions[p.SessionID]
		if s == nil {
			return rpcError(codeNotFound, "session %q is not open", p.SessionID)
		}
		return do(s)
	}
	switch m.Method {
	case acp.AgentMethodInitialize:
		a.wire.reply(m.ID, a.describe())
		return nil
	case acp.AgentMethodSessionNew:
		return a.open(m, p)
	case acp.AgentMethodSessionLoad:
		if a.opts.StateDir != "" {
			return a.open(m, p)
		}
	case acp.AgentMethodSessionList:
		if a.opts.StateDir != "" {
			return a.list(m, p)
		}
	case acp.AgentMethodSessionDelete:
		if a.opts.StateDir != "" && !a.opts.Basic {
			return a.forget(m, p)
		}
	case acp.AgentMethodSessionResume:
		if a.opts.Resume {
			return a.open(m, p)
		}
	case acp.AgentMethodSessionPrompt:
		return inSession(func(s *session) error { return s.prompt(ctx, m.ID, p.Prompt) })
	case "session/set_model":
		return inSession(func(s *session) error {
			_, err := s.pick(pickModel, p.ModelID)
			if err == nil {
				a.wire.reply(m.ID, struct{}{})
			}
			return err
		})
	case acp.AgentMethodSessionSetConfigOption:
		if a.opts.Basic {
			break
		}
		return inSession(func(s *session) error {
			now, err := s.pick(p.ConfigID, p.Value)
			if err == nil {
				a.wire.reply(m.ID, acp.SetSessionConfigOptionResponse{ConfigOptions: now.options()})
			}
			return err
		})
	case acp.AgentMethodSessionSetMode:
		return inSession(func(s *session) error {
			now, err := s.pick(pickMode, p.ModeID)
			if err == nil {
				if !a.opts.Basic {
					s.notify(acp.SessionUpdate{ConfigOptionUpdate: &acp.SessionConfigOptionUpdate{ConfigOptions: now.options()}})
				}
				a.wire.reply(m.ID, acp.SetSessionModeResponse{})
			}
			return err
		})
	case acp.AgentMethodSessionClose:
		return inSession(func(s *session) error {
			delete(a.sessions, s.id)
			s.cancel()
			a.work.Go(func() {
				for _, t := range s.turns {
					<-t.finished
				}
				a.wire.reply(m.ID, acp.CloseSessionResponse{})
			})
			return nil
		})
	}
	return acp.NewMethodNotFound(m.Method)
}

func (a *agent) describe() acp.InitializeResponse {
	can := acp.AgentCapabilities{
		LoadSession:         a.opts.StateDir != "",
		McpCapabilities:     acp.McpCapabilities{Http: true},
		PromptCapabilities:  acp.PromptCapabilities{Image: !a.opts.Basic, EmbeddedContext: !a.opts.Basic},
		SessionCapabilities: acp.SessionCapabilities{Close: &acp.SessionCloseCapabilities{}},
	}
	if can.LoadSession {
		can.SessionCapabilities.List = &acp.SessionListCapabilities{}
	}
	if can.LoadSession && !a.opts.Basic {
		can.SessionCapabilities.Delete = &acp.SessionDeleteCapabilities{}
	}
	if a.opts.Resume {
		can.SessionCapabilities.Resume = &acp.SessionResumeCapabilities{}
	}
	return acp.InitializeResponse{
		ProtocolVersion:   acp.ProtocolVersionNumber,
		AgentInfo:         &acp.Implementation{Name: "mock", Title: new("Mock agent"), Version: a.opts.Version},
		AgentCapabilities: can,
		AuthMethods:       []acp.AuthMethod{},
	}
}

// open serves session/new, session/load and session/resume.
func (a *agent) open(m message, p params) error {
	if a.opts.SignedOut {
		return acp.NewAuthRequired(nil)
	}
	if !filepath.IsAbs(p.Cwd) {
		return rpcError(codeInvalidParams, "cwd must be an absolute path, not %q", p.Cwd)
	}
	s := &session{agent: a, id: p.SessionID, cwd: p.Cwd, picks: defaultPicks()}
	var history []json.RawMessage
	switch {
	case m.Method == acp.AgentMethodSessionNew:
		// Random, because many processes share one state folder.
		s.id = "mock-" + strings.ToLower(rand.Text())
	case a.sessions[s.id] != nil:
		return rpcError(codeInvalidParams, "session %q is already open: close it first", s.id)
	default:
		var err error
		if history, err = s.recall(); err != nil {
			return err
		}
	}
	if a.opts.AllowAll {
		s.picks[pickAllowAll] = "on"
	}
	a.sessions[s.id] = s

	replay := func() {
		for _, update := range history {
			s.notify(update)
		}
	}
	s.notify(commandsUpdate())
	options, modes := s.picks.options(), s.picks.modes()
	switch {
	case m.Method == acp.AgentMethodSessionNew && a.opts.Basic:
		a.wire.reply(m.ID, s.picks.older(s.id))
	case m.Method == acp.AgentMethodSessionNew:
		a.wire.reply(m.ID, acp.NewSessionResponse{SessionId: acp.SessionId(s.id), ConfigOptions: options, Modes: modes})
	case m.Method == acp.AgentMethodSessionResume:
		a.wire.reply(m.ID, acp.ResumeSessionResponse{ConfigOptions: options, Modes: modes})
	case a.opts.ReplayLate:
		a.wire.reply(m.ID, acp.LoadSessionResponse{ConfigOptions: options, Modes: modes})
		replay()
	default:
		replay()
		a.wire.reply(m.ID, acp.LoadSessionResponse{ConfigOptions: options, Modes: modes})
	}
	return nil
}
