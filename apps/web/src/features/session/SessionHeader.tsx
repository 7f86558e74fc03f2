import { Bot, ChevronLeft, Folder, Layers, type LucideIcon, Play, Power, Server } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useCan } from "@/api/auth";
import { useNode, useWorkspace } from "@/api/resources";
import { type Session, sessionLabel } from "@/api/types";
import { canStop, useSessionAction } from "@/features/sessions/actions";
import { SessionMenu } from "@/features/sessions/SessionMenu";
import { SessionBadges, SessionStatus } from "@/features/sessions/SessionStatus";
import { BranchLink } from "@/features/worktrees/BranchLink";
import { usePhone } from "@/lib/media";
import { Back } from "@/ui/Back";
import { Badge } from "@/ui/Badge";
import { Button, IconButton } from "@/ui/Button";
import { Usage } from "./Usage";

function StopOrResume({ session, iconOnly }: { session: Session; iconOnly: boolean }) {
  const action = useSessionAction(session);
  if (!useCan("run") || !(canStop(session) || session.stopping || session.resumable)) return null;
  if (session.following && session.resumable) return null; // its two ways on are in place of the composer
  const [label, icon, request] = session.resumable
    ? (["Resume", Play, "resume"] as const)
    : ([session.following ? "Stop following" : "Stop", Power, "stop"] as const);
  const props = {
    icon,
    busy: action.isPending,
    disabled: session.stopping,
    // The one button takes the other's place, where the rest of a double click would land.
    onClick: (event: { detail: number }) => event.detail < 2 && action.mutate(request),
  };
  return iconOnly ? <IconButton label={label} {...props} /> : <Button {...props}>{label}</Button>;
}

function Fact({ icon: Icon, name, value, whole }: { icon: LucideIcon; name: string; value?: string; whole: boolean }) {
  return value ? (
    <span
      title={`${name}: ${value}`}
      className={whole ? "flex min-w-0 gap-1.5" : "flex min-w-12 max-w-56 shrink-0 gap-1.5 last:max-w-none last:shrink"}
    >
      <Icon className="h-4 w-3.5" />
      <span className="sr-only">{name}:</span>
      <span className={whole ? "wrap-anywhere" : "truncate"}>{value}</span>
    </span>
  ) : null;
}

function Facts({ session, whole }: { session: Session; whole: boolean }) {
  return (
    <>
      <Fact whole={whole} icon={Layers} name="Workspace" value={useWorkspace(session.workspaceId)?.name} />
      <Fact whole={whole} icon={Server} name="Node" value={useNode(session.nodeId)?.name} />
      <Fact whole={whole} icon={Bot} name="Agent" value={session.agent} />
      {!whole && <BranchLink session={session} className="max-w-80 shrink-0" />}
      <Fact whole={whole} icon={Folder} name="Folder" value={session.localPath} />
    </>
  );
}

/** Its children are further buttons. On a phone the facts are folded under the name. */
export function SessionHeader({ session, children }: { session: Session; children?: ReactNode }) {
  const phone = usePhone();
  const [unfolded, setUnfolded] = useState(false);
  const name = sessionLabel(session);
  const buttons = (
    <>
      {children}
      <StopOrResume session={session} iconOnly={phone} />
      <SessionMenu session={session} />
    </>
  );
  if (phone) {
    return (
      <header className="shrink-0 border-b">
        <div className="flex h-14 items-center px-1">
          <Back to="/sessions" />
          <div className="relative min-w-0 flex-1 py-1">
            <h1 className="truncate font-semibold leading-5">{name}</h1>
            <div className="flex h-5 items-center gap-2">
              <SessionStatus session={session} />
              {!unfolded && <SessionBadges session={{ ...session, tags: [] }} />}
              <button
                type="button"
                aria-expanded={unfolded}
                onClick={() => setUnfolded(!unfolded)}
                className="group flex items-center gap-0.5 text-ink-faint text-xs after:absolute after:inset-0"
              >
                Details
                <ChevronLeft className="size-3 -rotate-90 group-aria-expanded:rotate-90" />
              </button>
            </div>
          </div>
          {buttons}
        </div>
        <BranchLink session={session} className="relative h-8 px-4 pb-1 text-xs after:absolute after:inset-0 after:-bottom-3" />
        {unfolded && (
          <div className="relative grid gap-2 px-4 pb-3 text-ink-soft text-xs">
            <Facts session={session} whole />
            <Usage session={session} />
            <div className="flex flex-wrap gap-1.5 empty:hidden">
              <SessionBadges session={session} />
            </div>
          </div>
        )}
      </header>
    );
  }
  const more = session.tags?.slice(2) ?? [];
  return (
    <header className="shrink-0 border-b pr-3 pl-5">
      <div className="flex h-12 items-center gap-2">
        <h1 title={name} className="min-w-16 max-w-[45%] truncate font-semibold text-base">
          {name}
        </h1>
        <span className="mx-1 flex">
          <SessionStatus session={session} />
        </span>
        <div className="flex h-5 min-w-16 flex-1 flex-wrap gap-1.5 overflow-hidden">
          <SessionBadges session={{ ...session, tags: session.tags?.slice(0, 2) }} />
          {more.length > 0 && <Badge title={more.map((tag) => tag.name).join(", ")}>+{more.length}</Badge>}
        </div>
        {buttons}
      </div>
      <div className="-mt-1 flex flex-wrap gap-x-6 gap-y-1 pr-2 pb-2.5 text-ink-faint text-xs">
        <div className="relative flex min-w-0 flex-1 basis-96 gap-4 overflow-hidden">
          <Facts session={session} whole={false} />
        </div>
        <Usage session={session} />
      </div>
    </header>
  );
}
