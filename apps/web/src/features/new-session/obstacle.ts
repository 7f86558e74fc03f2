import { count, sentence } from "@/lib/format";
import { isFull, type Plan } from "./plan";

/** Why the planned Node or agent cannot take a session, and the fix. */
export function obstacleTo({ node, agent }: Plan): string | undefined {
  if (!node) return "No Node is connected.";
  if (!node.online) return `${node.name} is offline. Start \`fleet-node\` on that machine, or choose another Node.`;
  if (isFull(node)) {
    return `${node.name} is full: it runs ${count(node.maxSessions, "session")} at most. Stop one, or start the Node with a higher \`--max-sessions\`.`;
  }
  if (!agent) return `${node.name} has no agent. Start the Node with \`--agent NAME=COMMAND\`.`;
  if (agent.install) {
    const lacking = node.agents.some(({ available }) => available) ? `${agent.name} is not installed` : "No agent is installed";
    return `${lacking} on ${node.name}. Run \`${agent.install}\` there, and then check its agents.`;
  }
  if (!agent.available) return sentence(`The agent ${agent.name} is not ready on ${node.name}: ${agent.problem ?? "install it there"}`);
}
