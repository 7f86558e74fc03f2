package server

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/openapi"
)

func awkwardText() *rapid.Generator[string] {
	parts := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
		"\xff", "\xc3", "\xed\xa0\x80", "\xf0\x9f", "\x00", "\b\f\x7f", "\u2028\u2029", "\ufffd", "<&>", `"\`, "a run of plain text, longer than a word of the machine",
	}))
	return rapid.Map(rapid.SliceOfN(parts, 0, 6), func(parts []string) string { return strings.Join(parts, "") })
}

// fill sets a value at random, leaving any part of it zero one time in three.
func fill(t *rapid.T, v reflect.Value) {
	if !v.CanSet() || rapid.IntRange(0, 2).Draw(t, "zero") == 0 {
		return
	}
	switch p := v.Addr().Interface().(type) {
	case *time.Time:
		*p = time.UnixMicro(rapid.Int64Range(0, 1<<52).Draw(t, "time")).UTC()
		return
	case *json.RawMessage:
		*p = json.RawMessage(rapid.SampledFrom([]string{"null", "1e3", "{ \"a\" : [1,\n\"<\u2028\\ud800\"] }", "\"\xff\"", `""`}).Draw(t, "raw"))
		return
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(awkwardText().Draw(t, "text"))
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Int, reflect.Int64:
		v.SetInt(int64(rapid.Int().Draw(t, "number")))
	case reflect.Uint8:
		v.SetUint(uint64(rapid.Byte().Draw(t, "byte")))
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for _, key := range rapid.SliceOfN(rapid.StringMatching(`[a-z_é]{0,3}`), 0, 3).Draw(t, "keys") {
			value := reflect.New(v.Type().Elem()).Elem()
			fill(t, value)
			v.SetMapIndex(reflect.ValueOf(key), value)
		}
	case reflect.Interface:
		value := reflect.New(reflect.TypeOf(rapid.SampledFrom([]any{"", 0.0, false, []string{}}).Draw(t, "type"))).Elem()
		fill(t, value)
		v.Set(value)
	case reflect.Float64:
		v.SetFloat(rapid.Float64Range(-1e30, 1e30).Draw(t, "float"))
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(t, v.Elem())
	case reflect.Slice:
		n := rapid.IntRange(0, 3).Draw(t, "length")
		v.Set(reflect.MakeSlice(v.Type(), n, n))
		for i := range n {
			fill(t, v.Index(i))
		}
	case reflect.Struct:
		for _, field := range v.Fields() {
			fill(t, field)
		}
	default:
		t.Fatalf("teach this test to fill a %v", v.Type())
	}
}

func TestEncodeAgreesWithTheStandardLibrary(t *testing.T) {
	type embedding struct {
		fleet.Usage
		*fleet.Turn
		Own openapi.Health `json:"own,omitzero"`
	}
	types := []reflect.Type{reflect.TypeFor[fleet.Frame](), reflect.TypeFor[failure](), reflect.TypeFor[embedding]()}
	registry := newServer(Config{}).api.OpenAPI().Components.Schemas
	for name := range registry.Map() {
		if described := registry.TypeFromRef(schemaPrefix + name); described != nil {
			types = append(types, described)
		}
	}
	slices.SortFunc(types, func(a, b reflect.Type) int { return strings.Compare(a.String(), b.String()) })
	rapid.Check(t, func(t *rapid.T) {
		for _, typ := range types {
			pointer := reflect.New(typ)
			fill(t, pointer.Elem())
			for _, value := range []any{pointer.Interface(), pointer.Elem().Interface()} {
				var got, want bytes.Buffer
				standard := json.NewEncoder(&want)
				standard.SetEscapeHTML(false)
				if err := errors.Join(encode(&got, value), standard.Encode(value)); err != nil {
					t.Fatal(err)
				}
				if got.String() != strings.ToValidUTF8(want.String(), "\ufffd") {
					t.Fatalf("a %T encodes as\n%s, want\n%s", value, &got, &want)
				}
			}
		}
	})
}

func BenchmarkEncodeTranscriptPage(b *testing.B) {
	var page fleet.TranscriptPage
	for range fleet.MaxPageBytes / fleet.MaxEntryText {
		text := strings.Repeat("A line of sixty-four bytes, as an agent would write in a reply.\n", fleet.MaxEntryText/64)
		page.Items = append(page.Items, fleet.Entry{Kind: fleet.KindMessage, At: time.Now(), Text: text})
	}
	b.SetBytes(fleet.MaxPageBytes)
	for b.Loop() {
		if err := encode(io.Discard, page); err != nil {
			b.Fatal(err)
		}
	}
}
