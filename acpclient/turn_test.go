package acpclient

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"testing"

	acp "github.com/coder/acp-go-sdk"

	"github.com/agentfleet/agentfleet/acpclient/mockagent"
)

func TestOrdinaryTurn(t *testing.T) {
	bothWays(t, func(t *testing.T, p Profile) {
		w := watch(t, Config{Profile: p})
		w.send("Fix the failing test")
		ask, updates := next[*Permission](w)
		if !ask.Allow() || ask.Tool.Title == "" || ask.Tool.Input == nil {
			t.Errorf("the permission for %+v did not work", ask.Tool)
		}
		end, rest := w.ends(Completed)
		updates = append(updates, rest...)
		for kind, n := range map[string]int{
			"text": len(said(updates)), "tool": len(only[Tool](updates)), "plan": len(only[Plan](updates)),
			"usage": len(only[Usage](updates)), "option": len(w.Options()), "command": len(w.Commands()), "id": len(w.ID()),
		} {
			if n == 0 {
				t.Errorf("no %s", kind)
			}
		}
		if end.StopReason != "end_turn" || end.Tokens == nil || end.Tokens.Output == 0 || only[Diagnostic](updates) != nil {
			t.Errorf("ended with %+v and %v", end, only[Diagnostic](updates))
		}
	})
}

func TestOutcomes(t *testing.T) {
	bothWays(t, func(t *testing.T, p Profile) {
		w := watch(t, Config{Profile: p})
		for script, want := range map[string]string{
			"end refusal": "refused", "end max_tokens": "token limit", "end max_turn_requests": "model requests",
			"end tired": `"tired"`, "fail out of credit": "out of credit",
		} {
			w.send("mock: " + script)
			end, _ := w.ends(Failed)
			wantIn(t, end.Err, want)
		}
		w.send("mock: end cancelled")
		w.ends(Cancelled)

		w.send("mock: on-cancel end_turn; say ready; wait")
		next[Text](w)
		if err := w.Send(acp.TextBlock("more")); !errors.Is(err, ErrBusy) {
			t.Errorf("a second Send gave %v", err)
		}
		must(t, w.Cancel())
		if end, _ := w.ends(Cancelled); end.StopReason != "end_turn" {
			t.Errorf("the stop reason is %q", end.StopReason)
		}
		w.complete("mock: say again")
	})
}

func TestBadPromptStartsNoTurn(t *testing.T) {
	w := watch(t, Config{Profile: MockInMemory(mockagent.Options{})})
	unencodable := acp.TextBlock("x")
	unencodable.Text.Meta = acp.Meta{"a": []byte("{")}
	if w.Send() == nil || w.Send(unencodable) == nil {
		t.Error("a bad prompt was accepted")
	}
	if got := said(w.complete("mock: say fine")); got != "fine" {
		t.Errorf("said %q", got)
	}
}

func TestCancelFollowsItsPromptToAnAgentThatDoesNotRead(t *testing.T) {
	p := startPuppet(t, Config{})
	for range 50 {
		p.send(strings.Repeat("long ", 20_000))
		must(t, p.Cancel())
		prompt := p.hear("session/prompt")
		p.hear("session/cancel")
		p.write(replyLine(prompt, endTurn))
		p.ends(Cancelled)
	}
	must(t, p.Cancel())
	p.hear("session/cancel")
	p.write(replyLine(p.prompt(), endTurn))
	p.ends(Completed)

	var err error
	for n := 0; err == nil && n <= 2*outboxLimit; n++ {
		err = p.Cancel()
	}
	if !errors.Is(err, errNotReading) {
		t.Errorf("the queue has no limit: %v", err)
	}
}

