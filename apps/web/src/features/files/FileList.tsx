import { keepPreviousData, useInfiniteQuery } from "@tanstack/react-query";
import { Link, useNavigate } from "@tanstack/react-router";
import { clsx } from "clsx";
import { FolderOpen, ListFilter } from "lucide-react";
import { type KeyboardEvent, useEffect, useId, useLayoutEffect, useMemo, useRef, useState } from "react";
import { onTouchScreen } from "@/features/composer/TextBox";
import { formatBytes } from "@/lib/format";
import { composes } from "@/lib/keys";
import { Empty, Problem } from "@/ui/Notice";
import { Ago } from "@/ui/Time";
import { Unread } from "@/ui/Unread";
import { FileIcon } from "./FileIcon";
import { PathActions } from "./PathActions";
import { join, parentOf, shown } from "./paths";
import { useBrowsing } from "./place";
import { listQuery } from "./queries";

const overscan = 12;

/** The path that was last opened from a list, so that coming back finds the selection on the way to it. */
let lastOpened = "";

interface Props {
  folder: string;
  /** The name of the file whose preview is beside the list, which is then narrow. */
  open?: string;
  uploads: boolean;
}

/** A folder's files. Only the rows in view exist, and pages are read as the end comes near. */
export function FileList({ folder, open, uploads }: Props) {
  const { root, at } = useBrowsing();
  const navigate = useNavigate();
  const id = useId();
  const [match, setMatch] = useState("");
  const list = useInfiniteQuery({ ...listQuery(root, folder, match.trim()), placeholderData: keepPreviousData });
  const items = useMemo(() => list.data?.pages.flatMap((page) => page.items) ?? [], [list.data]);
  const total = list.data?.pages.at(-1)?.total ?? 0;
  const [chosen, setChosen] = useState(() => open ?? lastOpened.slice(join(folder, "").length).split("/")[0]);
  const selected = Math.max(
    items.findIndex(({ name }) => name === chosen),
    0,
  );
  useEffect(() => {
    if (open === undefined) return;
    setChosen(open);
    lastOpened = join(folder, open);
  }, [folder, open]);

  const scroller = useRef<HTMLDivElement>(null);
  const [height] = useState(() => (onTouchScreen() ? 44 : 32));
  const [top, setTop] = useState(0);
  const from = Math.max(top - overscan, 0);
  const to = top + Math.ceil(screen.height / height) + overscan;
  const wantsMore = list.hasNextPage && !list.isFetching && !list.isError && to > items.length - 50;
  useEffect(() => {
    if (wantsMore) list.fetchNextPage();
  });
  const hasRows = items.length > 0;
  useLayoutEffect(() => {
    const box = scroller.current;
    if (!box || !hasRows) return;
    box.scrollTop = Math.min(Math.max(box.scrollTop, (selected + 1) * height - box.clientHeight), selected * height);
    setTop(Math.floor(box.scrollTop / height));
  }, [selected, height, hasRows]);
  useEffect(() => {
    if (hasRows && !onTouchScreen() && !document.activeElement?.closest("input, dialog, [role=tree]")) scroller.current?.focus();
  }, [hasRows]);

  function onKeyDown(event: KeyboardEvent) {
    if (composes(event) || event.altKey || event.ctrlKey || event.metaKey) return;
    const page = Math.floor((scroller.current?.clientHeight ?? 0) / height);
    const inList = event.target === scroller.current;
    const steps: Record<string, number> = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page };
    const step = (inList ? { ...steps, j: 1, k: -1, Home: -Infinity, End: Infinity } : steps)[event.key];
    const item = items[selected];
    if (step) setChosen(items[Math.min(Math.max(selected + step, 0), items.length - 1)]?.name);
    else if (item && !list.isPlaceholderData && (event.key === "Enter" || (inList && event.key === "ArrowRight"))) {
      lastOpened = join(folder, item.name);
      navigate(at(lastOpened));
    } else if (inList && folder && (event.key === "ArrowLeft" || event.key === "Backspace")) {
      lastOpened = folder;
      navigate(at(parentOf(folder)));
    } else if (event.key === "Escape" && !inList) {
      setMatch("");
      scroller.current?.focus();
    } else return;
    event.preventDefault();
  }

  const active = selected >= from && selected < to && hasRows ? `${id}-${selected}` : undefined;
  return (
    <>
      <div className="flex h-10 touch:h-12 shrink-0 items-center gap-1 border-b pr-2 pl-4 md:pr-3 md:pl-5">
        <search className="flex min-w-0 flex-1 items-center gap-2.5 self-stretch">
          <ListFilter className="text-ink-faint" />
          <input
            aria-label="Filter this folder"
            aria-controls={hasRows ? id : undefined}
            aria-activedescendant={active}
            placeholder="Filter this folder"
            autoCapitalize="none"
            spellCheck={false}
            value={match}
            className="w-full min-w-0 self-stretch touch:text-[1rem] outline-none"
            onChange={({ target }) => {
              setMatch(target.value);
              setChosen(undefined);
            }}
            onKeyDown={onKeyDown}
          />
        </search>
        {list.data && open === undefined && (
          <span role="status" className="px-1 text-ink-faint text-xs tabular-nums">
            {total.toLocaleString()} {total === 1 ? "item" : "items"}
          </span>
        )}
        {open === undefined && folder && <PathActions path={folder} isFolder />}
      </div>
      {!list.data ? (
        <Unread what="This folder" queries={[list]} />
      ) : !hasRows ? (
        <Empty
          icon={FolderOpen}
          title={match ? "No name here matches" : "This folder is empty"}
          text={
            match
              ? "Go to file looks in every folder."
              : uploads
                ? "Drop files here, or use Upload, to add them."
                : "Files that agents make appear here."
          }
        />
      ) : (
        <div
          ref={scroller}
          id={id}
          role="listbox"
          tabIndex={0}
          aria-label="Files"
          aria-activedescendant={active}
          className="group min-h-0 flex-1 overflow-y-auto outline-none [overflow-anchor:none]"
          onScroll={({ currentTarget }) => setTop(Math.floor(currentTarget.scrollTop / height))}
          onKeyDown={onKeyDown}
        >
          <div className="relative" style={{ height: items.length * height }}>
            {items.slice(from, to).map((file, i) => (
              <Link
                key={file.name}
                {...at(join(folder, file.name))}
                activeOptions={{ exact: true }}
                id={`${id}-${from + i}`}
                role="option"
                tabIndex={-1}
                aria-selected={from + i === selected}
                aria-posinset={from + i + 1}
                aria-setsize={total}
                title={shown(file.name)}
                style={{ top: (from + i) * height, height }}
                className={clsx(
                  "absolute inset-x-0 flex items-center gap-2.5 px-4 -outline-offset-2 hover:bg-hover group-focus-visible:aria-selected:outline-2 group-focus-visible:aria-selected:outline-accent md:px-5",
                  file.name === open ? "bg-sunken font-medium" : match && "aria-selected:bg-sunken",
                )}
                onMouseDown={(event) => {
                  event.preventDefault(); // the list keeps the focus, since a row may go
                  scroller.current?.focus({ preventScroll: true });
                }}
                onClick={() => (lastOpened = join(folder, file.name))}
              >
                <FileIcon {...file} />
                <span className="min-w-0 flex-1 overflow-hidden text-ellipsis whitespace-pre">{shown(file.name)}</span>
                {open === undefined && (
                  <>
                    <span className="text-ink-faint text-xs tabular-nums">{file.type === "file" && formatBytes(file.size)}</span>
                    <span className="w-20 text-right text-ink-faint text-xs max-md:hidden">
                      {file.modifiedAt && <Ago time={file.modifiedAt} />}
                    </span>
                  </>
                )}
              </Link>
            ))}
          </div>
        </div>
      )}
      {list.data && <Problem error={list.error} className="m-2" />}
    </>
  );
}
