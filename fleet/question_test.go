package fleet_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/agentfleet/agentfleet/fleet"
)

func ExampleQuestion_Accept() {
	q := fleet.Question{Message: "Where should it listen?", Fields: []fleet.Field{
		{Name: "port", Type: fleet.IntegerField, Required: true, Max: new(65535.0)},
		{Name: "tls", Type: fleet.BooleanField, Default: true},
	}}
	for _, port := range []int{70000, 443} {
		answer, err := q.Accept(fleet.AnswerRequest{Action: fleet.ActionAnswer, Values: map[string]any{"port": port}})
		fmt.Println(answer.Values, err)
	}
	// Output:
	// map[] port: must be at most 65535
	// map[port:443] <nil>
}

func choices(values ...string) (list []fleet.FieldChoice) {
	for _, value := range values {
		list = append(list, fleet.FieldChoice{Value: value, Title: value})
	}
	return list
}

func TestWhatAFieldAccepts(t *testing.T) {
	text := func(format fleet.TextFormat) fleet.Field { return fleet.Field{Type: fleet.TextField, Format: format} }
	for _, c := range []struct {
		field     fleet.Field
		good, bad []any
	}{
		{fleet.Field{Type: fleet.TextField, Max: new(2.0), Required: true}, []any{"中文", "é"}, []any{"abc", "", " ", nil, 1, []string{}}},
		{fleet.Field{Type: fleet.TextField, Pattern: `^v\d+$`}, []any{"v12", ""}, []any{"12"}},
		{fleet.Field{Type: fleet.TextField, Pattern: `^(?!x)`}, []any{"x"}, nil},
		{text(fleet.FormatEmail), []any{"a+b@example.com", " a@example.com\n"}, []any{"a", "A <a@example.com>"}},
		{text(fleet.FormatURI), []any{"https://example.com/a?b", "urn:x:y"}, []any{"example.com", "https://example.com/a b"}},
		{text(fleet.FormatDate), []any{"2028-02-29"}, []any{"2027-02-29", "31/01/2027"}},
		{text(fleet.FormatDateTime), []any{"2027-01-31T09:30:00.000Z", "2027-01-31T09:30:00+05:30"}, []any{"2027-01-31T09:30"}},
		{fleet.Field{Type: fleet.NumberField, Min: new(0.0), Required: true}, []any{0, 0.5}, []any{-0.1, "1", math.NaN(), math.Inf(1)}},
		{fleet.Field{Type: fleet.IntegerField}, []any{-3, 2.0, 1<<53 - 1.0}, []any{1.5, int64(1<<53 + 1), true}},
		{fleet.Field{Type: fleet.BooleanField, Required: true}, []any{false, true}, []any{"true", 0, nil}},
		{fleet.Field{Type: fleet.ChoiceField, Choices: choices("", "1"), Required: true}, []any{"", "1"}, []any{1, "2", []string{"1"}}},
		{
			fleet.Field{Type: fleet.ChoicesField, Choices: choices("a", "b", "c"), Max: new(2.0), Required: true},
			[]any{[]string{}, []string{"c", "a"}},
			[]any{"a", []string{"a", "a"}, []string{"a", "b", "c"}, []any{[]any{}, []any{}}, map[string]any{}},
		},
	} {
		c.field.Name = "it"
		for i, value := range append(c.good, c.bad...) {
			if _, err := c.field.Accept(value); (err == nil) != (i < len(c.good)) || err != nil && !strings.HasPrefix(err.Error(), "it: ") {
				t.Errorf("%+v given %#v: %v", c.field, value, err)
			}
		}
	}
}

func TestAnAnswerIsBoundedAndSaysOneThing(t *testing.T) {
	q := fleet.Question{Fields: []fleet.Field{{Name: "a", Type: fleet.TextField}}}
	for want, req := range map[string]fleet.AnswerRequest{
		"at most 64 KiB":        {Action: fleet.ActionAnswer, Values: map[string]any{"a": strings.Repeat("x", fleet.MaxAnswerBytes)}},
		"b: the question has":   {Action: fleet.ActionAnswer, Values: map[string]any{"b": "x"}},
		"would not reach":       {Action: fleet.ActionDecline, Values: map[string]any{"a": "x"}},
		"the action must be \"": {Action: fleet.ActionCancel},
	} {
		if _, err := q.Accept(req); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// Each field is drawn with a value whose fate is known from how it was made.
func TestAnAnswerIsAcceptedExactlyWhenEveryValueFits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var q fleet.Question
		var misfits []string
		given, want := map[string]any{}, map[string]any{}
		pool := []string{"a", "b", "c", "d", "e", "f"}
		for i := range rapid.IntRange(0, 4).Draw(t, "fields") {
			least := rapid.IntRange(1, 3).Draw(t, "least")
			most, n := least+rapid.IntRange(0, 2).Draw(t, "span"), rapid.IntRange(1, 6).Draw(t, "n")
			f := fleet.Field{Name: fmt.Sprint("f", i), Min: new(float64(least)), Max: new(float64(most)), Required: rapid.Bool().Draw(t, "required")}
			sized := func(n int) any { return float64(n) }
			switch f.Type = rapid.SampledFrom([]fleet.FieldType{fleet.TextField, fleet.NumberField, fleet.IntegerField, fleet.ChoicesField}).Draw(t, "type"); f.Type {
			case fleet.TextField:
				sized = func(n int) any { return strings.Repeat("界", n) }
			case fleet.ChoicesField:
				f.Choices, sized = choices(pool...), func(n int) any { return pool[:n] }
			}
			f.Default = sized(least)
			fits := !f.Required
			switch rapid.IntRange(0, 5).Draw(t, "fate") {
			case 0: // left out
			case 1:
				given[f.Name], fits = true, false
			default:
				given[f.Name], want[f.Name], fits = sized(n), sized(n), least <= n && n <= most
			}
			if q.Fields = append(q.Fields, f); !fits {
				misfits = append(misfits, f.Name)
			}
		}
		if err := q.Check(); err != nil {
			t.Fatal(err)
		}
		answer, err := q.Accept(fleet.AnswerRequest{Action: fleet.ActionAnswer, Values: given})
		if len(misfits) > 0 {
			if name, _, _ := strings.Cut(fmt.Sprint(err), ": "); !errors.Is(err, fleet.ErrInvalid) || !slices.Contains(misfits, name) {
				t.Fatalf("got %v, want one of %v to be named", err, misfits)
			}
			return
		}
		var stored fleet.Answer
		encoded, _ := json.Marshal(fleet.Answer{Action: fleet.ActionAnswer, Values: want})
		if json.Unmarshal(encoded, &stored) != nil || err != nil || !reflect.DeepEqual(answer, stored) {
			t.Fatalf("got %#v and %v, want %#v", answer, err, stored)
		}
	})
}