func TestUpdatesKeepWireOrder(t *testing.T) {
	p := startPuppet(t, Config{})
	prompt := p.prompt()
	thought := strings.Replace(chunkLine("hm"), "message", "thought", 1)
	p.write(chunkLine("a"), chunkLine("b"), thought, chunkLine("c"), askLine("0"), chunkLine("d"),
		replyLine(prompt, endTurn), replyLine(prompt, endTurn), chunkLine("e"), askLine("1"), updateLine(`{"sessionUpdate":"plan"}`))
	_, updates := next[Plan](p.watched)
	var got []string
	for _, u := range updates {
		if text, ok := u.(Text); ok {
			got = append(got, text.Text)
		} else {
			got = append(got, strings.Split(fmt.Sprintf("%T", u), ".")[1])
		}
	}
	if want := "ab hm c Permission d TurnEnded Diagnostic e Permission"; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestBurstLosesNothing(t *testing.T) {
	bothWays(t, func(t *testing.T, p Profile) {
		w := watch(t, Config{Profile: p})
		var want strings.Builder
		for i := range 50_000 {
			want.WriteString(mockagent.Chunk(i, 64))
		}
		if got := said(w.complete("mock: stream 50000")); got != want.String() {
			t.Errorf("got %d bytes that differ from the %d sent", len(got), want.Len())
		}

		want.Reset()
		n := 0
		for _, tool := range only[Tool](w.complete("mock: grow 500")) {
			if tool.Output != nil && len(*tool.Output) > want.Len() {
				want.WriteString(mockagent.Chunk(n, 8))
				n++
			}
			if tool.Output != nil && *tool.Output != want.String() {
				t.Fatalf("output %d is %q", n, *tool.Output)
			}
		}
		if n != 500 {
			t.Errorf("the output grew %d times", n)
		}
	})
}

func TestMethodsWorkWhileOnUpdateIsBlocked(t *testing.T) {
	bothWays(t, func(t *testing.T, p Profile) {
		var lock sync.Mutex
		w := watch(t, Config{Profile: p, OnUpdate: func(u Update) {
			if _, ok := u.(Text); ok {
				lock.Lock()
				defer lock.Unlock()
			}
		}})
		w.send("mock: end; ask-bare; stream 1000000")
		ask, _ := next[*Permission](w)

		lock.Lock()
		if !ask.Allow() {
			t.Error("Allow failed")
		}
		next[Text](w)
		w.send("mock: wait")
		must(t, w.Cancel())
		must(t, w.Close())
		wantNoProcess(t, w.marker)
		select {
		case <-w.Done():
			t.Error("Done did not wait for OnUpdate")
		default:
		}
		lock.Unlock()
		if _, rest := w.ends(Interrupted); len(said(rest)) > 2<<20 {
			t.Errorf("%d bytes were read while OnUpdate was blocked", len(said(rest)))
		}
	})
}

func TestPromptCancelsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	w := watch(t, Config{Profile: MockInMemory(mockagent.Options{}), OnUpdate: func(u Update) {
		if _, ok := u.(Text); ok {
			cancel()
		}
	}})
	if _, err := w.Prompt(ctx, "mock: say x; wait"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	w.ends(Cancelled)
	if end, err := w.Prompt(t.Context(), "mock: fail no"); err == nil || end.Outcome != Failed {
		t.Errorf("got %+v, %v", end, err)
	}
}

func TestErrorsToldAsText(t *testing.T) {
	p := startPuppet(t, Config{Profile: Copilot("")})
	modelCall := updateLine(`{"sessionUpdate":"usage_update","used":1,"size":9}`)
	output := 0
	for _, c := range []struct {
		lines  []string
		tokens int
		want   Outcome
	}{
		{[]string{modelCall, chunkLine("Error: 400 no")}, 0, Failed},
		{[]string{modelCall, chunkLine("Half a "), chunkLine("Error: 400 no")}, 0, Failed},
		{[]string{modelCall, outputLine("x"), modelCall, chunkLine("Error: 400 no")}, 20, Failed},
		{[]string{modelCall, chunkLine("Error: the model's own words")}, 20, Completed},
		{[]string{chunkLine("Error: x"), chunkLine(" is what it printed")}, 0, Completed},
		{[]string{chunkLine("Error: x"), outputLine("recovered")}, 0, Completed},
		{[]string{chunkLine("It printed Error: x")}, 0, Completed},
		{nil, 0, Completed},
	} {
		p.write(chunkLine("Error: between turns"))
		next[Text](p.watched)
		output += c.tokens
		result := fmt.Sprintf(`{"stopReason":"end_turn","usage":{"inputTokens":%d,"outputTokens":%d,"cachedReadTokens":%d}}`, 10*output, output, 2*output)
		p.write(append(c.lines, replyLine(p.prompt(), result))...)
		end, _ := p.ends(c.want)
		if c.want == Failed {
			wantIn(t, end.Err, "400 no")
		}
		if n := int64(c.tokens); !reflect.DeepEqual(end.Tokens, &Tokens{8 * n, n, 2 * n}) {
			t.Errorf("the turn used %+v, want %d of output", end.Tokens, n)
		}
	}
}

func TestSignedOutAtThePrompt(t *testing.T) {
	p := startPuppet(t, Config{Profile: Copilot("")})
	p.write(`{"jsonrpc":"2.0","id":` + p.prompt().Get("id").Raw + `,"error":{"code":-32000,"message":"Authentication required"}}`)
	if end, _ := p.ends(Failed); !errors.Is(end.Err, ErrSignedOut) {
		t.Errorf("got %v", end.Err)
	}
}
