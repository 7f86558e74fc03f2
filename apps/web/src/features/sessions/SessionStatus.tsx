import { clsx } from "clsx";
import { LoaderCircle, Zap } from "lucide-react";
import type { Session } from "@/api/types";
import { Badge } from "@/ui/Badge";
import { statusOf } from "./status";

let spinners = 0;

/** Each spinner is a layer that the browser sorts again whenever text changes, so in a crowd they all keep still. */
function countSpinner() {
  const add = (n: number) => {
    spinners += n;
    document.documentElement.toggleAttribute("data-crowded", spinners > 24);
  };
  add(1);
  return () => add(-1);
}

/** A session's status as an icon and a word. With `iconOnly` the word is a tooltip, and is still read out. */
export function SessionStatus({ session, iconOnly }: { session: Session; iconOnly?: boolean }) {
  const { label, icon: Icon, color } = statusOf(session);
  const spins = Icon === LoaderCircle;
  return (
    <span
      title={iconOnly ? label : undefined}
      className={clsx("relative inline-flex shrink-0 items-center gap-1.5 font-medium text-xs", color)}
    >
      <span
        ref={spins ? countSpinner : undefined}
        className={clsx(spins && "motion-safe:not-in-data-crowded:animate-[spin_1.6s_linear_infinite]")}
      >
        <Icon className="size-3.5" />
      </span>
      <span className={clsx(iconOnly && "sr-only")}>{label}</span>
    </span>
  );
}

/** The YOLO badge and the tags. */
export function SessionBadges({ session }: { session: Session }) {
  return (
    <>
      {session.following && <Badge title="Fleet only follows it">Read-only</Badge>}
      {session.compactedTo && <Badge title="Its work continues in a fresh session">Compacted</Badge>}
      {session.yolo && (
        <Badge color="red" icon={Zap} title="Its agent acts without asking">
          YOLO
        </Badge>
      )}
      {session.tags?.map((tag) => (
        <Badge key={tag.name} color={tag.color}>
          {tag.name}
        </Badge>
      ))}
    </>
  );
}
