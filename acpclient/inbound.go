package acpclient

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	acp "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"
)

const maxDiagnostic = 8 << 10

// inbound is the state of the one goroutine that reads the agent and calls OnUpdate.
type inbound struct {
	text    []byte // chunks that wait to be delivered as one
	thought bool

	chunk        envelope
	chunkThought bool
	output       growingOutput

	commands map[string]runContext // by tool call
	suspect  *suspectedError
	tokens   Tokens // the last cumulative count
}

// read handles all that the agent writes.
func (s *Session) read(stdout io.Reader) {
	lines := newLineReader(stdout, s.flushText)
	for {
		line, skipped, err := lines.next()
		if skipped > 0 {
			s.handleSkipped(line, skipped)
		} else {
			s.handleLine(line)
		}
		if err != nil {
			s.flushText()
			return
		}
	}
}

func (s *Session) deliver(u Update) {
	s.flushText()
	if s.onUpdate != nil && !s.abandoned.Load() {
		s.onUpdate(u)
	}
}

func (s *Session) note(format string, args ...any) {
	s.deliver(Diagnostic{fmt.Sprintf(format, args...)})
}

func (s *Session) flushText() {
	in := &s.in
	if len(in.text) == 0 {
		return
	}
	text := Text{in.thought, string(in.text)}
	if in.text = in.text[:0]; cap(in.text) > 2*readBuffer {
		in.text = nil
	}
	s.deliver(text)
}

func (s *Session) handleText(thought bool, text []byte) {
	if len(text) == 0 || s.modeInText(text) || s.replay.swallows() {
		return
	}
	if thought != s.in.thought {
		s.flushText()
	}
	s.in.thought = thought
	s.in.text = append(s.in.text, text...)
	s.watchForError(thought, text)
}

func (s *Session) handleTool(tool Tool) {
	if s.replay.swallows() {
		return
	}
	s.in.suspect = nil
	s.in.noteCommand(tool)
	s.duringTurn(func(t *turn) { t.usedTools = true })
	s.deliver(tool)
}

func (s *Session) handleLine(line []byte) {
	if inside, ok := s.in.chunk.open(line); ok {
		var scratch [256]byte
		if text, ok := appendUnquoted(scratch[:0], inside); ok {
			s.handleText(s.in.chunkThought, text)
			return
		}
	}
	if tool, ok := s.in.output.match(line); ok {
		s.handleTool(tool)
		return
	}
	if len(bytes.TrimSpace(line)) == 0 {
		return
	}
	valid := gjson.ValidBytes(line)
	if valid && s.handleMessage(line) {
		return
	}
	if at := messageStart(line); !valid && at > 0 {
		s.deliver(Diagnostic{shorten(string(line[:at]), maxDiagnostic)})
		s.handleLine(line[at:])
		return
	}
	s.deliver(Diagnostic{shorten(string(line), maxDiagnostic)})
}

// messageStart finds a message behind a log fragment that had no newline, or returns 0.
// One behind a label such as "sent:" is left alone: that log line quotes a message that was also sent.
func messageStart(line []byte) int {
	at := bytes.Index(line, []byte(`{"`))
	fragment := bytes.TrimRight(line[:max(at, 0)], " ")
	labelled := len(fragment) > 0 && bytes.ContainsAny(fragment[len(fragment)-1:], ":<>=-")
	if at > 0 && !labelled && gjson.ValidBytes(line[at:]) && isRPC(gjson.ParseBytes(line[at:])) {
		return at
	}
	return 0
}

