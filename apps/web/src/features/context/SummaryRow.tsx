import { Link, useParams } from "@tanstack/react-router";
import { clsx } from "clsx";
import { FoldVertical } from "lucide-react";
import { useSession } from "@/api/resources";
import { Markdown } from "@/features/markdown/Markdown";
import { Button, buttonClass } from "@/ui/Button";
import { useFold } from "@/ui/Fold";

/** The summary that a compacted session began with, and the way back to where that came from. */
export function SummaryRow({ id, text }: { id: number; text: string }) {
  const session = useSession(useParams({ strict: false }).sessionId);
  const [open, toggle] = useFold(id);
  const long = text.length > 900 || text.split("\n").length > 16;
  return (
    <section aria-label="Summary of the earlier session" className="rounded-lg border">
      <div className="flex items-center gap-2 border-b py-1.5 pr-1.5 pl-3 text-sm">
        <FoldVertical className="text-ink-faint" />
        <div className="min-w-0 flex-1">
          <p className="font-medium">Summary</p>
          <p className="text-ink-faint text-xs">
            {session?.summaryPending ? "It goes with your next prompt." : "The agent has been given it."}
          </p>
        </div>
        {session?.compactedFrom && (
          <Link to="/sessions/$sessionId" params={{ sessionId: session.compactedFrom }} className={buttonClass()}>
            Earlier session
          </Link>
        )}
      </div>
      <div className={clsx("px-3 py-2.5", long && !open && "mask-b-from-70% max-h-64 overflow-clip")} inert={long && !open}>
        <Markdown text={text} className="text-ink-soft text-sm leading-6 [&_:is(h1,h2,h3,h4)]:text-ink [&_:is(h1,h2,h3,h4)]:text-sm" />
      </div>
      {long && (
        <Button tone="quiet" aria-expanded={open} className="w-full rounded-t-none" onClick={toggle}>
          {open ? "Show less" : "Show all"}
        </Button>
      )}
    </section>
  );
}
