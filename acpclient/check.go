package acpclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/mod/semver"

	"github.com/agentfleet/agentfleet/acpclient/proc"
	"github.com/agentfleet/agentfleet/fleet"
)

// Checking is what [Check] must know of an agent beyond what ACP tells.
type Checking struct {
	// Args and Env are added for a check only, to keep the agent from doing anything of its own accord.
	Args []string `json:"args,omitempty"`
	Env  []string `json:"env,omitempty"`
	// NodeJS is the oldest Node.js that it supports, such as "22". It counts only if its program is a script for that.
	NodeJS string `json:"nodeJs,omitempty"`
	// LinuxHelper is a program that it needs on Linux for some of its work, and NoHelper the warning if that is not on the PATH.
	LinuxHelper string `json:"linuxHelper,omitempty"`
	NoHelper    string `json:"noHelper,omitempty"`

	// SessionNeedsLogin says that it opens a session only if it has credentials.
	SessionNeedsLogin bool `json:"sessionNeedsLogin,omitempty"`
	// LoginPrompt is what it prints, in place of ACP, when it wants a person to sign in.
	LoginPrompt string `json:"loginPrompt,omitempty"`
	// Proofs are status commands, any of which may show that it has credentials.
	Proofs []Proof `json:"proofs,omitempty"`
	// FreeModels is the prefix of the models that it offers without any. With no proof and no other model, it is signed out.
	FreeModels string `json:"freeModels,omitempty"`
	// DiscardCommand, with a session's id added, deletes one that was never prompted, in an agent that would list it.
	DiscardCommand []string `json:"discardCommand,omitempty"`
	// Subcommand is the word of the agent's command that those other commands replace.
	Subcommand string `json:"subcommand,omitempty"`
}

// Proof is a command, and a regular expression that its output matches only if the agent has credentials. The output is never shown.
type Proof struct {
	Command []string `json:"command"`
	Pattern string   `json:"pattern"`
}

var errLoginPrompt = fmt.Errorf("%w: it asks a person to sign in", ErrSignedOut)

// checker is one run of [Check].
type checker struct {
	cfg    Config
	result fleet.AgentCheck
	// stray is the end of what the agent wrote to standard output that was not ACP.
	stray tail
}

// Check finds out whether an agent could work, and what would fix it if not. It starts the agent as [Start]
// would, opens a session and ends both. It sends no prompt, so it calls no model. Give it a scratch folder.
//
// StartTimeout bounds that, and again the clearing up. AllowAll, SessionID and OnUpdate are ignored.
// The error is that of a ctx that ended first. No process is left either way.
func Check(ctx context.Context, cfg Config) (fleet.AgentCheck, error) {
	p := &cfg.Profile
	cfg.AllowAll, cfg.SessionID = false, ""
	cfg.StartTimeout = cmp.Or(cfg.StartTimeout, fleet.DefaultCheckSeconds*time.Second)
	p.Env = slices.Concat(p.Env, p.Checking.Env)
	if cfg.Env == nil {
		cfg.Env = os.Environ()
	}
	c := &checker{cfg: cfg, result: fleet.AgentCheck{State: fleet.CheckReady, SignedIn: fleet.SignedInUnknown}}
	if c.find() {
		limited, cancel := context.WithTimeout(ctx, cfg.StartTimeout)
		defer cancel()
		c.try(limited)
		c.checkNodeJS(ctx)
		c.checkHelper()
	}
	if ctx.Err() != nil {
		return fleet.AgentCheck{}, context.Cause(ctx)
	}
	c.result.At = time.Now().UTC()
	newMask(slices.Concat(cfg.Env, p.Env), p.Command).apply(&c.result)
	return c.result, nil
}

