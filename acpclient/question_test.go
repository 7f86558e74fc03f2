package acpclient

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"testing"

	acp "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"github.com/agentfleet/agentfleet/fleet"
)

func questionLine(id, params string) string {
	return `{"jsonrpc":"2.0","id":` + id + `,"method":"elicitation/create","params":` + params + `}`
}

const plainQuestion = `{"sessionId":"s","mode":"form","message":"Go?","requestedSchema":{"type":"object"}}`

func (p *puppet) hearResult(id, want string) {
	p.t.Helper()
	reply := p.hear("")
	if reply.Get("id").Raw != id || reply.Get("result").Raw != want {
		p.t.Fatalf("the client answered %s, want %s for the id %s", reply.Raw, want, id)
	}
	must(p.t, json.Unmarshal([]byte(want), new(acp.CreateElicitationResponse)))
}

func TestAQuestionComesInOrderAndIsAnsweredOnce(t *testing.T) {
	t.Parallel()
	p := startPuppet(t, Config{})
	p.prompt()
	p.write(chunkLine("before"), questionLine("0", plainQuestion), chunkLine("after"), questionLine(`"0"`, plainQuestion), questionLine("1", plainQuestion))
	first, before := next[*Question](p.watched)
	second, between := next[*Question](p.watched)
	third, _ := next[*Question](p.watched)
	wantIn(t, said(before)+"|"+said(between), "before|after")

	yes := fleet.Answer{Action: fleet.ActionAnswer}
	p.write(`{"jsonrpc":"2.0","method":"$/cancel_request","params":{"requestId":"0"}}`)
	p.hearResult(`"0"`, `{"action":"cancel"}`)
	if withdrawn, _ := next[QuestionWithdrawn](p.watched); withdrawn.Question != second || !first.Answer(yes) {
		t.Fatal("the wrong question was withdrawn")
	}
	p.hearResult("0", `{"action":"accept","content":{}}`)
	must(t, p.Cancel())
	p.hearResult("1", `{"action":"cancel"}`)
	p.hear("session/cancel")
	p.write(questionLine("2", plainQuestion))
	p.hearResult("2", `{"action":"cancel"}`)
	if first.Answer(yes) || second.Answer(yes) || third.Answer(yes) {
		t.Error("a question was answered twice")
	}
}

func TestAQuestionThatCannotBeAskedGetsAnError(t *testing.T) {
	t.Parallel()
	p := startPuppet(t, Config{})
	form := func(properties string) string {
		return `{"message":"m","requestedSchema":{"properties":` + properties + `}}`
	}
	var many []string
	for i := range fleet.MaxChoices + 1 {
		many = append(many, fmt.Sprintf(`"%d"`, i))
	}
	for why, params := range map[string]string{
		"web page":          `{"mode":"url","message":"Sign in","url":"https://example.com","elicitationId":"e"}`,
		"unknown kind":      `{"mode":"voice"}`,
		"only an approval":  `{"mode":"form","message":"Allow?","requestedSchema":{},"_meta":{"codex_approval_kind":"mcp_tool_call"}}`,
		"for a permission":  `{"mode":"form","message":"Download it?","requestedSchema":{},"toolCallId":"confirm_1"}`,
		"not a JSON schema": `null`,
		"is not a text":     form(`{"a":{"type":"object"}}`),
		"1 to 500":          form(`{"a":{"enum":[` + strings.Join(many, ",") + `]}}`),
		"than 50 fields":    form(`{` + strings.Join(many, `:{"type":"string"},`) + `:{}}`),
		"name of its own":   form(`{"a":{"type":"string"},"a":{"type":"number"}}`),
		"no answer can":     form(`{"a":{"type":"number","minimum":2,"maximum":1}}`),
		"longer than 256":   form(`{"a":{"type":"string","title":"` + strings.Repeat("x", fleet.MaxQuestionBytes) + `"}}`),
	} {
		p.write(questionLine("7", params))
		wantIn(t, p.hear("").Get("error.data").Str, why)
		refused, _ := next[QuestionRefused](p.watched)
		wantIn(t, refused.Why, why)
	}
	for i := range maxPending + 1 {
		p.write(questionLine(fmt.Sprint(i), plainQuestion))
	}
	wantIn(t, p.hear("").Get("[id,error.code]").Raw, "[100,-32602]")
	refused, waiting := next[QuestionRefused](p.watched)
	wantIn(t, fmt.Sprint(len(only[*Question](waiting)), " ", refused.Why), "100 100 requests")
}

func TestTheWaysInWhichServersWriteAField(t *testing.T) {
	for property, want := range map[string]string{
		`{"type":"string","enum":["s","m","s"],"enumNames":["Small"],"default":"x"}`: `"type":"choice","choices":[{"value":"s","title":"Small"},{"value":"m","title":"m"}]`,
		`{"anyOf":[{"type":"integer","minimum":1},{"type":"null"}],"default":null}`:  `"type":"integer","min":1`,
		`{"type":["null","string"],"format":"hostname","default":"a"}`:               `"type":"text","default":"a"`,
		`{"anyOf":[{"const":"a"},{"type":"null"}]}`:                                  `"type":"choice","choices":[{"value":"a","title":"a"}]`,
		`{"type":"number","maximum":1e999,"default":1e999}`:                          `"type":"number"`,
	} {
		q, err := decodeForm("", gjson.Parse(`{"properties":{"a.b":`+property+`}}`))
		must(t, err)
		if got, _ := json.Marshal(q.Fields); string(got) != `[{"name":"a.b",`+want+`}]` {
			t.Errorf("%s gave %s", property, got)
		}
	}
}

