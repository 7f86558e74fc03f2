// Package agenttest runs real coding agents in tests, with no login and no
// network. It owns a scripted stand-in for the model, and the settings that
// point an agent at it.
package agenttest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// What the model reports for each request that it answers in full.
const (
	InputTokens  = 1000
	OutputTokens = 20
	CachedTokens = 600 // of InputTokens, for "from cache"
)

// FileText is what the "write:" directive puts in its file.
const FileText = "written by the scripted model\n"

// Title is the reply to a request that offers no tools, as agents send to have a session named.
const Title = "Scripted title"

const maxRequest = 64 << 20

// Model is a server on loopback that speaks OpenAI's chat completions and responses, Anthropic's
// messages and Gemini's generateContent. The last line of the user's messages that is a directive
// picks its reply:
//
//	say TEXT         TEXT, a word at a time
//	think TEXT       TEXT as reasoning, then "thought about it"
//	slow             "tick0 tick1 …" until the client goes away, for a minute at most
//	run: COMMAND     a call of the agent's shell tool
//	write: PATH      a call of the tool that creates a file, with [FileText]
//	read: PATH       a call of the tool that reads a file
//	ask: QUESTION    a call of the tool that asks the user, with the choices red and blue
//	tool: NAME ARGS  a call of the tool whose name is, or else ends in, NAME; ARGS is a JSON object or string
//	history          "history: " and the earlier directives, joined by " | "
//	find: TEXT       "found" if TEXT is in the request outside this directive, or "not found"
//	from cache       "cached", with [CachedTokens] of the input read from a cache
//	count images     "images: " and how many the request holds
//	which model      "model: " and the one that the request names
//	which tools      "tools: " and their names
//	fail: STATUS     that HTTP status, with the message "scripted failure"
//
// Once a tool's result follows the directive, it says "tool result: " and the result, unless the line
// goes on with " then: " and another directive. With no directive it says "no directive".
type Model struct {
	// URL is the base of the API. It ends in /v1.
	URL string

	origin  string
	mu      sync.Mutex
	calls   int
	refused []string
}

// NewModel starts a model that lasts as long as the test.
func NewModel(t testing.TB) *Model {
	m := new(Model)
	server := httptest.NewServer(http.HandlerFunc(m.serve))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	m.origin, m.URL = server.URL, server.URL+"/v1"
	return m
}

// Calls returns how many replies the model has been asked for.
func (m *Model) Calls() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.calls
}

// Refused returns the hosts that an agent tried to reach. The model is also its proxy, and forwards nothing.
func (m *Model) Refused() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.refused)
}

type object = map[string]any

// format is one vendor's way to put a request and its reply.
type format struct {
	read  func(body gjson.Result, c *conversation)
	write func(out responder, c conversation, r reply)
}

func formatOf(path string) (format, bool) {
	switch {
	case strings.HasSuffix(path, "/chat/completions"):
		return format{readChat, writeChat}, true
	case strings.HasSuffix(path, "/responses"):
		return format{readResponses, writeResponses}, true
	case strings.HasSuffix(path, "/messages"):
		return format{readAnthropic, writeAnthropic}, true
	case strings.HasSuffix(path, ":generateContent"), strings.HasSuffix(path, ":streamGenerateContent"):
		return format{readGemini, writeGemini}, true
	}
	return format{}, false
}

func (m *Model) serve(w http.ResponseWriter, r *http.Request) {
	out := responder{w, r}
	if r.URL.Host != "" { // only a request to a proxy has one
		m.mu.Lock()
		m.refused = append(m.refused, r.URL.Host)
		m.mu.Unlock()
		out.fail(http.StatusForbidden, "tests stay on this machine")
		return
	}
	if strings.HasSuffix(r.URL.Path, "/count_tokens") || strings.HasSuffix(r.URL.Path, ":countTokens") {
		out.json(http.StatusOK, object{"input_tokens": InputTokens, "totalTokens": InputTokens})
		return
	}
	f, known := formatOf(r.URL.Path)
	if !known || r.Method != http.MethodPost {
		out.fail(http.StatusNotFound, "the scripted model has no such route")
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequest))
	if err != nil || !gjson.ValidBytes(body) {
		out.fail(http.StatusBadRequest, "the request is too long, or is not JSON")
		return
	}
	m.mu.Lock()
	m.calls++
	m.mu.Unlock()

	request := gjson.ParseBytes(body)
	c := conversation{whole: request.Raw, model: request.Get("model").Str, stream: request.Get("stream").Bool()}
	if _, rest, inPath := strings.Cut(r.URL.Path, "/models/"); inPath {
		model, verb, _ := strings.Cut(rest, ":")
		c.model, c.stream = model, verb == "streamGenerateContent"
	}
	f.read(request, &c)
	if answer := c.reply(); answer.status != 0 {
		out.fail(answer.status, "scripted failure")
	} else {
		f.write(out, c, answer)
	}
}

// responder ignores failed writes: they mean that the client went away, which the request's context reports.
type responder struct {
	w http.ResponseWriter
	r *http.Request
}

func (out responder) json(status int, body object) {
	out.w.Header().Set("Content-Type", "application/json")
	out.w.WriteHeader(status)
	_ = json.NewEncoder(out.w).Encode(body)
}

// fail writes an error that has the fields of every vendor's.
func (out responder) fail(status int, message string) {
	out.json(status, object{"type": "error", "error": object{"type": "invalid_request_error", "code": status, "message": message}})
}

// event sends a server-sent event, named for its type if it has one.
func (out responder) event(body object) {
	out.w.Header().Set("Content-Type", "text/event-stream")
	if name, named := body["type"]; named {
		fmt.Fprintf(out.w, "event: %s\n", name)
	}
	fmt.Fprintf(out.w, "data: %s\n\n", encode(body))
	_ = http.NewResponseController(out.w).Flush()
}

// words sends the reply's text at its pace, for as long as the client listens.
func (out responder) words(r reply, send func(word string)) {
	for word := range strings.SplitAfterSeq(r.text, " ") {
		if word != "" {
			send(word)
		}
		select {
		case <-out.r.Context().Done():
			return
		case <-time.After(r.pause):
		}
	}
}

func encode(value any) string {
	data, _ := json.Marshal(value) // only maps, slices and scalars
	return string(data)
}
