import { useMutation } from "@tanstack/react-query";
import { useLocation } from "@tanstack/react-router";
import { ChevronRight, Stethoscope } from "lucide-react";
import { useEffect, useRef } from "react";
import { useCan } from "@/api/auth";
import { api, byId, call } from "@/api/client";
import { nodes } from "@/api/resources";
import type { FleetNode } from "@/api/types";
import { Button } from "@/ui/Button";
import { CopyBox } from "@/ui/Copy";
import { Problem } from "@/ui/Notice";
import { Ago } from "@/ui/Time";
import { AgentRow } from "./AgentRow";
import { agentsAnchor } from "./CheckLink";

/** A Node's agents as they were last found, and the button that checks them. */
export function NodeAgents({ node }: { node: FleetNode }) {
  const runs = useCan("run");
  const check = useMutation({
    meta: { inline: true },
    // It may answer before the slow ones are done. Each result also comes over the stream.
    mutationFn: async () => nodes.put(await call(api.POST("/api/nodes/{id}/doctor", { params: byId(node.id), body: {} }))),
  });
  const anchor = agentsAnchor(node.id);
  const linked = useLocation({ select: ({ hash }) => hash === anchor });
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (linked) box.current?.scrollIntoView({ block: "nearest" });
  }, [linked]);

  const absent = node.agents.filter(({ install, check }) => install && check?.state !== "broken");
  const present = node.agents.filter((agent) => !absent.includes(agent));
  const left = node.agents.filter(({ checking }) => checking).length;
  // The oldest, since one agent can be checked alone.
  const [checkedAt] = node.agents.flatMap(({ check }) => check?.at ?? []).toSorted((a, b) => Date.parse(a) - Date.parse(b));

  return (
    <div ref={box} id={anchor} className="border-b">
      <div className="flex min-h-12 items-center gap-3 px-4 py-2">
        <div className="flex min-w-0 flex-1 flex-wrap items-baseline gap-x-2">
          <h3 className="font-medium">Agents</h3>
          <p role="status" className="text-ink-faint text-xs">
            {left > 0 ? (
              `Checking, ${left} to go…`
            ) : checkedAt ? (
              <>
                Checked <Ago time={checkedAt} />
              </>
            ) : (
              "Not checked yet"
            )}
          </p>
        </div>
        {runs && node.online && (
          <Button icon={Stethoscope} busy={check.isPending || left > 0} onClick={() => check.mutate()}>
            Check agents
          </Button>
        )}
      </div>
      <Problem error={check.error} className="mx-4 mb-3" />
      {runs && node.online && !checkedAt && left === 0 && (
        <p className="px-4 pb-3 text-ink-faint text-xs">A check starts each agent and sees whether it is signed in. It calls no model.</p>
      )}
      {present.some(({ check }) => check?.findings?.some(({ fix }) => fix)) && (
        <p className="wrap-anywhere px-4 pb-3 text-ink-faint text-xs">Run these on {node.name}, as the Node’s user.</p>
      )}
      {present.length > 0 && (
        <ul aria-label={`Agents of ${node.name}`}>
          {present.map((agent) => (
            <AgentRow key={agent.name} agent={agent} />
          ))}
        </ul>
      )}
      {absent.length > 0 && (
        <details open={!node.agents.some(({ available }) => available)} className="group mx-4 border-t">
          <summary className="flex min-h-9 touch:min-h-11 cursor-pointer list-none items-center gap-1.5 py-2 text-ink-soft text-sm [&::-webkit-details-marker]:hidden">
            <span className="wrap-anywhere min-w-0 flex-1">Not installed: {absent.map(({ name }) => name).join(", ")}</span>
            <ChevronRight className="size-3.5 text-ink-faint group-open:rotate-90" />
          </summary>
          <div className="space-y-2 pb-3">
            {absent.map(({ name, install = "" }) => (
              <div key={name} className="grid items-center gap-x-3 gap-y-1 md:grid-cols-[7rem_minmax(0,1fr)]">
                <p className="wrap-anywhere font-medium">{name}</p>
                <CopyBox label={`Copy the command that installs ${name}`} text={install} />
              </div>
            ))}
            <p className="text-ink-faint text-xs">
              Run one on {node.name}, then check again. If it is installed already, its folder is not on the Node’s PATH.
            </p>
          </div>
        </details>
      )}
    </div>
  );
}
