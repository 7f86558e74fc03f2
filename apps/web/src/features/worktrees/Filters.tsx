import { useNavigate } from "@tanstack/react-router";
import { ArrowDownUp } from "lucide-react";
import { byOrder, useNodes, useWorkspaces } from "@/api/resources";
import type { WorktreeSearch } from "@/app/router";
import { useTypedInto } from "@/lib/typed";
import { IconButton } from "@/ui/Button";
import { Input, Select } from "@/ui/Field";
import { shows, sorts } from "./listing";

type Options = readonly { value: string; label: string }[];

/** Nothing, unless there is a choice of places or the URL names one. */
function placesOf(all: string, places: { id: string; name: string }[] | undefined, chosen?: string): Options {
  if (!places || (places.length < 2 && !chosen)) return [];
  const options = places.map(({ id, name }) => ({ value: id, label: name }));
  if (chosen && !places.some(({ id }) => id === chosen)) options.push({ value: chosen, label: "One that is gone" });
  return [{ value: "", label: all }, ...options];
}

export function Filters({ search }: { search: WorktreeSearch }) {
  const navigate = useNavigate({ from: "/worktrees" });
  const filter = (change: WorktreeSearch, replace = false) =>
    navigate({ search: (search: WorktreeSearch) => ({ ...search, ...change }), replace });
  const field = useTypedInto(search.q, (text) => filter({ q: text || undefined }, true));
  const projects = useWorkspaces()?.filter(({ builtIn }) => !builtIn);
  const workspaces = placesOf("All workspaces", projects?.sort(byOrder), search.workspace);
  const nodes = placesOf("All Nodes", useNodes(), search.node);
  const select = (label: string, name: keyof WorktreeSearch, options: Options) =>
    options.length > 0 && (
      <Select
        aria-label={label}
        className="max-md:flex-1 max-md:basis-32 md:w-40"
        value={search[name] ?? ""}
        onChange={(event) => filter({ [name]: event.target.value || undefined })}
      >
        {options.map(({ value, label }) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
      </Select>
    );
  return (
    <div className="flex flex-wrap gap-2">
      <Input {...field} type="search" aria-label="Filter worktrees" placeholder="Filter…" className="md:mr-auto md:w-48" />
      {select("Workspace", "workspace", workspaces)}
      {select("Node", "node", nodes)}
      {select("Show", "show", shows)}
      {select("Sort by", "sort", sorts)}
      <IconButton
        label="Reverse the order"
        icon={ArrowDownUp}
        aria-pressed={Boolean(search.reverse)}
        onClick={() => filter({ reverse: search.reverse ? undefined : "1" })}
      />
    </div>
  );
}
