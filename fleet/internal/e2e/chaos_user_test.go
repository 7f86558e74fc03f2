//go:build linux

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/internal/rig"
	"github.com/agentfleet/agentfleet/openapi/client"
)

// user works one session through the chaos, and remembers what it was promised.
type user struct {
	*world
	node      *rig.Node
	random    *rand.Rand
	sessionID string
	turnIDs   []string                  // the accepted prompts, by their number
	answers   map[string]fleet.Decision // by approval id
	kills     int                       // of its keeper or agent

	watcher *client.Watcher
	watched chan struct{}
	mu      sync.Mutex
	seen    fleet.Transcript
}

type tally struct{ Prompts, Completed, Cancelled, CutShort, Undelivered, Chunks, Allowed, Denied, Ruled, Answered int }

func newUser(w *world, n *rig.Node, random *rand.Rand) *user {
	u := &user{world: w, node: n, random: random, answers: map[string]fleet.Decision{}, watched: make(chan struct{})}
	u.sessionID = w.state(w.start(n.PlacementID, "").ID, fleet.StateIdle).ID
	u.watcher = must(w.Client.Watch(w.ctx))
	w.check(u.watcher.Subscribe(w.ctx, u.sessionID, new(int64)))
	go u.watch()
	return u
}

func (u *user) watch() {
	defer close(u.watched)
	for {
		frame, err := u.watcher.Next(u.ctx)
		if err != nil {
			return
		}
		u.mu.Lock()
		if frame.Type == fleet.FrameReset {
			u.t.Errorf("the watcher of %s was reset", u.sessionID)
		}
		for _, event := range frame.Events {
			if event.Seq <= u.seen.Seq || !u.seen.Apply(event) {
				u.t.Errorf("the watcher of %s got event %d after %d, or without its entry", u.sessionID, event.Seq, u.seen.Seq)
			}
		}
		u.mu.Unlock()
	}
}

func (u *user) file(turn int) string { return fmt.Sprintf("%s-%d.txt", u.sessionID, turn) }

func burst(turn int) int { return []int{20, 20, 3000}[turn%3] }

// script has one approval for the user, one that a rule allows, one that a rule denies, and a question.
func (u *user) script(turn int) string {
	return fmt.Sprintf("mock: record %s.log %d; stream 30 rate=300 from=%d; write %s x; ask make; ask rm; choose Which? A B; stream %d from=%d",
		u.sessionID, turn, turn*10000, u.file(turn), burst(turn), turn*10000+30)
}

// work prompts and answers until ctx ends and its last turn has. Whatever fails is tried again, as a client would.
func (u *user) work(ctx context.Context) {
	unsure := false // whether the last prompt was accepted
	for done := false; !done; {
		turns := len(u.turnIDs)
		err := rig.Until(u.ctx, "the session "+u.sessionID+" to move on", func(call context.Context) (bool, error) {
			s, err := u.Client.Session(call, u.sessionID)
			if err != nil {
				return false, err
			}
			if s.PendingApprovals+s.PendingQuestions > 0 {
				u.answer(call)
			}
			free := s.State == fleet.StateIdle && (s.Queued == 0 || s.QueueHeld) || s.State.Ended()
			if done = ctx.Err() != nil && free && !unsure; done {
				return true, nil
			}
			if s.State == fleet.StateRunning && u.random.IntN(100) == 0 {
				_, _ = u.Client.Cancel(call, u.sessionID, fleet.CancelRequest{TurnID: s.TurnID})
			}
			if unsure || free || ctx.Err() == nil && s.Queued == 0 && u.random.IntN(20) == 0 {
				turn, err := u.Client.Prompt(call, u.sessionID, fleet.PromptRequest{Prompt: u.script(turns), IdempotencyKey: fmt.Sprint(turns)})
				if unsure = err != nil; unsure {
					return false, err
				}
				u.turnIDs = append(u.turnIDs, turn.ID)
				return true, nil
			}
			return false, fmt.Errorf("it is %+v", s)
		})
		if err != nil {
			u.t.Error(err)
			return
		}
	}
}

func (u *user) answer(ctx context.Context) {
	pending, _ := u.Client.Approvals(ctx, u.sessionID, fleet.PageRequest{})
	for _, a := range pending.Items {
		if a.Command != "" { // if no rule answers it, the session is stuck, which fails the test
			continue
		}
		if u.answers[a.ID] == "" {
			u.answers[a.ID] = []fleet.Decision{fleet.AllowOnce, fleet.Deny}[u.random.IntN(2)]
		}
		_, _ = u.Client.Decide(ctx, a.ID, fleet.DecisionRequest{Decision: u.answers[a.ID]}) // if it is lost, the approval is listed again
	}
	asked, _ := u.Client.Questions(ctx, u.sessionID, fleet.PageRequest{})
	for _, q := range asked.Items {
		// Its own id is an answer that fits no other question.
		_, _ = u.Client.Answer(ctx, q.ID, fleet.AnswerRequest{Action: fleet.ActionAnswer, Values: map[string]any{"choice_custom": q.ID}})
	}
}