// drawField returns a field, and the ACP schema that says the same.
func drawField(t *rapid.T, name string) (fleet.Field, map[string]any) {
	f := fleet.Field{Name: name, Title: rapid.String().Draw(t, "title"), Description: rapid.String().Draw(t, "description"), Required: rapid.Bool().Draw(t, "required")}
	schema := map[string]any{"title": f.Title, "description": f.Description}
	limits := func(least, most string) {
		f.Min, f.Max = new(rapid.SampledFrom([]float64{0, 1}).Draw(t, "min")), new(float64(rapid.IntRange(20, 99).Draw(t, "max")))
		schema[least], schema[most] = f.Min, f.Max
	}
	choose := func(titled string) map[string]any {
		values := rapid.SliceOfNDistinct(rapid.StringN(1, 8, -1), 1, 5, rapid.ID).Draw(t, "values")
		var options []any
		plain := rapid.Bool().Draw(t, "plain")
		for _, value := range values {
			c := fleet.FieldChoice{Value: value, Title: value}
			if !plain {
				c.Title, c.Description = "The "+value, "About "+value
			}
			f.Choices, options = append(f.Choices, c), append(options, map[string]string{"const": value, "title": c.Title, "description": c.Description})
		}
		if plain {
			return map[string]any{"type": "string", "enum": values}
		}
		return map[string]any{titled: options}
	}
	var fitting any
	switch schema["type"] = rapid.SampledFrom([]string{"string", "number", "integer", "boolean", "array", "choice"}).Draw(t, "type"); schema["type"] {
	case "string":
		f.Type, f.Format, f.Pattern, fitting = fleet.TextField, fleet.FormatEmail, "@", "a@example.com"
		schema["format"], schema["pattern"] = f.Format, f.Pattern
		limits("minLength", "maxLength")
	case "boolean":
		f.Type, fitting = fleet.BooleanField, false
	case "array":
		schema["items"] = choose("anyOf")
		f.Type, fitting = fleet.ChoicesField, []any{f.Choices[0].Value}
		limits("minItems", "maxItems")
	case "choice":
		maps.Copy(schema, choose("oneOf"))
		f.Type, schema["type"], fitting = fleet.ChoiceField, "string", f.Choices[0].Value
	default:
		f.Type, fitting = fleet.FieldType(schema["type"].(string)), 7.0
		limits("minimum", "maximum")
	}
	if rapid.Bool().Draw(t, "default") {
		f.Default, schema["default"] = fitting, fitting
	}
	return f, schema
}

func TestASchemaGivesItsFieldsInItsOwnOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want, required := []fleet.Field{}, []string{}
		var properties []string
		for _, name := range rapid.SliceOfNDistinct(rapid.StringN(1, 6, -1), 0, 6, rapid.ID).Draw(t, "names") {
			f, schema := drawField(t, name)
			property, _ := json.Marshal(map[string]any{name: schema})
			if want, properties = append(want, f), append(properties, string(property[1:len(property)-1])); f.Required {
				required = append(required, name)
			}
		}
		names, _ := json.Marshal(required)
		schema := fmt.Sprintf(`{"type":"object","required":%s,"properties":{%s}}`, names, strings.Join(properties, ","))
		if err := json.Unmarshal([]byte(schema), new(acp.ElicitationSchema)); err != nil {
			t.Fatalf("the SDK does not take %s: %v", schema, err)
		}
		if q, err := decodeForm("m", gjson.Parse(schema)); err != nil || !reflect.DeepEqual(q.Fields, want) {
			t.Fatalf("%s gave %+v and %v, want %+v", schema, q.Fields, err, want)
		}
	})
}

// Whatever a keeper records, the Host must find as good once it has been JSON: or the agent would wait on a question that nobody sees.
func TestAnyFormIsRefusedOrPassesTheHostsCheck(t *testing.T) {
	keys := rapid.SampledFrom(strings.Fields("type enum oneOf anyOf items default minimum maximum minItems maxLength format pattern title"))
	values := rapid.SampledFrom(strings.Fields(`null true -1 2.5 1e999 "" "(" "\ud800" "date" "string" "array" [] {} ["a","a",""] ["a"] [1] [{"const":"a"},{"type":"null"}] {"enum":["a"]}`))
	rapid.Check(t, func(t *rapid.T) {
		var property strings.Builder
		for range rapid.IntRange(0, 5).Draw(t, "keys") {
			fmt.Fprintf(&property, "%q:%s,", keys.Draw(t, "key"), values.Draw(t, "value"))
		}
		kind := rapid.SampledFrom([]string{"string", "number", "integer", "boolean", "array"}).Draw(t, "type")
		q, err := decodeForm("m", gjson.Parse(fmt.Sprintf(`{"properties":{"a":{%s"type":%q},"a_custom":{"type":"string"}}}`, &property, kind)))
		if err != nil {
			return
		}
		var received fleet.Question
		encoded, err := json.Marshal(q)
		if err != nil || json.Unmarshal(encoded, &received) != nil || received.Check() != nil || !reflect.DeepEqual(received, q) {
			t.Fatalf("%+v came back as %+v (%v, %v)", q, received, err, received.Check())
		}
	})
}
