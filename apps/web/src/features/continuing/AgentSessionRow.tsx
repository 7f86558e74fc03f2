import { useMutation } from "@tanstack/react-query";
import { Link, useNavigate } from "@tanstack/react-router";
import { Eye, Play } from "lucide-react";
import { useCan } from "@/api/auth";
import { api, call } from "@/api/client";
import { sessions } from "@/api/resources";
import type { Schema } from "@/api/types";
import { Path } from "@/features/folders/Path";
import { placeFolder } from "@/features/new-session/place";
import { Button, buttonClass } from "@/ui/Button";
import { openDialog, TaskDialog } from "@/ui/Dialogs";
import { Problem } from "@/ui/Notice";
import { Ago } from "@/ui/Time";

export function AgentSessionRow({ nodeId, item }: { nodeId: string; item: Schema<"AgentSession"> }) {
  const navigate = useNavigate();
  const places = useCan("place");
  const title = item.title || "Untitled";
  const follow = item.canFollow === true;
  const action = follow ? "Follow" : "Continue";

  async function takeOver() {
    const from = location.pathname;
    const placementId = item.placementId ?? (await placeFolder(nodeId, item.localPath)).id;
    const body = { placementId, agent: item.agent, agentSessionId: item.id, follow };
    const session = sessions.put(await call(api.POST("/api/sessions", { body })));
    if (location.pathname === from) await navigate({ to: "/sessions/$sessionId", params: { sessionId: session.id } });
  }
  const taking = useMutation({ mutationFn: takeOver, meta: { inline: true } });

  const mayBeOpen = item.recent && item.inTerminal === undefined;
  const ask = () =>
    openDialog((close) => (
      <TaskDialog title={`${action} it in Fleet?`} action={action} run={takeOver} onClose={close}>
        {mayBeOpen && (
          <p className="text-ink-soft">
            It was active lately, and Fleet cannot tell whether {item.agent} still has it open. Leave it in the terminal first.
          </p>
        )}
        {!item.placementId && (
          <p className="text-ink-soft">
            Its folder will become a workspace: <code className="wrap-anywhere text-ink text-xs">{item.localPath}</code>
          </p>
        )}
      </TaskDialog>
    ));

  const obstacle =
    item.inTerminal && !follow ? "Leave it in the terminal first" : !item.placementId && !places && "Its folder needs a workspace";
  return (
    <article aria-label={title} className="space-y-2">
      <div className="flex items-center gap-3">
        <div className="min-w-0 flex-1 space-y-0.5">
          <h3 className="wrap-anywhere line-clamp-2 font-medium md:line-clamp-1" title={title}>
            {title}
          </h3>
          <div className="flex flex-wrap items-baseline gap-x-3 text-ink-faint text-xs md:flex-nowrap">
            <span className="shrink-0">{item.agent}</span>
            {item.activeAt && <Ago time={item.activeAt} className="shrink-0" />}
            <Path path={item.localPath} className="max-md:w-full" />
          </div>
        </div>
        {item.sessionId ? (
          <Link to="/sessions/$sessionId" params={{ sessionId: item.sessionId }} className={buttonClass("quiet")}>
            Open in Fleet
          </Link>
        ) : obstacle ? (
          <p className="max-w-28 text-right text-ink-faint text-xs">{obstacle}</p>
        ) : (
          <Button icon={follow ? Eye : Play} busy={taking.isPending} onClick={mayBeOpen || !item.placementId ? ask : () => taking.mutate()}>
            {action}
          </Button>
        )}
      </div>
      <Problem error={taking.error} />
    </article>
  );
}
