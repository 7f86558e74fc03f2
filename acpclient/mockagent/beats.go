package mockagent

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	acp "github.com/coder/acp-go-sdk"
)

// wordsPerCall is how long a story's tool call takes, in words that could have been told.
const wordsPerCall = 12

var errDenied = errors.New("permission was denied")

// parseStory checks the whole of one of [Options.Stories] before any of it is played.
func parseStory(story string) (action, error) {
	beats := strings.Split("\n"+strings.TrimSpace(story), "\n@")
	if beats[0] != "" {
		return nil, rpcError(codeInvalidParams, "a mock story must open with a beat, such as @say")
	}
	var actions []action
	var plan []string
	for i, beat := range beats[1:] {
		head, body, _ := strings.Cut(beat, "\n")
		body = strings.Trim(body, "\n")
		do, err := parseBeat(strings.TrimSpace(head), body, &plan)
		if err != nil {
			return nil, rpcError(codeInvalidParams, "mock story, beat %d (@%.80s): %v", i+1, head, err)
		}
		actions = append(actions, do, func(t *turn) error {
			in, out := int64(900+4*len(body)), int64(20+len(body)/4)
			t.report(usage{In: in, Out: out, Context: in + out})
			return nil
		})
	}
	return func(t *turn) error {
		if err := sequence(actions...)(t); !errors.Is(err, errDenied) {
			return err
		}
		return told(acp.UpdateAgentMessageText, "That was denied, so I have stopped here. Tell me how you would like to go on.")(t)
	}, nil
}

func parseBeat(head, body string, plan *[]string) (action, error) {
	switch name, subject, _ := strings.Cut(head, " "); name {
	case "think":
		return told(acp.UpdateAgentThoughtText, body), nil
	case "say":
		return told(acp.UpdateAgentMessageText, body), nil
	case "plan":
		if body != "" {
			*plan = strings.Split(body, "\n")
		}
		done, err := number(subject, 0, len(*plan))
		return paced(planUpdate(*plan, done)), err
	case "read":
		return func(t *turn) error {
			return t.look(call{id: t.callID(), title: "Read " + subject, kind: acp.ToolKindRead, input: map[string]string{"path": t.path(subject)}}, body)
		}, nil
	case "search":
		return func(t *turn) error {
			return t.look(call{id: t.callID(), title: "Search for " + subject, kind: acp.ToolKindSearch, input: map[string]string{"pattern": subject}}, body)
		}, nil
	case "edit":
		text, old, err := sides(body)
		return func(t *turn) error { return t.act(t.editCall(subject, text, old...), "", acp.ToolCallStatusCompleted) }, err
	case "run", "run-failing":
		command, title, _ := strings.Cut(subject, " # ")
		status := acp.ToolCallStatusCompleted
		if name != "run" {
			status = acp.ToolCallStatusFailed
		}
		return func(t *turn) error { return t.act(t.commandCall(cmp.Or(title, command), command), body, status) }, nil
	case "choose":
		return consult(subject, strings.Split(body, "\n")), nil
	case "step":
		return parseScript(subject)
	case "pace":
		pace, err := time.ParseDuration(subject)
		return func(t *turn) error { t.pace = pace; return nil }, err
	}
	return nil, errors.New("unknown beat")
}

// sides returns the text after a diff, and the text before it unless the file is new.
func sides(diff string) (text string, old []string, err error) {
	var before, after strings.Builder
	for line := range strings.SplitSeq(diff, "\n") {
		if line == "" { // editors trim a line of one space
			line = " "
		}
		if !strings.ContainsAny(line[:1], "-+ ") {
			return "", nil, fmt.Errorf("the line %.40q starts with none of -, + and a space", line)
		}
		if line[0] != '+' {
			before.WriteString(line[1:] + "\n")
		}
		if line[0] != '-' {
			after.WriteString(line[1:] + "\n")
		}
	}
	if before.Len() > 0 {
		old = []string{before.String()}
	}
	return after.String(), old, nil
}

// told sends text a word at a time, or whole if nothing would come between the words.
func told(chunk func(string) acp.SessionUpdate, text string) action {
	return func(t *turn) error {
		if t.pace == 0 {
			return paced(chunk(text))(t)
		}
		for word := range strings.SplitAfterSeq(text, " ") {
			if err := paced(chunk(word))(t); err != nil {
				return err
			}
		}
		return nil
	}
}

// look plays a call that needs no permission.
func (t *turn) look(c call, output string) error {
	if err := t.send(c.running()); err != nil {
		return err
	}
	return t.finish(c, output, acp.ToolCallStatusCompleted)
}

// act plays a call that needs one.
func (t *turn) act(c call, output string, status acp.ToolCallStatus) error {
	if allowed, err := t.propose(c); err != nil {
		return err
	} else if !allowed {
		return errDenied
	}
	if err := t.send(c.update(acp.ToolCallStatusInProgress, "")); err != nil {
		return err
	}
	return t.finish(c, output, status)
}

func (t *turn) finish(c call, output string, status acp.ToolCallStatus) error {
	if err := sleep(t.ctx, wordsPerCall*t.pace); err != nil {
		return err
	}
	return t.send(c.update(status, output))
}
