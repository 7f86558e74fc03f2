package acpclient

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/agentfleet/agentfleet/acpclient/agenttest"
	"github.com/agentfleet/agentfleet/acpclient/mockagent"
	"github.com/agentfleet/agentfleet/fleet"
)

func ExampleCheck() {
	profile := MockInMemory(mockagent.Options{SignedOut: true})
	profile.LoginCommand = "mock login"
	check, _ := Check(context.Background(), Config{Profile: profile})
	fmt.Println(check.State, check.Version, check.Findings[0].Fix)
	// Output: signed_out 1.2.0 mock login
}

func TestCheckSaysSignedInOnlyWithProof(t *testing.T) {
	t.Parallel()
	for _, needsLogin := range []bool{true, false} {
		p := MockInMemory(mockagent.Options{})
		p.Checking.SessionNeedsLogin = needsLogin
		check, err := Check(t.Context(), Config{Profile: p})
		must(t, err)
		if want := map[bool]fleet.AgentLogin{true: fleet.SignedInYes, false: fleet.SignedInUnknown}[needsLogin]; check.State != fleet.CheckReady || check.SignedIn != want {
			t.Errorf("the check is %+v, want signed in %s", check, want)
		}
	}
}

func TestACheckThatIsCancelledGivesNoVerdict(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	p := Profile{Name: "silent", Serve: func(ctx context.Context, _ io.Reader, _ io.Writer, _ string, _ bool) error {
		cancel()
		<-ctx.Done()
		return nil
	}}
	if check, err := Check(ctx, Config{Profile: p}); !errors.Is(err, context.Canceled) || check.State != "" {
		t.Errorf("the check gave %+v, %v", check, err)
	}
}

func TestWhatLooksLikeASecretIsMasked(t *testing.T) {
	t.Parallel()
	m := newMask([]string{"GH_TOKEN=from-env", "KEYMAP=us", "HOME=/home/owner"}, []string{"agent", "--api-key", "from-flag", "--token=joined", "--acp"})
	for text, want := range map[string]string{
		"from-env, from-flag and joined":                    "[hidden], [hidden] and [hidden]",
		"Authorization: Bearer abcdefghijklmnopqrst":        "Authorization: Bearer [hidden]",
		`{"apiKey": "0123456789abcdef"}`:                    `{"apiKey": "[hidden]"}`,
		"GET https://user:word@example.com/?x":              "GET https://[hidden]@example.com/?x",
		"bad key sk-ant-0123456789abcdef!":                  "bad key [hidden]!",
		"from-\x1b[31menv\x1b[0m\r":                         "[hidden]",
		"us: no token in /home/owner; the task-list failed": "us: no token in /home/owner; the task-list failed",
	} {
		if got := m.text(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestMaskedOutputIsBoundedPlainTextWithoutTheSecret(t *testing.T) {
	t.Parallel()
	const secret = "Zq9-Wv7_Xk3Jp"
	m := newMask([]string{"API_KEY=" + secret}, nil)
	noise := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{secret, "\x1b[1m", "\x1b]0;", "\xff", "\n", strings.Repeat("é", 700)}))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(noise).Draw(t, "pieces"), "")
		check := fleet.AgentCheck{Output: text, Version: text, Findings: []fleet.Finding{{Message: text, Fix: "run " + secret}}}
		m.apply(&check)
		control := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
		for _, shown := range []string{check.Output, check.Version, check.Findings[0].Message, check.Findings[0].Fix} {
			if strings.Contains(shown, secret[:6]) || strings.Contains(shown, secret[7:]) ||
				!utf8.ValidString(shown) || strings.ContainsFunc(shown, control) || len(shown) > maxShownText+len("…") {
				t.Fatalf("it shows %q", shown)
			}
		}
	})
}

