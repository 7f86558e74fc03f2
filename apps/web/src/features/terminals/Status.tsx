import { clsx } from "clsx";
import { CircleAlert, CircleCheck, CircleSlash, LoaderCircle, type LucideIcon, SquareTerminal, Unplug } from "lucide-react";
import type { Link } from "./attachment";
import type { Terminal } from "./terminals";

export interface Status {
  label: string;
  icon: LucideIcon;
  tone: string;
}

/** What is known of a terminal from the list and, if it is on screen, from its connection. */
export function statusOf(terminal: Terminal, link?: Link): Status {
  const faint = "text-ink-faint";
  if (terminal.ended || link?.state === "ended") {
    const code = terminal.exitCode ?? (link?.state === "ended" ? link.exitCode : undefined);
    return code
      ? { label: `Exited with ${code}`, icon: CircleAlert, tone: "text-danger" }
      : { label: "Ended", icon: CircleSlash, tone: faint };
  }
  if (!terminal.online) return { label: "Offline", icon: Unplug, tone: faint };
  switch (link?.state) {
    case undefined:
      return { label: "Running", icon: SquareTerminal, tone: faint };
    case "live":
      return { label: "Connected", icon: CircleCheck, tone: "text-success" };
    case "connecting":
      return { label: "Connecting", icon: LoaderCircle, tone: faint };
    default:
      return { label: link?.state === "lost" ? "Reconnecting" : "Not connected", icon: Unplug, tone: "text-danger" };
  }
}

export function StatusIcon({ status: { label, icon: Icon, tone }, className }: { status: Status; className?: string }) {
  return (
    <span title={label} className={clsx("flex shrink-0 items-center", tone)}>
      <Icon className={className} />
      <span className="sr-only">{label}</span>
    </span>
  );
}
