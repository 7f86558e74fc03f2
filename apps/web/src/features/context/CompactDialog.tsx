import { Folder } from "lucide-react";
import { useCan } from "@/api/auth";
import { useSession } from "@/api/resources";
import { isEnded, type Session } from "@/api/types";
import { AgentField, NodeField, YoloSwitch } from "@/features/new-session/fields";
import type { Catalog } from "@/features/new-session/plan";
import { useCatalog } from "@/features/new-session/useCatalog";
import { Obstacle } from "@/features/nodes/Obstacle";
import { Button } from "@/ui/Button";
import { Dialog } from "@/ui/Dialog";
import { Field, Select, Switch, Textarea } from "@/ui/Field";
import { Notice, Problem } from "@/ui/Notice";
import { Unread } from "@/ui/Unread";
import { SummaryField } from "./SummaryField";
import { type CompactForm, useCompact } from "./useCompact";
import { type SummaryState, useSummary } from "./useSummary";

const title = "Continue in a fresh session";

export default function CompactDialog({ sessionId, onClose }: { sessionId: string; onClose: () => void }) {
  const session = useSession(sessionId);
  const { catalog, waiting } = useCatalog();
  const summary = useSummary(sessionId);
  return session && catalog && summary.read.data ? (
    <Form session={session} catalog={catalog} summary={summary} onClose={onClose} />
  ) : (
    <Dialog wide title={title} onClose={onClose}>
      {session ? (waiting ?? <Unread what="The summary" queries={[summary.read]} />) : <Notice>The session has been dismissed.</Notice>}
    </Dialog>
  );
}

function Form({ session, catalog, summary, onClose }: { session: Session; catalog: Catalog; summary: SummaryState; onClose: () => void }) {
  const form = useCompact(catalog, session, summary.read.data?.text, onClose);
  const { draft, change, choose, plan, compacting } = form;
  const approves = useCan("approve");
  const ready = form.ready && !summary.writing && !summary.asking.isPending;
  return (
    <Dialog
      wide
      title={title}
      onClose={onClose}
      onSubmit={() => ready && !compacting.isPending && compacting.mutate()}
      actions={
        <>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" tone="primary" busy={compacting.isPending} disabled={!ready}>
            Compact
          </Button>
        </>
      }
    >
      <SummaryField session={session} summary={summary} edited={draft.summary} onEdit={(text) => change({ summary: text })} />
      <div className="space-y-2">
        <div className="grid grid-cols-2 gap-3 md:grid-cols-3">
          <Field label="Workspace" className="max-md:col-span-2">
            <Select value={plan.workspace?.id} onChange={(event) => choose({ workspaceId: event.target.value, nodeId: "" })}>
              {catalog.workspaces.map(({ id, name }) => (
                <option key={id} value={id}>
                  {name}
                </option>
              ))}
            </Select>
          </Field>
          <NodeField nodes={catalog.nodes} form={form} />
          <AgentField form={form} />
        </div>
        <Destination session={session} form={form} />
      </div>
      <Field label="First prompt">
        <Textarea
          rows={2}
          placeholder="Optional. With none, nothing runs until you send one."
          value={draft.prompt ?? ""}
          onChange={(event) => change({ prompt: event.target.value })}
        />
      </Field>
      {!isEnded(session) && (
        <Switch
          label="Stop the old session"
          hint={session.turnId && !summary.writing ? "This interrupts the turn that it is running." : "Its transcript stays either way."}
          checked={draft.stop ?? false}
          onChange={(stop) => change({ stop })}
        />
      )}
      {approves && <YoloSwitch form={form} />}
      {compacting.error && (
        <div ref={reveal}>
          <Problem error={compacting.error} />
        </div>
      )}
    </Dialog>
  );
}

const reveal = (element: HTMLElement | null) => void element?.scrollIntoView({ block: "nearest" });

/** The folder in which the work will go on, or why it cannot go on there. */
function Destination({ session, form: { plan, obstacle } }: { session: Session; form: CompactForm }) {
  const { workspace, node, placement, agent } = plan;
  if (obstacle && (placement || !node?.online)) return <Obstacle text={obstacle} node={node} agent={agent} />;
  if (!placement) return <Notice failed>{`${workspace?.name} has no folder on ${node?.name}. Choose another Node or workspace.`}</Notice>;
  const inWorktree = session.worktreeId && placement.id === session.placementId;
  if (inWorktree || (placement.nodeId === session.nodeId && placement.localPath === session.localPath)) {
    return (
      <p className="flex gap-1.5 text-ink-faint text-xs">
        <Folder className="h-[1lh] w-3.5" />
        The same {inWorktree ? "worktree" : "folder"}, with the files as they are.
      </p>
    );
  }
  return (
    <Notice>
      <span className="wrap-anywhere">
        Files do not move. The agent will find {placement.localPath} as it is on {node?.name}, and is told so. To bring changes along,
        commit and push them first.
      </span>
    </Notice>
  );
}
