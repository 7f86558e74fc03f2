import { Link } from "@tanstack/react-router";
import { FoldVertical } from "lucide-react";
import { useCan } from "@/api/auth";
import type { Session } from "@/api/types";
import { isNearlyFull, percentOf } from "@/features/session/Usage";
import { Button, buttonClass } from "@/ui/Button";
import { openCompact } from "./open";

/** Leads on to the session that continues this one, or says that it is time for one. */
export function ContextNote({ session: { id, compactedTo, usage } }: { session: Session }) {
  const runs = useCan("run");
  if (!compactedTo && !(runs && isNearlyFull(usage))) return null;
  return (
    <div className="mx-auto w-full max-w-3xl shrink-0 px-3 md:px-4">
      <div className="mb-2 flex items-center gap-2 rounded-lg bg-sunken py-1 pr-1 pl-3 text-ink-soft text-sm">
        <FoldVertical />
        <p className="min-w-0 flex-1">
          {compactedTo ? "This work continues in a fresh session." : `The context is ${percentOf(usage)}% full.`}
        </p>
        {compactedTo ? (
          <Link to="/sessions/$sessionId" params={{ sessionId: compactedTo }} className={buttonClass()}>
            Go there
          </Link>
        ) : (
          <Button onClick={() => openCompact(id)}>Compact…</Button>
        )}
      </div>
    </div>
  );
}
