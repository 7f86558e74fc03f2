import { Link } from "@tanstack/react-router";
import { CircleCheck, CloudOff, Code, Pencil, Server, Trash2 } from "lucide-react";
import { useCan } from "@/api/auth";
import { api, byId, call } from "@/api/client";
import { nodes, usePlacements } from "@/api/resources";
import type { FleetNode } from "@/api/types";
import { editSSHHost } from "@/features/vscode/sshHost";
import { count } from "@/lib/format";
import { Badge } from "@/ui/Badge";
import { askName, confirmThen } from "@/ui/Dialogs";
import { Fact, Facts } from "@/ui/Facts";
import { Menu, MenuItem } from "@/ui/Menu";
import { Ago } from "@/ui/Time";
import { NodeAgents } from "./NodeAgents";

const systems: Record<string, string> = { linux: "Linux", darwin: "macOS", windows: "Windows" };

export function NodeCard({ node }: { node: FleetNode }) {
  const admin = useCan("admin");
  const runs = useCan("run");
  const { folders, noYolo } = node.limits;
  return (
    <section aria-label={node.name} className="rounded-lg border">
      <div className="flex min-h-12 items-center gap-2.5 border-b py-1.5 pr-2 pl-4">
        <Server className="text-ink-faint" />
        <div className="flex min-w-0 flex-1 flex-wrap items-center gap-x-2 gap-y-1">
          <h2 className="min-w-0 truncate font-semibold text-base" title={node.name}>
            {node.name}
          </h2>
          {node.online ? (
            <Badge color="green" icon={CircleCheck}>
              Online
            </Badge>
          ) : (
            <Badge icon={CloudOff}>
              Offline, last seen <Ago time={node.lastSeenAt} />
            </Badge>
          )}
          {node.builtIn && <Badge title="It runs inside the Host">Built in</Badge>}
        </div>
        {admin && <NodeMenu node={node} />}
      </div>
      <NodeAgents node={node} />
      <div className="px-4 py-3">
        <Facts>
          <Fact name="Sessions">
            <Capacity used={node.liveSessions} of={node.maxSessions} />
            {runs && node.online && (
              <Link
                to="/continue"
                search={{ node: node.id }}
                className="flex touch:min-h-11 w-fit items-center text-accent hover:underline"
              >
                Continue from a terminal…
              </Link>
            )}
          </Fact>
          <Fact name="System">
            {systems[node.os] ?? node.os} {node.arch}, Fleet {node.version}
          </Fact>
          <Fact name="Folders">
            {folders?.length
              ? folders.map((folder) => (
                  <code key={folder} className="block text-xs leading-5">
                    {folder}
                  </code>
                ))
              : "Any that its user can open"}
          </Fact>
          <Fact name="YOLO">{noYolo ? "Forbidden by its owner" : node.yolo ? "Allowed, and on by default" : "Allowed"}</Fact>
          {node.sshHost && <Fact name="SSH host">{node.sshHost}</Fact>}
          <Fact name="Fingerprint">
            <code className="select-all break-all text-ink-soft text-xs">{node.fingerprint}</code>
          </Fact>
        </Facts>
      </div>
    </section>
  );
}

function Capacity({ used, of }: { used: number; of: number }) {
  return (
    <span className="flex items-center gap-3">
      <span className="tabular-nums">
        {used} of {of} in use{used >= of && " (full)"}
      </span>
      <span aria-hidden className="h-1.5 w-20 overflow-hidden rounded-full bg-line">
        <span className="block h-full rounded-full bg-accent-solid" style={{ width: `${Math.min(100, (100 * used) / of)}%` }} />
      </span>
    </span>
  );
}

function NodeMenu({ node }: { node: FleetNode }) {
  const placed = usePlacements()?.filter((placement) => placement.nodeId === node.id).length;
  const params = byId(node.id);
  const rename = () =>
    askName({
      title: "Rename the Node",
      action: "Rename",
      initial: node.name,
      run: async (name) => nodes.put(await call(api.PATCH("/api/nodes/{id}", { params, body: { name } }))),
    });
  const forget = () =>
    confirmThen({
      title: `Forget ${node.name}?`,
      action: "Forget",
      text: [
        `Its key is revoked, and it loses its ${placed ? count(placed, "placement") : "placements"}.`,
        node.liveSessions > 0 ? `This ends ${count(node.liveSessions, "live session")}.` : "",
        "Transcripts and the files on the machine stay, but its sessions can never be resumed. To come back, it needs a new connect command.",
      ].join(" "),
      run: () => call(api.DELETE("/api/nodes/{id}", { params })),
    });
  return (
    <Menu label={`Actions for ${node.name}`}>
      <MenuItem icon={Pencil} onSelect={rename}>
        Rename
      </MenuItem>
      <MenuItem icon={Code} onSelect={() => editSSHHost(node)}>
        SSH host…
      </MenuItem>
      {!(node.builtIn && node.online) && (
        <MenuItem icon={Trash2} danger onSelect={forget}>
          Forget
        </MenuItem>
      )}
    </Menu>
  );
}
