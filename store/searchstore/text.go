package searchstore

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/store/hoststore"
)

// maxInputDepth bounds the work of a tool's input that is nested without end. Deeper values are read as they are written.
const maxInputDepth = 8

// textOf returns all that can be found of an entry, in the order in which it is shown.
// The first lead bytes are the end of the entry that it continues, so that no word is cut in two.
func textOf(e *hoststore.Filed) (text string, lead int) {
	var all fields
	if t := e.Tool; t != nil {
		all.addCall(t.Title, t.Input, t.Paths, t.Diffs)
	}
	if a := e.Approval; a != nil {
		all.addCall(a.Title, a.Input, a.Paths, a.Diffs)
		all.addNew(a.Command)
	}
	if q := e.Question; q != nil {
		all.addQuestion(q)
	}
	before := e.Lead
	if space := strings.IndexAny(before, " \n"); space >= 0 {
		before = before[space+1:] // its first word may be cut
	}
	all.add(before+e.Text, e.Error)
	for _, item := range e.Plan {
		all.add(item.Text)
	}
	for _, a := range e.Attachments {
		all.add(a.Name)
	}
	return strings.Join(all, "\n"), len(clean(before))
}

type fields []string

func (f *fields) add(texts ...string) {
	for _, text := range texts {
		if text != "" {
			*f = append(*f, clean(text))
		}
	}
}

func (f *fields) addCall(title string, input json.RawMessage, paths []string, diffs []fleet.Diff) {
	f.add(title)
	f.addValues(gjson.ParseBytes(input), 0)
	for _, path := range paths {
		f.addNew(path)
	}
	for _, d := range diffs {
		f.addNew(d.Path)
		f.add(d.NewText, d.OldText)
	}
}

func (f *fields) addQuestion(q *fleet.Question) {
	f.add(q.Message)
	for _, field := range q.Fields {
		f.add(field.Title, field.Description)
		for _, choice := range field.Choices {
			f.add(choice.Title, choice.Description, choice.Preview)
		}
	}
	if q.Answer != nil {
		values, _ := json.Marshal(q.Answer.Values) // they came from JSON
		f.addValues(gjson.ParseBytes(values), 0)
	}
}

// addValues leaves out the keys, which are the same in every call of a tool.
func (f *fields) addValues(value gjson.Result, depth int) {
	switch {
	case value.Type == gjson.JSON && depth < maxInputDepth:
		value.ForEach(func(_, item gjson.Result) bool {
			f.addValues(item, depth+1)
			return true
		})
	case !value.IsBool():
		f.addNew(value.String())
	}
}

// addNew keeps a snippet from repeating the command or the path that a call opens with.
func (f *fields) addNew(text string) {
	if !slices.ContainsFunc((*f)[:min(len(*f), 4)], func(had string) bool { return had == text || strings.HasSuffix(had, " "+text) }) {
		f.add(text)
	}
}
