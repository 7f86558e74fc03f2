import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { Inbox } from "lucide-react";
import { type RefObject, useEffect, useRef } from "react";
import { approvals, questions, signals } from "@/api/resources";
import { NotifyButton } from "@/features/alerts/NotifyButton";
import { WaitingRow } from "@/features/review/Waiting";
import { useSteady } from "@/lib/steady";
import { buttonClass } from "@/ui/Button";
import { Empty } from "@/ui/Notice";
import { PageHeader } from "@/ui/Page";
import { Unread } from "@/ui/Unread";
import { InboxItem } from "./InboxItem";
import { byUrgency } from "./signals";

const steps: Record<string, number> = { j: 1, ArrowDown: 1, k: -1, ArrowUp: -1 };

/** Moves the focus from signal to signal, and never to a button: an answer takes Tab and then Enter. */
function useStepKeys(list: RefObject<HTMLElement | null>) {
  useEffect(() => {
    function step(event: KeyboardEvent) {
      const by = steps[event.key];
      const { target } = event;
      if (!by || event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented || !(target instanceof Element)) return;
      // Arrows still scroll a long command, and still work in the sidebar's tree.
      if (target.closest("input, textarea, select, dialog, [role=menu], [role=tree], pre, [tabindex='0']:not(a, button)")) return;
      const items = [...(list.current?.querySelectorAll("article") ?? [])];
      items[Math.max(0, items.findIndex((item) => item.contains(target)) + by)]?.focus();
      // At either end an arrow scrolls, to show the rest of a tall approval.
      if (document.activeElement !== target) event.preventDefault();
    }
    addEventListener("keydown", step);
    return () => removeEventListener("keydown", step);
  }, [list]);
}

export function InboxScreen() {
  const open = useQuery(signals.query());
  const pending = useQuery(approvals.query());
  const asked = useQuery(questions.query());
  const scroller = useRef<HTMLDivElement>(null);
  useSteady(scroller);
  useStepKeys(scroller);
  return (
    <>
      <PageHeader title="Inbox">
        <NotifyButton />
      </PageHeader>
      <div ref={scroller} className="flex min-h-0 flex-1 flex-col overflow-y-auto">
        {!open.isSuccess || !pending.isSuccess || !asked.isSuccess ? (
          <Unread what="The Inbox" queries={[open, pending, asked]} />
        ) : open.data.length === 0 ? (
          <Empty
            icon={Inbox}
            title="Nothing needs you"
            text="Approvals, questions, failed sessions and trouble with a Node will wait for you here."
          >
            <Link to="/sessions" className={buttonClass()}>
              Watch the sessions
            </Link>
          </Empty>
        ) : (
          <div className="mx-auto w-full max-w-3xl space-y-7 px-4 py-6 md:px-6">
            {open.data.toSorted(byUrgency).map((signal) => (
              <InboxItem key={signal.id} signal={signal} approval={pending.data.find(({ id }) => id === signal.approvalId)} />
            ))}
            <p className="touch:hidden text-center text-ink-faint text-xs">
              <kbd className="rounded border px-1">J</kbd> and <kbd className="rounded border px-1">K</kbd> move between signals.{" "}
              <kbd className="rounded border px-1">Tab</kbd> reaches their buttons.
            </p>
          </div>
        )}
      </div>
      <WaitingRow />
    </>
  );
}
