package server

import (
	"encoding/json"
	"net/http"
	"path"
	"reflect"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/openapi"
)

const (
	tokenScheme  = "token"
	cookieScheme = "signIn"
	schemaPrefix = "#/components/schemas/"
)

// Document returns the OpenAPI document, as it is served and committed.
func Document() ([]byte, error) { return newServer(Config{}).document() }

func (s *server) document() ([]byte, error) {
	text, err := json.MarshalIndent(s.api.OpenAPI(), "", "  ")
	return append(text, '\n'), err
}

func newAPI(mux *http.ServeMux) huma.API {
	return humago.New(mux, huma.Config{
		OpenAPI: &huma.OpenAPI{
			Info: &huma.Info{
				Title: "Fleet", Version: "1",
				Description: "Supervise coding agents on many machines. Routes and fields may be added: ignore those that you do not know.",
			},
			Components: &huma.Components{
				Schemas: huma.NewMapRegistry(schemaPrefix, schemaName),
				SecuritySchemes: map[string]*huma.SecurityScheme{
					tokenScheme: {Type: "http", Scheme: "bearer", Description: "From `fleet-host token create --name NAME`, or POST /api/tokens."},
					cookieScheme: {
						Type: "apiKey", In: "cookie", Name: "__Host-fleet-sign-in",
						Description: "Set by signing in; its name varies with the address. A write also needs the header " + openapi.CSRFHeader + ".",
					},
				},
			},
		},
		Formats:      map[string]huma.Format{"application/json": {Marshal: encode, Unmarshal: json.Unmarshal}, "json": {Marshal: encode}},
		Transformers: []huma.Transformer{reword},
	})
}

func (s *server) addDocument() {
	op := group{s, "Host"}.operation("GET "+documentPath, "document", "Read this document")
	op.Responses["200"] = &huma.Response{
		Description: "OK",
		Content:     map[string]*huma.MediaType{"application/json": {Schema: &huma.Schema{Type: huma.TypeObject}}},
	}
	s.api.OpenAPI().AddOperation(&op.Operation)
	document := sync.OnceValues(s.document)
	s.mux.HandleFunc("GET "+documentPath, func(w http.ResponseWriter, r *http.Request) {
		text, err := document()
		if err != nil {
			s.failure(r.Context(), op.OperationID, err).Write(w)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(text)
	})
}

func schemaOf[T any](doc *huma.OpenAPI) *huma.Schema {
	return doc.Components.Schemas.Schema(reflect.TypeFor[T](), true, "")
}

// schemaName calls a Page[Session] a SessionPage.
func schemaName(t reflect.Type, hint string) string {
	name := huma.DefaultSchemaNamer(t, hint)
	if item, generic := strings.CutPrefix(name, "Page"); generic {
		return item + "Page"
	}
	return name
}

// goType returns a type as Go source spells it.
func goType(t reflect.Type) string {
	return strings.ReplaceAll(t.String(), path.Dir(reflect.TypeFor[fleet.Node]().PkgPath())+"/", "")
}

// finishSchemas corrects what Huma assumes, where its own switches for that are global variables.
func finishSchemas(doc *huma.OpenAPI) {
	registry, requests := doc.Components.Schemas, map[string]bool{}
	for _, item := range doc.Paths {
		if item.Get != nil {
			for _, parameter := range item.Get.Parameters {
				parameter.Schema.Nullable = false
			}
		}
		for _, op := range []*huma.Operation{item.Post, item.Put, item.Patch} {
			if op != nil && op.RequestBody.Content["application/json"] != nil {
				body := op.RequestBody.Content["application/json"].Schema.Ref
				requests[body] = true
				for _, property := range registry.SchemaFromRef(body).Properties {
					if property.Items != nil {
						requests[property.Items.Ref] = true
					}
				}
			}
		}
	}
	// Huma adds its own error types, which reword keeps from every response.
	delete(registry.Map(), "ErrorModel")
	delete(registry.Map(), "ErrorDetail")
	for name, schema := range registry.Map() {
		if !requests[schemaPrefix+name] {
			schema.AdditionalProperties = nil // responses may gain fields
		}
		for _, property := range schema.Properties {
			if property.Type == huma.TypeArray {
				property.Nullable = false
			}
		}
		if t := registry.TypeFromRef(schemaPrefix + name); t != nil && t.PkgPath() != reflect.TypeFor[server]().PkgPath() {
			schema.Extensions = map[string]any{"x-go-type": goType(t)}
		}
	}
}
