package keeper

import (
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/policy"
)

const (
	// How long an approval waits for the disk. Then it is asked without, and no rule can allow it.
	resolveWait = 3 * time.Second
	// Nothing can end a look at a disk that hangs, so only this many are left waiting for one.
	maxLooks = 8
	// The paths of one approval, in bytes.
	maxResolution = 256 << 10

	slowDisk = "Its Node's disk did not say in time where its paths lead."
)

// resolve finds where a call's paths lead. It must not be called with the lock held.
func (k *keeper) resolve(call fleet.Approval) *fleet.Resolution {
	machine := policy.Machine{OS: runtime.GOOS, Folder: k.cfg.Command.Start.Path, Home: homeIn(k.cfg.Env)}
	if k.looks.Add(1) > maxLooks {
		k.looks.Add(-1)
	} else {
		done := make(chan *fleet.Resolution, 1)
		go func(machine policy.Machine) {
			defer k.looks.Add(-1)
			d := newDisk(k.cfg.PrivateDirs)
			machine.Follow = func(path string) fleet.Target { return d.follow(machine.Folder, path) }
			done <- policy.Locate(call, machine)
		}(machine)
		select {
		case resolved := <-done:
			return bounded(resolved)
		case <-time.After(resolveWait):
		case <-k.stopping.Done():
		}
	}
	asWritten := policy.Locate(call, machine) // which a deny can still match
	asWritten.Doubt = slowDisk
	return bounded(asWritten)
}

func bounded(r *fleet.Resolution) *fleet.Resolution {
	size := func() int { return (&fleet.Entry{Approval: &fleet.Approval{Resolved: r}}).Size() }
	for size() > maxResolution && len(r.Dirs)+len(r.Paths)+len(r.Named) > 0 {
		r.Dirs, r.Paths, r.Named = r.Dirs[:len(r.Dirs)/2], r.Paths[:len(r.Paths)/2], r.Named[:len(r.Named)/2]
		r.Doubt = "Its paths are too long to check."
	}
	return r
}

// homeIn returns the home folder of an agent with the environment env, which is this process's if it is nil.
func homeIn(env []string) string {
	variable := "HOME"
	if runtime.GOOS == "windows" {
		variable = "USERPROFILE"
	}
	for _, pair := range slices.Backward(env) {
		if name, value, _ := strings.Cut(pair, "="); name == variable && len(value) <= maxFollowed {
			return value
		}
	}
	home, _ := os.UserHomeDir() // with none, no rule under ~/ matches
	return home
}

// drift says how a call's paths now differ from those that a rule allowed, or returns "".
func drift(then, now *fleet.Resolution) string {
	if then == nil || now.Doubt != "" {
		return "its paths could not be checked again"
	}
	all := func(r *fleet.Resolution) []fleet.Target {
		return slices.Concat([]fleet.Target{r.Folder}, r.Dirs, r.Paths, r.Named)
	}
	was := map[string]fleet.Target{}
	for _, t := range all(then) {
		was[t.Path] = t
	}
	for _, t := range all(now) {
		// A command's word that has since become a file was not known as a path, which matters only if it is a link.
		old, known := was[t.Path]
		if t.Private || known && (t.Real != old.Real || !slices.Equal(t.Via, old.Via)) || !known && t.Real != t.Path {
			return "one of its paths has since come to lead somewhere else"
		}
	}
	return ""
}
