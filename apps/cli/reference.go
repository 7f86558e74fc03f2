package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/agentfleet/agentfleet/apps/cli/internal/term"
	"github.com/agentfleet/agentfleet/fleet"
)

// An ambiguous reference lists at most this many of the things that it could mean.
const maxCandidates = 20

// candidate is what a reference is matched against.
type candidate struct{ id, name, detail string }

// matching returns the items that a reference could mean: the one with that id,
// or else those with that name, or else those whose id starts with it.
func matching[T any](ref string, items []T, describe func(T) candidate) []T {
	ref = strings.TrimSpace(ref)
	for _, matches := range []func(candidate) bool{
		func(c candidate) bool { return c.id == ref },
		func(c candidate) bool { return strings.EqualFold(c.name, ref) },
		func(c candidate) bool { return strings.HasPrefix(c.id, strings.ToLower(ref)) },
	} {
		if found := filter(items, func(item T) bool { return ref != "" && matches(describe(item)) }); len(found) > 0 {
			return found
		}
	}
	return nil
}

// pick returns the one item that a reference means. lister is the command that shows them all.
func pick[T any](noun, ref, lister string, items []T, describe func(T) candidate) (none T, _ error) {
	switch found := matching(ref, items, describe); len(found) {
	case 0:
		return none, fleet.Errorf(fleet.ErrNotFound, "no %s matches %q: see `%s`", noun, ref, lister)
	case 1:
		return found[0], nil
	default:
		return none, ambiguous(fmt.Sprintf("%q could mean %s, so name one by its id", ref, count(len(found), noun)), found, describe)
	}
}

func ambiguous[T any](problem string, items []T, describe func(T) candidate) error {
	lines := []string{problem + ":"}
	for _, item := range items[:min(len(items), maxCandidates)] {
		c := describe(item)
		lines = append(lines, "  "+term.Line(c.id+"  "+strings.TrimSpace(c.name+"  "+c.detail)))
	}
	if more := len(items) - maxCandidates; more > 0 {
		lines = append(lines, fmt.Sprintf("  and %d more", more))
	}
	return &failure{exitUsage, errAmbiguous, strings.Join(lines, "\n")}
}

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// prefer narrows items to those that pass, unless none does.
func prefer[T any](items []T, passes func(T) bool) []T {
	if better := filter(items, passes); len(better) > 0 {
		return better
	}
	return items
}

func (a *app) sessions(ctx context.Context, f fleet.SessionFilter) ([]fleet.Session, error) {
	return fleet.All(ctx, func(ctx context.Context, page fleet.PageRequest) (fleet.Page[fleet.Session], error) {
		return a.host.Sessions(ctx, f, page)
	})
}

// matchSessions returns the sessions that a reference could mean. Among those of one name, the live ones count, and of those any that continues the others.
func (a *app) matchSessions(ctx context.Context, ref string) ([]fleet.Session, error) {
	if ref = strings.TrimSpace(ref); ref == "" {
		return nil, nil
	}
	found, err := a.sessions(ctx, fleet.SessionFilter{Match: ref})
	found = matching(ref, found, describeSession)
	found = prefer(found, func(s fleet.Session) bool { return strings.EqualFold(s.Name, ref) && !s.State.Ended() })
	return prefer(found, func(s fleet.Session) bool { return strings.EqualFold(s.Name, ref) && s.CompactedTo == "" }), err
}

func (a *app) session(ctx context.Context, ref string) (fleet.Session, error) {
	found, err := a.matchSessions(ctx, ref)
	if err != nil {
		return fleet.Session{}, err
	}
	return pick("session", ref, a.hint("ls", "--all"), found, describeSession)
}

func describeSession(s fleet.Session) candidate {
	return candidate{s.ID, s.Name, fmt.Sprintf("%s  %s  %s", s.State, ago(s.ActiveAt), s.Title)}
}

// catalog is the Host's Nodes, workspaces and placements.
type catalog struct {
	app        *app
	nodes      []fleet.Node
	workspaces []fleet.Workspace
	placements []fleet.Placement
}

func (a *app) catalog(ctx context.Context) (_ *catalog, err error) {
	c := &catalog{app: a}
	if c.nodes, err = fleet.All(ctx, a.host.Nodes); err != nil {
		return nil, err
	}
	if c.workspaces, err = fleet.All(ctx, a.host.Workspaces); err != nil {
		return nil, err
	}
	c.placements, err = fleet.All(ctx, func(ctx context.Context, page fleet.PageRequest) (fleet.Page[fleet.Placement], error) {
		return a.host.Placements(ctx, fleet.PlacementFilter{}, page)
	})
	return c, err
}

func (c *catalog) node(ref string) (fleet.Node, error) {
	return pick("Node", ref, c.app.hint("nodes"), c.nodes, describeNode)
}

func describeNode(n fleet.Node) candidate { return candidate{n.ID, n.Name, presence(n).Text} }

func (c *catalog) workspace(ref string) (fleet.Workspace, error) {
	return pick("workspace", ref, c.app.hint("workspaces"), c.workspaces, describeWorkspace)
}

func describeWorkspace(w fleet.Workspace) candidate { return candidate{id: w.ID, name: w.Name} }

func (c *catalog) nodeName(id string) string { return nameOf(id, c.nodes, describeNode) }

func (c *catalog) workspaceName(id string) string { return nameOf(id, c.workspaces, describeWorkspace) }

func nameOf[T any](id string, items []T, describe func(T) candidate) (name string) {
	for _, item := range items {
		if c := describe(item); c.id == id {
			name = c.name
		}
	}
	return cmp.Or(name, "(gone)")
}

func (c *catalog) placementsOf(workspaceID string) []fleet.Placement {
	return filter(c.placements, func(p fleet.Placement) bool { return p.WorkspaceID == workspaceID })
}

func on(node fleet.Node, placements []fleet.Placement) []fleet.Placement {
	return filter(placements, func(p fleet.Placement) bool { return p.NodeID == node.ID })
}
