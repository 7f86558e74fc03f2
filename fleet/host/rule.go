package host

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/internal/paging"
	"github.com/agentfleet/agentfleet/fleet/policy"
	"github.com/agentfleet/agentfleet/store/hoststore"
)

// Rules lists the rules, oldest first.
func (h *Host) Rules(_ context.Context, page fleet.PageRequest) (fleet.Page[fleet.Rule], error) {
	key := func(r fleet.Rule) string { return paging.Key(r.CreatedAt.UnixNano(), r.ID) }
	return paging.Of(h.catalog.ruleSet().Rules(), page, key, func(r fleet.Rule) int { return len(r.Command) + len(r.Path) })
}

// Rule returns one rule.
func (h *Host) Rule(_ context.Context, id string) (fleet.Rule, error) {
	h.catalog.mu.Lock()
	defer h.catalog.mu.Unlock()
	return h.catalog.rule(id)
}

// CreateRule makes a rule, or returns the one that already says the same. It settles the waiting approvals that it decides.
//
// A rule outlives its workspace and its Node. It then matches nothing.
func (h *Host) CreateRule(ctx context.Context, req fleet.RuleRequest) (fleet.Rule, error) {
	made, err := h.addRules(h.act(ctx), req)
	if err != nil {
		return fleet.Rule{}, err
	}
	h.reconsider()
	return made[0], nil
}

// ReplaceRule changes what a rule says, and settles the waiting approvals that the rules then decide.
func (h *Host) ReplaceRule(ctx context.Context, id string, req fleet.RuleRequest) (r fleet.Rule, err error) {
	err = h.changeRule(id, func(c *catalog, was fleet.Rule) error {
		req, err := c.cleanRule(req)
		if err != nil {
			return err
		}
		if same, found := c.ruleSaying(req); found && same.ID != id {
			return fleet.Errorf(fleet.ErrConflict, "the rule %s already says that; delete this one instead", same.ID)
		}
		next := was
		next.RuleRequest, next.Rev = req, nextRev(was.Rev)
		audit := h.act(ctx).record(fleet.AuditSecurity, "rule.changed", id, "Changed the rule %.450q to %.450q.", c.ruleText(was.RuleRequest), c.ruleText(req))
		if err := h.change(audit, func(tx *hoststore.Tx) { tx.PutRule(next) }); err != nil {
			return err
		}
		r, c.rules = next, c.rules.With(next)
		h.hub.change(fleet.ResourceRule, id, next.Rev, next)
		return nil
	})
	return r, err
}

// DeleteRule deletes a rule. The approvals that it decided still name it.
func (h *Host) DeleteRule(ctx context.Context, id string) error {
	return h.changeRule(id, func(c *catalog, r fleet.Rule) error {
		audit := h.act(ctx).record(fleet.AuditSecurity, "rule.deleted", id, "Deleted the rule %q.", c.ruleText(r.RuleRequest))
		if err := h.change(audit, func(tx *hoststore.Tx) { tx.DeleteRule(id) }); err != nil {
			return err
		}
		c.rules = c.rules.Without(id)
		h.hub.change(fleet.ResourceRule, id, nextRev(r.Rev), nil)
		return nil
	})
}

// changeRule runs change with the catalog's lock, and then has the waiting approvals judged again.
func (h *Host) changeRule(id string, change func(*catalog, fleet.Rule) error) error {
	h.catalog.mu.Lock()
	r, err := h.catalog.rule(id)
	if err == nil {
		err = change(&h.catalog, r)
	}
	h.catalog.mu.Unlock()
	if err == nil {
		h.reconsider()
	}
	return err
}

