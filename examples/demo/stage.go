package main

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/agentfleet/agentfleet/acpclient"
	"github.com/agentfleet/agentfleet/acpclient/mockagent"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/host"
	"github.com/agentfleet/agentfleet/fleet/node"
	"github.com/agentfleet/agentfleet/transport"
)

// How long the demo waits for the fleet to do any one thing.
const cueTimeout = time.Minute

// stage is the demo's Nodes, workspaces and sessions.
type stage struct {
	host          *host.Host
	root, address string
	tempo         tempo
	log           *slog.Logger

	parts      []*part
	nodes      map[string]*node.Node
	nodeIDs    map[string]string
	workspaces map[string]string
	running    sync.WaitGroup
}

// set brings the fleet to where the visitor finds it.
func (s *stage) set(ctx context.Context) error {
	s.parts, s.nodes, s.nodeIDs = cast(), map[string]*node.Node{}, map[string]string{}
	s.workspaces = map[string]string{chats: fleet.ChatsID}
	stories := map[string]string{}
	for _, p := range s.parts {
		if err := p.learn(stories); err != nil {
			return err
		}
	}
	agent := acpclient.MockInMemory(mockagent.Options{StateDir: s.memories(), Pace: s.tempo.word, Stories: stories})
	missing := acpclient.Copilot(filepath.Join(s.root, "bin", "copilot")) // never the real one
	plugged, unplug := context.WithCancel(ctx)
	defer unplug()
	for _, cfg := range []node.Config{
		{Name: "laptop", MaxSessions: 8, Agents: []acpclient.Profile{agent}},
		{Name: "build-server", MaxSessions: 16, Agents: []acpclient.Profile{agent}, Limits: fleet.NodeLimits{NoYOLO: true}},
		{Name: "sandbox", MaxSessions: 4, Agents: []acpclient.Profile{agent, missing}},
		{Name: offlineNode, MaxSessions: 2, Agents: []acpclient.Profile{agent}, Link: cable(plugged)},
	} {
		if err := s.addNode(ctx, cfg); err != nil {
			return fmt.Errorf("start the Node %s: %w", cfg.Name, err)
		}
	}
	for _, rule := range []fleet.RuleRequest{
		{Effect: fleet.EffectAllow, Command: "go test *"},
		{Effect: fleet.EffectAsk, Command: "make migrate *"},
		{Effect: fleet.EffectDeny, Path: "**/.env"},
	} {
		if _, err := s.host.CreateRule(ctx, rule); err != nil {
			return fmt.Errorf("make the rule %q: %w", rule, err)
		}
	}
	for _, p := range s.parts {
		if err := s.enter(ctx, p); err != nil {
			return fmt.Errorf("start the session %q: %w", p.name, err)
		}
	}
	unplug()
	return s.awaitNode(ctx, offlineNode, false)
}

// cable is a link that is cut for good when plugged ends. Closing the Node instead would stop its session.
func cable(plugged context.Context) transport.Config {
	return transport.Config{NetDial: func(_ context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(plugged, network, address)
		if err == nil {
			context.AfterFunc(plugged, func() { conn.Close() })
		}
		return conn, err
	}}
}

// memories is where the agents keep the conversations that they can resume.
func (s *stage) memories() string { return filepath.Join(s.root, "agents") }

func (s *stage) addNode(ctx context.Context, cfg node.Config) error {
	grant, err := s.host.CreateGrant(ctx, fleet.GrantRequest{Local: true})
	if err != nil {
		return err
	}
	home := filepath.Join(s.root, cfg.Name)
	if err := os.Mkdir(home, 0o700); err != nil {
		return err
	}
	cfg.DataDir, cfg.ChatsDir, cfg.Limits.Folders = filepath.Join(s.root, "nodes", cfg.Name), filepath.Join(home, "chats"), []string{home}
	cfg.WorktreesDir = filepath.Join(home, "worktrees")
	cfg.HostURL, cfg.HostID, cfg.HostFingerprint, cfg.Grant, cfg.Logger = s.address, s.host.ID(), s.host.Fingerprint(), grant.Grant, s.log
	n, err := node.Open(ctx, cfg)
	if err != nil {
		return err
	}
	s.nodes[cfg.Name] = n
	s.running.Go(func() { _ = n.Run(context.WithoutCancel(ctx)) }) // Online reports why it gave up
	if s.nodeIDs[cfg.Name], err = n.Online(ctx); err != nil {
		return err
	}
	return s.awaitNode(ctx, cfg.Name, true)
}

func (s *stage) awaitNode(ctx context.Context, name string, online bool) error {
	return s.await(ctx, func() (bool, error) {
		n, err := s.host.Node(ctx, s.nodeIDs[name])
		return n.Online == online, err
	})
}

// await calls done after each change to the fleet, until it says so or fails.
func (s *stage) await(ctx context.Context, done func() (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, cueTimeout)
	defer cancel()
	changes := s.host.Watch()
	defer changes.Close()
	for {
		if ok, err := done(); ok || err != nil {
			return err
		}
		if _, err := changes.Next(ctx); err != nil {
			return err
		}
	}
}

// placement returns the id of a part's placement, and makes it and its workspace the first time.
func (s *stage) placement(ctx context.Context, p *part) (string, error) {
	if s.workspaces[p.workspace] == "" {
		w, err := s.host.CreateWorkspace(ctx, fleet.NameRequest{Name: p.workspace})
		if err != nil {
			return "", err
		}
		s.workspaces[p.workspace] = w.ID
	}
	where := fleet.PlacementFilter{WorkspaceID: s.workspaces[p.workspace], NodeID: s.nodeIDs[p.node]}
	found, err := s.host.Placements(ctx, where, fleet.PageRequest{})
	if err != nil {
		return "", err
	}
	if len(found.Items) > 0 {
		return found.Items[0].ID, nil
	}
	dir := filepath.Join(s.root, p.node, p.workspace)
	if err := checkOut(ctx, p.workspace, dir); err != nil {
		return "", err
	}
	made, err := s.host.CreatePlacement(ctx, fleet.PlacementRequest{WorkspaceID: where.WorkspaceID, NodeID: where.NodeID, LocalPath: dir})
	return made.ID, err
}

func (s *stage) close() {
	for _, n := range s.nodes {
		_ = n.Close() // its folder is about to go
	}
	s.running.Wait()
}
