import { useMutation, useQuery } from "@tanstack/react-query";
import { KeyRound, Pause, Pencil, Play, Plus, ScrollText, Trash2, Webhook as WebhookIcon } from "lucide-react";
import { api, byId } from "@/api/client";
import type { Schema } from "@/api/types";
import { Dotted, Row, Rows } from "@/features/security/Row";
import { Badge } from "@/ui/Badge";
import { Button } from "@/ui/Button";
import { confirmThen, openDialog } from "@/ui/Dialogs";
import { Menu, MenuItem, MenuSeparator } from "@/ui/Menu";
import { Section } from "@/ui/Page";
import { DeliveryLog } from "./DeliveryLog";
import { Health, TestButton } from "./Health";
import { change, webhooks } from "./targets";
import { AddWebhook, EditWebhook, RotateSecret } from "./WebhookDialogs";

export function Webhooks() {
  const query = useQuery(webhooks);
  return (
    <Section
      title="Webhooks"
      hint="For a chat channel, or a program of your own."
      action={
        <Button icon={Plus} onClick={() => openDialog((close) => <AddWebhook onClose={close} />)}>
          New webhook
        </Button>
      }
    >
      <Rows query={query} empty="None yet. A webhook posts to Slack, Mattermost, Discord or any URL when something needs a person.">
        {(webhook) => <WebhookRow webhook={webhook} />}
      </Rows>
    </Section>
  );
}

function WebhookRow({ webhook }: { webhook: Schema<"Webhook"> }) {
  const { name, paused } = webhook;
  const params = byId(webhook.id);
  const pause = useMutation({ mutationFn: () => change(api.PATCH("/api/webhooks/{id}", { params, body: { paused: !paused } })) });
  const remove = () =>
    confirmThen({
      title: "Remove this webhook?",
      text: `“${name}” is sent nothing more. Its log goes too, with all that still waits for it.`,
      action: "Remove",
      run: () => change(api.DELETE("/api/webhooks/{id}", { params })),
    });
  return (
    <Row
      icon={WebhookIcon}
      title={name}
      badges={paused && <Badge icon={Pause}>Paused</Badge>}
      detail={
        <>
          <Dotted of={[webhook.domain !== name && webhook.domain, webhook.form === "slack" ? "Chat message" : "JSON"]} />
          <Health of={webhook} />
        </>
      }
    >
      <TestButton send={() => change(api.POST("/api/webhooks/{id}/test", { params, body: {} }))} success="The test was delivered." />
      <Menu>
        <MenuItem icon={ScrollText} onSelect={() => openDialog((close) => <DeliveryLog webhook={webhook} onClose={close} />)}>
          Deliveries
        </MenuItem>
        <MenuItem icon={Pencil} onSelect={() => openDialog((close) => <EditWebhook webhook={webhook} onClose={close} />)}>
          Edit
        </MenuItem>
        <MenuItem icon={paused ? Play : Pause} onSelect={() => pause.mutate()}>
          {paused ? "Resume" : "Pause"}
        </MenuItem>
        <MenuItem icon={KeyRound} onSelect={() => openDialog((close) => <RotateSecret webhook={webhook} onClose={close} />)}>
          New secret
        </MenuItem>
        <MenuSeparator />
        <MenuItem icon={Trash2} danger onSelect={remove}>
          Remove
        </MenuItem>
      </Menu>
    </Row>
  );
}
