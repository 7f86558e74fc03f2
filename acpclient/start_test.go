package acpclient

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/agentfleet/agentfleet/acpclient/mockagent"
)

func failStart(t *testing.T, cfg Config, want error, parts ...string) {
	t.Helper()
	cfg.Marker = rand.Text()
	s, err := Start(t.Context(), cfg)
	if err == nil {
		s.Close()
		t.Fatal("it started")
	}
	if want != nil && !errors.Is(err, want) {
		t.Errorf("got %v, want %v", err, want)
	}
	wantIn(t, err, parts...)
	wantNoProcess(t, cfg.Marker)
}

// mockAsCopilot is Copilot's profile on the mock agent's process.
func mockAsCopilot(t *testing.T, flags ...string) Profile {
	p, mock := Copilot(""), mockProcess(t, flags...)
	p.Command, p.Env = mock.Command, mock.Env
	return p
}

func TestProfileSurvivesJSON(t *testing.T) {
	for _, p := range []Profile{Copilot("", "--model", "x"), Mock([]string{"a"}), Custom("c", []string{"a", "b"})} {
		data, err := json.Marshal(p)
		must(t, err)
		var back Profile
		must(t, json.Unmarshal(data, &back))
		if !reflect.DeepEqual(p, back) {
			t.Errorf("%+v came back as %+v", p, back)
		}
	}
}

func TestMissingProgramOrFolder(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing")
	failStart(t, Config{Profile: Copilot(missing)}, ErrNotFound, missing, "npm install")
	failStart(t, Config{Profile: Custom("empty", nil)}, ErrNotFound, "no command")
	failStart(t, Config{Profile: mockProcess(t), Dir: missing}, nil, "working folder", missing)
	must(t, MockInMemory(mockagent.Options{}).Find())
}

func TestOldCopilotIsRefused(t *testing.T) {
	t.Parallel()
	for _, version := range []string{"1.0.68", "1.0.7", "0.0.400", "1.0.69-1"} {
		failStart(t, Config{Profile: mockAsCopilot(t, "--agent-version", version)}, ErrTooOld, version, "1.0.69", "`copilot update`")
	}
	watch(t, Config{Profile: mockAsCopilot(t, "--agent-version", "1.0.100")})

	nameless, _ := answering(Copilot(""), `{"protocolVersion":1}`)
	failStart(t, Config{Profile: nameless}, ErrTooOld, "no version")

	noACP := Config{Profile: Copilot(self(t)), Env: []string{"STAND_IN_VERSION=0.0.339\nCommit: 1a2b", "GORACE=atexit_sleep_ms=0"}}
	failStart(t, noACP, ErrTooOld, "0.0.339", "`copilot update`")
	noACP.Env[0] = "STAND_IN_VERSION=GitHub Copilot CLI 1.0.102."
	if _, err := Start(t.Context(), noACP); err == nil || errors.Is(err, ErrTooOld) {
		t.Errorf("a new version that fails gave %v", err)
	}
}

func TestFailedStarts(t *testing.T) {
	t.Parallel()
	failStart(t, Config{Profile: mockAsCopilot(t, "--signed-out")}, ErrSignedOut, "`copilot login`", "as the user that runs the agent")
	failStart(t, Config{Profile: mockProcess(t, "--no-such-flag")}, nil, "exit status 2", "no-such-flag")
	failStart(t, Config{Profile: mockProcess(t), SessionID: "old"}, nil, "cannot continue")
	failStart(t, Config{Profile: mockProcess(t, "--state-dir", t.TempDir()), SessionID: "unknown"}, nil, "unknown")

	silent, _ := answering(Custom("silent", nil))
	failStart(t, Config{Profile: silent, StartTimeout: 20 * time.Millisecond}, context.DeadlineExceeded, "not ready")
	newer, _ := answering(Custom("newer", nil), `{"protocolVersion":2}`)
	failStart(t, Config{Profile: newer}, nil, "version 2")
}

func TestContextBoundsOnlyTheStart(t *testing.T) {
	bothWays(t, func(t *testing.T, p Profile) {
		ctx, cancel := context.WithCancel(t.Context())
		s, err := Start(ctx, Config{Profile: p})
		cancel()
		must(t, err)
		defer s.Close()
		_, err = s.Prompt(t.Context(), "mock: say x")
		must(t, err)
	})
}

func TestContinuingDoublesNothingAndAsks(t *testing.T) {
	t.Parallel()
	for _, flags := range [][]string{nil, {"--replay-late"}, {"--resume"}} {
		p := mockProcess(t, append(flags, "--state-dir", t.TempDir())...)
		first := watch(t, Config{Profile: p, AllowAll: true})
		first.complete("mock: say old; think old; tool old; plan old")
		first.finish()

		w := watch(t, Config{Profile: p, Dir: first.dir, SessionID: first.ID()})
		w.send("mock: say new; ask-bare; write file x")
		ask, updates := next[*Permission](w)
		if texts := only[Text](updates); len(texts) != 1 || texts[0].Text != "new" || only[Tool](updates) != nil || only[Plan](updates) != nil {
			t.Errorf("%v: history came again: %v", flags, updates)
		}
		ask.Deny()
		ask, _ = next[*Permission](w)
		ask.Deny()
		w.ends(Completed)
		wantIn(t, said(w.complete("mock: history")), "say old")
		if !first.CanResume() || w.ID() != first.ID() {
			t.Errorf("%v: the session %q continued as %q", flags, first.ID(), w.ID())
		}
	}
}

func TestErrorsDoNotRepeatTheAgentsSecrets(t *testing.T) {
	t.Parallel()
	const secret = "Zq9-Wv7_Xk3Jp"
	env := []string{"API_KEY=" + secret}
	failStart(t, Config{Profile: mockProcess(t, "--"+secret), Env: env}, nil, "standard error", "[hidden]")

	p := MockInMemory(mockagent.Options{})
	p.SignedOutWords = []string{"Bad key"}
	s, err := Start(t.Context(), Config{Profile: p, Env: env})
	must(t, err)
	defer s.Close()
	for said, want := range map[string]string{
		"Overloaded": "Overloaded [hidden]",
		"Bad key":    `signed out: sign in with its own program, as the user that runs the agent (mock says "Bad key [hidden]")`,
	} {
		end, _ := s.Prompt(t.Context(), "mock: fail '"+said+" "+secret+"'")
		wantIn(t, end.Err, want)
	}
}
