package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/agentfleet/agentfleet/apps/cli/internal/render"
	"github.com/agentfleet/agentfleet/apps/cli/internal/term"
	"github.com/agentfleet/agentfleet/fleet"
)

// form puts a question to a person at a terminal, a line for each field.
type form struct {
	fleet.Question
	parts  []fleet.Field // the fields, less those that are answered on the line of their choices
	at     int           // the part that is being asked; past the last, whether to send
	values map[string]any
}

func newForm(q fleet.Question) *form {
	return &form{Question: q, parts: filter(q.Fields, func(f fleet.Field) bool { return f.OtherOf == "" || f.Required }), values: map[string]any{}}
}

// show prints the question, and the field that is being asked.
func (f *form) show(out *term.Stream) {
	render.Message(out, f.Question)
	f.showStep(out)
}

func (f *form) showStep(out *term.Stream) {
	if f.at == len(f.parts) {
		render.Values(out, f.Question, f.values)
	} else if part := f.parts[f.at]; len(f.parts) == 1 || part.Description != "" || len(part.Choices) > 0 { // or else its prompt says it all
		render.Field(out, part)
	}
}

// prompt returns the start of the line on which the next thing is typed.
func (f *form) prompt() string {
	switch {
	case len(f.parts) == 0:
		return "Go on? [y/N] "
	case f.at == len(f.parts):
		return "Send this? [Y/n] "
	}
	part := f.parts[f.at]
	name, takes := "Answer", render.Takes(part)
	if len(f.parts) > 1 {
		name = term.Short(part.Label(), 40)
	}
	if otherOf(f.Question, part) != nil {
		takes += "; or your own words"
	}
	return fmt.Sprintf("%s (%s; Ctrl-D declines): ", name, takes)
}

// take takes a typed line and prints what follows from it. It returns the answer once that is whole.
func (f *form) take(out *term.Stream, line string) *fleet.AnswerRequest {
	answer := &fleet.AnswerRequest{Action: fleet.ActionAnswer, Values: f.values}
	yes, understood := yesOrNo(line)
	var err error
	switch {
	case len(f.parts) == 0 && !yes:
		return &fleet.AnswerRequest{Action: fleet.ActionDecline}
	case f.at == len(f.parts) && (yes || strings.TrimSpace(line) == ""):
		return answer
	case f.at == len(f.parts) && understood:
		f.at, f.values = 0, map[string]any{}
	case f.at == len(f.parts):
		return nil
	default:
		err = f.fill(line)
	}
	if err != nil {
		out.Row(out.Paint(term.Red, term.Line(err.Error())))
		return nil
	}
	if len(f.parts) == 1 && f.at == 1 {
		return answer
	}
	f.showStep(out)
	return nil
}

// fill answers the part that is being asked, and moves on. Enter alone takes what its prompt suggested.
func (f *form) fill(line string) error {
	part, values := f.parts[f.at], map[string]any{}
	switch {
	case strings.TrimSpace(line) != "":
		readValue(f.Question, part, line, values)
	case part.Default != nil:
		values[part.Name] = part.Default
	case len(f.parts) == 1:
		return errors.New("type an answer, or decline with Ctrl-D")
	case part.Type == fleet.ChoicesField && part.Required:
		values[part.Name] = []any{}
	}
	if _, err := part.Accept(values[part.Name]); err != nil {
		return err
	}
	maps.Copy(f.values, values)
	f.at++
	return nil
}

func yesOrNo(text string) (yes, understood bool) {
	word := strings.ToLower(strings.TrimSpace(text))
	yes = word == "y" || word == "yes" || word == "true"
	return yes, yes || word == "n" || word == "no" || word == "false"
}

// otherOf returns the field for words that are none of a field's choices, if such words may stand in for them.
func otherOf(q fleet.Question, f fleet.Field) *fleet.Field {
	if i := slices.IndexFunc(q.Fields, func(other fleet.Field) bool { return other.OtherOf == f.Name }); i >= 0 && !f.Required && !q.Fields[i].Required {
		return &q.Fields[i]
	}
	return nil
}

// readValue puts typed text among values, as its field's type. What it cannot read
// it leaves as text, so that the field's own check says what is wrong with it.
func readValue(q fleet.Question, f fleet.Field, text string, values map[string]any) {
	word := strings.TrimSpace(text)
	var value any = text
	switch f.Type {
	case fleet.NumberField, fleet.IntegerField:
		if n, err := strconv.ParseFloat(word, 64); err == nil {
			value = n
		}
	case fleet.BooleanField:
		if yes, understood := yesOrNo(word); understood {
			value = yes
		}
	case fleet.ChoiceField, fleet.ChoicesField:
		chosen, rest := readChoices(f, word)
		_, notNumber := strconv.Atoi(rest) // a number that is past the list is a slip, and no answer of one's own
		other := otherOf(q, f)
		switch {
		case rest != "" && (other == nil || notNumber == nil && render.Numbered(f)):
		case rest != "" && len(chosen) == 0:
			values[other.Name] = rest
			return
		case f.Type == fleet.ChoicesField:
			if value = chosen; rest != "" {
				values[other.Name] = rest
			}
		case len(chosen) == 1:
			value = chosen[0]
		}
	}
	values[f.Name] = value
}

// readChoices reads the choices that a text starts with, each by its value, title or number, and returns what follows them.
func readChoices(f fleet.Field, text string) (chosen []any, rest string) {
	find := func(word string) int {
		word = strings.TrimSpace(word)
		if n, err := strconv.Atoi(word); err == nil && n >= 1 && n <= len(f.Choices) && render.Numbered(f) {
			return n - 1
		}
		if i := slices.IndexFunc(f.Choices, func(c fleet.FieldChoice) bool { return c.Value == word }); i >= 0 {
			return i
		}
		return slices.IndexFunc(f.Choices, func(c fleet.FieldChoice) bool { return strings.EqualFold(c.Title, word) })
	}
	if words := strings.Fields(strings.ReplaceAll(text, ",", " ")); f.Type == fleet.ChoicesField && find(text) < 0 &&
		!slices.ContainsFunc(words, func(word string) bool { return find(word) < 0 }) {
		text = strings.Join(words, ",") // "1 3"
	}
	for chosen, rest = []any{}, text; rest != ""; {
		word, after := rest, ""
		if f.Type == fleet.ChoicesField && find(rest) < 0 { // a title may have a comma
			word, after, _ = strings.Cut(rest, ",")
		}
		i := find(word)
		if i < 0 {
			break
		}
		chosen, rest = append(chosen, f.Choices[i].Value), strings.TrimSpace(after)
	}
	return chosen, rest
}
