import { useState } from "react";
import { api, byId, call } from "@/api/client";
import { useNodes, usePlacements, workspaces } from "@/api/resources";
import type { Workspace } from "@/api/types";
import { TaskDialog } from "@/ui/Dialogs";
import { Field, Input, Switch, Textarea } from "@/ui/Field";
import { Notice } from "@/ui/Notice";

const code = { autoCapitalize: "none", autoCorrect: "off", spellCheck: false, className: "font-mono text-sm" } as const;

export default function WorktreeSettingsDialog({ workspace, onClose }: { workspace: Workspace; onClose: () => void }) {
  const { base = "", copy = [], setup = "", pushBase = false } = workspace.worktrees ?? {};
  const [form, setForm] = useState({ base, copy: copy.join("\n"), setup, pushBase });
  const text = (name: "base" | "copy" | "setup") => ({
    ...code,
    value: form[name],
    onChange: (event: { target: { value: string } }) => setForm({ ...form, [name]: event.target.value }),
  });
  const placed = usePlacements()?.filter(({ workspaceId }) => workspaceId === workspace.id);
  const refusing = useNodes()?.filter(({ id, limits }) => limits.noTerminals && placed?.some(({ nodeId }) => nodeId === id)) ?? [];
  const body = { ...form, copy: form.copy.split("\n") };
  const save = () => call(api.PUT("/api/workspaces/{id}/worktree-settings", { params: byId(workspace.id), body })).then(workspaces.put);
  return (
    <TaskDialog wide title={`Worktrees of ${workspace.name}`} action="Save" run={save} onClose={onClose}>
      <Field label="Base branch" hint="New worktrees start from it, and are integrated into it.">
        <Input {...text("base")} data-autofocus placeholder="The repository’s default" />
      </Field>
      <Field
        label="Files to copy in"
        hint="Files, folders or patterns such as **/.env, one to a line. They never reach a diff or a commit."
      >
        <Textarea {...text("copy")} rows={2} placeholder=".env" />
      </Field>
      <Field
        label="Set-up command"
        hint="Runs once in each worktree, before its first agent starts. FLEET_PLACEMENT_PATH is the placement’s folder. Viewers can read it and its output."
      >
        <Textarea {...text("setup")} rows={3} placeholder="npm ci" />
      </Field>
      {form.setup.trim() && refusing.length > 0 && (
        <Notice>{`It cannot run on ${refusing.map(({ name }) => name).join(" or ")}, because of \`--no-terminals\` there.`}</Notice>
      )}
      <Switch
        label="Push the base after integrating"
        hint="The Node pushes it to its remote, with its own git credentials."
        checked={form.pushBase}
        onChange={(pushBase) => setForm({ ...form, pushBase })}
      />
    </TaskDialog>
  );
}
