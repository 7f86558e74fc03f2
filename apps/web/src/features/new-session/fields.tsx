import { Link } from "@tanstack/react-router";
import { Server } from "lucide-react";
import { useCan } from "@/api/auth";
import type { FleetNode } from "@/api/types";
import { buttonClass } from "@/ui/Button";
import { Field, Select, Switch } from "@/ui/Field";
import { Empty } from "@/ui/Notice";
import { isFull } from "./plan";
import type { Start } from "./useStart";

type Chooser = Pick<Start, "plan" | "choose">;

export function NodeField({ nodes, form: { plan, choose } }: { nodes: FleetNode[]; form: Chooser }) {
  const remark = (node: FleetNode) =>
    !node.online ? " (offline)" : isFull(node) ? " (full)" : plan.placementOn(node) ? "" : " (no folder)";
  return (
    <Field label="Node">
      <Select value={plan.node?.id} onChange={(event) => choose({ nodeId: event.target.value, agent: "" })}>
        {nodes.map((node) => (
          <option key={node.id} value={node.id}>
            {node.name + remark(node)}
          </option>
        ))}
      </Select>
    </Field>
  );
}

export function AgentField({ form: { plan, choose } }: { form: Chooser }) {
  return (
    <Field label="Agent">
      <Select value={plan.agent?.name} onChange={(event) => choose({ agent: event.target.value })}>
        {plan.offered.map(({ name, available }) => (
          <option key={name} value={name}>
            {available ? name : `${name} (not installed)`}
          </option>
        ))}
      </Select>
    </Field>
  );
}

export function YoloSwitch({ form: { plan, choose } }: { form: Chooser }) {
  const forbidden = plan.node?.limits.noYolo;
  return (
    <Switch
      label="YOLO"
      hint={forbidden ? `The owner of ${plan.node?.name} does not allow it.` : "The agent runs commands and edits files without asking."}
      checked={plan.yolo}
      disabled={forbidden}
      onChange={(on) => choose({ yolo: on ? "on" : "off" })}
    />
  );
}

export function NoNode({ onLeave }: { onLeave?: () => void }) {
  const connects = useCan("admin");
  const next = connects ? "Connect one with a single command." : "Ask an administrator to connect one.";
  return (
    <Empty icon={Server} title="No Node is connected yet" text={`Agents run on Nodes: the machines that have your code. ${next}`}>
      {connects && (
        <Link to="/settings/{-$section}" params={{ section: "nodes" }} className={buttonClass("primary")} onClick={onLeave}>
          Connect a Node
        </Link>
      )}
    </Empty>
  );
}
