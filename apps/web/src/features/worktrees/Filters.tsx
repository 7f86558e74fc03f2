import { useNavigate } from "@tanstack/react-router";
import { ArrowDownUp } from "lucide-react";
import { byOrder, useNodes, useWorkspaces } from "@/api/resources";
import type { WorktreeSearch } from "@/app/router";
import { useTypedInto } from "@/lib/typed";
import { IconButton } from "@/ui/Button";
import { Input, Select } from "@/ui/Field";
import { keyIn, shows, sorts } from "./arrange";
import type { Worktree } from "./queries";

/** Changes the URL. Any change but of the page goes back to the first. */
export function useFilter() {
  const navigate = useNavigate({ from: "/worktrees" });
  return (change: WorktreeSearch, replace = false) =>
    navigate({ search: (search: WorktreeSearch) => ({ ...search, page: undefined, ...change }), replace });
}

type Options = [value: string, label: string][];

const optionsOf = (table: Record<string, [string, unknown]>): Options => Object.entries(table).map(([key, [label]]) => [key, label]);

/** The places that have a worktree, if there is a choice of them. */
function placesOf(all: string, places: { id: string; name: string }[] | undefined, used: string[], chosen?: string): Options {
  const ids = new Set(chosen ? [...used, chosen] : used);
  if (!places || (ids.size < 2 && !chosen)) return [];
  const options: Options = places.filter(({ id }) => ids.has(id)).map(({ id, name }) => [id, name]);
  if (chosen && !options.some(([id]) => id === chosen)) options.push([chosen, "One that is gone"]);
  return [["", all], ...options];
}

export function Filters({ search, all }: { search: WorktreeSearch; all: Worktree[] }) {
  const filter = useFilter();
  const field = useTypedInto(search.q, (text) => filter({ q: text || undefined }, true));
  const used = (key: "workspaceId" | "nodeId") => all.map((worktree) => worktree[key]);
  const workspaces = placesOf("All workspaces", useWorkspaces()?.toSorted(byOrder), used("workspaceId"), search.workspace);
  const nodes = placesOf("All Nodes", useNodes(), used("nodeId"), search.node);
  const select = (label: string, name: keyof WorktreeSearch, value: string | undefined, options: Options) =>
    options.length > 0 && (
      <Select
        aria-label={label}
        className="max-md:flex-1 max-md:basis-32 md:w-40"
        value={value ?? ""}
        onChange={(event) => filter({ [name]: event.target.value || undefined })}
      >
        {options.map(([value, text]) => (
          <option key={value} value={value}>
            {text}
          </option>
        ))}
      </Select>
    );
  return (
    <div className="flex flex-wrap gap-2">
      <Input {...field} type="search" aria-label="Filter worktrees" placeholder="Filter…" className="md:mr-auto md:w-48" />
      {select("Workspace", "workspace", search.workspace, workspaces)}
      {select("Node", "node", search.node, nodes)}
      {select("Show", "show", keyIn(shows, search.show), optionsOf(shows))}
      {select("Sort by", "sort", keyIn(sorts, search.sort), optionsOf(sorts))}
      <IconButton
        label="Reverse the order"
        icon={ArrowDownUp}
        aria-pressed={Boolean(search.reverse)}
        onClick={() => filter({ reverse: search.reverse ? undefined : "1" })}
      />
    </div>
  );
}
