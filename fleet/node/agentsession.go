package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/agentfleet/agentfleet/acpclient"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

// An agent that lists one project at a time is asked about this many placements.
const maxProjects = 100

// agentSessions answers a request about the sessions that the Node's agents keep.
func (n *Node) agentSessions(ctx context.Context, req wire.AgentSessions) (*fleet.AgentSessionList, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, wire.AgentSessionWait, fmt.Errorf("it did not answer within %v; try again", wire.AgentSessionWait))
	defer cancel()
	if req.ID == "" {
		return n.listAgentSessions(ctx, req)
	}
	agent, dir, err := n.prepare(wire.Start{Agent: req.Agent, Path: req.Path})
	if err != nil {
		return nil, err
	}
	list := &fleet.AgentSessionList{}
	return list, n.withAgent(ctx, agent, dir, func(c *acpclient.Connection) error {
		found, err := c.Find(ctx, req.ID)
		switch {
		case err == nil && !found.In(dir):
			return fleet.Errorf(fleet.ErrInvalid, "that agent session does not belong to the folder %q; use a placement of its own folder", req.Path)
		case req.Delete && (err == nil || errors.Is(err, acpclient.ErrNoSession) || errors.Is(err, acpclient.ErrUnsupported)):
			if err := n.refuseInTerminal(agent, req.ID); err != nil {
				return err
			}
			return c.Delete(ctx, req.ID)
		case err == nil:
			list.Items = append(list.Items, describeListed(agent, found, n.inTerminal(agent)))
		}
		return err
	})
}

func (n *Node) listAgentSessions(ctx context.Context, req wire.AgentSessions) (*fleet.AgentSessionList, error) {
	agents, _, err := n.cfg.toCheck(fleet.DoctorRequest{Agent: req.Agent})
	if err != nil {
		return nil, err
	}
	scratch, err := n.cfg.scratch()
	if err != nil {
		return nil, err
	}
	placed := map[string]string{} // placements by their real folder
	for _, id := range slices.Sorted(maps.Keys(req.Placements)) {
		if dir, err := n.resolveFolder(req.Placements[id]); err == nil {
			placed[dir] = cmp.Or(placed[dir], id)
		}
	}
	projects := slices.Sorted(maps.Keys(placed))

	listed, errs := make([][]acpclient.Listed, len(agents)), make([]error, len(agents))
	var asking sync.WaitGroup
	for i, agent := range agents {
		if req.Agent != "" || agent.Find() == nil { // one that is not installed has no sessions to miss
			asking.Go(func() {
				errs[i] = n.withAgent(ctx, agent, scratch, func(c *acpclient.Connection) (err error) {
					listed[i], err = c.Sessions(ctx, projects[:min(len(projects), maxProjects)]...)
					return err
				})
			})
		}
	}
	asking.Wait()

	list, left := &fleet.AgentSessionList{}, map[string]int{}
	type folder struct{ real, objection string }
	folders := map[string]folder{}
	for i, agent := range agents {
		if errs[i] != nil {
			list.Unlisted = append(list.Unlisted, fleet.Unlisted{Agent: agent.Name, Problem: errs[i].Error()})
		}
		inTerminal := n.inTerminal(agent)
		for _, l := range listed[i] {
			f, known := folders[l.Dir]
			if !known {
				f.real, f.objection = n.folderOfListed(l.Dir)
				folders[l.Dir] = f
			}
			if f.objection != "" { // of a folder where no session may work, the Host learns only a count
				left[f.objection]++
			} else if len(l.ID) <= fleet.MaxAgentSessionID && len(l.Dir) <= fleet.MaxPathBytes {
				item := describeListed(agent, l, inTerminal)
				item.PlacementID = placed[f.real]
				list.Items = append(list.Items, item)
			}
		}
	}
	slices.SortStableFunc(list.Items, func(a, b fleet.AgentSession) int { return b.ActiveAt.Compare(a.ActiveAt) })
	if over := len(list.Items) - fleet.MaxAgentSessions; over > 0 {
		list.Items, left[fmt.Sprint("older than the newest ", fleet.MaxAgentSessions)] = list.Items[:fleet.MaxAgentSessions], over
	}
	for _, reason := range slices.Sorted(maps.Keys(left)) {
		list.LeftOut = append(list.LeftOut, fleet.LeftOut{Count: left[reason], Reason: reason})
	}
	return list, nil
}

// folderOfListed returns the real folder of an agent session, or else a [fleet.LeftOut.Reason], which names no folder.
func (n *Node) folderOfListed(path string) (resolved, objection string) {
	if resolved, err := n.resolveFolder(path); err == nil {
		return resolved, ""
	}
	switch _, err := n.findFolder(path); {
	case err == nil:
		return "", "begun in a folder that overlaps Fleet's own data, as the home folder usually does"
	case fleet.CodeOf(err) == fleet.ErrForbidden:
		return "", "begun outside the folders that the Node's owner allows"
	}
	return "", "whose folder is gone or cannot be used"
}

func describeListed(agent acpclient.Profile, l acpclient.Listed, inTerminal func(string) bool) fleet.AgentSession {
	item := fleet.AgentSession{ID: l.ID, Agent: agent.Name, Title: l.Title, LocalPath: l.Dir, ActiveAt: l.UpdatedAt}
	if inTerminal != nil {
		item.InTerminal = new(inTerminal(l.ID))
		item.CanFollow = *item.InTerminal && agent.CanFollow()
	}
	return item
}

// withAgent runs an agent that has no session, for as long as use does.
func (n *Node) withAgent(ctx context.Context, agent acpclient.Profile, dir string, use func(*acpclient.Connection) error) error {
	err := n.errand(ctx, func(marker string) error {
		c, err := acpclient.Connect(ctx, acpclient.Config{Profile: agent, Dir: dir, Env: n.cfg.Env, Marker: marker, Logger: n.log})
		if err != nil {
			return err
		}
		return cmp.Or(use(c), c.Close())
	})
	switch {
	case err == nil || fleet.CodeOf(err) != fleet.ErrInternal:
		return err
	case errors.Is(err, acpclient.ErrNoSession):
		return fleet.Errorf(fleet.ErrInvalid, "%v; choose one from the Node's list", err)
	}
	return fleet.Errorf(fleet.ErrConflict, "%v", cmp.Or(context.Cause(ctx), err))
}

func (n *Node) inTerminal(agent acpclient.Profile) func(id string) bool {
	return acpclient.InTerminal(acpclient.Config{Profile: agent, Env: n.cfg.Env})
}

// refuseInTerminal keeps two programs from writing to one agent session, where that can be told.
func (n *Node) refuseInTerminal(agent acpclient.Profile, id string) error {
	if id == "" {
		return nil
	}
	if open := n.inTerminal(agent); open != nil && open(id) {
		return fleet.Errorf(fleet.ErrConflict, "%s has this session open in a terminal; leave it there first", agent.Name)
	}
	return nil
}
