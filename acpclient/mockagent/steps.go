package mockagent

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	acp "github.com/coder/acp-go-sdk"
)

const (
	many     = math.MaxInt
	maxCount = 1_000_000_000
	maxBytes = 256 << 20
	// awaitPeriod is how often await looks for its file.
	awaitPeriod = 5 * time.Millisecond
)

// step is one word of the script language, and how many arguments it takes.
type step struct {
	usage       string
	least, most int
	parse       func(args []string) (action, error)
}

// plain is a step for which any arguments are valid.
func plain(usage string, least, most int, do func(t *turn, args []string) error) step {
	return step{usage, least, most, func(args []string) (action, error) {
		return func(t *turn) error { return do(t, args) }, nil
	}}
}

func bare(do action) step {
	return step{parse: func([]string) (action, error) { return do, nil }}
}

func textual(usage string, do func(t *turn, text string) error) step {
	return plain(usage, 1, many, func(t *turn, args []string) error { return do(t, join(args)) })
}

func join(words []string) string { return strings.Join(words, " ") }

func steps() map[string]step {
	return map[string]step{
		"say":     textual("TEXT", (*turn).say),
		"think":   textual("TEXT", func(t *turn, text string) error { return t.send(acp.UpdateAgentThoughtText(text)) }),
		"title":   textual("TEXT", func(t *turn, text string) error { return t.send(titleUpdate(text)) }),
		"plan":    plain("ITEM...", 1, many, func(t *turn, items []string) error { return t.send(planUpdate(items, 0)) }),
		"stream":  {"N [size=64] [rate=PER_SECOND] [stamp] [from=0]", 1, 5, parseStream},
		"big":     {"BYTES [tool]", 1, 2, parseBig},
		"history": bare(func(t *turn) error { return t.say(strings.Join(t.earlier, "\n")) }),
		"env":     plain("NAME", 1, 1, func(t *turn, args []string) error { return t.say(os.Getenv(args[0])) }),
		"cwd":     bare(func(t *turn) error { return t.say(t.cwd) }),
		"picks": bare(func(t *turn) error {
			p, _ := t.state()
			return t.say(join([]string{p[pickModel], p[pickMode], p[pickEffort]}))
		}),
		"attachments": bare(sayAttached),
		"background":  bare(func(t *turn) error { return t.say(t.preface) }),

		"tool": plain("TITLE [OUTPUT]", 1, many, func(t *turn, args []string) error {
			c := t.commandCall(args[0], args[0])
			return t.send(c.running(), c.completed(join(args[1:])))
		}),
		"tools":     {"N", 1, 1, parseTools},
		"grow":      {"N [size=8]", 1, 2, parseGrow},
		"open-tool": textual("TITLE", func(t *turn, title string) error { return t.send(t.commandCall(title, title).running()) }),
		"diff": plain("PATH OLD NEW", 3, 3, func(t *turn, args []string) error {
			c := t.editCall(args[0], args[2], args[1])
			return t.send(c.running(), c.completed(""))
		}),

		"ask": textual("TITLE", func(t *turn, title string) error {
			return t.attempt(t.commandCall(title, title), func() error { return nil })
		}),
		"write": plain("PATH TEXT", 2, many, func(t *turn, args []string) error {
			text := join(args[1:])
			return t.attempt(t.editCall(args[0], text), func() error { return writeFile(t.path(args[0]), []byte(text), os.O_TRUNC) })
		}),
		"ask-bare":  bare(askBare),
		"ask-timed": bare(askTimed),

		"choose": plain("MESSAGE CHOICE...", 2, many, choose),
		"form":   {"MESSAGE SCHEMA", 2, 2, parseForm},

		"sleep": {"DURATION", 1, 1, parseSleep},
		"await": plain("PATH", 1, 1, func(t *turn, args []string) error { return t.await(args[0]) }),
		"record": plain("PATH TEXT", 2, many, func(t *turn, args []string) error {
			return writeFile(t.path(args[0]), []byte(join(args[1:])+"\n"), os.O_APPEND)
		}),
		"wait":      bare(func(t *turn) error { <-t.ctx.Done(); return t.ctx.Err() }),
		"on-cancel": {"STOP_REASON", 1, 1, withReason(func(t *turn, reason acp.StopReason) { t.onCancel = reason })},
		"end":       {"[STOP_REASON]", 0, 1, withReason((*turn).answer)},
		"fail":      textual("MESSAGE", func(_ *turn, text string) error { return errors.New(text) }),

		"hang":   bare(func(t *turn) error { <-t.agent.wire.ctx.Done(); return t.ctx.Err() }),
		"exit":   {"CODE", 1, 1, parseExit},
		"stdout": textual("TEXT", (*turn).writeLine),
		"stderr": textual("TEXT", func(t *turn, text string) error { t.log(text); return nil }),
		"raw": textual("JSON", func(t *turn, text string) error {
			return t.writeLine(strings.ReplaceAll(text, "$SESSION", t.id))
		}),
		"spawn": plain("PIDFILE", 1, 1, func(t *turn, args []string) error { return t.spawn(args[0]) }),
	}
}

