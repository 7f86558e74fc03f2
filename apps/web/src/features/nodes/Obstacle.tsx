import type { FleetNode, Schema } from "@/api/types";
import { Notice, Prose } from "@/ui/Notice";
import { CheckLink } from "./CheckLink";

interface Props {
  /** Why no session can start, if none can. */
  text: string | undefined;
  node: FleetNode | undefined;
  agent: Schema<"Agent"> | undefined;
}

/** Whether an agent failed its last check. It may have been mended since, so that stops nothing. */
export const failedCheck = (agent: Props["agent"]) => agent?.check !== undefined && agent.check.state !== "ready";

/** What stands in the way of a new session, with a link to the check if that is the agent. */
export function Obstacle({ text, node, agent }: Props) {
  const doubt = `At its last check, ${agent?.name} was not ready. ${agent?.check?.findings?.[0]?.message ?? ""}`;
  return (
    <Notice failed={Boolean(text)}>
      <Prose text={text ?? doubt} />
      {node?.online && (!agent?.available || failedCheck(agent)) && <CheckLink nodeId={node.id} />}
    </Notice>
  );
}
