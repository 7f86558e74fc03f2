import {
  Circle,
  CircleCheck,
  CirclePause,
  CircleSlash,
  CircleStop,
  CircleX,
  CloudOff,
  Hand,
  LoaderCircle,
  type LucideIcon,
} from "lucide-react";
import { isWaiting, type Session } from "@/api/types";

export interface Status {
  label: string;
  icon: LucideIcon;
  /** A class for its colour. */
  color: string;
  kind: "needs-me" | "working" | "idle" | "offline" | "ended";
}

const status = (kind: Status["kind"], label: string, icon: LucideIcon, color = "text-ink-faint"): Status => ({ kind, label, icon, color });
const working = (label: string) => status("working", label, LoaderCircle, "text-accent");

/** What a session is doing, in the one wording that every screen uses. Only a turn that completed reads as done. */
export function statusOf(session: Session): Status {
  if (session.state === "offline") return status("offline", session.stopping ? "Offline, to be stopped" : "Offline", CloudOff);
  if (session.state === "failed") return status("ended", "Failed", CircleX, "text-danger");
  if (session.terminal?.state === "closed") return status("ended", "Terminal closed", CircleStop);
  if (session.state === "stopped") return status("ended", "Stopped", CircleStop);
  if (session.stopping) return working("Stopping");
  if (isWaiting(session)) return status("needs-me", "Needs you", Hand, "text-attention");
  if (session.heldUp) return status("working", "Held up", CirclePause, "text-danger");
  if (session.terminal?.state === "waiting") return status("idle", "Waiting", CirclePause, "text-accent");
  if (session.setup === "running") return working("Setting up");
  if (session.state === "running") return working("Working");
  if (session.state === "cancelling") return working("Cancelling");
  if (session.state !== "idle") return working("Starting");
  switch (session.lastOutcome) {
    case "completed":
      return status("idle", "Done", CircleCheck, "text-success");
    case "failed":
      return status("idle", "Turn failed", CircleX, "text-danger");
    case "cancelled":
      return status("idle", "Cancelled", CircleSlash);
    case "interrupted":
      return status("idle", "Interrupted", CircleSlash);
    default:
      return status("idle", "Idle", Circle);
  }
}
