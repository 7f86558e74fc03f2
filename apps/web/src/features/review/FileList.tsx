import { clsx } from "clsx";
import { Check, MessageSquare } from "lucide-react";
import { type Ref, useEffect, useMemo, useRef, useState } from "react";
import { Virtualizer, type VirtualizerHandle } from "virtua";
import { Visible } from "@/features/approvals/Visible";
import { onTouchScreen } from "@/features/composer/TextBox";
import { Tally } from "@/features/diff/DiffLine";
import { plain } from "@/features/palette/rank";
import { count } from "@/lib/format";
import { composes } from "@/lib/keys";
import { useStore } from "@/lib/store";
import { Input } from "@/ui/Field";
import { useReading } from "./context";
import { type ChangedFile, folderOf } from "./queries";
import { StatusIcon } from "./status";

/** The changed files by folder, with a filter. It narrows this list, and never the diff. */
export function FileList({ filterRef, onChosen }: { filterRef?: Ref<HTMLInputElement>; onChosen: () => void }) {
  const { changes, remarks, current, isViewed, go } = useReading();
  const [filter, setFilter] = useState("");
  const list = useRef<VirtualizerHandle>(null);
  const reading = useStore(current);
  const rows = useMemo(() => {
    const words = plain(filter)
      .split(/[\s*]+/)
      .filter(Boolean);
    const files = changes.items.filter(({ path, oldPath = "" }) => words.every((word) => plain(`${path} ${oldPath}`).includes(word)));
    return files.flatMap((file, i) => {
      const folder = folderOf(file.path);
      return folder === folderOf(files[i - 1]?.path ?? "") ? [file] : [folder, file];
    });
  }, [changes, filter]);
  useEffect(() => {
    const at = rows.findIndex((row) => typeof row !== "string" && row.path === reading);
    list.current?.scrollToIndex(Math.max(at, 0), { align: "nearest" });
  }, [filter, changes.revision, changes.since, reading]);
  function choose({ path }: ChangedFile) {
    go({ path });
    onChosen();
  }
  function render(row: string | ChangedFile, index: number) {
    if (typeof row === "string") {
      return (
        <div
          key={`/${index}`}
          title={row}
          dir="rtl"
          className="h-7 touch:h-9 content-end truncate px-2 pb-1 text-left text-ink-faint text-xs"
        >
          <bdi dir="ltr">
            <Visible text={row.slice(0, -1) || "/"} />
          </bdi>
        </div>
      );
    }
    const viewed = isViewed(row);
    const notes = remarks.get(row.path)?.length;
    return (
      <button
        key={row.path}
        type="button"
        title={row.path}
        aria-current={row.path === reading}
        onClick={() => choose(row)}
        className="flex h-7 touch:h-11 w-full items-center gap-2 rounded-md px-2 text-left -outline-offset-2 hover:bg-hover aria-[current=true]:bg-hover"
      >
        <StatusIcon file={row} />
        <span className={clsx("min-w-0 flex-1 truncate", viewed && "text-ink-faint")}>
          <Visible text={row.path.slice(folderOf(row.path).length)} />
        </span>
        {notes && (
          <span role="img" aria-label={count(notes, "comment")} className="flex items-center gap-0.5 text-accent text-xs">
            <MessageSquare className="size-3" />
            {notes}
          </span>
        )}
        {viewed ? (
          <Check role="img" aria-label="Viewed" className="size-3.5 text-ink-faint" />
        ) : (
          row.additions + row.deletions > 0 && <Tally added={row.additions} removed={row.deletions} />
        )}
      </button>
    );
  }
  return (
    <nav aria-label="Changed files" className="flex h-full min-h-0 flex-col">
      <div className="p-2">
        <Input
          ref={filterRef}
          type="search"
          data-autofocus={onTouchScreen() ? undefined : ""}
          aria-label="Filter the files"
          placeholder="Filter the files"
          autoCapitalize="none"
          spellCheck={false}
          value={filter}
          onChange={(event) => setFilter(event.target.value)}
          onKeyDown={(event) => {
            const first = rows.find((row) => typeof row !== "string");
            if (event.key !== "Enter" || composes(event) || !first) return;
            event.preventDefault();
            choose(first);
          }}
        />
      </div>
      <div className="min-h-0 flex-1 overflow-y-auto px-2 pb-2">
        <Virtualizer ref={list} data={rows}>
          {render}
        </Virtualizer>
        {rows.length === 0 && !changes.next && <p className="p-2 text-ink-faint">No file matches.</p>}
      </div>
    </nav>
  );
}
