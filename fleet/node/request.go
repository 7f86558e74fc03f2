package node

import (
	"context"
	"net"
	"path/filepath"
	"strings"
	"time"

	"github.com/agentfleet/agentfleet/acpclient"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/node/gitremote"
	"github.com/agentfleet/agentfleet/fleet/node/keeper"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

// handle serves one stream from the Host.
func (n *Node) handle(ctx context.Context, stream net.Conn) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { stream.Close() })
	in := wire.NewReader(stream)
	request, err := in.Receive()
	if err != nil {
		return
	}
	var reply wire.Message
	switch {
	case request.Attach != nil:
		if reply.Ended, err = n.attach(ctx, *request.Attach, stream, in); reply.Ended == nil && err == nil {
			return // the stream may end inside a frame, so nothing can follow
		}
	case request.CheckPath != nil:
		reply.Folder, err = n.describeFolder(ctx, request.CheckPath.Path)
	case request.Browse != nil:
		reply.Folders, err = n.browse(ctx, request.Browse.Path)
	case request.Upload != nil:
		n.upload(ctx, *request.Upload, in)
		return
	case request.CheckStart != nil:
		reply.Startable, err = n.checkStart(*request.CheckStart)
	case request.CheckAgent != nil:
		reply.Agent, err = n.checkAgent(ctx, *request.CheckAgent)
	case request.AgentSessions != nil:
		reply.AgentSessionList, err = n.agentSessions(ctx, *request.AgentSessions)
	case request.Files != nil:
		if reply.FileReply, err = n.serveFiles(ctx, *request.Files, stream, in); reply.FileReply == nil && err == nil {
			return
		}
	case request.Review != nil:
		if reply.ReviewReply, err = n.serveReview(ctx, *request.Review, stream); reply.ReviewReply == nil && err == nil {
			return
		}
	case request.Worktree != nil:
		reply.WorktreeReply, err = n.serveWorktree(ctx, *request.Worktree)
	case request.Terminal != nil:
		if reply.Terminals, err = n.serveTerminal(ctx, *request.Terminal, stream, in); reply.Terminals == nil && err == nil {
			return
		}
	case request.Release != nil:
		err = n.release(ctx, *request.Release)
	case request.Inventory != nil:
		reply.Inventory = new(wire.Inventory)
		for _, r := range n.allRuns() {
			reply.Inventory.Sessions = append(reply.Inventory.Sessions, r.Held)
		}
	case request.Clock != nil:
		reply.Clock = new(time.Now())
	case request.Rename != "":
		n.remember(func(e *Enrollment) { e.Name = request.Rename })
	default:
		err = fleet.Errorf(fleet.ErrUnsupported, "this version of fleet-node does not know the request; update it")
	}
	if err != nil {
		reply = wire.Failure(err)
	}
	_ = wire.Send(stream, reply) // the Host asks again, or reports that there was no answer
}

func (n *Node) describeFolder(ctx context.Context, path string) (*wire.Folder, error) {
	path = unquotePath(path)
	resolved, err := n.resolveFolder(path)
	if err != nil {
		return nil, err
	}
	return &wire.Folder{Path: path, Repository: gitremote.Of(ctx, resolved)}, nil
}

func (n *Node) checkStart(check wire.CheckStart) (*wire.Startable, error) {
	dir, err := n.sessionDir(check.SessionID)
	if err != nil {
		return nil, err
	}
	agent, folder, err := n.prepare(check.Start)
	if err == nil {
		err = n.refuseResumed(check.SessionID)
	}
	if err != nil {
		return nil, err
	}
	mark, err := dir.Mark()
	if err != nil {
		return nil, err
	}
	missed := keeper.Missed(acpclient.Config{Profile: agent, Dir: folder, Env: n.cfg.Env}, check.Start)
	n.mu.Lock()
	defer n.mu.Unlock()
	return &wire.Startable{Agent: agent.Name, Epoch: wire.EpochOf(mark), History: missed, SetupDue: n.setupDue(check.Start)}, n.checkRoom()
}

// prepare finds the agent and the real folder for a session, if the Node's owner allows it.
func (n *Node) prepare(start wire.Start) (agent acpclient.Profile, resolved string, err error) {
	agentName, path := start.Agent, start.Path
	if path == n.cfg.ChatsDir {
		n.chatsPath() // a scratch folder may have been cleared away
	}
	if resolved, err = n.resolveFolder(path); err != nil {
		return agent, "", err
	}
	start.Path = resolved // what is checked last is what the agent gets
	if err := n.permit(start); err != nil {
		return agent, "", err
	}
	if err := n.permitSetup(start); err != nil {
		return agent, "", err
	}
	var names []string
	var missing error
	for _, agent := range n.cfg.Agents {
		names = append(names, agent.Name)
		if agentName != "" && !strings.EqualFold(agent.Name, agentName) {
			continue
		}
		if err := agent.Find(); err == nil {
			if !start.Follow {
				err = n.refuseInTerminal(agent, start.AgentSessionID)
			}
			if r, ok := n.worktreeAt(resolved); ok {
				agent.Asking.Untrusted.CopyOf = r.Source
			}
			return agent, resolved, err
		} else if missing == nil {
			missing = err
		}
	}
	if missing != nil {
		return agent, "", fleet.Errorf(fleet.ErrAgentMissing, "%v", missing)
	}
	return agent, "", fleet.NoSuchAgent(agentName, names)
}

func (n *Node) agents() []fleet.Agent {
	agents := make([]fleet.Agent, len(n.cfg.Agents))
	for i, profile := range n.cfg.Agents {
		agents[i] = describeAgent(profile)
	}
	return agents
}

func describeAgent(profile acpclient.Profile) fleet.Agent {
	_, noCLI := profile.CLI("")
	agent := fleet.Agent{Name: profile.Name, Available: true, CLI: noCLI == nil}
	if err := profile.Find(); err != nil {
		agent.Available, agent.Problem = false, err.Error()
		if len(profile.Command) > 0 && filepath.Base(profile.Command[0]) == profile.Command[0] {
			agent.Install = profile.InstallCommand
		}
	}
	return agent
}
