import { Link, useNavigate } from "@tanstack/react-router";
import { clsx } from "clsx";
import { Circle, CircleStop, CloudOff, Hand, LoaderCircle, type LucideIcon, Server } from "lucide-react";
import { byOrder } from "@/api/resources";
import type { FleetNode, Session, Workspace } from "@/api/types";
import type { WallSearch } from "@/app/router";
import { groupBy } from "@/lib/group";
import { useTypedInto } from "@/lib/typed";
import { Input, Select } from "@/ui/Field";
import { type Kind, kindOf, type Needs, sameTag } from "./arrange";

export const kinds: [Kind, string, LucideIcon, string][] = [
  ["needs-me", "Needs me", Hand, "text-attention"],
  ["working", "Working", LoaderCircle, "text-accent"],
  ["idle", "Idle", Circle, ""],
  ["offline", "Offline", CloudOff, ""],
  ["ended", "Ended", CircleStop, ""],
];

function useFilter() {
  const navigate = useNavigate({ from: "/sessions" });
  return (change: WallSearch, replace = false) => navigate({ search: (search: WallSearch) => ({ ...search, ...change }), replace });
}

const chip =
  "flex shrink-0 items-center justify-center whitespace-nowrap rounded-md text-ink-soft hover:bg-hover max-md:h-12 max-md:flex-auto max-md:flex-col max-md:text-xs md:h-8 md:touch:h-11 md:gap-1.5 md:px-2";
const figure = "flex items-center gap-1.5 font-semibold tabular-nums max-md:text-base";

/** The whole fleet in figures, each session counted once. Each is a filter. */
export function Counts({ sessions, needs, nodes, show }: { sessions: Session[]; needs: Needs; nodes: FleetNode[]; show?: string }) {
  const filter = useFilter();
  const counted = groupBy(sessions, (session) => kindOf(session, needs));
  const online = nodes.filter((node) => node.online).length;
  return (
    <fieldset aria-label="Counts" className="flex min-w-0 max-md:w-full md:mr-auto md:flex-wrap md:gap-0.5">
      {kinds.map(([kind, label, Icon, color]) => {
        const n = counted.get(kind)?.length ?? 0;
        return (
          <button
            key={kind}
            type="button"
            aria-pressed={show === kind}
            onClick={() => filter({ show: show === kind ? undefined : kind })}
            className={clsx(
              chip,
              "aria-pressed:bg-sunken aria-pressed:text-ink aria-pressed:ring-1 aria-pressed:ring-line-strong ring-inset",
            )}
          >
            <span className={clsx(figure, n > 0 ? color || "text-ink" : "text-ink-faint")}>
              <Icon className="size-3.5" />
              {n}
            </span>{" "}
            {label}
          </button>
        );
      })}
      <Link to="/settings/{-$section}" params={{ section: "nodes" }} className={chip}>
        <span className={clsx(figure, "text-ink")}>
          <Server className="size-3.5" />
          {online}/{nodes.length}
        </span>{" "}
        <span>
          Nodes<span className="sr-only"> online</span>
        </span>
      </Link>
    </fieldset>
  );
}

function TextFilter({ q }: { q?: string }) {
  const filter = useFilter();
  const field = useTypedInto(q, (text) => filter({ q: text || undefined }, true));
  return <Input {...field} type="search" aria-label="Filter sessions" placeholder="Filter…" className="col-span-full md:w-36" />;
}

export function Filters({ search, sessions, workspaces }: { search: WallSearch; sessions: Session[]; workspaces: Workspace[] }) {
  const filter = useFilter();
  const { workspace = "", tag = "" } = search;
  const used = [tag, ...sessions.flatMap((session) => session.tags?.map(({ name }) => name) ?? [])].filter(Boolean);
  const tags = [...new Map(used.map((name) => [name.toLowerCase(), name])).values()].sort((a, b) => a.localeCompare(b));
  return (
    <div className="grid grid-cols-2 gap-2 max-md:w-full max-md:px-1 max-md:pb-1 md:flex">
      <TextFilter q={search.q} />
      <Select
        aria-label="Workspace"
        className={clsx("md:w-36", tags.length === 0 && "col-span-full")}
        value={workspace}
        onChange={(event) => filter({ workspace: event.target.value || undefined })}
      >
        <option value="">All workspaces</option>
        {workspaces.toSorted(byOrder).map(({ id, name }) => (
          <option key={id} value={id}>
            {name}
          </option>
        ))}
        {workspace && !workspaces.some(({ id }) => id === workspace) && <option value={workspace}>Deleted workspace</option>}
      </Select>
      {tags.length > 0 && (
        <Select
          aria-label="Tag"
          className="md:w-28"
          value={tags.find((name) => sameTag(name, tag)) ?? ""}
          onChange={(event) => filter({ tag: event.target.value || undefined })}
        >
          <option value="">All tags</option>
          {tags.map((name) => (
            <option key={name} value={name}>
              {name}
            </option>
          ))}
        </Select>
      )}
    </div>
  );
}
