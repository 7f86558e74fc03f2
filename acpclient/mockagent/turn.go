package mockagent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	acp "github.com/coder/acp-go-sdk"
)

// action is a turn or a part of one. An error ends the turn, and context.Canceled
// ends it as cancelled.
type action func(*turn) error

// sequence runs actions until one fails.
func sequence(actions ...action) action {
	return func(t *turn) error {
		for _, do := range actions {
			if err := t.agent.wire.ctx.Err(); err != nil {
				return err
			}
			if err := do(t); err != nil {
				return err
			}
		}
		return nil
	}
}

// turn is one prompt and the work that it causes, which can outlast its answer.
type turn struct {
	*session
	ctx      context.Context
	cancel   context.CancelFunc
	request  json.RawMessage
	prompt   string
	attached []string // a line for each block after its text
	preface  string   // the background that came ahead of it
	earlier  []string
	pace     time.Duration
	onCancel acp.StopReason
	calls    int
	answered atomic.Bool
	finished chan struct{}
}

func (t *turn) run(play action) {
	defer close(t.finished)
	defer t.cancel()
	switch err := play(t); {
	case t.ctx.Err() != nil, errors.Is(err, context.Canceled):
		t.answer(t.onCancel)
	case err == nil:
		t.answer(acp.StopReasonEndTurn)
	case !t.answered.Swap(true):
		t.agent.wire.refuse(t.request, err)
	default:
		t.log("mock agent: after the turn ended: " + err.Error())
	}
}

func (t *turn) isFinished() bool {
	select {
	case <-t.finished:
		return true
	default:
		return false
	}
}

// answer replies to the prompt, unless that was done. Usage is cumulative, as Copilot's is.
func (t *turn) answer(reason acp.StopReason) {
	if t.answered.Swap(true) {
		return
	}
	tokens := int64(len(t.prompt)/4 + 1)
	u := t.spend(usage{In: tokens, Out: 1, Context: tokens + 1})
	if err := t.remember(memo{Usage: &u}); err != nil {
		t.agent.wire.refuse(t.request, err)
		return
	}
	t.agent.wire.reply(t.request, acp.PromptResponse{
		StopReason: reason,
		Usage:      &acp.Usage{InputTokens: u.In, OutputTokens: u.Out, TotalTokens: u.In + u.Out},
	})
}

// send adds updates to the history and sends them.
func (t *turn) send(updates ...acp.SessionUpdate) error {
	for _, u := range updates {
		update := t.agent.wire.encode(u)
		if err := t.remember(memo{Update: update}); err != nil {
			return err
		}
		t.notify(update)
	}
	return nil
}

func (t *turn) say(text string) error { return t.send(acp.UpdateAgentMessageText(text)) }

func sayAttached(t *turn) error { return t.say(strings.Join(t.attached, "")) }

func (t *turn) log(line string) {
	if t.agent.opts.Stderr != nil {
		t.agent.wire.writeTo(t.agent.opts.Stderr, []byte(line+"\n"))
	}
}

// report spends tokens and sends a usage update.
func (t *turn) report(more usage) usage {
	u := t.spend(more)
	t.notify(acp.SessionUpdate{UsageUpdate: &acp.SessionUsageUpdate{Used: u.Context, Size: contextSize}})
	return u
}

// callID is unique in the session, across loads too.
func (t *turn) callID() acp.ToolCallId {
	t.calls++
	return acp.ToolCallId(fmt.Sprintf("call-%d-%d", len(t.earlier)+1, t.calls))
}

func titleUpdate(title string) acp.SessionUpdate {
	return acp.SessionUpdate{SessionInfoUpdate: &acp.SessionSessionInfoUpdate{Title: acp.PatchSet(title)}}
}

// planUpdate is a plan whose first done items are completed and whose next is in progress.
func planUpdate(items []string, done int) acp.SessionUpdate {
	entries := make([]acp.PlanEntry, len(items))
	for i, item := range items {
		entries[i] = acp.PlanEntry{Content: item, Priority: acp.PlanEntryPriorityMedium, Status: acp.PlanEntryStatusPending}
		if i < done {
			entries[i].Status = acp.PlanEntryStatusCompleted
		} else if i == done {
			entries[i].Status = acp.PlanEntryStatusInProgress
		}
	}
	return acp.UpdatePlan(entries...)
}
