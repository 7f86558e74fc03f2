package host_test

import (
	"bytes"
	"image"
	"image/png"
	"strings"
	"testing"

	"github.com/agentfleet/agentfleet/acpclient"
	"github.com/agentfleet/agentfleet/acpclient/agenttest"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/fleettest"
	"github.com/agentfleet/agentfleet/fleet/node"
)

const copilotMode = "https://agentclientprotocol.com/protocol/session-modes#"

func newCopilotRig(t *testing.T) rig {
	a := agenttest.New(t, "copilot")
	return rigWith(t, fleettest.Options{Node: func(c *node.Config) {
		c.Agents, c.Env = []acpclient.Profile{acpclient.Named(a.Name, a.Command)}, a.Env
	}})
}

func (r rig) reply(id string, req fleet.PromptRequest) string {
	r.t.Helper()
	before := r.Text(id)
	turn := r.WaitTurn(id, r.send(id, req).ID)
	equal(r.t, "the turn", string(turn.Status)+turn.Error, "completed")
	return strings.TrimPrefix(r.Text(id), before)
}

func TestCopilotControls(t *testing.T) {
	r := newCopilotRig(t)
	s := r.Start("slow")
	r.waitText(s.ID, "tick1")
	listed := asJSON(r.controls(s.ID))
	holds(t, "the controls", listed, `"name":"usage"`, `"name":"review"`, "#plan")
	for _, hidden := range []string{"allow_all", `"allow-all"`, `"permissions"`, "autopilot"} {
		equal(t, hidden+" is listed", strings.Contains(listed, hidden), false)
	}
	equal(t, "the mode during a turn", values(must(r.pick(s.ID, "mode", copilotMode+"plan"))), "mode="+copilotMode+"plan")
	equal(t, "the state", r.session(s.ID).State, fleet.StateRunning)

	loosening := r.send(s.ID, fleet.PromptRequest{Prompt: "run: touch unasked", Options: map[string]string{"mode": copilotMode + "autopilot", "allow_all": "on"}})
	urgent := r.send(s.ID, fleet.PromptRequest{Prompt: "say first", Options: map[string]string{"mode": copilotMode + "agent"}})
	must(r.Host.SendNow(r.ctx, s.ID, urgent.ID))
	must(r.decide(r.WaitApproval(s.ID).ID, fleet.Deny))
	r.WaitTurn(s.ID, loosening.ID)
	equal(t, "the turns", asJSON(r.WaitTurn(s.ID, s.TurnID).Status, r.WaitTurn(s.ID, urgent.ID).Status), asJSON("cancelled", "completed"))
	equal(t, "refusals", strings.Count(r.notices(s.ID), "is refused"), 2)
	equal(t, "the mode", values(r.controls(s.ID)), "mode="+copilotMode+"agent")

	before := must(r.pick(s.ID, "mode", copilotMode+"plan"))
	must(r.Host.Stop(r.ctx, s.ID))
	holds(t, "a command after resuming", r.reply(s.ID, fleet.PromptRequest{Prompt: "/context"}), "ontext")
	after := r.controls(s.ID)
	equal(t, "the controls were read again", after.Rev > before.Rev && len(after.Commands) > 0 && len(after.Pickers) == 1, true)

	yolo := must(r.Host.CreateSession(r.ctx, fleet.SessionRequest{PlacementID: s.PlacementID, YOLO: new(true), Prompt: "say hi"}))
	r.WaitTurn(yolo.ID, yolo.TurnID)
	equal(t, "a YOLO session's pickers", values(must(r.pick(yolo.ID, "mode", copilotMode+"autopilot"))), "mode="+copilotMode+"autopilot")
}

func TestCopilotAttachments(t *testing.T) {
	r := newCopilotRig(t)
	var picture bytes.Buffer
	equal(t, "drawing", png.Encode(&picture, image.NewGray(image.Rect(0, 0, 16, 16))), nil)
	s := r.Start("")
	with := func(prompt string, uploads ...fleet.Upload) string {
		return r.reply(s.ID, fleet.PromptRequest{Prompt: prompt, Attachments: uploads})
	}
	equal(t, "a text file", with("find: the words of the file", file("notes.txt", "", "the words of the file")), "found")
	equal(t, "a long one's name", with("find: long.log", file("long.log", "", strings.Repeat("a long line\n", 100_000))), "found")
	equal(t, "its text", with("find: a long line"), "not found")
	equal(t, "an image", with("find: data:image/png;base64,", file("shot.png", "", picture.String())), "found")
	equal(t, "an archive's name", with("find: all.zip", file("all.zip", "", "PK\x00the archive's bytes")), "found")
	equal(t, "its bytes", with("find: the archive's bytes"), "not found")
	with("", file("shot.png", "", picture.String()))

	with("", file("command.txt", "", "/allow-all on"))
	r.Prompt(s.ID, "run: touch unasked")
	r.WaitApproval(s.ID)
}
