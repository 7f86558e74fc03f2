package acpclient

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	acp "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"
)

const (
	// MaxListed is how many of an agent's sessions are looked at.
	MaxListed = 2000
	// An agent may give empty pages, or the same cursor, for ever.
	maxListPages = 200
	codeNotFound = -32002
)

// Errors about the sessions that an agent keeps, to test for with [errors.Is].
var (
	ErrUnsupported = errors.New("the agent does not offer this")
	ErrNoSession   = errors.New("the agent has no such session")
)

var errListCut = fmt.Errorf("%w among the first %d that it lists", ErrNoSession, MaxListed)

// Listed is a session that an agent keeps, wherever it was begun.
type Listed struct {
	ID, Title, Dir string
	UpdatedAt      time.Time // zero if the agent does not say
}

// Sessions lists the sessions that the agent keeps, in its own order, up to [MaxListed].
// An agent that lists only one project at a time is also asked about each of dirs.
func (c *Connection) Sessions(ctx context.Context, dirs ...string) (list []Listed, err error) {
	if !c.s.profile.Terminal.ListsByProject {
		dirs = nil
	}
	err = c.eachListed(ctx, dirs, func(l Listed) bool {
		list = append(list, l)
		return true
	})
	if errors.Is(err, errListCut) {
		err = nil
	}
	return list, err
}

// Find returns one of [Connection.Sessions], or [ErrNoSession].
func (c *Connection) Find(ctx context.Context, id string) (found Listed, err error) {
	err = c.eachListed(ctx, nil, func(l Listed) bool {
		found = l
		return l.ID != id
	})
	if err == nil && found.ID != id {
		return Listed{}, fmt.Errorf("%w: %s lists none with the id %.100q", ErrNoSession, c.s.profile.Name, id)
	}
	return found, err
}

func (c *Connection) eachListed(ctx context.Context, dirs []string, next func(Listed) bool) error {
	if !c.Capabilities.List {
		return fmt.Errorf("%w: %s cannot list its sessions", ErrUnsupported, c.s.profile.Name)
	}
	seen := map[string]bool{} // pages shift when a session is used meanwhile
	var request acp.ListSessionsRequest
	for range maxListPages {
		page, err := c.s.rpc.request(ctx, acp.AgentMethodSessionList, request, nil).wait()
		if err != nil {
			return c.s.profile.explain(err)
		}
		for _, l := range decodeEach(page.Get("sessions"), decodeListed) {
			if l.ID == "" || seen[l.ID] {
				continue
			}
			if seen[l.ID] = true; !next(l) {
				return nil
			} else if len(seen) == MaxListed {
				return errListCut
			}
		}
		switch cursor := field(page, "nextCursor"); {
		case cursor != "":
			request.Cursor = &cursor
		case len(dirs) > 0:
			request, dirs = acp.ListSessionsRequest{Cwd: &dirs[0]}, dirs[1:]
		default:
			return nil
		}
	}
	return errListCut
}

func decodeListed(info gjson.Result) Listed {
	return Listed{field(info, "sessionId"), shorten(info.Get("title").Str, 1<<10), field(info, "cwd"), decodeTime(info.Get("updatedAt"))}
}

// decodeTime returns zero for what cannot be the time of a session.
func decodeTime(value gjson.Result) time.Time {
	if at := value.Time().UTC(); at.Year() >= 2000 && at.Year() < 2200 {
		return at
	}
	return time.Time{}
}

// CanDelete reports whether [Connection.Delete] is offered.
func (c *Connection) CanDelete() bool {
	return c.Capabilities.Delete || len(c.s.profile.Checking.DiscardCommand) > 0
}

// Delete has the agent delete a session for good. One that it no longer has is no error.
func (c *Connection) Delete(ctx context.Context, id string) error {
	switch {
	case !c.CanDelete():
		return fmt.Errorf("%w: %s cannot delete its sessions", ErrUnsupported, c.s.profile.Name)
	case !c.Capabilities.Delete:
		return c.discard(ctx, id)
	}
	_, err := c.s.rpc.request(ctx, acp.AgentMethodSessionDelete, acp.DeleteSessionRequest{SessionId: acp.SessionId(id)}, nil).wait()
	if failure, ok := errors.AsType[*acp.RequestError](err); ok && failure.Code == codeNotFound {
		return nil
	}
	return c.s.profile.explain(err)
}

// discard deletes a session with a command of the agent's.
func (c *Connection) discard(ctx context.Context, id string) error {
	switch _, err := c.Find(ctx, id); {
	case errors.Is(err, ErrNoSession) && !errors.Is(err, errListCut):
		return nil
	case err != nil:
		return err
	case !plainID(id):
		return fmt.Errorf("the id %.100q cannot be given to a command", id)
	}
	_, err := (&checker{cfg: c.cfg}).subcommand(ctx, append(slices.Clone(c.cfg.Profile.Checking.DiscardCommand), id))
	return err
}

// In reports whether the session belongs to a folder, by whatever path that is named.
func (l Listed) In(dir string) bool { return sameFolder(l.Dir, dir) }

func sameFolder(a, b string) bool {
	first, err := os.Stat(a)
	if err != nil {
		return false
	}
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}

var errOtherFolder = errors.New("that session was begun in another folder: continue it there")

// checkFolder keeps the history of one folder from being read through another, and dates it.
func (c *Connection) checkFolder(ctx context.Context) error {
	found, err := c.Find(ctx, c.cfg.SessionID)
	if err == nil && !found.In(c.cfg.Dir) {
		return errOtherFolder
	}
	c.s.replay.mu.Lock()
	defer c.s.replay.mu.Unlock()
	c.s.replay.kept.at = found.UpdatedAt
	return err
}
