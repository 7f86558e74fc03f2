package cli_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agentfleet/agentfleet/apps/cli"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/fleettest"
)

// How long any wait may last. A passing test never uses it up.
const patience = time.Minute

var (
	homeVariables = []string{"HOME", "XDG_CONFIG_HOME", "AppData"}
	// program builds the fleet program, once.
	program func() (string, error)
)

func TestMain(m *testing.M) {
	scratch, err := os.MkdirTemp("", "cli")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	original := os.Environ()
	program = sync.OnceValues(func() (string, error) {
		path := filepath.Join(scratch, "fleet.exe")
		build := exec.Command("go", "build", "-buildvcs=false", "-o", path, "./cmd/fleet")
		build.Env = original
		if out, err := build.CombinedOutput(); err != nil {
			return "", fmt.Errorf("%w: %s", err, out)
		}
		return path, nil
	})
	for _, name := range homeVariables {
		os.Setenv(name, scratch)
	}
	m.Run()
}

// user runs commands against a fleet, in a folder.
type user struct {
	*fleettest.Fleet
	t   *testing.T
	dir string
	env map[string]string
}

func newUser(t *testing.T, options fleettest.Options) user {
	f := fleettest.New(t, options)
	u := user{f, t, t.TempDir(), map[string]string{"FLEET_HOST_URL": f.URL, "FLEET_TOKEN": f.Token}}
	if len(f.Nodes) > 0 {
		u.dir = f.Nodes[0].Dir
	}
	return u
}

// parallelUser is newUser for a test that needs nothing special.
func parallelUser(t *testing.T) user {
	t.Parallel()
	return newUser(t, fleettest.Options{})
}

func (u user) in(dir string) user {
	u.dir = dir
	return u
}

func (u user) with(env map[string]string) user {
	u.env = env
	return u
}

// through sends the user's requests through a proxy.
func (u user) through(modify func(*http.Response) error) user {
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(u.URL)))
	proxy.ModifyResponse = modify
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	server := httptest.NewServer(proxy)
	u.t.Cleanup(server.Close)
	return u.with(map[string]string{"FLEET_HOST_URL": server.URL, "FLEET_TOKEN": u.Token})
}

// awayFrom makes a Node seem to be on another machine.
func (u user) awayFrom(n *fleettest.Node) user {
	return u.through(func(resp *http.Response) error {
		if resp.Request.URL.Path != "/api/nodes" {
			return nil
		}
		defer resp.Body.Close()
		var page fleet.Page[fleet.Node]
		err := json.NewDecoder(resp.Body).Decode(&page)
		for i := range page.Items {
			if page.Items[i].ID == n.ID {
				page.Items[i].MachineID = "elsewhere"
			}
		}
		resp.Header.Del("Content-Length")
		resp.Body, resp.ContentLength = io.NopCloser(bytes.NewReader(must(json.Marshal(page)))), -1
		return err
	})
}

// command is a run of the CLI in this process.
type command struct {
	t        *testing.T
	out, err output
	signals  chan os.Signal
	exited   chan int
}

func (u user) launch(change func(*cli.Process), args ...string) *command {
	c := &command{t: u.t, signals: make(chan os.Signal), exited: make(chan int, 1)}
	p := cli.Process{Args: args, Dir: u.dir, Getenv: func(name string) string { return u.env[name] }, Stdout: &c.out, Stderr: &c.err, Signals: c.signals}
	change(&p)
	go func() { c.exited <- cli.Main(u.t.Context(), p) }()
	return c
}

func (u user) pipe(stdin io.Reader, args ...string) *command {
	return u.launch(func(p *cli.Process) { p.Stdin = stdin }, args...)
}

func (u user) start(args ...string) *command { return u.pipe(nil, args...) }

// ok runs a command that must succeed, and returns its standard output.
func (u user) ok(args ...string) string {
	u.t.Helper()
	return u.start(args...).exits(0).out.String()
}

// fails runs a command that must exit with a code and say certain things.
func (u user) fails(code int, args []string, says ...string) {
	u.t.Helper()
	contains(u.t, u.start(args...).exits(code).err.String(), says...)
}

func (c *command) exits(want int) *command {
	c.t.Helper()
	select {
	case code := <-c.exited:
		if code != want {
			c.t.Fatalf("exit code %d, want %d\nstdout: %.2000s\nstderr: %.2000s", code, want, c.out.String(), c.err.String())
		}
	case <-time.After(patience):
		c.t.Fatalf("the command did not exit\nstdout: %.2000s\nstderr: %.2000s", c.out.String(), c.err.String())
	}
	return c
}

// output collects what a command prints.
type output struct {
	mu   sync.Mutex
	text strings.Builder
	mark int // where the last await ended
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// await waits for text to be printed after that of the last await.
func (o *output) await(t *testing.T, text string) {
	t.Helper()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		if i := strings.Index(o.String()[o.mark:], text); i >= 0 {
			o.mark += i + len(text)
			return
		}
	}
	t.Fatalf("never printed %q after byte %d of:\n%.3000s", text, o.mark, o.String())
}

func (u user) sessions() []fleet.Session {
	return must(u.Client.Sessions(u.t.Context(), fleet.SessionFilter{}, fleet.PageRequest{})).Items
}

// latest waits for there to be a session, and returns the newest.
func (u user) latest() fleet.Session {
	u.Eventually("a session", func() bool { return len(u.sessions()) > 0 })
	return u.sessions()[0]
}

func (u user) named(name, prompt string) fleet.Session {
	return must(u.Client.CreateSession(u.t.Context(), fleet.SessionRequest{PlacementID: u.Nodes[0].PlacementID, Name: name, Prompt: prompt}))
}

func (u user) expectState(want fleet.State) {
	u.t.Helper()
	equal(u.t, u.latest().State, want)
}

func (u user) workspaceNames() string {
	var names []string
	for _, w := range must(fleet.All(u.t.Context(), u.Client.Workspaces)) {
		names = append(names, w.Name)
	}
	return strings.Join(names, ",")
}

func (u user) touch(name string) {
	check(os.WriteFile(filepath.Join(u.dir, name), nil, 0o600))
}

func (u user) has(name string) bool {
	_, err := os.Stat(filepath.Join(u.dir, name))
	return err == nil
}

// folder makes a folder, which is a git repository if it is given a remote.
func folder(t *testing.T, name, remote string) string {
	dir := filepath.Join(must(filepath.EvalSymlinks(t.TempDir())), name)
	check(os.MkdirAll(dir, 0o700))
	if remote != "" {
		check(exec.Command("git", "-C", dir, "init").Run())
		check(exec.Command("git", "-C", dir, "remote", "add", "origin", remote).Run())
	}
	return dir
}

func words(args ...string) []string { return args }

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%.3000s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%.3000q", part, text)
		}
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %.600q, want %.600q", fmt.Sprint(got), fmt.Sprint(want))
	}
}

func decode[T any](text string) (value T) {
	check(json.Unmarshal([]byte(text), &value))
	return value
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
