import { clsx } from "clsx";
import { ClipboardCopy, KeyboardOff, Link2, LoaderCircle, type LucideIcon, Scaling, X } from "lucide-react";
import type { ReactNode } from "react";
import { useNode } from "@/api/resources";
import { count } from "@/lib/format";
import { useStore } from "@/lib/store";
import { Button, IconButton } from "@/ui/Button";
import { Prose } from "@/ui/Notice";
import type { Link } from "./attachment";
import type { Status } from "./Status";
import { closeTerminal, copy, type Terminal } from "./terminals";
import type { View } from "./view";

function Note({ icon: Icon, tone, text, children }: { icon: LucideIcon; tone?: string; text: ReactNode; children?: ReactNode }) {
  return (
    <div className="flex min-h-10 max-w-full items-center gap-2 rounded-lg border bg-surface py-1 pr-1 pl-3 text-sm shadow-float *:[button]:pointer-events-auto">
      <Icon className={tone ?? "text-ink-faint"} />
      <span className="min-w-0 pr-2">{text}</span>
      {children}
    </div>
  );
}

/** What has to be said about a terminal. It floats, since a change of size would make the program redraw. */
export function PaneNotices({ terminal, view, link, status }: { terminal: Terminal; view: View; link: Link; status: Status }) {
  const node = useNode(terminal.nodeId);
  const offered = useStore(view.offered);
  const uploads = useStore(view.uploads);
  const clipped = useStore(view.clipped);
  const pointed = useStore(view.pointed);
  const unsent = useStore(view.attachment.unsent);
  const { icon, tone } = status;
  const done = () => {
    view.offered.set("");
    view.xterm.focus();
  };
  const retry = () => {
    view.attachment.run(false);
    view.attachment.run(true);
  };
  const fate = terminal.durable ? "Typing is off until it is back." : "This terminal will be back too, unless the Node has restarted.";
  return (
    <>
      <div aria-live="polite" className="pointer-events-none absolute inset-x-3 top-2 z-20 flex flex-col items-end gap-2">
        {terminal.ended || link.state === "ended" ? null : !terminal.online && node?.online ? (
          <Note icon={icon} text={`${node.name} does not list this terminal. It has probably ended.`}>
            <Button onClick={() => closeTerminal(terminal)}>Close</Button>
          </Note>
        ) : !terminal.online ? (
          <Note icon={icon} text={`${node?.name ?? "Its Node"} is offline. ${fate}`} />
        ) : link.state === "lost" ? (
          <Note
            icon={icon}
            tone={tone}
            text={<Prose text={`${link.why ?? "The connection is lost."} Reconnecting: what you type is not sent.`} />}
          />
        ) : link.state === "refused" ? (
          <Note icon={icon} tone={tone} text={<Prose text={link.why ?? ""} />}>
            <Button onClick={retry}>Try again</Button>
          </Note>
        ) : unsent ? (
          <Note icon={KeyboardOff} tone="text-danger" text="What you last typed was not sent, as the terminal was not connected." />
        ) : (
          clipped && (
            <Note icon={Scaling} text="It is sized for another window.">
              <Button onClick={() => view.attachment.claimSize()}>Fit it here</Button>
            </Note>
          )
        )}
        {uploads > 0 && (
          <Note icon={LoaderCircle} tone="text-ink-faint motion-safe:animate-spin" text={`Uploading ${count(uploads, "file")}…`} />
        )}
        {offered && (
          <Note
            icon={ClipboardCopy}
            text={
              <>
                The program offers {count(offered.length, "character")}
                <code className="block max-w-72 truncate text-ink-faint text-xs">{offered.slice(0, 200)}</code>
              </>
            }
          >
            <Button onClick={() => copy(offered).then(done)}>Copy</Button>
            <IconButton label="Do not copy" icon={X} onClick={done} />
          </Note>
        )}
      </div>
      {pointed && (
        <p className="pointer-events-none absolute right-2 bottom-1 z-20 flex max-w-[90%] items-center gap-1.5 rounded border bg-canvas px-2 py-0.5 text-ink-soft text-xs">
          <Link2 className="size-3" />
          <span className="truncate">{pointed}</span>
        </p>
      )}
    </>
  );
}

/** Under a terminal whose program has ended, where it covers none of its last words. */
export function Ending({ terminal, status: { icon: Icon, tone, label } }: { terminal: Terminal; status: Status }) {
  return (
    <div className="flex shrink-0 items-center gap-2 border-t bg-canvas py-1.5 pr-2 pl-3 max-md:pb-[max(0.375rem,env(safe-area-inset-bottom))]">
      <Icon className={tone} />
      <p className={clsx("flex-1", tone)}>{label}.</p>
      <Button onClick={() => closeTerminal(terminal)}>Close</Button>
    </div>
  );
}
