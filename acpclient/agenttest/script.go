package agenttest

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

const (
	slowPause = 50 * time.Millisecond
	slowTicks = 1200 // a minute
)

// conversation is what the script needs of a request, whatever its format.
type conversation struct {
	whole, model string
	stream       bool
	tools        []tool
	images       int
	directives   []string
	results      []string // of the tools called since the last directive
}

type tool struct {
	name, namespace string
	schema          gjson.Result // none if the tool takes free text
}

type reply struct {
	status  int
	cached  int
	thought string
	text    string
	pause   time.Duration // after each word
	call    *call
}

type call struct {
	tool
	arguments any // an object, or free text
}

func isDirective(line string) bool {
	verb, _, hasArgument := strings.Cut(line, " ")
	return slices.Contains([]string{"slow", "history", "from cache", "count images", "which model", "which tools"}, line) ||
		hasArgument && slices.Contains([]string{"say", "think", "run:", "write:", "read:", "ask:", "tool:", "find:", "fail:"}, verb)
}

// userSaid takes a user's content, which is a string or a list of any vendor's parts.
func (c *conversation) userSaid(content gjson.Result) {
	for _, part := range content.Array() {
		switch kind := part.Get("type").Str; {
		case kind == "tool_result":
			c.toolGave(part.Get("content"))
		case part.Get("functionResponse").Exists():
			response := part.Get("functionResponse.response")
			c.results = append(c.results, cmp.Or(response.Get("output").Str, response.Raw))
		case strings.Contains(kind, "image"), strings.HasPrefix(part.Get("inlineData.mimeType").Str, "image/"):
			c.images++
		default:
			for line := range strings.Lines(textOf(part)) {
				if line = strings.TrimSpace(line); isDirective(line) {
					c.directives, c.results = append(c.directives, line), nil
				}
			}
		}
	}
}

func (c *conversation) toolGave(content gjson.Result) {
	var texts []string
	for _, part := range content.Array() {
		texts = append(texts, textOf(part))
	}
	c.results = append(c.results, strings.Join(texts, "\n"))
}

func textOf(part gjson.Result) string { return cmp.Or(part.Str, part.Get("text").Str) }

func (c conversation) reply() reply {
	switch {
	case len(c.tools) == 0 && strings.Contains(c.whole, `"json_schema"`): // as Claude asks
		return reply{text: encode(object{"title": Title})}
	case len(c.tools) == 0:
		return reply{text: Title}
	case len(c.directives) == 0:
		return reply{text: "no directive"}
	}
	last := len(c.directives) - 1
	steps := strings.Split(c.directives[last], " then: ")
	if len(c.results) >= len(steps) {
		return reply{text: "tool result: " + c.results[len(c.results)-1]}
	}

	switch verb, argument, _ := strings.Cut(steps[len(c.results)], " "); verb {
	case "think":
		return reply{thought: argument, text: "thought about it"}
	case "slow":
		var text strings.Builder
		for n := range slowTicks {
			fmt.Fprintf(&text, "tick%d ", n)
		}
		return reply{text: text.String(), pause: slowPause}
	case "history":
		return reply{text: "history: " + strings.Join(c.directives[:last], " | ")}
	case "from":
		return reply{text: "cached", cached: CachedTokens}
	case "count":
		return reply{text: fmt.Sprint("images: ", c.images)}
	case "which":
		if argument == "model" {
			return reply{text: "model: " + c.model}
		}
		text := "tools:"
		for _, t := range c.tools {
			text += " " + t.name
		}
		return reply{text: text}
	case "find:":
		if strings.Contains(strings.ReplaceAll(c.whole, c.directives[last], ""), argument) {
			return reply{text: "found"}
		}
		return reply{text: "not found"}
	case "fail:":
		status, err := strconv.Atoi(argument)
		if err != nil || status < 400 || status > 599 {
			return reply{text: "fail: needs a status from 400 to 599"}
		}
		return reply{status: status}
	case "run:":
		return c.use(object{"command": argument, "cmd": argument, "description": "scripted command"},
			"bash", "Bash", "run_shell_command", "exec_command", "shell_command", "powershell")
	case "write:":
		patch := "*** Begin Patch\n*** Add File: " + argument + "\n+" + FileText + "*** End Patch\n"
		return c.use(withPath(object{"file_text": FileText, "content": FileText, "patchText": patch, "input": patch}, argument),
			"create", "write", "Write", "write_file", "apply_patch")
	case "read:":
		return c.use(withPath(object{}, argument), "view", "read", "Read", "read_file")
	case "ask:":
		return c.use(question(argument), "ask_user", "question", "AskUserQuestion", "request_user_input")
	case "tool:":
		return c.named(argument)
	default:
		return reply{text: argument}
	}
}

func withPath(values object, path string) object {
	values["path"], values["file_path"], values["filePath"] = path, path, path
	return values
}

func question(text string) object {
	colours := []string{"red", "blue"}
	return object{
		"question": text, "message": text, "choices": colours,
		"requestedSchema": object{"properties": object{"colour": object{"type": "string", "enum": colours}}, "required": []string{"colour"}},
		"questions": []object{{
			"id": "colour", "header": "Colour", "question": text, "type": "choice", "multiSelect": false,
			"options": []object{{"label": "red", "description": "A warm colour"}, {"label": "blue", "description": "A cool colour"}},
		}},
	}
}

// use calls the first tool that has one of the names. Values holds the arguments under every agent's names for them.
func (c conversation) use(values object, names ...string) reply {
	for _, name := range names {
		if i := slices.IndexFunc(c.tools, func(t tool) bool { return t.name == name }); i >= 0 {
			if t := c.tools[i]; t.schema.Exists() {
				return reply{call: &call{t, fit(values, t.schema)}}
			}
			return reply{call: &call{c.tools[i], values["input"]}}
		}
	}
	return reply{text: "the agent offers no tool such as " + names[0]}
}

// fit keeps the values that a schema has a place for.
func fit(values object, schema gjson.Result) object {
	kept := object{}
	for name, property := range schema.Get("properties").Map() {
		if list, nested := values[name].([]object); nested {
			var items []object
			for _, item := range list {
				items = append(items, fit(item, property.Get("items")))
			}
			kept[name] = items
		} else if value, known := values[name]; known {
			kept[name] = value
		}
	}
	return kept
}

func (c conversation) named(argument string) reply {
	name, arguments, _ := strings.Cut(argument, " ")
	i := slices.IndexFunc(c.tools, func(t tool) bool { return t.name == name })
	if i < 0 {
		i = slices.IndexFunc(c.tools, func(t tool) bool { return strings.HasSuffix(t.name, name) })
	}
	if i < 0 {
		return reply{text: "the agent offers no tool such as " + name}
	}
	return reply{call: &call{c.tools[i], gjson.Parse(cmp.Or(arguments, "{}")).Value()}}
}
