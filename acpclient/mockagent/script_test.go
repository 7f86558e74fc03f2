package mockagent_test

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/agentfleet/agentfleet/acpclient/mockagent"
)

const (
	done      = "reply end_turn"
	pending   = "tool_call pending"
	running   = "tool_call in_progress"
	completed = "tool_call_update completed"
	failed    = "tool_call_update failed"
)

func TestScripts(t *testing.T) {
	t.Setenv("MOCK_TEST", "a value")
	for _, c := range []struct {
		script, choice string
		want           []string
	}{
		{"", "", []string{done}},
		{"say a  b;; think 'c; d'\r\n say \"it's\" #1 \\;", "", []string{"say a b", "think c; d", "say it's #1 ;", done}},
		{"plan a b; title T; sleep 1ms; env MOCK_TEST", "", []string{"plan", "session_info_update", "say a value", done}},
		{"tool ls out; diff a b c; open-tool x; tools 1", "", []string{running, completed, running, completed, running, running, completed, done}},
		{"stream 2 size=4 from=9", "", []string{"say 9 j\n", "say 10 \n", done}},
		{"ask x; say on", "allow_once", []string{pending, "permission", completed, "say allowed", "say on", done}},
		{"ask x; say on", "reject_once", []string{pending, "permission", failed, "say denied", "say on", done}},
		{"ask x", "no_such_kind", []string{pending, "permission", failed, "say denied", done}},
		{"ask x; say on", "cancelled", []string{pending, "permission", "reply cancelled"}},
		{"ask-bare", "allow_always", []string{"permission", "say allowed", done}},
		{"end refusal; say late; ask x", "allow_once", []string{"reply refusal", "say late", pending, "permission", completed, "say allowed"}},
		{"say a; fail oh no; say b", "", []string{"say a", "error -32603"}},
		{`stdout log line; raw {"a":"b;c"}; raw '[1, 2]'`, "", []string{"log line", `{"a":"b;c"}`, "[1, 2]", done}},
		{`raw {"method":"session/update","params":{"sessionId":"$SESSION","update":{"sessionUpdate":"plan","entries":[]}}}`, "", []string{"plan", done}},
		{"spawn pid", "", []string{"error -32603"}},
	} {
		t.Run(c.script, func(t *testing.T) {
			agent := open(t, mockagent.Options{})
			agent.choice = c.choice
			agent.begin(" mock: " + c.script)
			agent.read(len(c.want)).want(t, c.want...)
			agent.prompt("mock: cwd").want(t, "say "+agent.cwd, done)
		})
	}
}

func TestBadScriptRunsNothing(t *testing.T) {
	c := open(t, mockagent.Options{})
	for _, step := range []string{
		"dance", "''", "#", "say", "say it's", `say a\`, "cwd now", "sleep soon", "stream -1", "stream 1 size=0", "stream 1 rate=NaN",
		"stream 1 fast", "stream 1 size=22 stamp", "big 1 text", "big 9999999999", "grow 0", "grow 1 x", "tools x", "end later", "exit 256",
	} {
		got := c.prompt("mock: say first; " + step)
		got.want(t, "error -32602")
		if message := got.last().Get("error.message").Str; !strings.Contains(message, "step 2 ("+step+")") {
			t.Errorf("%q does not name the step %q", message, step)
		}
	}
}

func TestQuotedTextArrivesUnchanged(t *testing.T) {
	c := open(t, mockagent.Options{})
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("aé ;#'\"\\\n\t{<"))).Draw(t, "text")
		single := "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
		double := `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
		if got := c.prompt("mock: say " + single + "; say " + double).said(); got != text+text {
			t.Fatalf("said %q", got)
		}
	})
}

func TestScriptInsideProse(t *testing.T) {
	c := open(t, mockagent.Options{})
	c.prompt("Please:\n\n```mock\nsay a\nsay b\n```\n\nThank you.").want(t, "say a", "say b", done)
}

func TestBareRequest(t *testing.T) {
	c := open(t, mockagent.Options{AllowAll: true})
	c.prompt("mock: ask x").want(t, pending, completed, "say allowed", done)
	c.begin("mock: ask-bare")
	request := c.read(1).last()
	equal(t, request.Get("id").Raw, `"ask-0"`)
	equal(t, request.Get("params.toolCall").Raw, `{"kind":"teleport","toolCallId":"call-2-1"}`)
}

