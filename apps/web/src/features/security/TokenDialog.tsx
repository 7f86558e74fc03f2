import { useState } from "react";
import { type Scope, useAuth } from "@/api/auth";
import { api } from "@/api/client";
import { CopyBox } from "@/ui/Copy";
import { Field, Input, Select } from "@/ui/Field";
import { Prose } from "@/ui/Notice";
import { Choice, Choices } from "./Choice";
import { change } from "./lists";
import { SecretDialog } from "./SecretDialog";
import { formatDate } from "./words";

export const allows: Record<Scope, string> = {
  read: "See Nodes, workspaces, sessions and transcripts.",
  run: "Start, prompt, stop and delete sessions.",
  approve: "Answer approvals, change rules, and start YOLO sessions.",
  place: "Change workspaces and placements, and list folders.",
  tasks: "Add backlog tasks. There is no backlog yet.",
  account: "List and revoke your own devices and tokens.",
  admin: "Manage people, Nodes and settings, and read the audit.",
};

const lifetimes = { 1: "1 day", 7: "7 days", 30: "30 days", 90: "90 days", 365: "1 year", 730: "2 years" };

export function TokenDialog({ onClose }: { onClose: () => void }) {
  const mine = useAuth()?.principal?.scopes ?? [];
  const [name, setName] = useState("");
  const [scopes, setScopes] = useState<string[]>(mine.filter((scope) => scope === "read"));
  const [days, setDays] = useState(90);
  async function make() {
    if (scopes.length === 0) throw new Error("Choose at least one scope.");
    return change(api.POST("/api/tokens", { body: { name, scopes, days } }));
  }
  return (
    <SecretDialog
      title="New token"
      action="Make the token"
      make={make}
      onClose={onClose}
      show={({ token = "", expiresAt }) => (
        <>
          <p className="font-medium">Copy it now. It is never shown again.</p>
          <CopyBox label="Copy the token" text={token} />
          <p className="text-ink-soft">
            <Prose text={`Set it as \`FLEET_TOKEN\`, or send it as a bearer token. It works until ${formatDate(expiresAt)}.`} />
          </p>
        </>
      )}
    >
      <div className="flex gap-3">
        <Field label="Name" className="flex-1">
          <Input
            data-autofocus
            required
            maxLength={200}
            placeholder="What uses it"
            value={name}
            onChange={(event) => setName(event.target.value)}
          />
        </Field>
        <Field label="Expires in" className="w-28">
          <Select value={days} onChange={(event) => setDays(Number(event.target.value))}>
            {Object.entries(lifetimes).map(([value, label]) => (
              <option key={value} value={value}>
                {label}
              </option>
            ))}
          </Select>
        </Field>
      </div>
      <Choices legend="Scopes">
        {Object.entries(allows)
          .filter(([scope]) => mine.includes(scope))
          .map(([scope, hint]) => (
            <Choice
              key={scope}
              type="checkbox"
              label={scope}
              hint={hint}
              checked={scopes.includes(scope)}
              onChange={(event) => setScopes(event.target.checked ? [...scopes, scope] : scopes.filter((other) => other !== scope))}
            />
          ))}
      </Choices>
    </SecretDialog>
  );
}
