package main

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
)

// browser is a visitor who has followed the demo's link.
type browser struct {
	t          *testing.T
	client     http.Client
	base, temp string
}

// visit runs the demo, with its usual port taken, until the test ends.
func visit(t *testing.T, pace tempo) *browser {
	b := &browser{t: t, temp: t.TempDir()}
	for _, name := range []string{"TMPDIR", "TMP"} {
		t.Setenv(name, b.temp)
	}
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	links, ended := make(chan string, 1), make(chan error, 1)
	go func() { ended <- run(t.Context(), taken.Addr().String(), pace, func(d *door) { links <- d.link() }) }()
	var link string
	select {
	case err := <-ended:
		t.Fatalf("the demo ended: %v", err)
	case link = <-links:
	}
	t.Cleanup(func() {
		err := <-ended
		if left, _ := os.ReadDir(b.temp); err != nil || len(left) > 0 {
			t.Errorf("the demo ended with %v, and left %v", err, left)
		}
	})
	b.base, _, _ = strings.Cut(link, "/demo/")
	b.client.Jar, _ = cookiejar.New(nil)
	b.do(http.MethodGet, "/demo/wrong", "")
	if status, _ := b.do(http.MethodGet, "/api/sessions", ""); status != http.StatusUnauthorized {
		t.Fatalf("without the link, the API answers %d", status)
	}
	if _, page := b.do(http.MethodGet, strings.TrimPrefix(link, b.base), ""); !strings.Contains(page, "<title>Fleet</title>") {
		t.Fatalf("the link led to %q", page)
	}
	return b
}

func (b *browser) do(method, path, body string) (status int, answer string) {
	b.t.Helper()
	r, _ := http.NewRequestWithContext(context.Background(), method, b.base+path, strings.NewReader(body))
	if method != http.MethodGet {
		r.Header.Set("X-CSRF-Token", get[fleet.AuthStatus](b, "/api/auth/status").CSRFToken)
	}
	response, err := b.client.Do(r)
	if err != nil {
		b.t.Fatal(err)
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	if method != http.MethodGet && response.StatusCode >= 300 {
		b.t.Fatalf("%s %s: %s", method, path, data)
	}
	return response.StatusCode, string(data)
}

func get[T any](b *browser, path string) (value T) {
	b.t.Helper()
	if status, answer := b.do(http.MethodGet, path, ""); status != http.StatusOK || json.Unmarshal([]byte(answer), &value) != nil {
		b.t.Fatalf("GET %s: %d %s", path, status, answer)
	}
	return value
}

func list[T any](b *browser, path string) []T { return get[fleet.Page[T]](b, path).Items }

func (b *browser) eventually(what string, done func() bool) {
	b.t.Helper()
	deadline := time.Now().Add(time.Minute)
	for range time.Tick(20 * time.Millisecond) {
		if done() {
			return
		}
		if time.Now().After(deadline) {
			b.t.Fatalf("waited a minute for %s", what)
		}
	}
}

func count[T any](items []T, match func(T) bool) int {
	return len(slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !match(item) }))
}

func TestTheVisitorFindsEveryKindOfSession(t *testing.T) {
	b := visit(t, tempo{word: time.Hour, breath: time.Hour, patience: time.Hour, rounds: 2})
	nodes, approvals := list[fleet.Node](b, "/api/nodes"), list[fleet.Approval](b, "/api/approvals")
	var sessions []fleet.Session
	having := func(match func(fleet.Session) bool) int { return count(sessions, match) }
	in := func(state fleet.State) int { return having(func(s fleet.Session) bool { return s.State == state }) }
	b.eventually("a failed and an offline session", func() bool {
		sessions = list[fleet.Session](b, "/api/sessions")
		return in(fleet.StateFailed) == 1 && in(fleet.StateOffline) == 1
	})
	for what, n := range map[string][2]int{
		"Nodes online":     {count(nodes, func(n fleet.Node) bool { return n.Online }), 3},
		"Nodes":            {len(nodes), 4},
		"workspaces":       {len(list[fleet.Workspace](b, "/api/workspaces")), 5},
		"named and tagged": {having(func(s fleet.Session) bool { return s.Name != "" && len(s.Tags) > 0 }), 13},
		"streaming": {having(func(s fleet.Session) bool {
			return s.State == fleet.StateRunning && s.PendingApprovals+s.PendingQuestions == 0
		}), 3},
		"YOLO":              {having(func(s fleet.Session) bool { return s.YOLO }), 1},
		"with a queue":      {having(func(s fleet.Session) bool { return s.Queued > 0 }), 1},
		"with a past":       {having(func(s fleet.Session) bool { return s.LastOutcome == fleet.Completed }), 11},
		"stopped":           {in(fleet.StateStopped), 1},
		"commands to allow": {count(approvals, func(a fleet.Approval) bool { return a.Kind == "execute" }), 1},
		"asked by a rule":   {count(approvals, func(a fleet.Approval) bool { return len(a.Ruling.Rules) > 0 }), 1},
		"to review":         {count(list[fleet.Worktree](b, "/api/reviews"), func(w fleet.Worktree) bool { return w.ChangedFiles == 3 }), 1},
		"questions":         {len(list[fleet.Question](b, "/api/questions")), 1},
		"diffs to allow":    {count(approvals, func(a fleet.Approval) bool { return len(a.Diffs) > 0 }), 1},
	} {
		if n[0] != n[1] {
			t.Errorf("%s: %d, not %d", what, n[0], n[1])
		}
	}
}

func TestItAnswersTheVisitorAndMovesOnWithoutGrowing(t *testing.T) {
	b := visit(t, tempo{breath: 20 * time.Millisecond, patience: time.Hour, rounds: 2})
	first := list[fleet.Session](b, "/api/sessions")
	waiting := list[fleet.Approval](b, "/api/approvals")
	command := waiting[slices.IndexFunc(waiting, func(a fleet.Approval) bool { return a.Kind == "execute" })]
	b.do(http.MethodPost, "/api/approvals/"+command.ID, `{"decision":"allow_once"}`)
	b.eventually("the turn and its follow-up", func() bool {
		_, transcript := b.do(http.MethodGet, "/api/sessions/"+command.SessionID+"/export", "")
		return strings.Contains(transcript, "Staging is at version") && strings.Contains(transcript, "the customer is paid once")
	})
	question := list[fleet.Question](b, "/api/questions")[0]
	b.do(http.MethodPost, "/api/questions/"+question.ID, `{"action":"answer","values":{"choice":"Poll the table"}}`)
	b.eventually("the answer to be heeded", func() bool {
		_, transcript := b.do(http.MethodGet, "/api/sessions/"+question.SessionID+"/export", "")
		return strings.Contains(transcript, "Noted: Poll the table.")
	})
	b.eventually("the three busy sessions to be replaced, and nothing to be left of them", func() bool {
		now := list[fleet.Session](b, "/api/sessions")
		fresh := count(now, func(s fleet.Session) bool {
			return !slices.ContainsFunc(first, func(old fleet.Session) bool { return old.ID == s.ID })
		})
		memories, _ := filepath.Glob(filepath.Join(b.temp, "*", "agents", "*"))
		return len(now) == 13 && fresh >= 3 && len(memories) == 13
	})
	for _, line := range list[fleet.Activity](b, "/api/activity?limit=1000") {
		if line.Kind == "turn_ended" && line.Result == "failed" {
			t.Errorf("a story of %q failed: %s", line.SessionName, line.Text)
		}
	}
}