func TestFiles(t *testing.T) {
	c := open(t, mockagent.Options{})
	content := func(name string) string {
		data, _ := os.ReadFile(filepath.Join(c.cwd, name))
		return string(data)
	}
	c.choice = "allow_once"
	c.prompt("mock: write sub/a one two; record log x")
	c.choice = "reject_once"
	c.prompt("mock: write sub/a three; diff sub/a one four; record log y")
	equal(t, content("sub/a"), "one two")
	equal(t, content("log"), "x\ny\n")
}

func TestAwait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := open(t, mockagent.Options{})
		c.begin("mock: await gate; say through")
		time.Sleep(time.Second)
		c.pick("mode", "plan").want(t, "reply")
		if err := os.WriteFile(filepath.Join(c.cwd, "gate"), nil, 0o600); err != nil {
			t.Fatal(err)
		}
		c.read(2).want(t, "say through", done)
	})
}

func TestCancel(t *testing.T) {
	for script, want := range map[string]string{
		"wait": "cancelled", "sleep 1h": "cancelled", "await never": "cancelled", "ask x": "cancelled", "ask-bare": "cancelled",
		"stream 999999999": "cancelled", "stream 2 rate=0.001": "cancelled", "tools 999999999": "cancelled", "grow 999999": "cancelled",
		"on-cancel end_turn; wait": "end_turn",
	} {
		t.Run(script, func(t *testing.T) {
			c := open(t, mockagent.Options{})
			c.begin("mock: say go; " + script + "; say too far")
			c.read(1)
			c.cancel()
			got := c.untilReply()
			equal(t, got.last().Get("result.stopReason").Str, want)
			equal(t, strings.Contains(got.said(), "too far"), false)
			c.prompt("mock: say next").want(t, "say next", done)
		})
	}
}

func TestHangIgnoresCancel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := open(t, mockagent.Options{})
		c.begin("mock: open-tool x; hang")
		c.cancel()
		c.request("session/close", object{})
		c.read(1).want(t, running)
		select {
		case line := <-c.lines:
			t.Errorf("a hung agent wrote %s", line)
		case <-time.After(time.Hour):
		}
	})
}

func TestExit(t *testing.T) {
	c := open(t, mockagent.Options{})
	c.begin("mock: say bye; end; exit 3; say more")
	c.read(2).want(t, "say bye", done)
	if exit, ok := errors.AsType[*mockagent.ExitError](receive(t, c.served)); !ok || exit.Code != 3 {
		t.Errorf("Serve = %v", exit)
	}
	equal(t, receive(t, c.lines), "")
}

func TestBulkOutput(t *testing.T) {
	const output = "params.update.content.0.content.text"
	c := open(t, mockagent.Options{})
	for _, size := range []int{1, 2, 3, 64} {
		var want strings.Builder
		for i := range 120 {
			want.WriteString(mockagent.Chunk(i, size))
		}
		equal(t, c.prompt("mock: stream 120 size="+strconv.Itoa(size)).said(), want.String())

		got := c.prompt("mock: grow 120 size=" + strconv.Itoa(size))
		updates := got.all(output)
		equal(t, len(updates), 120)
		for i, update := range updates {
			equal(t, update, want.String()[:(i+1)*size])
		}
		equal(t, got.brief()[120], completed)
	}
	equal(t, c.prompt("mock: big 100000").said(), mockagent.Chunk(0, 100000))
	equal(t, c.prompt("mock: big 100000 tool").all(output)[0], mockagent.Chunk(0, 100000))
}

func TestStreamKeepsToItsSchedule(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := open(t, mockagent.Options{})
		start := time.Now()
		c.begin("mock: stream 50 rate=10 stamp from=5")
		// A reader that stalls delays the chunks that were due, and no others.
		time.Sleep(time.Second)
		for i, line := range c.read(50).all("params.update.content.text") {
			n, sent, ok := mockagent.ParseChunk(line)
			if !ok || n != i+5 || len(line) != 64 {
				t.Fatalf("chunk %d is %q", i, line)
			}
			if i >= 10 {
				equal(t, sent.Sub(start), time.Duration(i)*100*time.Millisecond)
			}
		}
	})
}
