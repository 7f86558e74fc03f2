import { useMutation, useQuery } from "@tanstack/react-query";
import { RefreshCw } from "lucide-react";
import { useState } from "react";
import { api, byId, call } from "@/api/client";
import { nodes } from "@/api/resources";
import type { FleetNode } from "@/api/types";
import { Path } from "@/features/folders/Path";
import { NoNode } from "@/features/new-session/fields";
import { count, sentence } from "@/lib/format";
import { Button, IconButton } from "@/ui/Button";
import { CopyButton } from "@/ui/Copy";
import { Dialog } from "@/ui/Dialog";
import { openDialog } from "@/ui/Dialogs";
import { Field, Select } from "@/ui/Field";
import { Loading, Notice, Problem } from "@/ui/Notice";
import { Unread } from "@/ui/Unread";
import { obstacleOf, useStart } from "./start";

export const openTmux = (nodeId?: string) => openDialog((close) => <TmuxDialog first={nodeId} onClose={close} />);

function TmuxDialog({ first, onClose }: { first?: string; onClose: () => void }) {
  const [nodeId, setNodeId] = useState(first);
  const read = useQuery(nodes.query());
  const all = read.data?.toSorted((a, b) => a.name.localeCompare(b.name));
  const node = all?.find(({ id }) => id === nodeId) ?? all?.find((one) => !obstacleOf(one)) ?? all?.[0];
  const obstacle = node && obstacleOf(node);
  const found = useQuery({
    queryKey: ["tmux-sessions", node?.id],
    queryFn: () => call(api.GET("/api/nodes/{id}/tmux-sessions", { params: byId(node?.id ?? "") })),
    enabled: node !== undefined && !obstacle,
    staleTime: 0, // no change frames tell of these
  });
  const attach = useMutation({ mutationFn: useStart(onClose), meta: { inline: true } });
  const nameOf = (one: FleetNode) => one.name + (obstacleOf(one) ? ` (${obstacleOf(one)?.brief})` : "");
  return (
    <Dialog title="Attach a tmux session" wide onClose={onClose}>
      {!all ? (
        <Unread what="The Nodes" queries={[read]} />
      ) : !node ? (
        <NoNode onLeave={onClose} />
      ) : (
        <>
          <div className="flex items-end gap-2">
            <Field label="Node" className="flex-1">
              <Select value={node.id} onChange={(event) => setNodeId(event.target.value)}>
                {all.map((one) => (
                  <option key={one.id} value={one.id}>
                    {nameOf(one)}
                  </option>
                ))}
              </Select>
            </Field>
            <IconButton label="Look again" tone="plain" icon={RefreshCw} disabled={Boolean(obstacle)} onClick={() => found.refetch()} />
          </div>
          {obstacle ? (
            <Notice>{obstacle.text}</Notice>
          ) : found.error ? (
            <Problem error={found.error} />
          ) : !found.data ? (
            <Loading />
          ) : found.data.items.length === 0 ? (
            <Notice>
              {found.data.problem ? sentence(found.data.problem) : `${node.name} has no tmux sessions. Start one there with \`tmux\`.`}
            </Notice>
          ) : (
            <ul aria-label="tmux sessions" className="divide-y rounded-lg border">
              {found.data.items.map((session) => (
                <li key={session.id} className="flex items-center gap-1 py-2 pr-2 pl-3">
                  <div className="min-w-0 flex-1">
                    <p className="truncate font-medium">
                      {session.name}{" "}
                      <span className="font-normal text-ink-faint text-xs">
                        {session.command} · {count(session.windows, "window")}
                      </span>
                    </p>
                    <Path path={session.localPath} className="text-ink-faint" />
                  </div>
                  {session.attachCommand && (
                    <CopyButton label={`Copy the attach command of ${session.name}`} text={session.attachCommand} />
                  )}
                  <Button
                    aria-label={`${session.terminalId ? "Show" : "Attach"} ${session.name}`}
                    busy={attach.isPending && attach.variables.tmuxSession === session.id}
                    onClick={() => attach.mutate({ nodeId: node.id, tmuxSession: session.id })}
                  >
                    {session.terminalId ? "Show" : "Attach"}
                  </Button>
                </li>
              ))}
            </ul>
          )}
          <Problem error={attach.error} />
        </>
      )}
    </Dialog>
  );
}
