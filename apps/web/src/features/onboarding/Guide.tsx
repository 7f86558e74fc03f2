import { Check, FolderOpen, LayoutGrid, type LucideIcon, MessageCircle } from "lucide-react";
import { useRef } from "react";
import { useCan } from "@/api/auth";
import { chatsId } from "@/api/types";
import { MessageBox } from "@/features/composer/MessageBox";
import { onTouchScreen } from "@/features/composer/TextBox";
import { browse } from "@/features/new-session/browse";
import { AgentField, NodeField, NoNode, YoloSwitch } from "@/features/new-session/fields";
import { placeFolder } from "@/features/new-session/place";
import type { Catalog } from "@/features/new-session/plan";
import { useCatalog } from "@/features/new-session/useCatalog";
import { useStart } from "@/features/new-session/useStart";
import { failedCheck, Obstacle } from "@/features/nodes/Obstacle";
import { Button } from "@/ui/Button";
import { Empty, Problem } from "@/ui/Notice";
import { Step } from "./Step";

const suggestions = {
  project: ["Give me a tour of this project", "Run the tests and explain any failure", "Find one small bug and propose a fix"],
  chat: ["What can you do for me?", "Help me plan a new project", "Explain git worktrees"],
};

export default function Guide() {
  const runs = useCan("run");
  const { catalog, waiting } = useCatalog();
  if (!runs)
    return (
      <Empty icon={LayoutGrid} title="No sessions yet" text="When someone starts an agent, you can watch its work here as it happens." />
    );
  return !catalog ? waiting : catalog.nodes.length === 0 ? <NoNode /> : <Steps catalog={catalog} />;
}

function Steps({ catalog }: { catalog: Catalog }) {
  const form = useStart(catalog);
  const { draft, plan, choose, obstacle } = form;
  const { node, agent, workspace, placement } = plan;
  const places = useCan("place");
  const box = useRef<HTMLTextAreaElement>(null);
  const here = catalog.workspaces.flatMap(({ id, name, builtIn }) => {
    const placed = catalog.placements.find(({ workspaceId, nodeId }) => workspaceId === id && nodeId === node?.id);
    return placed && !builtIn ? [{ ...placed, name }] : [];
  });
  const agentsReady = node?.agents.filter(({ available }) => available).length ?? 0;
  const workIn = (workspaceId: string) => choose({ workspaceId, nodeId: node?.id });

  function suggest(text: string) {
    const typed = draft.get().message.text;
    const own = typed.trim() && !Object.values(suggestions).flat().includes(typed);
    draft.write({ text: own ? `${typed}\n${text}` : text });
    if (!onTouchScreen()) box.current?.focus();
  }

  return (
    <div className="min-h-0 flex-1 overflow-y-auto">
      <div className="mx-auto max-w-2xl px-4 py-6 md:px-8 md:py-14">
        <h2 className="font-semibold text-xl tracking-tight">Start your first session</h2>
        <p className="mt-1 text-ink-soft">A session is one agent at work in one folder. Each will appear here, live.</p>
        <ol className="mt-6 md:mt-8">
          <Step number={1} title="A machine with an agent" done={!obstacle && !failedCheck(agent)}>
            {obstacle || failedCheck(agent) ? (
              <Obstacle text={obstacle} node={node} agent={agent} />
            ) : (
              <p className="wrap-anywhere text-ink-soft">
                The {node?.builtIn && "built-in "}Node <b className="font-medium text-ink">{node?.name}</b> is online, and its agent{" "}
                <b className="font-medium text-ink">{agent?.name}</b> is ready.
              </p>
            )}
            {(catalog.nodes.length > 1 || agentsReady > 1 || (!agent?.available && (node?.agents.length ?? 0) > 1)) && (
              <div className="grid grid-cols-2 gap-2">
                <NodeField nodes={catalog.nodes} form={form} />
                <AgentField form={form} />
              </div>
            )}
          </Step>
          <Step number={2} title="Where it works" done={placement && !workspace?.builtIn}>
            <div className="grid gap-2 md:grid-cols-2">
              {here.map(({ id, workspaceId, name, localPath }) => (
                <Place
                  key={id}
                  icon={FolderOpen}
                  name={name}
                  text={localPath}
                  chosen={id === placement?.id}
                  onClick={() => workIn(workspaceId)}
                />
              ))}
              {places && node?.online && (
                <Place
                  icon={FolderOpen}
                  name={here.length ? "Choose another folder" : "Choose a project folder"}
                  text="Browse the folders of the Node"
                  onClick={() => browse(form, placeFolder)}
                />
              )}
              <Place
                icon={MessageCircle}
                name="Just chat"
                text="In a scratch folder"
                chosen={workspace?.id === chatsId}
                onClick={() => workIn(chatsId)}
              />
            </div>
          </Step>
          <Step number={3} title="What it should do">
            <MessageBox
              ref={box}
              draft={draft}
              aria-label="First prompt"
              placeholder="Write a first prompt, or take one below"
              className="md:min-h-16"
              readOnly={form.busy}
              onSubmit={form.start}
            >
              <Button tone="primary" className="ml-auto" busy={form.busy} disabled={!form.ready} onClick={form.start}>
                Start session
              </Button>
            </MessageBox>
            <Problem error={form.error} />
            <div className="flex flex-wrap gap-1.5">
              {suggestions[workspace?.builtIn ? "chat" : "project"].map((text) => (
                <button
                  key={text}
                  type="button"
                  className="min-h-7 touch:min-h-11 rounded-full border px-3 touch:text-sm text-ink-soft text-xs hover:bg-hover hover:text-ink"
                  onClick={() => suggest(text)}
                >
                  {text}
                </button>
              ))}
            </div>
            {(plan.yolo || plan.yoloByDefault) && <YoloSwitch form={form} />}
          </Step>
        </ol>
      </div>
    </div>
  );
}

function Place({
  icon: Icon,
  name,
  text,
  chosen,
  onClick,
}: {
  icon: LucideIcon;
  name: string;
  text: string;
  chosen?: boolean;
  onClick: () => void;
}) {
  return (
    <button
      type="button"
      aria-pressed={chosen}
      className="flex min-w-0 items-center gap-3 rounded-lg border px-3 py-2.5 text-left hover:bg-hover aria-pressed:border-accent aria-pressed:bg-accent-wash/50"
      onClick={onClick}
    >
      <Icon className="size-5 text-ink-faint" />
      <span className="min-w-0 flex-1">
        <span className="block truncate font-medium">{name}</span>
        <span className="block truncate text-ink-soft text-xs" title={text}>
          {text}
        </span>
      </span>
      {chosen && <Check className="text-accent" />}
    </button>
  );
}
