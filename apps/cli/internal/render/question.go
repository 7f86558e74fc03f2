package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agentfleet/agentfleet/apps/cli/internal/term"
	"github.com/agentfleet/agentfleet/fleet"
)

// question prints how a question was settled. Asking is left to the caller.
func (p *Printer) question(at *progress, q *fleet.Question) {
	if at.finished || q.Status == fleet.QuestionPending {
		return
	}
	at.finished = true
	style, text := term.Red, "  ✗ "+string(q.Status)
	if q.Status == fleet.QuestionAnswered {
		style, text = term.Green, "  ✓ answered"
	}
	if q.Heeded() && q.AnsweredBy != "" {
		text += " by " + q.AnsweredBy
	}
	text += ": " + term.Short(q.Gist(), rowWidth)
	if q.Reason != "" {
		text += " (" + q.Reason + ")"
	}
	if p.row(at, style, term.Line(text)); q.Status == fleet.QuestionAnswered && q.Answer != nil {
		Values(p.Details, *q, q.Answer.Values)
	}
}

// Values prints what an answer says.
func Values(out *term.Stream, q fleet.Question, values map[string]any) {
	for _, f := range q.Fields {
		if value := values[f.Name]; value != nil {
			printField(out, term.Plain, term.Line(q.Subject(f).Label())+": ", f.Describe(value))
		}
	}
}

// Question prints a whole question, with the name under which each field is answered.
func Question(out *term.Stream, q fleet.Question) {
	Message(out, q)
	for _, f := range q.Fields {
		out.Row("  " + out.Paint(term.Bold, term.Line(f.Name)) + " " + out.Paint(term.Dim, "("+Takes(f)+")"))
		Field(out, f)
	}
}

// Message prints what a question says before its fields.
func Message(out *term.Stream, q fleet.Question) {
	out.Row(out.Paint(term.Yellow, fmt.Sprintf("The agent has a question (%s left):", Span(time.Until(q.ExpiresAt)))))
	printProse(out, term.Bold, "", q.Message)
}

// Field prints what a field asks, and its choices.
func Field(out *term.Stream, f fleet.Field) {
	if f.OtherOf != "" {
		return
	}
	printProse(out, term.Plain, "", strings.Trim(f.Title+": "+f.Description, ": "))
	numbered := Numbered(f)
	for i, c := range f.Choices {
		mark := " - "
		if numbered {
			mark = fmt.Sprintf("%2d. ", i+1)
		}
		out.Row(gutter + mark + term.Line(c.Title))
		printProse(out, term.Dim, "    ", c.Description)
		printProse(out, term.Cyan, "      ", c.Preview)
	}
}

func printProse(out *term.Stream, style term.Style, margin, text string) {
	for line := range strings.Lines(term.Clean(text)) {
		out.Row(gutter + margin + out.Paint(style, strings.TrimSuffix(line, "\n")))
	}
}

// Numbered reports whether a field's choices go by number. Those that are numbers themselves do not, or "2" could mean two things.
func Numbered(f fleet.Field) bool {
	isNumber := func(text string) bool { _, err := strconv.Atoi(text); return err == nil }
	return !slices.ContainsFunc(f.Choices, func(c fleet.FieldChoice) bool { return isNumber(c.Title) || isNumber(c.Value) })
}

// Takes says in a few words what a field takes.
func Takes(f fleet.Field) string {
	words := []string{cmp.Or(string(f.Format), map[fleet.FieldType]string{
		fleet.IntegerField: "whole number", fleet.BooleanField: "y or n", fleet.ChoiceField: "one choice", fleet.ChoicesField: "choices, with commas between",
	}[f.Type], string(f.Type))}
	if f.OtherOf != "" {
		words[0] = "an answer of your own, or a note"
	}
	unit := map[fleet.FieldType]string{fleet.TextField: " characters"}[f.Type]
	if f.Min != nil {
		words = append(words, "at least "+f.Describe(*f.Min)+unit)
	}
	if f.Max != nil {
		words = append(words, "at most "+f.Describe(*f.Max)+unit)
	}
	if f.Required {
		words = append(words, "required")
	}
	if f.Default != nil {
		words = append(words, "suggested: "+term.Short(f.Describe(f.Default), 60))
	}
	return strings.Join(words, "; ")
}