// addRules saves all of some rules or none, and returns one for each request.
func (h *Host) addRules(by act, reqs ...fleet.RuleRequest) (rules []fleet.Rule, err error) {
	c := &h.catalog
	c.mu.Lock()
	defer c.mu.Unlock()
	var fresh []fleet.Rule
	for _, req := range reqs {
		if req, err = c.cleanRule(req); err != nil {
			return nil, err
		}
		r, found := c.ruleSaying(req, fresh...)
		if !found {
			r = fleet.Rule{ID: fleet.NewID(), RuleRequest: req, CreatedBy: cmp.Or(by.by.Name, "the Host"), CreatedAt: h.cfg.Now().UTC(), Rev: nextRev(0)}
			fresh = append(fresh, r)
		}
		rules = append(rules, r)
	}
	if len(fresh) == 0 {
		return rules, nil
	}
	if len(c.rules.Rules())+len(fresh) > fleet.MaxRules {
		return nil, fleet.Errorf(fleet.ErrConflict, "a Host keeps at most %d rules; delete some, or put one with a * in the place of several", fleet.MaxRules)
	}
	err = h.update(func(tx *hoststore.Tx) {
		for _, r := range fresh {
			tx.PutRule(r)
			tx.Audit(by.record(fleet.AuditSecurity, "rule.created", r.ID, "Created the rule %q.", c.ruleText(r.RuleRequest)))
		}
	})
	if err != nil {
		return nil, err
	}
	c.rules = c.rules.With(fresh...)
	for _, r := range fresh {
		h.hub.change(fleet.ResourceRule, r.ID, r.Rev, r)
	}
	return rules, nil
}

func (c *catalog) loadRules(ctx context.Context, h *Host) error {
	rules, err := h.store.Rules(ctx)
	c.rules = policy.New(rules...)
	return err
}

func (c *catalog) ruleSet() policy.Set {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.rules
}

// The methods below need the catalog's lock.

func (c *catalog) rule(id string) (fleet.Rule, error) {
	if r, found := c.rules.Rule(id); found {
		return r, nil
	}
	return fleet.Rule{}, notFound("rule", id)
}

func (c *catalog) ruleSaying(req fleet.RuleRequest, besides ...fleet.Rule) (fleet.Rule, bool) {
	for _, r := range slices.Concat(c.rules.Rules(), besides) {
		if r.RuleRequest == req {
			return r, true
		}
	}
	return fleet.Rule{}, false
}

func (c *catalog) cleanRule(req fleet.RuleRequest) (fleet.RuleRequest, error) {
	if err := c.checkScope(req.WorkspaceID, req.NodeID); err != nil {
		return req, err
	}
	return policy.Clean(req)
}

func (c *catalog) checkScope(workspaceID, nodeID string) error {
	if _, ok := c.workspaces[workspaceID]; !ok && workspaceID != "" {
		return notFound("workspace", workspaceID)
	}
	if c.nodes[nodeID] == nil && nodeID != "" {
		return notFound("Node", nodeID)
	}
	return nil
}

// ruleText says what a rule says, with the names that its workspace and Node have now.
func (c *catalog) ruleText(r fleet.RuleRequest) string {
	text := joinLines(r.String())
	if r.WorkspaceID != "" {
		text += fmt.Sprintf(" (in %s)", cmp.Or(c.workspaces[r.WorkspaceID].Name, "a deleted workspace"))
	}
	if n := c.nodes[r.NodeID]; n != nil {
		text += fmt.Sprintf(" (on %s)", n.Name)
	} else if r.NodeID != "" {
		text += " (on a forgotten Node)"
	}
	return text
}

// joinLines is for a command, whose first line may say little of it.
func joinLines(text string) string { return oneLine(strings.ReplaceAll(text, "\n", " ↵ "), maxWord) }

// refuseLapse fails if to file a placement under another workspace would take it from under a deny or an ask.
func (c *catalog) refuseLapse(p fleet.Placement, target string) error {
	rules := c.rules.Rules()
	said := map[fleet.RuleRequest]bool{}
	for _, r := range rules {
		said[r.RuleRequest] = true
	}
	for _, r := range rules {
		if r.Effect == fleet.EffectAllow || r.WorkspaceID != p.WorkspaceID || r.NodeID != "" && r.NodeID != p.NodeID {
			continue
		}
		holds := false
		for _, same := range []fleet.RuleRequest{{WorkspaceID: target}, {WorkspaceID: target, NodeID: p.NodeID}, {NodeID: p.NodeID}, {}} {
			same.Effect, same.Kind, same.Command, same.Path = r.Effect, r.Kind, r.Command, r.Path
			holds = holds || said[same]
		}
		if !holds {
			return fleet.Errorf(fleet.ErrConflict, "the rule %q would no longer apply to this folder; first give %q the same rule, or delete it",
				c.ruleText(r.RuleRequest), c.workspaces[target].Name)
		}
	}
	return nil
}
