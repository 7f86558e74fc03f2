import { Link } from "@tanstack/react-router";
import { clsx } from "clsx";
import { memo, useEffect, useRef, useState, useSyncExternalStore } from "react";
import { useNode, useQuestion } from "@/api/resources";
import { type Approval, blocks, type Session, type Signal, sessionLabel } from "@/api/types";
import { ApprovalCard } from "@/features/approvals/ApprovalCard";
import { DismissButton, gistOf } from "@/features/inbox/signals";
import { QuestionCard } from "@/features/questions/QuestionCard";
import { SessionMenu } from "@/features/sessions/SessionMenu";
import { SessionBadges, SessionStatus } from "@/features/sessions/SessionStatus";
import { statusOf } from "@/features/sessions/status";
import { BranchLink } from "@/features/worktrees/BranchLink";
import { formatDuration, sentence } from "@/lib/format";
import { steady } from "@/lib/steady";
import { type Store, useStore } from "@/lib/store";
import { Badge } from "@/ui/Badge";
import { Prose } from "@/ui/Notice";
import { useClock } from "@/ui/Time";
import type { Feed } from "./feed";
import { PlanProgress, TailView } from "./TailView";
import type { Tail } from "./tail";

interface Props {
  session: Session;
  feed: Feed;
  /** It is at the front of the wall, where no heading names its workspace. */
  front?: boolean;
  workspace?: string;
  /** Its most urgent signal, the approval that this is about, and how many more it has. */
  signal?: Signal;
  approval?: Approval;
  more?: number;
}

type Live = { session: Session; tail: Store<Tail | undefined> };

/** The stream does not say when only `activeAt` has changed, so the tail often knows better. */
function Quiet({ session, tail }: Live) {
  const working = statusOf(session).kind === "working";
  const text = useClock((now) => {
    const quiet = now - Math.max(Date.parse(session.activeAt), tail.get()?.activeAt ?? 0);
    if (working) return quiet < 5000 ? "" : `quiet for ${formatDuration(quiet)}`;
    return quiet < 60_000 ? "just now" : `${formatDuration(quiet)} ago`;
  });
  return <span className="ml-auto shrink-0 pl-2 tabular-nums">{text}</span>;
}

/** The only part of a card that a stream draws again. It is `brief` above an error, which says how the turn ended. */
function Progress({ session, tail, brief }: Live & { brief: boolean }) {
  const { entries = [], plan } = useStore(tail) ?? {};
  if (brief) return <TailView entries={entries.filter(({ kind }) => kind !== "turn")} className="h-15" />;
  if (entries.length === 0 && session.state === "idle") return <p className="text-ink-faint text-sm">Waiting for a prompt.</p>;
  const steps = plan?.plan?.length ? plan.plan : undefined;
  return (
    <>
      <TailView entries={entries} className={steps ? "mb-2 h-25" : "h-30"} />
      {steps && <PlanProgress plan={steps} />}
    </>
  );
}

/** YOLO is never cut short, and tags that would be unreadable are counted. */
function Badges({ session }: { session: Session }) {
  const { tags = [] } = session;
  const room = session.yolo && tags.length > 2 ? 1 : 2;
  const rest = tags.slice(room).map(({ name }) => name);
  return (
    <>
      <SessionBadges session={{ ...session, tags: [] }} />
      <span className="flex min-w-0 gap-1 *:min-w-0 *:shrink">
        <SessionBadges session={{ ...session, yolo: false, tags: tags.slice(0, room) }} />
      </span>
      {rest.length > 0 && <Badge title={rest.join(", ")}>+{rest.length}</Badge>}
    </>
  );
}

function Details({ session, tail, workspace, signal, approval, more }: Live & Omit<Props, "feed">) {
  const node = useNode(session.nodeId);
  const question = useQuestion(signal?.questionId);
  const asked = approval ?? question;
  const trouble = signal && !blocks(signal) ? (session.error ? sentence(session.error) : gistOf(signal)) : undefined;
  const where = [workspace, node?.name, session.agent].filter(Boolean).join(" · ");
  return (
    <>
      <div className="absolute z-2 top-1 touch:top-0 right-1 touch:right-0">
        <SessionMenu session={session} />
      </div>
      <div className="mb-2 flex h-5 items-center gap-1.5 overflow-hidden whitespace-nowrap text-ink-faint text-xs">
        <SessionStatus session={session} />
        <Badges session={session} />
        <BranchLink brief session={session} className="z-2 ml-1" />
      </div>
      {!asked && <Progress session={session} tail={tail} brief={signal !== undefined} />}
      {asked && (
        <div key={asked.id} {...steady} className={clsx(steady.className, "z-2 -mx-3 *:rounded-none *:border-x-0 *:px-3")}>
          {approval ? <ApprovalCard approval={approval} compact /> : question && <QuestionCard question={question} compact />}
        </div>
      )}
      {signal && trouble && (
        <div className="-mx-3 mt-2 flex items-center gap-2 bg-danger-wash px-3 py-2">
          <p className="line-clamp-3 min-w-0 flex-1 text-danger text-sm">
            <Prose text={trouble} />
          </p>
          <DismissButton signal={signal} />
        </div>
      )}
      {more ? (
        <Link to="/inbox" className="z-2 mt-1 self-start py-1 touch:py-3.5 font-medium text-attention text-xs hover:underline">
          {more} more in the Inbox
        </Link>
      ) : null}
      <div className="mt-auto flex pt-2 text-ink-faint text-xs">
        <span className="truncate">{where}</span>
        {session.queued > 0 && <span className="shrink-0 pl-2 font-medium text-ink-soft">{session.queued} queued</span>}
        <Quiet session={session} tail={tail} />
      </div>
    </>
  );
}

/** One session. It is a frame and a name until it first comes near the screen, and of one height unless it needs a person. */
export const Card = memo(function Card({ feed, front, ...props }: Props) {
  const { session, signal } = props;
  const [followed] = useState(() => feed.cardOf(session.id));
  const tail = followed.shown;
  const drawn = useSyncExternalStore(tail.subscribe, () => tail.get() !== undefined);
  const card = useRef<HTMLElement>(null);
  useEffect(() => (card.current ? feed.watch(followed, card.current) : undefined), [feed, followed]);
  // At the front it never shrinks, which would move the approvals below it.
  useEffect(() => {
    const element = card.current;
    if (!front || !element) return;
    const observer = new ResizeObserver(() => element.style.setProperty("min-height", `${element.getBoundingClientRect().height}px`));
    observer.observe(element);
    return () => observer.disconnect();
  }, [front]);
  return (
    <article
      ref={card}
      aria-label={sessionLabel(session)}
      className={clsx(
        "relative flex min-h-56 min-w-0 flex-col rounded-lg border bg-surface px-3 py-2.5 contain-layout",
        "has-[h3>:focus-visible]:outline-2 has-[h3>:focus-visible]:outline-accent",
        signal ? "border-attention-solid" : "hover:border-line-strong",
        !front && "[content-visibility:auto]",
      )}
    >
      <h3 className="mb-0.5 truncate pr-7 font-semibold leading-5">
        <Link to="/sessions/$sessionId" params={{ sessionId: session.id }} className="outline-none after:absolute after:inset-0 after:z-1">
          {sessionLabel(session)}
        </Link>
      </h3>
      {drawn && <Details {...props} tail={tail} />}
    </article>
  );
});
