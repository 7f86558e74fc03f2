package server

import (
	"context"

	"github.com/agentfleet/agentfleet/fleet"
)

func (s *server) addNotifyRoutes() {
	n, g := s.notify, group{s, "Notifications"}
	add(g, "GET /api/webhooks", "webhooks", "List the webhooks", paged(n.Webhooks))
	add(g, "POST /api/webhooks", "createWebhook", "Add a webhook, and show its secret once", withBody(n.CreateWebhook), creates)
	add(g, "PATCH /api/webhooks/{id}", "changeWebhook", "Change, pause or resume a webhook", byIDWithBody(n.ChangeWebhook))
	remove(g, "DELETE /api/webhooks/{id}", "deleteWebhook", "Remove a webhook and its log", n.DeleteWebhook)
	add(g, "POST /api/webhooks/{id}/rotate-secret", "rotateWebhookSecret", "Give a webhook a new secret, and show it once", action(n.RotateWebhookSecret))
	add(g, "POST /api/webhooks/{id}/test", "testWebhook", "Send a test to a webhook, and say what came of it", action(n.TestWebhook))
	add(g, "GET /api/webhooks/{id}/deliveries", "deliveries", "List a webhook's deliveries, newest first", pagedByID(n.Deliveries))
	add(g, "POST /api/webhooks/{id}/deliveries/{deliveryId}/redeliver", "redeliver", "Send a delivery again, under the same id",
		func(ctx context.Context, in *struct {
			ID         string `path:"id"`
			DeliveryID string `path:"deliveryId"`
			Body       empty
		}) (fleet.Delivery, error) {
			return n.Redeliver(ctx, in.ID, in.DeliveryID)
		})

	add(g, "POST /api/push/key", "pushKey", "Give the key with which a browser subscribes, making it the first time", bare(n.PushKey))
	add(g, "GET /api/push/devices", "pushDevices", "List the caller's devices, or everyone's for an administrator", paged(n.PushDevices))
	add(g, "POST /api/push/devices", "subscribePush", "Send Web Push to the caller's browser", withBody(n.SubscribePush), creates)
	remove(g, "DELETE /api/push/devices/{id}", "deletePushDevice", "Stop sending Web Push to a device", n.DeletePushDevice)
	add(g, "POST /api/push/devices/{id}/test", "testPushDevice", "Push a test to a device, and say what came of it", action(n.TestPushDevice))
}
