//go:build linux

package e2e

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/internal/rig"
)

var (
	faults    = flag.Int("faults", 40, "how many faults the chaos test causes")
	chaosSeed = flag.Uint64("seed", 1, "the seed of the chaos test's choices")
)

// TestChaos kills Host, Nodes, keepers and agents and cuts and stalls links, at
// random, while users stream, prompt and answer. Then it audits everything.
func TestChaos(t *testing.T) {
	w := newWorld(t)
	w.check(w.StartHost("--no-local-node"))
	must(w.Client.CreateRule(w.ctx, fleet.RuleRequest{Effect: fleet.EffectAllow, Command: "make"}))
	must(w.Client.CreateRule(w.ctx, fleet.RuleRequest{Effect: fleet.EffectDeny, Command: "rm"}))
	var links []*rig.Relay
	var users []*user
	for i := range 2 {
		link := must(w.NewRelay())
		link.Aim(w.URL)
		links = append(links, link)
		n := w.enroll(fmt.Sprint("node-", i), link.URL, "--mock-agent")
		for range 3 {
			users = append(users, newUser(w, n, rand.New(rand.NewPCG(*chaosSeed, uint64(len(users)+1)))))
		}
	}
	working, enough := context.WithCancel(w.ctx)
	var everyone sync.WaitGroup
	defer everyone.Wait()
	defer enough()
	for _, u := range users {
		everyone.Go(func() { u.work(working) })
	}

	random, caused := rand.New(rand.NewPCG(*chaosSeed, 0)), map[string]int{}
	pause := func(most time.Duration) { time.Sleep(time.Duration(random.Int64N(int64(most)))) }
	for total := 0; total < *faults && !t.Failed(); {
		pause(400 * time.Millisecond)
		if fault := w.causeFault(random, links, users, pause); fault != "" {
			caused[fault]++
			total++
		}
	}
	enough()
	everyone.Wait()

	var total tally
	for _, u := range users {
		u.audit(&total)
	}
	t.Logf("seed %d; faults %v; audited %+v", *chaosSeed, caused, total)
	if total.Completed == 0 || total.Allowed == 0 || total.Denied == 0 || total.Ruled == 0 || total.Answered == 0 {
		t.Error("too little happened for the audit to mean anything")
	}
	w.only(3)
	w.checkGoroutines()
}

// causeFault causes one fault and names it, or returns "" if its victim was already gone.
func (w *world) causeFault(random *rand.Rand, links []*rig.Relay, users []*user, pause func(time.Duration)) string {
	i, u := random.IntN(len(w.nodes)), users[random.IntN(len(users))]
	signal := []syscall.Signal{syscall.SIGKILL, syscall.SIGKILL, syscall.SIGKILL, syscall.SIGTERM}[random.IntN(4)]
	restart := func(p *rig.Process, start func() error) {
		if p.Exited() {
			w.t.Fatalf("a program ended by itself:\n%s", p.Output())
		}
		p.End(signal)
		pause(150 * time.Millisecond)
		w.check(start())
	}
	switch choice := random.IntN(12); {
	case choice < 3:
		w.Front.Aim("") // the port that the Host gives up is no longer ours
		restart(w.Host, func() error { return w.StartHost() })
		return "host"
	case choice < 6:
		restart(w.nodes[i].Process, func() error { return w.nodes[i].Start() })
		return "node"
	case choice < 8:
		links[i].Cut()
		return "cut"
	case choice < 10:
		links[i].Stall(time.Second)
		if pause(500 * time.Millisecond); choice == 8 {
			links[i].Cut() // what each side believes it has sent is lost
			links[i].Stall(0)
		}
		return "stall"
	case choice == 10:
		if keeper, _ := u.node.Tree(u.sessionID); keeper != 0 && syscall.Kill(keeper, syscall.SIGKILL) == nil {
			u.kills++
			return "keeper"
		}
	default:
		if _, others := u.node.Tree(u.sessionID); len(others) > 0 && syscall.Kill(others[0], syscall.SIGKILL) == nil {
			u.kills++
			return "agent"
		}
	}
	return ""
}

// checkGoroutines has each program print its goroutines, which ends it. With no session and no watcher, none may serve one.
func (w *world) checkGoroutines() {
	for _, n := range w.nodes {
		w.until("the journals to go", func() bool { return len(must(filepath.Glob(n.DataDir+"/sessions/*/journal"))) == 0 })
	}
	w.check(w.nodes[0].AwaitOnline(w.ctx, true)) // a round trip, by which the last replies have landed
	perSession := regexp.MustCompile(`host\.\(\*(follower|session|Watcher)\)\.\w+|node\.\(\*Node\)\.(attach|forward|monitor|doom)|keeper\.Spawn`)
	for _, p := range []*rig.Process{w.nodes[0].Process, w.nodes[1].Process, w.Host} {
		p.End(syscall.SIGQUIT)
		w.await(p, `goroutine 1 `)
		if left := perSession.FindAllString(p.Output(), -1); len(left) > 0 {
			w.t.Errorf("goroutines are left in %v", left)
		}
	}
}