// try starts the agent and opens a session.
func (c *checker) try(ctx context.Context) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	cfg, p := c.cfg, c.cfg.Profile
	cfg.Profile.Command = slices.Concat(p.Command, p.Checking.Args)
	cfg.OnUpdate = func(u Update) {
		if d, ok := u.(Diagnostic); ok {
			fmt.Fprintln(&c.stray, d.Text)
			if p.Checking.LoginPrompt != "" && strings.Contains(d.Text, p.Checking.LoginPrompt) {
				cancel(errLoginPrompt)
			}
		}
	}
	conn, err := Connect(ctx, cfg)
	if err != nil {
		c.diagnose(err)
		return
	}
	can := conn.Capabilities
	c.result.Starts, c.result.Version = true, conn.Version
	c.result.Features = &fleet.AgentFeatures{
		Resume: can.Load || can.Resume, List: can.List, Images: can.Images, MCP: can.MCPOverHTTP, Asks: !reflect.ValueOf(p.Asking).IsZero(),
	}
	s, err := conn.Open(ctx)
	if err != nil {
		c.diagnose(err)
		return
	}
	pickers, _ := s.Controls()
	for _, o := range pickers {
		c.result.Features.Pickers = append(c.result.Features.Pickers, cmp.Or(o.Name, o.ID))
	}
	c.result.SignedIn = conn.authStatus(ctx)
	if can.Delete {
		_ = conn.Delete(ctx, s.ID()) // most agents have kept nothing to delete
	}
	err = conn.Close()
	if err = cmp.Or(s.Err(), err); err != nil {
		c.diagnose(err)
	} else {
		c.settleSignIn(ctx, s.Options())
	}
	if len(p.Checking.DiscardCommand) > 0 {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cfg.StartTimeout)
		defer cancel()
		if _, err := c.subcommand(ctx, append(slices.Clone(p.Checking.DiscardCommand), s.ID())); err != nil {
			c.note(fleet.FaultOther, "", "The empty session that this check opened is still in its list: %v.", err)
		}
	}
}

// authStatus asks an agent that offers ACP's auth/status.
func (c *Connection) authStatus(ctx context.Context) fleet.AgentLogin {
	var reply gjson.Result
	if c.hello.Get("agentCapabilities.auth.status").IsObject() {
		reply, _ = c.s.rpc.request(ctx, "auth/status", struct{}{}, nil).wait() // a failure leaves it unknown
	}
	switch reply.Get("state").Str {
	case "authenticated":
		return fleet.SignedInYes
	case "unauthenticated":
		return fleet.SignedInNo
	}
	return fleet.SignedInUnknown
}

// settleSignIn uses the profile's own way to tell, for an agent that opened a session and did not say.
func (c *checker) settleSignIn(ctx context.Context, options []Option) {
	how := c.cfg.Profile.Checking
	switch {
	case c.result.SignedIn == fleet.SignedInNo:
		c.signedOut("It is not signed in.")
		return
	case c.result.SignedIn == fleet.SignedInYes || how.SessionNeedsLogin:
		c.result.SignedIn = fleet.SignedInYes
		return
	}
	asked := true
	for _, proof := range how.Proofs {
		text, err := c.subcommand(ctx, proof.Command)
		found, bad := regexp.MatchString(proof.Pattern, text)
		if asked = asked && err == nil && bad == nil; found && err == nil {
			c.result.SignedIn = fleet.SignedInYes
			return
		}
	}
	// Another model comes from a provider in its settings, which may or may not need a key.
	hasOther := func(o Option) bool {
		return o.Category == modelID && slices.ContainsFunc(o.Choices, func(m Choice) bool { return !strings.HasPrefix(m.Value, how.FreeModels) })
	}
	if asked && how.FreeModels != "" && !slices.ContainsFunc(options, hasOther) {
		c.signedOut("It is signed in to no provider, so it has at most its free models.")
	}
}

// subcommand runs the agent's command with other words in place of the one that makes it speak ACP.
func (c *checker) subcommand(ctx context.Context, words []string) (string, error) {
	p := c.cfg.Profile
	i := slices.Index(p.Command, p.Checking.Subcommand)
	if i < 1 {
		return "", errors.New("its command is not the usual one")
	}
	return output(ctx, c.cfg.command(slices.Concat(p.Command[:i], words, p.Command[i+1:]), p.Asking))
}

// checkNodeJS notes a Node.js that is older than the agent supports. That is only a warning if the agent works all the same.
func (c *checker) checkNodeJS(ctx context.Context) {
	p := c.cfg.Profile
	interpreter := proc.Interpreter(c.result.Path)
	if p.Checking.NodeJS == "" || !isNodeJS(interpreter) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	text, _ := output(ctx, c.cfg.command(append(interpreter, "--version"), p.Asking)) // a missing one is noted already
	if version := findVersion(text); version != "" && semver.Compare(version, "v"+p.Checking.NodeJS) < 0 {
		c.note(fleet.FaultOldInterpreter, "", "It needs Node.js %s or newer, and runs on %s. Install a newer one, and put its folder first on the Node's PATH.",
			p.Checking.NodeJS, version[1:])
		if c.result.State == fleet.CheckBroken { // then it is the likely cause
			slices.Reverse(c.result.Findings)
		}
	}
}

func (c *checker) checkHelper() {
	if how := c.cfg.Profile.Checking; how.LinuxHelper != "" && runtime.GOOS == "linux" {
		if _, err := proc.LookPath(how.LinuxHelper); err != nil {
			c.note(fleet.FaultOther, "", "%s", how.NoHelper)
		}
	}
}