// handleMessage takes valid JSON, and reports false if it has no place in JSON-RPC.
func (s *Session) handleMessage(line []byte) bool {
	message := gjson.ParseBytes(line)
	if !isRPC(message) {
		return false
	}
	// Raw starts at the brace. With this, the Index of each value is its place in line.
	message.Index = len(line) - len(message.Raw)
	method := message.Get("method").Str
	if method == acp.ClientMethodSessionUpdate {
		s.handleUpdate(line, message)
		return true
	}
	id := message.Get("id")
	switch {
	case method == "":
		return s.handleReply(id, message)
	case id.Exists():
		s.flushText()
		s.rpc.out.waitForRoom()
		switch method {
		case acp.ClientMethodSessionRequestPermission:
			s.handlePermission(id, message.Get("params"))
		case acp.ClientMethodElicitationCreate:
			s.handleQuestion(id, message.Get("params"))
		default:
			s.rpc.respond(id.Raw, nil, acp.NewMethodNotFound(shorten(method, 200)))
		}
	case method == quotaUpdate:
		s.deliver(decodeQuota(message.Get("params")))
	case method == acp.ProtocolMethodCancelRequest:
		s.handleWithdrawal(message.Get("params.requestId"))
	}
	return true
}

// isRPC tells a message from a structured log line, which may well have a
// "method" or an "id" too.
func isRPC(message gjson.Result) bool { return message.IsObject() && message.Get("jsonrpc").Exists() }

func (s *Session) handleReply(id, message gjson.Result) bool {
	result, failure := message.Get("result"), message.Get("error")
	if !present(id) || !result.Exists() && !present(failure) {
		return false
	}
	var err error
	if present(failure) {
		err = &acp.RequestError{
			Code:    int(failure.Get("code").Int()),
			Message: own(failure.Get("message").Str + failure.Str),
			Data:    json.RawMessage(failure.Get("data").Raw),
		}
	}
	s.flushText()
	return s.rpc.replied(id.Int(), result, err)
}

func (s *Session) handleUpdate(line []byte, message gjson.Result) {
	update := message.Get("params.update")
	if s.replay.keeps(update) {
		return
	}
	switch kind := update.Get("sessionUpdate").Str; kind {
	case "agent_message_chunk", "agent_thought_chunk":
		text, source := decodeBlock(update.Get("content"))
		s.in.chunk.learn(line, source)
		s.in.chunkThought = kind == "agent_thought_chunk"
		s.handleText(s.in.chunkThought, []byte(text))
	case "user_message_chunk":
		s.replay.swallows() // never delivered, but it shows that a replay is under way
	case "tool_call", "tool_call_update":
		tool, source := decodeTool(update)
		s.in.output.learn(line, tool, source)
		s.handleTool(tool)
	case "plan":
		if !s.replay.swallows() {
			s.deliver(decodePlan(update))
		}
	case "available_commands_update":
		list := decodeCommands(update)
		s.mu.Lock()
		s.commands = slices.Clone(list)
		s.mu.Unlock()
		s.deliver(Commands{list})
	case "config_option_update":
		s.optionsReplied(update, nil)
	case "current_mode_update":
		s.modeChanged(field(update, "currentModeId"))
	case "session_info_update":
		if title := field(update, "title"); title != "" {
			s.deliver(Title{title})
		}
	case "usage_update":
		s.duringTurn(func(t *turn) { t.modelCalls++ })
		s.deliver(decodeUsage(update))
	default:
		s.note("Left out an update of the unknown kind %q.", shorten(kind, 100))
	}
}

var errTooLong = fmt.Errorf("the message is longer than %d MiB", maxLine>>20)

// handleSkipped makes sure that neither side waits for a line that was too long.
func (s *Session) handleSkipped(outline []byte, size int) {
	s.note("Left out a line of %d bytes: %v.", size, errTooLong)
	message := gjson.ParseBytes(outline)
	id, method := message.Get("id"), message.Get("method").Str
	if !isRPC(message) || !present(id) {
		return
	}
	if method == "" {
		if message.Get("result").Exists() || message.Get("error").Exists() {
			s.rpc.replied(id.Int(), gjson.Result{}, fmt.Errorf("the reply was left out: %w", errTooLong))
		}
		return
	}
	s.rpc.out.waitForRoom()
	switch method {
	case acp.ClientMethodSessionRequestPermission:
		s.rpc.respond(id.Raw, permissionReply(""), nil)
	case acp.ClientMethodElicitationCreate:
		s.refuseQuestion(id, "", errTooLong)
	default:
		s.rpc.respond(id.Raw, nil, acp.NewInvalidRequest(errTooLong.Error()))
	}
}
