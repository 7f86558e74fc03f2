import { Link } from "@tanstack/react-router";
import { closeDialogs } from "@/ui/Dialogs";

export const agentsAnchor = (nodeId: string) => `agents-${nodeId}`;

/** Leads from a problem with an agent to where its Node can check it. Following it runs nothing. */
export function CheckLink({ nodeId }: { nodeId: string }) {
  return (
    <Link
      to="/settings/{-$section}"
      params={{ section: "nodes" }}
      hash={agentsAnchor(nodeId)}
      onClick={closeDialogs}
      className="flex touch:min-h-11 w-fit items-center font-medium underline underline-offset-2"
    >
      Check the Node’s agents
    </Link>
  );
}
