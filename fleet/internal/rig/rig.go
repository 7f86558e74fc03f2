//go:build linux

// Package rig runs the real programs, for the end-to-end tests and the benchmark.
// Every process that it starts, however indirectly, carries its marker, and it ends no others.
package rig

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/agentfleet/agentfleet/acpclient/proc"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/openapi/client"
)

const (
	module = "github.com/agentfleet/agentfleet"
	// Patience bounds every wait. It is generous, because nothing that works uses it up.
	Patience = 90 * time.Second
)

var servingAt = regexp.MustCompile(`serving at (\S+)\n`)

// Build builds the three programs into a folder. env is added to the compiler's environment.
func Build(bin string, env ...string) error {
	cmd := exec.Command("go", "build", "-o", bin+"/", module+"/apps/host/cmd/fleet-host", module+"/apps/node/cmd/fleet-node", module+"/apps/cli/cmd/fleet")
	cmd.Env = append(os.Environ(), env...)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("build the programs: %w\n%s", err, out)
	}
	return nil
}

// Rig is a Host and its Nodes, each a process of its own, with a scratch home folder.
type Rig struct {
	Root    string
	HostDir string
	Env     []string
	Host    *Process
	// URL is where clients and Nodes reach the Host. Behind Front it outlasts restarts.
	URL    string
	Front  *Relay
	Token  string
	Client *client.Client

	bin, marker string
	hostArgs    []string
	relays      []*Relay
}

// New returns a rig that keeps everything under root and has started nothing.
func New(bin, root string) *Rig {
	r := &Rig{Root: root, HostDir: filepath.Join(root, "host"), bin: bin, marker: fleet.NewID()}
	r.Env = []string{"PATH=" + bin + ":" + os.Getenv("PATH"), "HOME=" + r.Mkdir("home"), proc.MarkerEnv(r.marker)}
	r.Env = append(r.Env, "FLEET_TMUX=off", "FLEET_TMUX_SOCKET="+filepath.Join(root, "tmux"), "TMUX_TMPDIR="+root) // never the machine's own server
	return r
}

// Mkdir makes a folder under the root, and returns its path.
func (r *Rig) Mkdir(name string) string {
	dir := filepath.Join(r.Root, name)
	_ = os.MkdirAll(dir, 0o700) // whatever uses it will say
	return dir
}

// Command returns one of the programs, ready to run in the root.
func (r *Rig) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(r.bin, program), args...)
	cmd.Dir, cmd.Env = r.Root, slices.Clone(r.Env)
	return cmd
}

// StartHost starts fleet-host on a free port, and returns once it serves. With no arguments it uses the last ones.
func (r *Rig) StartHost(args ...string) (err error) {
	if len(args) > 0 {
		r.hostArgs = args
	}
	if r.Token == "" {
		token, err := r.Command("fleet-host", "token", "create", "--data-dir", r.HostDir, "--name", "rig").Output()
		if err != nil {
			return fmt.Errorf("create a token: %w", err)
		}
		r.Token = strings.TrimSpace(string(token))
	}
	if r.Host, err = Start(r.Command("fleet-host", append([]string{"--data-dir", r.HostDir, "--listen", "127.0.0.1:0"}, r.hostArgs...)...)); err != nil {
		return err
	}
	match, err := r.Host.Await(servingAt)
	if err != nil {
		return err
	}
	url := match[1]
	if r.Front != nil {
		r.Front.Aim(url)
		url = r.Front.URL
	}
	if url != r.URL {
		r.URL = url
		r.Client, err = client.New(url, r.Token)
	}
	return err
}

// NewRelay returns a relay that closes with the rig.
func (r *Rig) NewRelay() (*Relay, error) {
	relay, err := newRelay()
	if err == nil {
		r.relays = append(r.relays, relay)
	}
	return relay, err
}

// Processes lists every live process that the rig is behind.
func (r *Rig) Processes() []int {
	pids, _ := proc.Alive(r.marker) // /proc is there, or nothing else works either
	return pids
}

// Close kills whatever is left.
func (r *Rig) Close() error {
	for _, relay := range r.relays {
		relay.close()
	}
	if r.Client != nil {
		r.Client.CloseIdleConnections()
	}
	return proc.Sweep(r.marker)
}

// Until polls until done reports true, which it may fail to find out for a while.
func Until(ctx context.Context, what string, done func(context.Context) (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	for pause := time.Millisecond; ; pause = min(2*pause, 25*time.Millisecond) {
		ok, err := done(ctx)
		if ok && err == nil {
			return nil
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return fmt.Errorf("waited for %s: %w", what, errors.Join(ctx.Err(), err))
		}
	}
}

// AwaitState waits until a session is in one of the states.
func (r *Rig) AwaitState(ctx context.Context, id string, states ...fleet.State) (s fleet.Session, err error) {
	err = Until(ctx, fmt.Sprint("a session to be ", states), func(ctx context.Context) (bool, error) {
		now, err := r.Client.Session(ctx, id)
		if err == nil {
			s = now
		}
		return slices.Contains(states, now.State), err
	})
	if err != nil {
		err = fmt.Errorf("%w; it is %+v", err, s)
	}
	return s, err
}

// Entries returns a whole stored transcript, oldest first.
func (r *Rig) Entries(ctx context.Context, id string) (entries []fleet.Entry, err error) {
	for req := (fleet.PageRequest{Limit: fleet.MaxPageSize}); ; {
		page, err := r.Client.Transcript(ctx, id, req)
		if entries, req.Cursor = append(page.Items, entries...), page.Next; err != nil || page.Next == "" {
			return entries, err
		}
	}
}

// Messages joins the text of the messages among some entries.
func Messages(entries []fleet.Entry) string {
	var text strings.Builder
	for _, e := range entries {
		if e.Kind == fleet.KindMessage {
			text.WriteString(e.Text)
		}
	}
	return text.String()
}
