import { useState } from "react";
import { api, byId } from "@/api/client";
import type { Schema } from "@/api/types";
import { SecretDialog } from "@/features/security/SecretDialog";
import { CopyBox } from "@/ui/Copy";
import { TaskDialog } from "@/ui/Dialogs";
import { Field, Input, Select } from "@/ui/Field";
import { EventChoices } from "./EventChoices";
import { change } from "./targets";

type Webhook = Schema<"Webhook">;

interface Draft {
  url: string;
  name: string;
  form?: Webhook["form"];
  events: string[];
}

function Fields({ draft, isNew, onChange }: { draft: Draft; isNew?: boolean; onChange: (draft: Draft) => void }) {
  const set = (part: Partial<Draft>) => onChange({ ...draft, ...part });
  return (
    <>
      <Field label="URL" hint={isNew ? "It may be a secret, so it is never shown again." : "Leave it empty to keep the one that it has."}>
        <Input
          data-autofocus={isNew}
          required={isNew}
          inputMode="url"
          autoComplete="off"
          autoCapitalize="off"
          spellCheck={false}
          placeholder="https://"
          value={draft.url}
          onChange={(event) => set({ url: event.target.value })}
        />
      </Field>
      <div className="flex gap-3">
        <Field label="Name" className="flex-1">
          <Input maxLength={200} placeholder="Its domain" value={draft.name} onChange={(event) => set({ name: event.target.value })} />
        </Field>
        <Field label="Form" className="flex-1">
          <Select value={draft.form ?? ""} onChange={(event) => set({ form: (event.target.value || undefined) as Draft["form"] })}>
            {isNew && <option value="">To suit the URL</option>}
            <option value="json">JSON</option>
            <option value="slack">Chat message (Slack, Mattermost, Discord)</option>
          </Select>
        </Field>
      </div>
      <EventChoices legend="Send when" chosen={draft.events} onChange={(events) => set({ events })} />
    </>
  );
}

const showSecret = ({ secret = "", form }: Webhook) => (
  <>
    <p className="font-medium">
      {form === "slack" ? "A chat service has no use for this secret." : "Copy its secret now."} It is never shown again.
    </p>
    <CopyBox label="Copy the secret" text={secret} />
    <p className="text-ink-soft">With it, any Standard Webhooks library can check that a request came from this Host.</p>
  </>
);

export function AddWebhook({ onClose }: { onClose: () => void }) {
  const [draft, setDraft] = useState<Draft>({ url: "", name: "", events: ["signal.opened", "turn.failed", "node.offline"] });
  const make = () => change(api.POST("/api/webhooks", { body: draft }));
  return (
    <SecretDialog title="New webhook" action="Add the webhook" make={make} show={showSecret} onClose={onClose}>
      <Fields isNew draft={draft} onChange={setDraft} />
    </SecretDialog>
  );
}

interface Props {
  webhook: Webhook;
  onClose: () => void;
}

export function EditWebhook({ webhook: { id, name, form, events }, onClose }: Props) {
  const [draft, setDraft] = useState<Draft>({ url: "", name, form, events });
  const run = () => change(api.PATCH("/api/webhooks/{id}", { params: byId(id), body: { ...draft, url: draft.url.trim() } }));
  return (
    <TaskDialog title="Edit webhook" action="Save" run={run} onClose={onClose}>
      <Fields draft={draft} onChange={setDraft} />
    </TaskDialog>
  );
}

export function RotateSecret({ webhook, onClose }: Props) {
  const make = () => change(api.POST("/api/webhooks/{id}/rotate-secret", { params: byId(webhook.id), body: {} }));
  return (
    <SecretDialog title="New secret" action="Make a new secret" make={make} show={showSecret} onClose={onClose}>
      <p className="wrap-anywhere text-ink-soft">
        For a day, requests to “{webhook.name}” are signed with the old secret too, so its receiver has time to change over.
      </p>
    </SecretDialog>
  );
}
