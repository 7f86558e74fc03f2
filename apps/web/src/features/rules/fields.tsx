import type { ComponentProps } from "react";
import { byOrder, useNodes, useWorkspaces } from "@/api/resources";
import { Field, Input, Select } from "@/ui/Field";
import type { Draft } from "./rules";

type PatternProps = Omit<ComponentProps<"input">, "onChange"> & { onChange: (text: string) => void };

/** A phone must not correct what is typed here. */
export function PatternInput({ onChange, ...rest }: PatternProps) {
  return (
    <Input
      className="font-mono"
      autoCapitalize="none"
      autoComplete="off"
      autoCorrect="off"
      spellCheck={false}
      onChange={(event) => onChange(event.target.value)}
      {...rest}
    />
  );
}

interface PlaceProps {
  label: string;
  any: string;
  places: { id: string; name: string }[] | undefined;
  value: string | undefined;
  onChange: (id: string | undefined) => void;
}

function Place({ label, any, places, value, onChange }: PlaceProps) {
  return (
    <Field label={label} className="flex-1">
      <Select value={value ?? ""} onChange={(event) => onChange(event.target.value || undefined)}>
        <option value="">{any}</option>
        {/* Without this, one that is gone would read as "any". */}
        {value && !places?.some(({ id }) => id === value) && <option value={value}>{places ? "One that is gone" : "…"}</option>}
        {places?.map(({ id, name }) => (
          <option key={id} value={id}>
            {name}
          </option>
        ))}
      </Select>
    </Field>
  );
}

type Scope = Pick<Draft, "workspaceId" | "nodeId">;

export function ScopeFields({ value, onChange, any = "Any" }: { value: Scope; onChange: (scope: Scope) => void; any?: string }) {
  const { workspaceId, nodeId } = value;
  const workspaces = useWorkspaces()
    ?.filter(({ id, archivedAt }) => !archivedAt || id === workspaceId)
    .sort(byOrder);
  const nodes = useNodes()?.toSorted((a, b) => a.name.localeCompare(b.name));
  return (
    <div className="flex gap-3">
      <Place label="Workspace" any={any} places={workspaces} value={workspaceId} onChange={(id) => onChange({ workspaceId: id, nodeId })} />
      <Place label="Node" any={any} places={nodes} value={nodeId} onChange={(id) => onChange({ workspaceId, nodeId: id })} />
    </div>
  );
}
