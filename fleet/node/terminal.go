package node

import (
	"context"
	"net"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentfleet/agentfleet/acpclient"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/node/terminal"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

var errNoTerminals = fleet.Errorf(fleet.ErrForbidden, "its owner allows no terminals (--no-terminals); choose another Node")

func (n *Node) openTerminals(ctx context.Context) {
	n.terminals = terminal.New(ctx, terminal.Config{
		Dir: filepath.Join(n.cfg.DataDir, "terminals"), UploadDir: n.cfg.DataDir + "-uploads",
		Env: n.cfg.Env, Tmux: n.cfg.Tmux, TmuxSocket: n.cfg.TmuxSocket, Logger: n.log,
		Permit: func(folder string) error {
			if n.cfg.Limits.NoTerminals {
				return errNoTerminals
			}
			return n.permitFolder(folder)
		},
	})
}

func (n *Node) closeTerminals() {
	if n.terminals != nil {
		n.terminals.Close()
	}
}

// serveTerminal returns no reply if the stream has had its last.
func (n *Node) serveTerminal(ctx context.Context, call wire.TerminalCall, stream net.Conn, in *wire.Reader) (_ *wire.TerminalReply, err error) {
	reply := new(wire.TerminalReply)
	goOn := func() error { return wire.Send(stream, wire.Message{Terminals: reply}) }
	switch {
	case call.Watch:
		n.reportTerminals(ctx, stream)
		return nil, nil
	case n.cfg.Limits.NoTerminals:
		err = errNoTerminals
	case call.Open != nil:
		reply.ID, err = n.openTerminal(ctx, call.ID, *call.Open)
	case call.View != nil:
		viewer, err := n.terminals.Attach(call.ID, *call.View)
		if err == nil {
			_ = goOn() // the viewer then fails at once
			viewer.Serve(ctx, wire.NewTerminalStream(in, stream))
		}
		return nil, err
	case call.Upload != nil:
		if err = goOn(); err == nil {
			reply.Upload = new(fleet.TerminalUpload)
			*reply.Upload, err = n.terminals.Upload(call.ID, *call.Upload, wire.NewBulkReader(in))
		}
	case call.Rename != nil:
		err = n.terminals.Rename(call.ID, *call.Rename)
	case call.Close:
		err = n.terminals.End(call.ID)
	case call.EndTmux:
		err = n.terminals.EndTmuxSession(ctx, call.ID)
	case call.ListTmux:
		sessions, problem := n.terminals.TmuxSessions(ctx)
		if reply.Tmux = (&fleet.TmuxSessionList{Items: sessions}); problem != nil {
			reply.Tmux.Problem = problem.Error()
		}
	default:
		err = fleet.Errorf(fleet.ErrUnsupported, "this version of fleet-node does not know the request; update it")
	}
	reply.Terminals, reply.Version, _ = n.terminals.List()
	return reply, err
}

// reportTerminals sends the list, and again after each change, for as long as the stream lasts.
func (n *Node) reportTerminals(ctx context.Context, stream net.Conn) {
	for {
		list, version, changed := n.terminals.List()
		if wire.Send(stream, wire.Message{Terminals: &wire.TerminalReply{Terminals: list, Version: version}}) != nil {
			return
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}

func (n *Node) openTerminal(ctx context.Context, id string, open wire.OpenTerminal) (_ string, err error) {
	spec := terminal.Spec{TerminalRequest: open.TerminalRequest, ID: id}
	if open.TmuxSession != "" {
		return n.terminals.Open(ctx, spec)
	}
	if open.Path == n.cfg.ChatsDir {
		n.chatsPath() // a scratch folder may have been cleared away
	}
	if spec.Folder, err = n.resolveFolder(open.Path); err != nil {
		return "", err
	}
	if open.Agent != "" {
		if spec.Agent, spec.Command, err = n.agentCLI(open); err != nil {
			return "", err
		}
		// A set-up command must not run what an agent has written.
		if err := n.setupFor(wire.Start{Path: spec.Folder}).Fresh.Spend(); err != nil {
			return "", err
		}
	}
	return n.terminals.Open(ctx, spec)
}

func (n *Node) agentCLI(open wire.OpenTerminal) (name string, command []string, err error) {
	i := slices.IndexFunc(n.cfg.Agents, func(p acpclient.Profile) bool { return strings.EqualFold(p.Name, open.Agent) })
	if i < 0 {
		var names []string
		for _, agent := range n.cfg.Agents {
			names = append(names, agent.Name)
		}
		return "", nil, fleet.NoSuchAgent(open.Agent, names)
	}
	agent := n.cfg.Agents[i]
	if command, err = agent.CLI(open.AgentSessionID); err != nil {
		return "", nil, fleet.Errorf(fleet.ErrAgentMissing, "%v", err)
	}
	if n.refuseResumed(open.SessionID) == nil { // or it is only a repeat
		err = n.refuseInTerminal(agent, open.AgentSessionID)
	}
	return agent.Name, command, err
}

// refuseResumed fails if one of the Node's own terminals has resumed a session. It knows that of every agent.
func (n *Node) refuseResumed(sessionID string) error {
	list, _, _ := n.terminals.List()
	if sessionID != "" && slices.ContainsFunc(list, func(t fleet.Terminal) bool { return t.SessionID == sessionID && !t.Ended }) {
		return fleet.Errorf(fleet.ErrConflict, "this session is open in a terminal; close that first")
	}
	return nil
}