func (t *turn) writeLine(text string) error {
	t.agent.wire.write([]byte(text + "\n"))
	return nil
}

// attempt proposes a call, does its work if allowed, and says which it was.
func (t *turn) attempt(c call, work func() error) error {
	allowed, err := t.propose(c)
	if err != nil {
		return err
	}
	if !allowed {
		return t.say("denied")
	}
	if err := work(); err != nil {
		return err
	}
	return t.send(c.completed(""), acp.UpdateAgentMessageText("allowed"))
}

func askBare(t *turn) error {
	allowed, err := t.ask(acp.ToolCallUpdate{ToolCallId: t.callID(), Kind: acp.PatchSet[acp.ToolKind]("teleport")}, true)
	if err != nil {
		return err
	}
	if !allowed {
		return t.say("denied")
	}
	return t.say("allowed")
}

func (t *turn) await(name string) error {
	for {
		if _, err := os.Stat(t.path(name)); err == nil {
			return nil
		}
		if err := sleep(t.ctx, awaitPeriod); err != nil {
			return err
		}
	}
}

func number(word string, least, most int) (int, error) {
	n, err := strconv.Atoi(word)
	if err != nil || n < least || n > most {
		return 0, fmt.Errorf("%q is not a whole number from %d to %d", word, least, most)
	}
	return n, nil
}

func unknownOption(word string) error { return fmt.Errorf("unknown option %q", word) }

func parseStream(args []string) (action, error) {
	count, err := number(args[0], 0, maxCount)
	if err != nil {
		return nil, err
	}
	s := stream{count: count, size: 64}
	for _, option := range args[1:] {
		switch name, value, _ := strings.Cut(option, "="); {
		case option == "stamp":
			s.stamp = true
		case name == "size":
			s.size, err = number(value, 1, maxBytes)
		case name == "from":
			s.from, err = number(value, 0, maxCount)
		case name == "rate":
			if s.rate, err = strconv.ParseFloat(value, 64); err != nil || math.IsNaN(s.rate) || s.rate < 0 {
				err = fmt.Errorf("%q is not a number of chunks a second", value)
			}
		default:
			err = unknownOption(option)
		}
		if err != nil {
			return nil, err
		}
	}
	if least := len(strconv.Itoa(s.from+max(s.count-1, 0))) + stampSize; s.stamp && s.size < least {
		return nil, fmt.Errorf("stamp needs a size of at least %d", least)
	}
	return s.play, nil
}

func parseBig(args []string) (action, error) {
	size, err := number(args[0], 1, maxBytes)
	switch {
	case err != nil:
		return nil, err
	case len(args) == 1:
		return stream{count: 1, size: size}.play, nil
	case args[1] == "tool":
		return func(t *turn) error { return t.grow(1, size) }, nil
	}
	return nil, unknownOption(args[1])
}

func parseGrow(args []string) (action, error) {
	size := 8
	if len(args) > 1 {
		value, ok := strings.CutPrefix(args[1], "size=")
		if !ok {
			return nil, unknownOption(args[1])
		}
		var err error
		if size, err = number(value, 1, maxBytes); err != nil {
			return nil, err
		}
	}
	count, err := number(args[0], 1, maxBytes/size)
	return func(t *turn) error { return t.grow(count, size) }, err
}

func parseTools(args []string) (action, error) {
	count, err := number(args[0], 0, maxCount)
	return func(t *turn) error { return t.tools(count) }, err
}

func parseSleep(args []string) (action, error) {
	d, err := time.ParseDuration(args[0])
	if err != nil || d < 0 {
		return nil, fmt.Errorf("%q is not a duration such as 250ms", args[0])
	}
	return func(t *turn) error { return sleep(t.ctx, d) }, nil
}

func parseExit(args []string) (action, error) {
	code, err := number(args[0], 0, 255)
	return func(t *turn) error {
		exit := &ExitError{Code: code}
		t.agent.wire.stop(exit)
		return exit
	}, err
}

// withReason parses a step whose argument is a stop reason, end_turn by default.
func withReason(do func(*turn, acp.StopReason)) func([]string) (action, error) {
	return func(args []string) (action, error) {
		reasons := []acp.StopReason{
			acp.StopReasonEndTurn, acp.StopReasonCancelled, acp.StopReasonRefusal,
			acp.StopReasonMaxTokens, acp.StopReasonMaxTurnRequests,
		}
		reason := acp.StopReasonEndTurn
		if len(args) > 0 {
			reason = acp.StopReason(args[0])
		}
		if !slices.Contains(reasons, reason) {
			return nil, fmt.Errorf("%q is not one of the stop reasons %v", reason, reasons)
		}
		return func(t *turn) error { do(t, reason); return nil }, nil
	}
}
