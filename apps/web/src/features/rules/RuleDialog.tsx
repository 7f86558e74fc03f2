import { useState } from "react";
import { api, byId, call } from "@/api/client";
import { TaskDialog } from "@/ui/Dialogs";
import { Field, Select } from "@/ui/Field";
import { Notice } from "@/ui/Notice";
import { Check } from "./Check";
import { effects } from "./EffectBadge";
import { PatternInput, ScopeFields } from "./fields";
import { type Draft, type Effect, kinds, type Rule, rules, usePaused } from "./rules";
import { Trials } from "./Trials";

const fileKinds = ["edit", "read", "delete", "move", "search"];

/** Makes a rule, or changes one, and shows meanwhile what it would have done. */
export function RuleDialog({ rule, onClose }: { rule?: Rule; onClose: () => void }) {
  const [form, setForm] = useState<Draft>(
    rule ? { ...rule, kind: rule.command ? "execute" : rule.kind } : { effect: "allow", kind: "execute" },
  );
  const set = (change: Partial<Draft>) => setForm({ ...form, ...change });
  const { effect, kind, workspaceId, nodeId } = form;
  const hasCommand = kind === "execute";
  const hasPath = !hasCommand || effect !== "allow";
  // What is out of sight is kept for a change of mind, and is no part of the rule.
  const command = (hasCommand && form.command?.trim()) || undefined;
  const path = (hasPath && form.path?.trim()) || undefined;
  const draft: Draft = { effect, kind, command, path, workspaceId, nodeId };
  const tried = usePaused(draft);

  async function save() {
    if (effect === "allow" && hasCommand && !command && (!rule || rule.command)) {
      throw new Error("Give a command, such as `go test *`. To allow every plain command, write `*`.");
    }
    const request = rule ? api.PUT("/api/rules/{id}", { params: byId(rule.id), body: draft }) : api.POST("/api/rules", { body: draft });
    rules.put(await call(request));
  }

  return (
    <TaskDialog wide title={rule ? "Edit rule" : "New rule"} action="Save the rule" run={save} onClose={onClose}>
      <div className="flex gap-3">
        <Field label="Effect" className="flex-1">
          <Select value={effect} onChange={(event) => set({ effect: event.target.value as Effect })}>
            {Object.entries(effects).map(([value, { name }]) => (
              <option key={value} value={value}>
                {name}
              </option>
            ))}
          </Select>
        </Field>
        <Field label="Kind" className="flex-1">
          <Select value={kind ?? ""} onChange={(event) => set({ kind: event.target.value || undefined })}>
            <option value="">Any</option>
            {Object.entries(kinds).map(([value, name]) => (
              <option key={value} value={value}>
                {name}
              </option>
            ))}
          </Select>
        </Field>
      </div>
      {hasCommand && (
        <Field label="Command" hint="The words of one command. A last * stands for any further words.">
          <PatternInput data-autofocus placeholder="go test *" value={form.command ?? ""} onChange={(text) => set({ command: text })} />
        </Field>
      )}
      {hasPath && (
        <Field
          label="Path"
          hint={
            hasCommand ? "Optional: only when the command names such a path." : "Under the session’s folder, unless it starts with / or ~/."
          }
        >
          <PatternInput placeholder={hasCommand ? "" : "src/**"} value={form.path ?? ""} onChange={(text) => set({ path: text })} />
        </Field>
      )}
      <ScopeFields value={form} onChange={set} />
      {effect === "allow" && !path && (!kind || fileKinds.includes(kind)) && (
        <Notice>With no path, this allows files anywhere on the Node. Write `**` to keep it to the session’s folder.</Notice>
      )}
      {(tried.command || tried.path || tried.kind !== "execute" || rule) && (
        <section aria-label="What it would do" className="space-y-3 border-t pt-4">
          {(hasCommand || path) && <Check draft={tried} replaces={rule?.id} />}
          <h3 className="pt-1 font-medium">Past approvals, as this rule would have them</h3>
          <Trials draft={tried} replaces={rule?.id} />
        </section>
      )}
    </TaskDialog>
  );
}
