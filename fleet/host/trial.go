package host

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/policy"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

// One trial reads at most this many approvals and bytes, and begins none after this long.
const (
	trialApprovals = 2000
	trialBytes     = 8 << 20
	trialTime      = time.Second

	maxTrialText = 1 << 10
)

// TryRules returns past approvals, newest first, each with what the rules would now make of it.
// It changes nothing and asks no decider. Those of YOLO sessions are left out.
func (h *Host) TryRules(ctx context.Context, paging fleet.PageRequest, req fleet.TrialRequest) (fleet.Page[fleet.Trial], error) {
	page := fleet.Page[fleet.Trial]{Items: []fleet.Trial{}}
	before, err := paging.Position()
	if err != nil {
		return page, err
	}
	rules, err := h.catalog.drafted(req.Rule, req.Replaces)
	if err != nil {
		return page, err
	}
	// The draft has a bearing on what it would catch, if it asked.
	bearing, found := rules.Rule(fleet.DraftRuleID)
	if req.Matching && !found {
		return page, fleet.Errorf(fleet.ErrInvalid, "matching needs a draft; give a rule, or leave it out")
	}
	bearing.Effect = fleet.EffectAsk
	catcher := policy.New(bearing)

	read, bytes, end := 0, 0, time.Now().Add(trialTime)
	for past, err := range h.store.PastApprovals(ctx, before) {
		if err != nil {
			return page, err
		}
		if len(page.Items) == paging.Size() || read == trialApprovals || bytes >= trialBytes || read > 0 && time.Now().After(end) {
			page.Next = strconv.FormatInt(before, 10)
			break
		}
		read, bytes, before = read+1, bytes+past.Size, past.Position
		if past.Session.YOLO {
			continue
		}
		if req.Matching {
			if caught, _ := h.catalog.judge(catcher, past.Approval, past.Session, fleet.Opinion{}); len(caught.Rules) == 0 {
				continue
			}
		}
		ruling, _ := h.catalog.judge(rules, past.Approval, past.Session, fleet.Opinion{})
		page.Items = append(page.Items, fleet.Trial{Approval: brief(past.Approval), SessionName: cmp.Or(past.Session.Name, past.Session.Title), Ruling: *ruling})
	}
	return page, nil
}

// brief keeps enough of an approval to recognise it by.
func brief(a fleet.Approval) fleet.Approval {
	paths := a.Paths
	if a.Paths = nil; len(paths) > 0 {
		a.Paths = []string{wire.Prefix(paths[0], maxTrialText)}
	}
	a.Truncated = a.Truncated || len(a.Command) > maxTrialText || len(paths) > 1
	a.Title, a.Command = wire.Prefix(a.Title, maxTrialText), wire.Prefix(a.Command, maxTrialText)
	a.Input, a.Diffs, a.Resolved, a.Always = nil, nil, nil, nil
	return a
}

// CheckRules returns what the rules would make of a command or a path that is made up.
func (h *Host) CheckRules(_ context.Context, req fleet.CheckRequest) (fleet.Ruling, error) {
	rules, err := h.catalog.drafted(req.Rule, req.Replaces)
	if err != nil {
		return fleet.Ruling{}, err
	}
	draft, _ := rules.Rule(fleet.DraftRuleID)
	a := fleet.Approval{Command: strings.TrimSpace(req.Command), Kind: req.Kind}
	switch path := strings.TrimSpace(req.Path); {
	case a.Command != "" && path != "":
		return fleet.Ruling{}, fleet.Errorf(fleet.ErrInvalid, "give a command or a path to check, but not both")
	case a.Command != "":
		a.Kind = cmp.Or(a.Kind, "execute")
	case path != "":
		a.Kind, a.Paths = cmp.Or(a.Kind, "edit"), []string{path}
	case a.Kind == "":
		return fleet.Ruling{}, fleet.Errorf(fleet.ErrInvalid, "give a command, a path or a kind to check")
	}
	s := fleet.Session{WorkspaceID: cmp.Or(req.WorkspaceID, draft.WorkspaceID), NodeID: cmp.Or(req.NodeID, draft.NodeID)}
	machine, err := h.catalog.imagine(&s)
	if err != nil {
		return fleet.Ruling{}, err
	}
	a.Resolved = policy.Locate(a, machine)
	ruling, _ := h.catalog.judge(rules, a, s, fleet.Opinion{})
	return *ruling, nil
}

// imagine puts a made-up session in its workspace's first placement, if it has one, and returns what the Host knows of that machine.
func (c *catalog) imagine(s *fleet.Session) (policy.Machine, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	machine := policy.Machine{Folder: "/(session)", Home: "/(home)"}
	var first *fleet.Placement
	for _, p := range c.placements {
		if p.WorkspaceID == s.WorkspaceID && p.NodeID == cmp.Or(s.NodeID, p.NodeID) && (first == nil || p.Order < first.Order) {
			first = &p
		}
	}
	if first != nil {
		machine.Folder, s.NodeID = first.LocalPath, first.NodeID
	}
	if n := c.nodes[s.NodeID]; n != nil {
		machine.OS = n.OS
	}
	return machine, c.checkScope(s.WorkspaceID, s.NodeID)
}

// drafted returns the rules as they would be with a draft, and without a saved one. Either may be absent.
func (c *catalog) drafted(draft *fleet.RuleRequest, replaces string) (policy.Set, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, err := c.rule(replaces); err != nil && replaces != "" {
		return policy.Set{}, err
	}
	rules := c.rules.Without(replaces)
	if draft == nil {
		return rules, nil
	}
	clean, err := c.cleanRule(*draft)
	if err != nil {
		return policy.Set{}, err
	}
	return rules.With(fleet.Rule{ID: fleet.DraftRuleID, RuleRequest: clean}), nil
}
