import { clsx } from "clsx";
import { ChevronRight, Copy, Download, Link2, MessageSquare, MessageSquarePlus } from "lucide-react";
import { memo, useRef } from "react";
import { Visible } from "@/features/approvals/Visible";
import { Tally } from "@/features/diff/DiffLine";
import { count } from "@/lib/format";
import { Badge } from "@/ui/Badge";
import { Menu, MenuItem } from "@/ui/Menu";
import { toast, toastError } from "@/ui/toasts";
import { changeState, usePart, useReading } from "./context";
import { download, queryString } from "./download";
import { FileBody } from "./FileBody";
import { type ChangedFile, folderOf } from "./queries";
import { Remarks } from "./RemarkCard";
import type { Remark } from "./remarks";
import { modeNote, StatusIcon } from "./status";
import { searchOf } from "./url";

const none: Remark[] = [];

const copy = (text: string) =>
  navigator.clipboard.writeText(text).then(
    () => toast("Copied."),
    () => toastError("The browser refused to copy."),
  );

/** A path that wraps, since a finger cannot hover over one that is cut short. */
function FilePath({ path }: { path: string }) {
  const folder = folderOf(path);
  return (
    <span className="wrap-anywhere flex min-w-0 flex-wrap py-1 font-mono text-xs">
      <span className="text-ink-faint">
        <Visible text={folder} />
      </span>
      <span className="font-medium">
        <Visible text={path.slice(folder.length)} />
      </span>
    </span>
  );
}

/** One file of the diff, under a heading that stays in sight. */
export const FileCard = memo(({ file, index }: { file: ChangedFile; index: number }) => {
  const { changes, remarks, states, selection, isViewed, setViewed, canComment, write, go } = useReading();
  const { path } = file;
  const section = useRef<HTMLElement>(null);
  const viewed = isViewed(file);
  const folded = usePart(states, (all) => all[path]?.folded) ?? viewed;
  const own = remarks.get(path) ?? none;
  const facts = [file.oldPath && `Renamed from ${file.oldPath}`, modeNote(file)].filter(Boolean).join(" · ");

  /** Folding a file from the middle of it would leave the reader far into the next. */
  function stay() {
    const top = (element?: Element | null) => element?.getBoundingClientRect().top ?? 0;
    if (top(section.current) < top(section.current?.closest("[data-diff]"))) go({ path });
  }
  function copyLink() {
    const search = {
      ...searchOf(selection.get().path === path ? selection.get() : { path }),
      revision: changes.revision,
      since: changes.since,
    };
    return copy(`${location.origin}${location.pathname}?${queryString(search)}`);
  }
  return (
    <section ref={section} aria-label={path} data-item={index} className="pt-3 md:px-4">
      <div className="border-y md:overflow-clip md:rounded-lg md:border-x">
        <div className={clsx("sticky top-0 z-3 flex items-center gap-2 bg-canvas pr-1", !folded && "border-b")}>
          <h2 className="min-w-0 flex-1">
            <button
              type="button"
              aria-expanded={!folded}
              onClick={() => {
                stay();
                changeState(states, path, { folded: !folded });
              }}
              className="group flex min-h-9 touch:min-h-11 w-full items-center gap-2 pl-2 text-left -outline-offset-2"
            >
              <ChevronRight className="size-3.5 text-ink-faint group-aria-expanded:rotate-90" />
              <StatusIcon file={file} />
              <FilePath path={path} />
              {folded && own.length > 0 && (
                <Badge icon={MessageSquare} title={count(own.length, "comment")}>
                  {own.length}
                </Badge>
              )}
            </button>
          </h2>
          {file.stage !== "committed" && <span className="text-ink-faint text-xs max-md:hidden">{file.stage}</span>}
          {file.additions + file.deletions > 0 && <Tally added={file.additions} removed={file.deletions} />}
          <label className="flex h-7 touch:h-11 touch:min-w-11 cursor-pointer select-none items-center justify-center gap-1.5 rounded-md px-2 text-ink-soft text-xs hover:bg-hover max-md:-mx-2">
            <input
              type="checkbox"
              className="size-3.5 touch:size-4.5 accent-accent-solid"
              checked={viewed}
              onChange={() => {
                stay();
                setViewed(file, !viewed);
              }}
            />
            <span className="max-md:sr-only">Viewed</span>
          </label>
          <Menu label="More for this file">
            {canComment && (
              <MenuItem icon={MessageSquarePlus} onSelect={() => setTimeout(() => write({ path, blob: file.blob }))}>
                Comment on the file
              </MenuItem>
            )}
            <MenuItem icon={Link2} onSelect={copyLink}>
              Copy a link
            </MenuItem>
            <MenuItem icon={Copy} onSelect={() => copy(path)}>
              Copy the path
            </MenuItem>
            <MenuItem
              icon={Download}
              onSelect={() => download(changes, "content", { path, side: file.blob ? "new" : "old", since: changes.since })}
            >
              Download the file
            </MenuItem>
          </Menu>
        </div>
        {!folded && (
          <>
            {facts && (
              <p className="wrap-anywhere border-b px-3 py-1.5 text-ink-soft text-xs first-letter:uppercase">
                <Visible text={facts} />
              </p>
            )}
            <Remarks remarks={own.filter(({ lines }) => !lines)} className="border-b bg-canvas p-2" />
            <FileBody file={file} remarks={own} />
          </>
        )}
      </div>
    </section>
  );
});
