import { useMutation, useMutationState, useQuery } from "@tanstack/react-query";
import { cache } from "@/api/cache";
import { api, call } from "@/api/client";
import { byOrder, settings, useNodes, useWorkspaces } from "@/api/resources";
import type { Schema } from "@/api/types";
import { Field, Select, Switch } from "@/ui/Field";
import { Section } from "@/ui/Page";
import { Unread } from "@/ui/Unread";
import { Retention } from "./Retention";

type Settings = Schema<"Settings">;

const mutationKey = ["settings"];

/** The Host's settings, saved as they are changed. */
export function SessionDefaults() {
  const saved = useQuery(settings.query());
  const workspaces = useWorkspaces()?.filter(({ archivedAt }) => !archivedAt) ?? [];
  const nodes = useNodes() ?? [];
  const { mutate: change } = useMutation({
    mutationKey,
    // A PUT replaces everything, so each waits for the last and builds on its answer.
    scope: { id: "settings" },
    async mutationFn(changes: Partial<Settings>) {
      const [latest] = await cache.ensureQueryData(settings.query());
      if (latest) settings.put(await call(api.PUT("/api/settings", { body: { ...latest, ...changes } })));
    },
  });
  const unsaved = useMutationState({ filters: { mutationKey, status: "pending" }, select: ({ state }) => state.variables });
  if (!saved.data?.[0]) return <Unread what="The settings" queries={[saved]} />;

  const shown: Settings = Object.assign({}, saved.data[0], ...unsaved);
  const agents = new Set(nodes.flatMap((node) => node.agents.map((agent) => agent.name)));
  if (shown.defaultAgent) agents.add(shown.defaultAgent);
  return (
    <>
      <Section title="New sessions" hint="What the form for a new session opens with, for everyone.">
        <div className="grid gap-3 sm:grid-cols-2">
          <Field label="Workspace">
            <Select value={shown.defaultWorkspaceId ?? ""} onChange={(event) => change({ defaultWorkspaceId: event.target.value })}>
              <option value="">No default</option>
              {workspaces.toSorted(byOrder).map(({ id, name }) => (
                <option key={id} value={id}>
                  {name}
                </option>
              ))}
            </Select>
          </Field>
          <Field label="Agent">
            <Select value={shown.defaultAgent ?? ""} onChange={(event) => change({ defaultAgent: event.target.value })}>
              <option value="">No default</option>
              {[...agents].sort().map((name) => (
                <option key={name}>{name}</option>
              ))}
            </Select>
          </Field>
        </div>
        <div>
          <Switch
            label="Start with YOLO on"
            hint={
              <span className={shown.defaultYolo ? "text-danger" : undefined}>
                A YOLO agent runs commands and changes files without asking, with all the rights of its Node’s user. Rules do not apply to
                it.
              </span>
            }
            checked={shown.defaultYolo ?? false}
            onChange={(defaultYolo) => change({ defaultYolo })}
          />
        </div>
      </Section>
      <Section title="After a Node restarts">
        <div>
          <Switch
            label="Resume its sessions automatically"
            hint="Sessions that the restart ended come back, ready for a prompt. Nothing is sent to them."
            checked={shown.autoResume}
            onChange={(autoResume) => change({ autoResume })}
          />
        </div>
      </Section>
      <Retention days={shown.retentionDays ?? 0} onChange={(retentionDays) => change({ retentionDays })} />
    </>
  );
}