// checkReal checks a real agent, and that this called no model and left no process and no session.
func checkReal(t *testing.T, a agenttest.Agent, state fleet.CheckState, signedIn fleet.AgentLogin) (Config, fleet.AgentCheck) {
	t.Helper()
	cfg := Config{Profile: Named(a.Name, a.Command), Env: a.Env, Dir: t.TempDir(), Marker: rand.Text(), StartTimeout: 2 * time.Minute}
	check, err := Check(t.Context(), cfg)
	must(t, err)
	findings := map[fleet.CheckState]int{fleet.CheckSignedOut: 1}[state]
	if _, err := exec.LookPath("bwrap"); err != nil && a.Name == "codex" && runtime.GOOS == "linux" {
		findings++
	}
	if check.State != state || check.SignedIn != signedIn || len(check.Findings) != findings {
		t.Fatalf("the check is %+v, want %s and signed in %s", check, state, signedIn)
	}
	if state == fleet.CheckSignedOut && check.Findings[0].Fix != cfg.Profile.LoginCommand {
		t.Errorf("the fix is %+v", check.Findings)
	}
	if calls := a.Model.Calls(); calls != 0 {
		t.Errorf("the model was called %d times", calls)
	}
	wantNoProcess(t, cfg.Marker)
	if check.Starts && check.Features.List {
		c, err := Connect(t.Context(), cfg)
		must(t, err)
		defer c.Close()
		if left, err := c.Sessions(t.Context()); len(left) > 0 || err != nil && !errors.Is(err, ErrSignedOut) {
			t.Errorf("its own list has %+v, %v", left, err)
		}
	}
	return cfg, check
}

// withOpenCodeConfig replaces a part of the settings with which OpenCode runs.
func withOpenCodeConfig(t *testing.T, a agenttest.Agent, old, replacement string) agenttest.Agent {
	i := slices.IndexFunc(a.Env, func(pair string) bool { return strings.Contains(pair, old) })
	if i < 0 {
		t.Fatalf("the settings have no %s", old)
	}
	a.Env[i] = strings.Replace(a.Env[i], old, replacement, 1)
	return a
}

func TestCheckOfRealAgents(t *testing.T) {
	for _, name := range agenttest.Names() {
		t.Run(name+" signed in", func(t *testing.T) {
			a := agenttest.New(t, name)
			if name == "opencode" {
				a.WriteFile(t, ".local/share/opencode/auth.json", `{"local":{"type":"api","key":"dummy"}}`)
			}
			cfg, check := checkReal(t, a, fleet.CheckReady, fleet.SignedInYes)
			f := check.Features
			if findVersion(check.Version) == "" || check.Path != a.Command[0] || !f.Resume || f.List != (name != "gemini") || !f.Images || !f.MCP || !f.Asks || len(f.Pickers) == 0 {
				t.Errorf("the check is %+v, with %+v", check, f)
			}
			// What is ready works, and the count that stayed at zero can move.
			watch(t, cfg).complete("say hello")
			if a.Model.Calls() == 0 {
				t.Error("a prompt was not counted")
			}
		})
		t.Run(name+" signed out", func(t *testing.T) {
			a := agenttest.SignedOut(t, name)
			if name == "opencode" { // as on a new machine, with only its built-in provider
				a = withOpenCodeConfig(t, withOpenCodeConfig(t, a, `["local"]`, `["opencode"]`), `"model":"local/scripted",`, "")
			}
			checkReal(t, a, fleet.CheckSignedOut, fleet.SignedInNo)
		})
	}
}

func TestCheckOfOpenCodeWithAProviderInItsSettings(t *testing.T) {
	checkReal(t, agenttest.SignedOut(t, "opencode"), fleet.CheckReady, fleet.SignedInUnknown) // some providers need no key
	checkReal(t, withOpenCodeConfig(t, agenttest.SignedOut(t, "opencode"), `"baseURL"`, `"apiKey":"dummy","baseURL"`), fleet.CheckReady, fleet.SignedInYes)
}

func TestCheckOfGeminiDoesNotWaitForAGoogleLogin(t *testing.T) {
	a := agenttest.SignedOut(t, "gemini")
	a.WriteFile(t, ".gemini/settings.json", `{"privacy":{"usageStatisticsEnabled":false},"telemetry":{"enabled":false},
		"general":{"enableAutoUpdate":false,"enableAutoUpdateNotification":false},"security":{"auth":{"selectedType":"oauth-personal"}}}`)
	checkReal(t, a, fleet.CheckSignedOut, fleet.SignedInNo)
}
