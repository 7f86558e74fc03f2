package agenttest

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Agent is a real agent that is ready to run against a [Model]. Its profile is
// acpclient.Named(a.Name, a.Command). Nothing in its settings makes it ask, or stops it asking.
type Agent struct {
	Name    string
	Command []string
	// Env is a whole environment. It has this process's PATH, where Claude and Gemini need Node.js 22 or newer.
	Env []string
	// Home is its scratch home folder.
	Home  string
	Model *Model
}

// Names returns the agents that [New] knows.
func Names() []string { return []string{"copilot", "claude", "codex", "gemini", "opencode"} }

// New prepares the agent of that name from the node_modules folder that FLEET_TEST_AGENTS
// names, and skips the test if that is not set.
//
// Copilot unpacks about 235 MB when it first runs. That is kept for all tests,
// in agentfleet-test under [os.UserCacheDir].
func New(t testing.TB, name string) Agent {
	t.Helper()
	return prepare(t, name, true)
}

// SignedOut is [New] for an agent that has no login and no key.
func SignedOut(t testing.TB, name string) Agent {
	t.Helper()
	return prepare(t, name, false)
}

func prepare(t testing.TB, name string, signedIn bool) Agent {
	t.Helper()
	modules := os.Getenv("FLEET_TEST_AGENTS")
	if modules == "" {
		t.Skip("to run this test, install .ci/agents and set FLEET_TEST_AGENTS to its node_modules folder")
	}
	if runtime.GOOS == "windows" {
		t.Skip("the real agents are tested only where there is a POSIX shell")
	}
	a := Agent{Name: name, Home: t.TempDir(), Model: NewModel(t)}
	a.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + a.Home, "TMPDIR=" + t.TempDir(),
		"XDG_CACHE_HOME=" + filepath.Join(a.Home, ".cache"), "XDG_CONFIG_HOME=" + filepath.Join(a.Home, ".config"),
		"XDG_DATA_HOME=" + filepath.Join(a.Home, ".local", "share"), "XDG_STATE_HOME=" + filepath.Join(a.Home, ".local", "state"),
		// The settings keep each agent off the network. Should a new version try all the same, it is refused.
		"HTTPS_PROXY=" + a.Model.origin, "https_proxy=" + a.Model.origin, "NO_PROXY=127.0.0.1", "no_proxy=127.0.0.1",
	}
	switch name {
	case "copilot":
		a.copilot(t, signedIn)
	case "claude":
		a.claude(signedIn)
	case "codex":
		a.codex(t, signedIn)
	case "gemini":
		a.gemini(t, signedIn)
	case "opencode":
		a.openCode(signedIn)
	default:
		t.Fatalf("agenttest knows %v, and not %q", Names(), name)
	}
	a.Command[0] = filepath.Join(modules, a.Command[0])
	if _, err := os.Stat(a.Command[0]); err != nil || !filepath.IsAbs(modules) {
		t.Fatalf("FLEET_TEST_AGENTS must be the absolute path of a node_modules folder that holds %s (%v)", name, err)
	}
	return a
}

// WriteFile writes a file under the agent's home, such as its settings, and the folders that lead to it.
func (a Agent) WriteFile(t testing.TB, path, text string) {
	t.Helper()
	path = filepath.Join(a.Home, path)
	err := os.MkdirAll(filepath.Dir(path), 0o700)
	if err == nil {
		err = os.WriteFile(path, []byte(text), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func (a *Agent) setenv(pairs ...string) { a.Env = append(a.Env, pairs...) }

func (a *Agent) copilot(t testing.TB, signedIn bool) {
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatalf("find a folder for Copilot to unpack into: %v", err)
	}
	a.Command = []string{".bin/copilot", "--acp", "--no-auto-update", "--disable-client-telemetry"}
	a.setenv("COPILOT_HOME="+filepath.Join(a.Home, ".copilot"), "COPILOT_AUTO_UPDATE=false",
		"COPILOT_PKG_CACHE_HOME="+filepath.Join(cache, "agentfleet-test", "copilot"))
	if signedIn { // offline it needs no login
		a.setenv("COPILOT_OFFLINE=true", "COPILOT_MODEL=scripted", "COPILOT_PROVIDER_BASE_URL="+a.Model.URL,
			"COPILOT_PROVIDER_TYPE=openai", "COPILOT_PROVIDER_WIRE_API=completions")
	}
}

func (a *Agent) claude(signedIn bool) {
	a.Command = []string{".bin/claude-agent-acp"}
	a.setenv("ANTHROPIC_BASE_URL="+a.Model.origin, "ENABLE_TOOL_SEARCH=false", "DISABLE_AUTOUPDATER=1",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL=1")
	if signedIn {
		a.setenv("ANTHROPIC_AUTH_TOKEN=dummy")
	}
}

func (a *Agent) codex(t testing.TB, signedIn bool) {
	a.Command = []string{".bin/codex-acp"}
	provider := `openai_base_url = "` + a.Model.URL + `"`
	if signedIn { // only OpenAI's own provider needs a login
		provider = `model_provider = "local"
model_providers.local = { name = "local", base_url = "` + a.Model.URL + `", wire_api = "responses" }`
	}
	// A model that Codex does not know gets no tool to edit with.
	a.WriteFile(t, ".codex/config.toml", `model = "gpt-5.5"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
features.plugins = false
features.apps = false
`+provider+"\n")
}

func (a *Agent) gemini(t testing.TB, signedIn bool) {
	a.Command = []string{".bin/gemini", "--acp", "-m", "gemini-2.5-flash"}
	a.setenv("GOOGLE_GEMINI_BASE_URL=" + a.Model.origin)
	if signedIn {
		a.setenv("GEMINI_API_KEY=dummy")
	}
	a.WriteFile(t, ".gemini/settings.json", encode(object{
		"privacy":   object{"usageStatisticsEnabled": false},
		"telemetry": object{"enabled": false},
		"general":   object{"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
		"security":  object{"auth": object{"selectedType": "gemini-api-key"}},
	}))
}

func (a *Agent) openCode(signedIn bool) {
	// The program in .bin is put there by an install script, which is not run.
	arch := map[string]string{"amd64": "x64", "arm64": "arm64"}[runtime.GOARCH]
	a.Command = []string{"opencode-" + runtime.GOOS + "-" + arch + "/bin/opencode", "acp"}
	model := object{"tool_call": true, "modalities": object{"input": []string{"text", "image"}, "output": []string{"text"}}}
	provider := object{"npm": "@ai-sdk/openai-compatible", "options": object{"baseURL": a.Model.URL}, "models": object{"scripted": model, "scripted-2": model}}
	if !signedIn {
		provider["npm"] = "@ai-sdk/anthropic" // which needs a key
	}
	a.setenv("OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1",
		"OPENCODE_DISABLE_LSP_DOWNLOAD=1", "npm_config_offline=true",
		"OPENCODE_CONFIG_CONTENT="+encode(object{
			"autoupdate": false, "share": "disabled", "model": "local/scripted",
			"enabled_providers": []string{"local"}, "provider": object{"local": provider},
		}))
}
