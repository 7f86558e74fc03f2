import { useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { chatsId, isEnded, sessionLabel } from "@/api/types";
import { NoNode } from "@/features/new-session/fields";
import type { Catalog } from "@/features/new-session/plan";
import { useCatalog } from "@/features/new-session/useCatalog";
import { type Worktree, worktrees } from "@/features/worktrees/queries";
import { savedStore } from "@/lib/saved";
import { Dialog } from "@/ui/Dialog";
import { TaskDialog } from "@/ui/Dialogs";
import { Field, Input, Select } from "@/ui/Field";
import { Notice } from "@/ui/Notice";
import { Unread } from "@/ui/Unread";
import type { Preset } from "./open";
import { obstacleOf, useStart } from "./start";

const title = "New terminal";
const lastPlace = savedStore("terminal-place", "");
/** No agent's name has a space. */
const resume = "this session";

/** Each placement and worktree, by workspace, with Chats last. */
function placesOf({ workspaces, placements, nodes }: Catalog, trees: Worktree[]) {
  const all = [
    ...placements.map((one) => ({ ...one, path: one.localPath, branch: "", request: { placementId: one.id } })),
    ...trees.filter(({ state }) => state === "active").map((one) => ({ ...one, request: { worktreeId: one.id } })),
  ];
  return workspaces
    .toSorted((a, b) => Number(a.id === chatsId) - Number(b.id === chatsId))
    .flatMap((workspace) =>
      nodes.flatMap((node) =>
        all
          .filter(({ workspaceId, nodeId }) => workspaceId === workspace.id && nodeId === node.id)
          .map(({ id, path, branch, request }) => {
            const obstacle = obstacleOf(node);
            const label = [workspace.name, branch, node.name].filter(Boolean).join(" · ") + (obstacle ? ` (${obstacle.brief})` : "");
            return { id, path, request, node, obstacle, label };
          }),
      ),
    );
}

export default function NewTerminalDialog({ preset, onClose }: { preset: Preset; onClose: () => void }) {
  const { catalog, waiting } = useCatalog();
  const read = useQuery(worktrees.query());
  const start = useStart(onClose);
  const { session } = preset;
  const asked = (session ?? preset).worktreeId ?? (session ?? preset).placementId;
  const [placeId, setPlaceId] = useState(asked);
  const [chosen, setChosen] = useState("");
  const [name, setName] = useState("");
  // The form takes the place of a dialog that waited for the lists, and so does not know where the focus came from.
  const [opener] = useState(document.activeElement);
  useEffect(() => () => queueMicrotask(() => opener instanceof HTMLElement && opener.focus()), [opener]);
  const places = catalog && read.data ? placesOf(catalog, read.data) : [];
  const usable = places.filter(({ obstacle }) => !obstacle);
  const place = places.find(({ id }) => id === placeId) ?? usable.find(({ id }) => id === lastPlace.get()) ?? usable[0] ?? places[0];
  if (!place) {
    return (
      <Dialog title={title} onClose={onClose}>
        {waiting ?? (read.data ? <NoNode onLeave={onClose} /> : <Unread what="The worktrees" queries={[read]} />)}
      </Dialog>
    );
  }
  const agents = place.node.agents.filter(({ cli }) => cli).map((agent) => agent.name);
  const resumable = session?.agentSessionId && isEnded(session) && place.id === asked && agents.includes(session.agent);
  const runs = agents.includes(chosen) || (chosen === resume && resumable) ? chosen : "";
  async function run() {
    const what = runs === resume ? { sessionId: session?.id } : { ...place?.request, agent: runs || undefined };
    await start({ ...what, name: name.trim() || undefined });
    lastPlace.set(place?.id ?? "");
  }
  return (
    <TaskDialog title={title} action="Open" run={run} onClose={onClose}>
      <Field label="Where" hint={<span className="wrap-anywhere font-mono">{place.path}</span>}>
        <Select value={place.id} onChange={(event) => setPlaceId(event.target.value)}>
          {places.map(({ id, label }) => (
            <option key={id} value={id}>
              {label}
            </option>
          ))}
        </Select>
      </Field>
      {placeId && place.id !== placeId && <Notice>That placement or worktree has gone, so this is another.</Notice>}
      {place.obstacle && <Notice>{place.obstacle.text}</Notice>}
      <Field label="Run" hint={runs && "It asks you itself: Fleet’s rules and approvals do not apply, and no transcript is kept."}>
        <Select value={runs} onChange={(event) => setChosen(event.target.value)}>
          <option value="">A shell</option>
          {agents.map((agent) => (
            <option key={agent} value={agent}>
              The {agent} CLI
            </option>
          ))}
          {resumable && (
            <option value={resume}>
              “{sessionLabel(session)}” in the {session.agent} CLI
            </option>
          )}
        </Select>
      </Field>
      <Field label="Name">
        <Input data-autofocus maxLength={200} placeholder="Optional" value={name} onChange={(event) => setName(event.target.value)} />
      </Field>
    </TaskDialog>
  );
}
