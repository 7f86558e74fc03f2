import { Link } from "@tanstack/react-router";
import { Folder, FolderPlus, SquareTerminal } from "lucide-react";
import { useId, useRef } from "react";
import { useCan } from "@/api/auth";
import { MessageBox } from "@/features/composer/MessageBox";
import { onTouchScreen } from "@/features/composer/TextBox";
import { rootOf } from "@/features/files/root";
import { Obstacle } from "@/features/nodes/Obstacle";
import { Button, IconButton } from "@/ui/Button";
import { Dialog } from "@/ui/Dialog";
import { Field, Input, Select } from "@/ui/Field";
import { Problem } from "@/ui/Notice";
import { browse } from "./browse";
import { AgentField, NodeField, NoNode, YoloSwitch } from "./fields";
import { place, placeFolder } from "./place";
import type { Catalog, Preset } from "./plan";
import { useCatalog } from "./useCatalog";
import { type Start, useStart } from "./useStart";
import { WorktreeFields } from "./WorktreeFields";

interface Props {
  preset: Preset;
  onClose: () => void;
}

export default function NewSessionDialog(props: Props) {
  const { catalog, waiting } = useCatalog();
  return catalog?.nodes.length ? (
    <Form {...props} catalog={catalog} />
  ) : (
    <Dialog wide title="New session" onClose={props.onClose}>
      {waiting ?? <NoNode onLeave={props.onClose} />}
    </Dialog>
  );
}

function Form({ catalog, preset, onClose }: Props & { catalog: Catalog }) {
  const form = useStart(catalog, preset, onClose);
  const { plan, choose } = form;
  const places = useCan("place");
  const box = useRef<HTMLTextAreaElement>(null);
  const boxId = useId();
  return (
    <Dialog
      wide
      title="New session"
      onClose={onClose}
      onSubmit={form.start}
      actions={
        <>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" tone="primary" busy={form.busy} disabled={!form.ready}>
            Start session
          </Button>
        </>
      }
    >
      <div className="space-y-2">
        <div className="grid grid-cols-2 gap-3 md:grid-cols-[4fr_3fr_3fr]">
          <Field label="Workspace" className="max-md:col-span-2">
            <div className="flex gap-1.5">
              <Select
                className="flex-1"
                value={plan.workspace?.id}
                onChange={(event) => choose({ workspaceId: event.target.value, nodeId: "" })}
              >
                {catalog.workspaces.map(({ id, name }) => (
                  <option key={id} value={id}>
                    {name}
                  </option>
                ))}
              </Select>
              {places && (
                <IconButton
                  label="Add a project folder"
                  tone="plain"
                  icon={FolderPlus}
                  disabled={!plan.node?.online}
                  onClick={() => browse(form, placeFolder)}
                />
              )}
            </div>
          </Field>
          <NodeField nodes={catalog.nodes} form={form} />
          <AgentField form={form} />
        </div>
        <Whereabouts form={form} places={places} />
      </div>
      <WorktreeFields form={form} />
      <div className="space-y-1.5">
        <label htmlFor={boxId} className="block font-medium">
          First prompt
        </label>
        <MessageBox
          ref={box}
          id={boxId}
          draft={form.draft}
          root={plan.placement && rootOf({ placementId: plan.placement.id, worktreeId: form.where.worktree?.id })}
          data-autofocus={!onTouchScreen() || undefined}
          placeholder="What should the agent do?"
          className="min-h-16 md:min-h-24"
          readOnly={form.busy}
          onSubmit={form.start}
        />
      </div>
      <Field label="Name">
        <Input
          maxLength={200}
          placeholder="Taken from the first prompt if blank"
          value={plan.name}
          onChange={(event) => choose({ name: event.target.value })}
        />
      </Field>
      <YoloSwitch form={form} />
      <Link
        to="/continue"
        search={{ node: plan.node?.id }}
        onClick={onClose}
        className="flex touch:min-h-11 w-fit items-center gap-1.5 font-medium text-accent hover:underline"
      >
        <SquareTerminal />
        Continue from a terminal…
      </Link>
      {form.error && (
        <div ref={reveal}>
          <Problem error={form.error} />
        </div>
      )}
    </Dialog>
  );
}

const reveal = (element: HTMLElement | null) => void element?.scrollIntoView({ block: "nearest" });

/** The folder in which the session will work, or why it cannot start there. */
function Whereabouts({ form, places }: { form: Start; places: boolean }) {
  const { workspace, node, placement, agent } = form.plan;
  if (form.obstacle && (placement || !node?.online)) return <Obstacle text={form.obstacle} node={node} agent={agent} />;
  if (placement) {
    return (
      <p className="flex gap-1.5 text-ink-faint text-xs">
        <Folder className="h-[1lh] w-3.5" />
        <span className="wrap-anywhere min-w-0">
          {workspace?.builtIn ? "A scratch folder, outside your projects" : placement.localPath}
        </span>
      </p>
    );
  }
  const placeable = places && workspace && !workspace.builtIn;
  return (
    <div className="flex flex-wrap items-center gap-x-3 gap-y-2 rounded-md bg-sunken px-3 py-2 text-ink-soft">
      <p className="wrap-anywhere min-w-0 flex-1 basis-56">
        {workspace?.name} has no folder on {node?.name}.{!placeable && " Choose another Node or workspace."}
      </p>
      {placeable && <Button onClick={() => browse(form, (nodeId, path) => place(workspace.id, nodeId, path))}>Choose its folder</Button>}
    </div>
  );
}
