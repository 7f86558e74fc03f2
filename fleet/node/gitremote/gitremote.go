// Package gitremote names the repository that a folder is a clone of, in a form
// that is equal on every machine and holds no credentials.
package gitremote

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agentfleet/agentfleet/fleet/node/internal/git"
)

const timeout = 5 * time.Second

// Of returns the folder's git remote (origin, or else the first) as host/path,
// such as "example.com/team/app". For a folder below the top level, "//" and its
// path in the repository follow. A remote on the local disk is its absolute path.
// The result is empty if there is no git, no repository or no remote.
func Of(ctx context.Context, dir string) string {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	ask := func(args ...string) string {
		out, _ := git.Git{Dir: dir}.Line(ctx, args...) // empty if it fails
		return out
	}
	names := strings.Fields(ask("remote"))
	if len(names) == 0 {
		return ""
	}
	name := names[0]
	if slices.Contains(names, "origin") {
		name = "origin"
	}
	// get-url, unlike the configuration's own value, has insteadOf aliases expanded.
	remote := ask("remote", "get-url", "--", name)
	top, prefix, _ := strings.Cut(ask("rev-parse", "--show-toplevel", "--show-prefix"), "\n")
	if remote == "" || top == "" {
		return ""
	}
	repository := normalize(remote, top)
	if repository == "" || prefix == "" {
		return repository
	}
	return repository + "//" + strings.TrimSuffix(prefix, "/")
}

// normalize reduces a remote's address to what identifies it. top anchors a relative path.
func normalize(remote, top string) string {
	scheme, rest, isURL := strings.Cut(remote, "://")
	before, _, hasColon := strings.Cut(remote, ":")
	switch {
	case isURL && strings.EqualFold(scheme, "file"):
		return trimPath(rest)
	case isURL:
		if authority, _, _ := strings.Cut(rest, "/"); strings.ContainsAny(authority, "@:") {
			// Up to the last @ anywhere, since a password may hold an unescaped slash.
			rest = rest[strings.LastIndex(rest, "@")+1:]
		}
		if i := strings.IndexAny(rest, "?#"); i >= 0 {
			rest = rest[:i]
		}
		authority, inside, _ := strings.Cut(rest, "/")
		host, _ := cutHost(authority)
		return join(host, inside)
	case strings.Contains(before, "/") || !hasColon || filepath.IsAbs(remote):
		if !filepath.IsAbs(remote) {
			remote = filepath.Join(top, remote)
		}
		return trimPath(filepath.ToSlash(remote))
	case strings.HasPrefix(remote[len(before):], "::") && !strings.Contains(before, "["):
		return "" // a remote helper's own syntax, in which a secret cannot be told from an address
	}
	return join(cutHost(remote[strings.LastIndex(remote, "@")+1:]))
}

// cutHost splits at the colon after the host, which may be an IPv6 address in brackets.
func cutHost(text string) (host, rest string) {
	end := 0
	if strings.HasPrefix(text, "[") {
		end = strings.Index(text, "]") + 1
	}
	host, rest, _ = strings.Cut(text[end:], ":")
	return text[:end] + host, rest
}

func join(host, inside string) string {
	if host == "" {
		return ""
	}
	return strings.ToLower(host) + trimPath("/"+inside)
}

func trimPath(p string) string {
	return strings.TrimSuffix(strings.TrimSuffix(path.Clean(p), ".git"), "/")
}
