package acpclient

import (
	"cmp"

	"github.com/tidwall/gjson"
)

// Recall completes a permission from the call as it was announced. A request need name no more than its call's id.
func (p *Permission) Recall(announced Tool) {
	t := &p.Tool
	known := runContext{p.Dir, p.Escalates}
	if t.Input == nil {
		t.Input = announced.Input
	} else if t.Kind == "" { // it was not taken for a command, so what the announcement asked for was not yet counted
		known = contextOf(gjson.ParseBytes(announced.Input))
	}
	t.Kind = cmp.Or(t.Kind, announced.Kind)
	if t.Paths == nil {
		t.Paths = announced.Paths
	}
	if t.Diffs == nil {
		t.Diffs = announced.Diffs
	}
	p.describe(known)
}
