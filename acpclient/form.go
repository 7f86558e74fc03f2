package acpclient

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agentfleet/agentfleet/fleet"
)

// decodeForm turns the JSON schema of an elicitation into fields, in the order in which it
// was written. The SDK's type holds them in a map, which loses that.
func decodeForm(message string, schema gjson.Result) (fleet.Question, error) {
	properties := schema.Get("properties")
	if !schema.IsObject() || present(properties) && !properties.IsObject() {
		return fleet.Question{}, errors.New("its form is not a JSON schema of an object")
	}
	if len(schema.Raw) > 4*fleet.MaxQuestionBytes {
		return fleet.Question{}, errors.New("its form is too long to show")
	}
	q := fleet.Question{Message: cmp.Or(message, field(schema, "title")), Fields: []fleet.Field{}}
	if more := field(schema, "description"); !strings.Contains(q.Message, more) {
		q.Message = strings.TrimSpace(q.Message + "\n\n" + more)
	}
	required := schema.Get("required").Array()
	if properties.IsObject() {
		properties.ForEach(func(name, property gjson.Result) bool {
			f := decodeField(own(name.Str), property)
			f.Required = slices.ContainsFunc(required, func(r gjson.Result) bool { return r.Str == name.Str })
			// Claude follows each list of choices with a box for an answer of one's own, and marks it only by its name.
			if n := len(q.Fields); n > 0 && f.Type == fleet.TextField && len(q.Fields[n-1].Choices) > 0 && f.Name == q.Fields[n-1].Name+"_custom" {
				f.OtherOf = q.Fields[n-1].Name
			}
			q.Fields = append(q.Fields, f)
			return len(q.Fields) <= fleet.MaxFields
		})
	}
	return q, q.Check()
}

// decodeField leaves the type empty if it is none that can be shown.
func decodeField(name string, property gjson.Result) fleet.Field {
	f := fleet.Field{Name: name, Title: field(property, "title"), Description: field(property, "description")}
	kind, shape := nonNull(property)
	limits := func(least, most string) { f.Min, f.Max = limit(shape.Get(least)), limit(shape.Get(most)) }
	switch choices := decodeChoices(shape); {
	case choices != nil && (kind == "string" || kind == ""):
		f.Type, f.Choices = fleet.ChoiceField, choices
	case kind == "string":
		f.Type, f.Pattern = fleet.TextField, field(shape, "pattern")
		if format := fleet.TextFormat(field(shape, "format")); format.Known() { // to JSON Schema, any other is only a remark
			f.Format = format
		}
		limits("minLength", "maxLength")
	case kind == "number", kind == "integer":
		f.Type = fleet.FieldType(own(kind))
		limits("minimum", "maximum")
	case kind == "boolean":
		f.Type = fleet.BooleanField
	case kind == "array":
		f.Type, f.Choices = fleet.ChoicesField, decodeChoices(shape.Get("items"))
		limits("minItems", "maxItems")
	}
	f.Default, _ = f.Accept(property.Get("default").Value()) // one that does not fit is no suggestion
	return f
}

// nonNull returns a property's type and where its limits are. MCP servers that make their
// schemas from code write an optional value as its type or null, in one of two ways.
func nonNull(property gjson.Result) (kind string, shape gjson.Result) {
	if either := property.Get(`anyOf.#(type!="null")#`).Array(); len(either) == 1 && property.Get("anyOf.#").Int() == 2 && !either[0].Get("const").Exists() {
		property = either[0]
	}
	kinds := slices.DeleteFunc(property.Get("type").Array(), func(kind gjson.Result) bool { return kind.Str == "null" })
	if len(kinds) == 1 {
		kind = kinds[0].Str
	}
	return kind, property
}

func limit(value gjson.Result) *float64 {
	if value.Type != gjson.Number || math.IsInf(value.Num, 0) {
		return nil
	}
	return new(value.Num)
}

// decodeChoices reads the strings that a schema allows, each once. It returns nil if the schema lists none.
func decodeChoices(schema gjson.Result) (choices []fleet.FieldChoice) {
	add := func(value gjson.Result, c fleet.FieldChoice) {
		c.Value = own(value.Str)
		if value.Type == gjson.String && len(choices) <= fleet.MaxChoices &&
			!slices.ContainsFunc(choices, func(have fleet.FieldChoice) bool { return have.Value == c.Value }) {
			c.Title = cmp.Or(c.Title, c.Value, "(empty)")
			choices = append(choices, c)
		}
	}
	for _, option := range append(schema.Get("oneOf").Array(), schema.Get("anyOf").Array()...) {
		add(option.Get("const"), fleet.FieldChoice{
			Title: field(option, "title"), Description: field(option, "description"),
			Preview: field(option, "_meta._claude/askUserQuestionOption.preview"),
		})
	}
	titles := schema.Get("enumNames").Array() // MCP's older way
	for i, value := range schema.Get("enum").Array() {
		var c fleet.FieldChoice
		if i < len(titles) {
			c.Title = own(titles[i].Str)
		}
		add(value, c)
	}
	return choices
}
