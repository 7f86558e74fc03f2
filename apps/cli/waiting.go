package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/agentfleet/agentfleet/apps/cli/internal/term"
	"github.com/agentfleet/agentfleet/fleet"
)

// waiting is the approvals, or the questions, that wait for a person.
type waiting[T any] struct {
	noun      string
	list      func(ctx context.Context, sessionID string, page fleet.PageRequest) (fleet.Page[T], error)
	sessionOf func(T) string
	describe  func(T) candidate
	settled   func(ctx context.Context, id string) error // says what became of the one with this id; nil if there is none
}

// match returns those that an optional reference to one of them, or to a session, could mean.
func (w waiting[T]) match(ctx context.Context, a *app, args []string) ([]T, error) {
	pending, err := fleet.All(ctx, func(ctx context.Context, page fleet.PageRequest) (fleet.Page[T], error) { return w.list(ctx, "", page) })
	if err != nil || len(args) == 0 {
		return pending, err
	}
	ref := strings.TrimSpace(args[0])
	sessions, err := a.matchSessions(ctx, ref)
	if err != nil {
		return nil, err
	}
	byID := matching(ref, pending, w.describe)
	named := slices.ContainsFunc(sessions, func(s fleet.Session) bool { return strings.EqualFold(s.Name, ref) })
	switch {
	case len(byID) == 1 && w.describe(byID[0]).id == ref, len(byID) > 0 && len(sessions) == 0:
		return byID, nil
	case len(sessions) == 0:
		if ref != "" {
			if err := w.settled(ctx, ref); err != nil {
				return nil, err
			}
		}
		return nil, fleet.Errorf(fleet.ErrNotFound, "no pending %s or session matches %q: see `%s`", w.noun, ref, a.hint(w.noun+"s"))
	case len(sessions) > 1 || len(byID) > 0 && !named:
		var all []candidate
		for _, s := range sessions {
			all = append(all, describeSession(s))
		}
		for _, item := range byID {
			all = append(all, w.describe(item))
		}
		return nil, ambiguous(fmt.Sprintf("%q could mean several things, so name one by its id", ref), all, func(c candidate) candidate { return c })
	}
	if pending = filter(pending, func(item T) bool { return w.sessionOf(item) == sessions[0].ID }); len(pending) == 0 {
		return nil, fleet.Errorf(fleet.ErrNotFound, "the session %s has no pending %s", label(sessions[0]), w.noun)
	}
	return pending, nil
}

// one is match for a command that answers just one.
func (w waiting[T]) one(ctx context.Context, a *app, args []string) (none T, _ error) {
	switch found, err := w.match(ctx, a, args); {
	case err != nil:
		return none, err
	case len(found) == 0:
		return none, fleet.Errorf(fleet.ErrNotFound, "no %s is pending", w.noun)
	case len(found) > 1:
		return none, ambiguous(count(len(found), w.noun)+" are pending, so name one by its id", found, w.describe)
	default:
		return found[0], nil
	}
}

// show lists them as rows or, given a reference, prints each whole.
func (w waiting[T]) show(ctx context.Context, a *app, args []string, whole func(T, fleet.Session), headings []string, rows func(T, fleet.Session) [][]term.Cell) error {
	items, err := w.match(ctx, a, args)
	if err != nil {
		return err
	}
	session, err := a.liveSessions(ctx)
	if err != nil {
		return err
	}
	if len(args) == 0 || a.json {
		list(a, items, "No "+w.noun+"s are pending.", headings, func(item T) [][]term.Cell { return rows(item, session(w.sessionOf(item))) })
		return nil
	}
	for _, item := range items {
		s := session(w.sessionOf(item))
		a.Out.Row(a.Out.Paint(term.Dim, term.Line(w.describe(item).id+" of session "+label(s))))
		whole(item, s)
	}
	return nil
}

// liveSessions returns a function that finds a live session, and that makes do with the id of any other.
func (a *app) liveSessions(ctx context.Context) (func(id string) fleet.Session, error) {
	sessions, err := a.sessions(ctx, fleet.SessionFilter{Live: true})
	return func(id string) fleet.Session {
		return append(filter(sessions, func(s fleet.Session) bool { return s.ID == id }), fleet.Session{ID: id})[0]
	}, err
}
