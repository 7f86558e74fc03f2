package server

import (
	"encoding/json"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/agentfleet/agentfleet/fleet"
)

// These types only describe [fleet.Frame] in the document, one for each of its types.
type (
	subscribeFrame struct {
		SessionID string `json:"sessionId" doc:"A session, or * for the live events of all."`
		After     int64  `json:"after,omitempty" doc:"The last seq seen, or 0 for everything. From now if absent."`
	}
	unsubscribeFrame struct {
		SessionID string `json:"sessionId"`
	}
	pingFrame       struct{}
	pongFrame       struct{}
	accessFrame     struct{}
	subscribedFrame struct {
		SessionID string `json:"sessionId" doc:"It has caught up: what follows is live."`
	}
	eventsFrame struct {
		Events []fleet.Event `json:"events"`
	}
	resetFrame struct {
		SessionID string `json:"sessionId" doc:"The cursor is no use and the subscription has ended: load the transcript again."`
	}
	changeFrame struct {
		Resource fleet.Resource  `json:"resource" doc:"node, workspace, placement, worktree, comment, session, controls, turn, approval, rule, question, signal, terminal, activity, settings or notifications, whose value is empty. Ignore others."`
		ID       string          `json:"id"`
		Rev      int64           `json:"rev,omitempty" doc:"Orders the change against a REST read."`
		Value    json.RawMessage `json:"value,omitempty" doc:"The resource, as REST gives it. Absent if it was deleted."`
	}
	errorFrame struct {
		SessionID string     `json:"sessionId,omitempty" doc:"That of the frame that was refused."`
		Code      fleet.Code `json:"code"`
		Message   string     `json:"message"`
	}
)

// describeFrames adds the two unions of frames to the document, and returns where they are.
func describeFrames(doc *huma.OpenAPI) map[string]*huma.Schema {
	return map[string]*huma.Schema{
		"client": union(doc, "ClientFrame", "A frame that a watcher sends.",
			schemaOf[subscribeFrame](doc), schemaOf[unsubscribeFrame](doc), schemaOf[pingFrame](doc)),
		"server": union(doc, "ServerFrame", "A frame that a watcher receives. Ignore other types.",
			schemaOf[subscribedFrame](doc), schemaOf[eventsFrame](doc), schemaOf[resetFrame](doc),
			schemaOf[changeFrame](doc), schemaOf[errorFrame](doc), schemaOf[pongFrame](doc), schemaOf[accessFrame](doc)),
	}
}

// union gives each member a type field that follows from its name.
func union(doc *huma.OpenAPI, name, description string, members ...*huma.Schema) *huma.Schema {
	registry := doc.Components.Schemas
	mapping := map[string]string{}
	for _, member := range members {
		frameType := strings.ToLower(strings.TrimSuffix(strings.TrimPrefix(member.Ref, schemaPrefix), "Frame"))
		mapping[frameType] = member.Ref
		schema := registry.SchemaFromRef(member.Ref)
		if schema.Properties == nil {
			schema.Properties = map[string]*huma.Schema{}
		}
		schema.Properties["type"] = &huma.Schema{Type: huma.TypeString, Enum: []any{frameType}}
		schema.Required = append([]string{"type"}, schema.Required...)
	}
	registry.Map()[name] = &huma.Schema{
		Description: description, OneOf: members,
		Discriminator: &huma.Discriminator{PropertyName: "type", Mapping: mapping},
	}
	return &huma.Schema{Ref: schemaPrefix + name}
}