// audit checks every prompt, chunk and decision against the agent's own files and the watcher's own view.
func (u *user) audit(total *tally) {
	u.check(u.node.AwaitOnline(u.ctx, true))
	must(u.Client.Stop(u.ctx, u.sessionID))
	u.state(u.sessionID, fleet.StateStopped, fleet.StateFailed)
	entries := must(u.Entries(u.ctx, u.sessionID))
	u.check(rig.Until(u.ctx, "the watcher to have the stored transcript", func(context.Context) (bool, error) {
		u.mu.Lock()
		defer u.mu.Unlock()
		seen := u.seen.Entries()
		for i := range min(len(seen), len(entries)) {
			if !reflect.DeepEqual(seen[i], entries[i]) {
				return false, fmt.Errorf("it has %.3000s\nand the store %.3000s", must(json.Marshal(seen[i])), must(json.Marshal(entries[i])))
			}
		}
		return len(seen) == len(entries), nil
	}))
	u.watcher.Close()
	<-u.watched

	byTurn, arrivals := map[string][]fleet.Entry{}, map[string]int{}
	for _, e := range entries {
		byTurn[e.TurnID] = append(byTurn[e.TurnID], e)
		if strings.Contains(e.Text, "damaged") {
			u.t.Errorf("%s: %s", u.sessionID, e.Text)
		}
	}
	log, _ := os.ReadFile(filepath.Join(u.node.Dir, u.sessionID+".log"))
	for number := range strings.FieldsSeq(string(log)) {
		arrivals[number]++
	}
	records := map[string]int{}
	for _, record := range must(fleet.All(u.ctx, func(ctx context.Context, page fleet.PageRequest) (fleet.Page[fleet.AuditRecord], error) {
		return u.Client.Audit(ctx, fleet.AuditFilter{Category: fleet.AuditDecision}, page)
	})) {
		records[strings.Fields(record.Detail)[2]]++ // "The approval ID …"
	}
	var cutShort []string
	for number, id := range u.turnIDs {
		turn := must(u.Client.Turn(u.ctx, u.sessionID, id))
		if turn.Status == "interrupted" || turn.Status == "failed" {
			cutShort = append(cutShort, fmt.Sprintf("turn %d, %s at %s: %.120s", number, turn.Status, turn.EndedAt.Format(time.StampMilli), turn.Error))
		}
		if problem := u.auditTurn(number, turn.Status, byTurn[id], arrivals[fmt.Sprint(number)], records, total); problem != "" {
			u.t.Errorf("turn %d of %s is %s (%s), but %s", number, u.sessionID, turn.Status, turn.Error, problem)
		}
	}
	if len(cutShort) > u.kills {
		u.t.Errorf("%d turns of %s were cut short, and its keeper or agent was killed only %d times:\n%s",
			len(cutShort), u.sessionID, u.kills, strings.Join(cutShort, "\n"))
	}
}

// auditWait checks an approval or a question, and returns its id and what the agent says once it is told the outcome.
// In a turn that ran to its end, that must be the outcome that the user or a rule chose.
func (u *user) auditWait(e fleet.Entry, completed bool, total *tally) (id, echo string, sound bool) {
	if q := e.Question; q != nil {
		if q.Status != fleet.QuestionAnswered {
			return q.ID, "", q.Status == fleet.QuestionCancelled && !completed
		}
		total.Answered++
		return q.ID, `answered {"choice_custom":"` + q.ID + `"}`, q.Heeded()
	}
	a := e.Approval
	wanted := u.answers[a.ID] == fleet.AllowOnce || a.Command == "make" && a.Ruled()
	if a.Ruled() {
		total.Ruled++
	}
	if completed && a.Reason != "The turn was cancelled." {
		return a.ID, string(a.Status), (a.Status == fleet.Allowed) == wanted && a.Ruled() == (a.Command != "")
	}
	return a.ID, string(a.Status), a.Status != fleet.Pending && (wanted || a.Status != fleet.Allowed)
}

// auditTurn is given how many records the Host's audit has of each approval and question.
func (u *user) auditTurn(number int, status fleet.TurnStatus, entries []fleet.Entry, arrivals int, records map[string]int, total *tally) (problem string) {
	kinds, told, echoes := map[fleet.EntryKind]int{}, fleet.Denied, ""
	for _, e := range entries {
		if kinds[e.Kind]++; e.Approval == nil && e.Question == nil {
			continue
		}
		id, echo, sound := u.auditWait(e, status == "completed", total)
		if !sound || records[id] == 0 || records[id] > 1 && status == "completed" {
			return fmt.Sprintf("it has %s, with %d audit records, after the answer %q", must(json.Marshal(e)), records[id], u.answers[id])
		}
		if echoes += echo; e.Approval != nil && e.Approval.Command == "" {
			told = e.Approval.Status
		}
	}
	text, wrote := rig.Messages(entries), exists(u.node.Dir, u.file(number))
	whole := chunks(number*10000, 30) + echoes + chunks(number*10000+30, burst(number))
	total.Prompts++
	total.Chunks += len(text) / 64
	switch status {
	case "completed":
		total.Completed++
		if wrote {
			total.Allowed++
		} else {
			total.Denied++
		}
		if arrivals != 1 || text != whole || wrote != (told == fleet.Allowed) {
			return fmt.Sprintf("it arrived %d times, has %d of %d bytes, was %s, and wrote=%v", arrivals, len(text), len(whole), told, wrote)
		}
	case "cancelled":
		total.Cancelled++
	case "interrupted", "failed":
		total.CutShort++
	case fleet.TurnUndelivered:
		total.Undelivered++
		if arrivals+len(entries) > 0 {
			return "it reached the agent"
		}
		return ""
	default:
		return "the session has ended"
	}
	switch {
	case arrivals > 1 || kinds[fleet.KindPrompt] != 1 || kinds[fleet.KindTurn] != 1:
		return fmt.Sprintf("it arrived %d times and has the entries %v", arrivals, kinds)
	case !strings.HasPrefix(whole, text):
		return "its text is not the start of what the agent said"
	case wrote && told != fleet.Allowed:
		return "the agent wrote its file unallowed"
	}
	return ""
}
