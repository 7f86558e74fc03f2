import { Link } from "@tanstack/react-router";
import { ChevronLeft, MessageSquare, RotateCw, Search, Upload } from "lucide-react";
import { Fragment, useEffect, useEffectEvent, useRef } from "react";
import { singleKeys } from "@/features/palette/shortcut";
import { usePhone } from "@/lib/media";
import { Button, IconButton, iconButtonClass } from "@/ui/Button";
import { hasDialog, openDialog } from "@/ui/Dialogs";
import { GoToFile } from "./GoToFile";
import { join, parentOf, shown } from "./paths";
import { useBrowsing } from "./place";
import { refresh } from "./queries";
import { upload } from "./uploads";
import type { NamedRoot } from "./useRoots";

const crumb = "flex shrink-0 items-center justify-center rounded px-1 -outline-offset-2 touch:min-h-11 touch:min-w-11";
const showEnd = (element: HTMLElement | null) => void element?.scrollTo({ left: element.scrollWidth });

export function FilesHeader({ named, path, uploadTo }: { named?: NamedRoot; path: string; uploadTo?: string }) {
  const { root, session, at } = useBrowsing();
  const phone = usePhone();
  const picker = useRef<HTMLInputElement>(null);
  const goToFile = () => openDialog((close) => <GoToFile root={root} session={session} onClose={close} />);
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    if (event.key !== "t" || event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented || hasDialog() || !singleKeys.get())
      return;
    if (event.target instanceof Element && event.target.closest("input, textarea, select, [role=menu], [role=tree]")) return;
    event.preventDefault();
    goToFile();
  });
  useEffect(() => {
    const stop = new AbortController();
    addEventListener("keydown", (event) => onKey(event), stop);
    return () => stop.abort();
  }, []);

  const names = path ? path.split("/") : [];
  const crumbs = [named?.name ?? "Top", ...names.map(shown)];
  const toSession = session && { to: "/sessions/$sessionId" as const, params: { sessionId: session } };
  return (
    <header className="flex h-12 shrink-0 items-center gap-1 border-b pr-2 pl-1 max-md:h-14 max-md:gap-0 md:pr-3 md:pl-4">
      {phone && (
        <Link
          {...(path ? at(parentOf(path)) : toSession || { to: "/files" })}
          aria-label={path ? "Up" : "Back"}
          className={iconButtonClass()}
        >
          <ChevronLeft />
        </Link>
      )}
      <nav
        key={path + crumbs[0]}
        ref={showEnd}
        aria-label="Path"
        className="flex min-w-0 flex-1 items-center overflow-x-auto whitespace-pre text-base text-ink-faint [scrollbar-width:none]"
      >
        {!phone && (
          <>
            <Link to="/files" activeOptions={{ exact: true }} className={`${crumb} text-ink-soft hover:text-ink`}>
              Files
            </Link>
            /
          </>
        )}
        {crumbs.slice(0, -1).map((name, i) => (
          <Fragment key={i}>
            <Link {...at(names.slice(0, i).join("/"))} activeOptions={{ exact: true }} className={`${crumb} text-ink-soft hover:text-ink`}>
              {name}
            </Link>
            /
          </Fragment>
        ))}
        <h1 className="max-w-full shrink-0 truncate px-1 md:max-w-2/3 font-semibold text-ink">{crumbs.at(-1)}</h1>
      </nav>
      {named && !phone && (
        <span title={named.path} className="mx-2 max-w-40 truncate text-ink-faint text-xs">
          on {named.node?.name}
        </span>
      )}
      {toSession && !phone && (
        <Link {...toSession} aria-label="Back to the session" title="Back to the session" className={iconButtonClass()}>
          <MessageSquare />
        </Link>
      )}
      <IconButton label="Refresh" icon={RotateCw} onClick={() => refresh(root)} />
      {phone ? (
        <IconButton label="Go to file" icon={Search} onClick={goToFile} />
      ) : (
        <Button icon={Search} title="Go to file (T)" aria-keyshortcuts="t" onClick={goToFile}>
          Go to file
        </Button>
      )}
      {uploadTo !== undefined && (
        <>
          <IconButton label="Upload" icon={Upload} tone={phone ? "quiet" : "plain"} onClick={() => picker.current?.click()} />
          <input
            ref={picker}
            type="file"
            multiple
            hidden
            onChange={({ target }) => {
              for (const file of target.files ?? []) upload(root, join(uploadTo, file.name), file);
              target.value = "";
            }}
          />
        </>
      )}
    </header>
  );
}
