package server_test

import (
	"bytes"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/fleettest"
	"github.com/agentfleet/agentfleet/fleet/host"
	"github.com/agentfleet/agentfleet/openapi/client"
	"github.com/agentfleet/agentfleet/openapi/server"
)

func TestCommittedDocumentIsTheOneServed(t *testing.T) {
	served := start(t, fleettest.Options{Nodes: -1}).as("").call("GET /api/openapi.json", "").want(200)
	committed := bytes.ReplaceAll(must(os.ReadFile("../openapi.json")), []byte("\r\n"), []byte("\n"))
	if !bytes.Equal(served, committed) {
		t.Error("openapi/openapi.json is stale: run `go generate ./...`")
	}
	for _, stray := range []string{"$schema", "ErrorModel", `"null"`} {
		if bytes.Contains(served, []byte(stray)) {
			t.Errorf("the document holds %s", stray)
		}
	}
	if got := server.StrictDocument().Paths["/api/nodes"].Get.Parameters[1].Schema; *got.Maximum != fleet.MaxPageSize || got.Default != fleet.DefaultPageSize {
		t.Errorf("limit is at most %v and by default %v, which are not package fleet's", *got.Maximum, got.Default)
	}
}

func TestEveryHostMethodHasAnOperationAndAClientMethod(t *testing.T) {
	ids := map[string]bool{}
	for _, op := range (caller{doc: server.StrictDocument()}).operations() {
		ids[strings.ToUpper(op.OperationID[:1])+op.OperationID[1:]] = true
		if op.Summary == "" || len(op.Tags) == 0 || len(op.Security) == 0 {
			t.Errorf("%s lacks a summary, a tag or its security", op.OperationID)
		}
	}
	forUpperLayers := []string{"ActivityAfter", "ActivityEnd"}
	remote := reflect.ValueOf(&client.Client{})
	for method, local := range reflect.ValueOf(&host.Host{}).Methods() {
		if local.Type().NumIn() == 0 || local.Type().In(0).String() != "context.Context" || slices.Contains(forUpperLayers, method.Name) {
			continue
		}
		if twin := remote.MethodByName(method.Name); !twin.IsValid() || twin.Type() != local.Type() {
			t.Errorf("the client has no method %s %v", method.Name, local.Type())
		}
		if !ids[method.Name] && method.Name != "Events" {
			t.Errorf("no operation is named after %s", method.Name)
		}
	}
}
