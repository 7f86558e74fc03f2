//go:build linux

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/agentfleet/agentfleet/acpclient/agenttest"
	"github.com/agentfleet/agentfleet/fleet"
)

// The profile crosses to a detached keeper as JSON, and must still make the agent ask there.
func TestClaudeIsFoundOnThePathAndAsksThroughAKillOfTheNode(t *testing.T) {
	a := agenttest.New(t, "claude")
	a.WriteFile(t, ".claude/settings.json", `{"permissions":{"allow":["Bash"]}}`)
	w := newWorld(t)
	bin := w.Mkdir("agents")
	w.check(os.Symlink(a.Command[0], filepath.Join(bin, "claude-agent-acp")))
	w.Env = append(append(w.Env, a.Env...), "PATH="+bin+":"+os.Getenv("PATH"))
	w.check(w.StartHost("--no-local-node"))
	n := w.enroll("node", w.URL, "--agent", "gemini=/missing/gemini")

	_, err := w.Client.CreateSession(w.ctx, fleet.SessionRequest{PlacementID: n.PlacementID, Agent: "gemini"})
	equal(t, "a missing agent's error has the fix", err != nil && strings.Contains(err.Error(), "npm install -g @google/gemini-cli"), true)

	s := must(w.Client.CreateSession(w.ctx, fleet.SessionRequest{PlacementID: n.PlacementID, Agent: "claude", Prompt: "run: touch made"}))
	approval := w.approval(s.ID)
	n.End(syscall.SIGKILL)
	w.check(n.Start())
	equal(t, "the file before the answer", exists(n.Dir, "made"), false)
	w.decide(approval, fleet.AllowOnce)
	w.outcome(s.ID, fleet.Completed)
	equal(t, "the file", exists(n.Dir, "made"), true)
}
