import { useMutation, useQuery } from "@tanstack/react-query";
import { Check, Clock, RotateCw, X } from "lucide-react";
import { api } from "@/api/client";
import type { Schema } from "@/api/types";
import { Dotted, Rows } from "@/features/security/Row";
import { count } from "@/lib/format";
import { Badge } from "@/ui/Badge";
import { IconButton } from "@/ui/Button";
import { Dialog } from "@/ui/Dialog";
import { Problem } from "@/ui/Notice";
import { Ago, Until } from "@/ui/Time";
import { change, deliveries } from "./targets";

const statuses = {
  pending: { name: "Waiting", color: "gray", icon: Clock },
  delivered: { name: "Delivered", color: "green", icon: Check },
  failed: { name: "Failed", color: "red", icon: X },
} as const;

export function DeliveryLog({ webhook, onClose }: { webhook: Schema<"Webhook">; onClose: () => void }) {
  const query = useQuery(deliveries(webhook.id));
  return (
    <Dialog wide title={`Deliveries to ${webhook.name}`} onClose={onClose}>
      <div className="divide-y rounded-lg border *:px-3 *:py-2.5">
        <Rows query={query} empty="Nothing has been sent yet. Each delivery will be listed here, with what came of it.">
          {(delivery) => <Delivery webhookId={webhook.id} delivery={delivery} />}
        </Rows>
      </div>
    </Dialog>
  );
}

function Delivery({ webhookId, delivery }: { webhookId: string; delivery: Schema<"Delivery"> }) {
  const { id, notification, status, attempts, reason, nextAttemptAt } = delivery;
  const params = { path: { id: webhookId, deliveryId: id } };
  const again = useMutation({
    mutationFn: () => change(api.POST("/api/webhooks/{id}/deliveries/{deliveryId}/redeliver", { params, body: {} })),
    meta: { inline: true },
  });
  const { name, ...badge } = statuses[status];
  const next = nextAttemptAt && attempts > 0 && (
    <>
      next in <Until time={nextAttemptAt} />
    </>
  );
  return (
    <article aria-label={notification.data.title} className="flex items-center gap-2">
      <div className="wrap-anywhere min-w-0 flex-1 space-y-0.5">
        <div className="flex flex-wrap items-center gap-x-2">
          <span className="font-medium">{notification.data.title}</span>
          <Badge {...badge}>{name}</Badge>
        </div>
        <p className="line-clamp-2 text-ink-soft text-sm">{notification.data.text}</p>
        {reason && <p className="text-danger text-sm">{reason}</p>}
        <p className="text-ink-faint text-xs">
          <Dotted of={[<Ago key="at" time={delivery.createdAt} />, notification.type, count(attempts, "attempt"), next]} />
        </p>
        <Problem error={again.error} />
      </div>
      <IconButton
        label={status === "pending" ? "Try now" : "Send again"}
        icon={RotateCw}
        busy={again.isPending}
        onClick={() => again.mutate()}
      />
    </article>
  );
}
