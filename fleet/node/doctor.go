package node

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agentfleet/agentfleet/acpclient"
	"github.com/agentfleet/agentfleet/acpclient/proc"
	"github.com/agentfleet/agentfleet/enroll/private"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

const (
	// scratchFolder is always the same, since agents keep a list of every folder that they have seen.
	// It is not under /tmp, where they would find other users' settings and plugins on their way up.
	scratchFolder = "check"
	// markersFolder has an empty file, named after its process marker, for each check that the Node has under way.
	markersFolder = "checking"
)

// Doctor checks the agents that a Node of this configuration would offer, as [acpclient.Check] does, and returns them in
// their order. It needs no Host and takes no lock, so it works beside a running Node. each, which may be nil, is
// given them in that order as they are done.
func Doctor(ctx context.Context, cfg Config, req fleet.DoctorRequest, each func(fleet.Agent)) ([]fleet.Agent, error) {
	cfg, err := cfg.complete()
	if err != nil {
		return nil, err
	}
	profiles, timeout, err := cfg.toCheck(req)
	if err != nil {
		return nil, err
	}
	if !exists(cfg.DataDir) {
		if err := private.Dir(cfg.DataDir); err != nil {
			return nil, err
		}
	}
	var checks sync.WaitGroup
	defer checks.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	agents, errs, done := make([]fleet.Agent, len(profiles)), make([]error, len(profiles)), make([]chan struct{}, len(profiles))
	next := make(chan int, len(profiles))
	for i := range profiles {
		done[i] = make(chan struct{})
		next <- i
	}
	close(next)
	for range wire.MaxChecks {
		checks.Go(func() {
			for i := range next {
				agents[i], errs[i] = cfg.check(ctx, profiles[i], "", timeout)
				close(done[i])
			}
		})
	}
	for i := range profiles {
		if <-done[i]; errs[i] != nil {
			return nil, errs[i]
		}
		if each != nil {
			each(agents[i])
		}
	}
	return agents, nil
}

func (c Config) toCheck(req fleet.DoctorRequest) ([]acpclient.Profile, time.Duration, error) {
	timeout, err := req.Timeout()
	if err != nil || req.Agent == "" {
		return c.Agents, timeout, err
	}
	var names []string
	for i, p := range c.Agents {
		if names = append(names, p.Name); strings.EqualFold(p.Name, strings.TrimSpace(req.Agent)) {
			return slices.Clip(c.Agents[i : i+1]), timeout, nil
		}
	}
	return nil, 0, fleet.NoSuchAgent(req.Agent, names)
}

func (c Config) scratch() (string, error) {
	// The data folder is what keeps it private. If root made it, the Node's own user must still get in.
	scratch := filepath.Join(c.DataDir, scratchFolder)
	if err := os.MkdirAll(scratch, 0o755); err != nil {
		return "", fmt.Errorf("cannot make a folder to start the agents in: %w", err)
	}
	return scratch, nil
}

func (c Config) check(ctx context.Context, profile acpclient.Profile, marker string, timeout time.Duration) (fleet.Agent, error) {
	scratch, err := c.scratch()
	if err != nil {
		return fleet.Agent{}, err
	}
	check, err := acpclient.Check(ctx, acpclient.Config{Profile: profile, Dir: scratch, Env: c.Env, Marker: marker, StartTimeout: timeout, Logger: c.Logger})
	agent := describeAgent(profile)
	agent.Check = &check
	return agent, err
}

// checkAgent answers the Host's request for the check of one agent.
func (n *Node) checkAgent(ctx context.Context, req fleet.DoctorRequest) (*fleet.Agent, error) {
	profiles, timeout, err := n.cfg.toCheck(req)
	if err != nil {
		return nil, err
	}
	var agent fleet.Agent
	err = n.errand(ctx, func(marker string) (err error) {
		agent, err = n.cfg.check(ctx, profiles[0], marker, timeout)
		return err
	})
	return &agent, err
}

// errand waits for a turn to run an agent outside any session. run gives it the marker, by which the next Node finds it if this one is killed.
func (n *Node) errand(ctx context.Context, run func(marker string) error) error {
	turn := n.await(ctx, func() bool {
		if n.checking < wire.MaxChecks {
			n.checking++
			return true
		}
		return false
	})
	if !turn {
		return context.Canceled
	}
	defer n.update(func() { n.checking-- })

	marker := fleet.NewID()
	file := filepath.Join(n.cfg.DataDir, markersFolder, marker)
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, nil, 0o600)); err != nil {
		return fmt.Errorf("cannot write to the data folder: %w", err)
	}
	defer os.Remove(file)
	return run(marker)
}

// sweepChecks ends the agents that an earlier Node was checking when it was killed.
func (n *Node) sweepChecks() {
	dir := filepath.Join(n.cfg.DataDir, markersFolder)
	files, err := os.ReadDir(dir)
	for _, file := range files {
		err = errors.Join(err, proc.Sweep(file.Name()), os.Remove(filepath.Join(dir, file.Name())))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		n.log.Warn("cannot clear up after an interrupted check of the agents", "err", err)
	}
}
