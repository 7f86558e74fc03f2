import { useInfiniteQuery } from "@tanstack/react-query";
import { type ReactNode, useEffect, useMemo, useState } from "react";
import { cache } from "@/api/cache";
import type { Schema } from "@/api/types";
import { formatBytes } from "@/lib/format";
import { Button } from "@/ui/Button";
import { changeState, usePart, useReading } from "./context";
import { Failed } from "./Failed";
import { FileLines } from "./FileLines";
import { isPicture, Pictures } from "./Pictures";
import { type ChangedFile, hunksQuery } from "./queries";
import { Adrift } from "./RemarkCard";
import type { Remark } from "./remarks";

/** A file with more changed lines than this waits to be asked for. */
const manyLines = 2000;
/** A file that is scrolled past quicker than this is not read. */
const lingerMs = 60;

const Aside = ({ children }: { children: ReactNode }) => (
  <div className="flex flex-wrap items-center justify-center gap-3 px-3 py-4 text-center text-ink-faint text-sm">{children}</div>
);

function whyNoLines(file: ChangedFile, { size, oldSize, tooLarge }: Schema<"FileDiff">) {
  const sizes = [file.oldBlob && formatBytes(oldSize), file.blob && formatBytes(size)].filter(Boolean).join(" → ");
  if (file.blob === file.oldBlob) return "Its content has not changed.";
  if (tooLarge) return `Too large to compare: ${sizes}.`;
  if (file.binary) return `A binary file: ${sizes}.`;
  return size + oldSize === 0 ? "An empty file." : "Only white space has changed.";
}

/** What changed in a file. It is read when it is first rendered. */
export function FileBody({ file, remarks }: { file: ChangedFile; remarks: Remark[] }) {
  const { changes, ignoreWhitespace, states, target } = useReading();
  const onLines = useMemo(() => remarks.filter(({ lines }) => lines), [remarks]);
  const changed = file.additions + file.deletions;
  const held = !usePart(states, (all) => all[file.path]?.asked) && changed > manyLines && onLines.length === 0;
  const options = hunksQuery(changes, file, ignoreWhitespace);
  const [lingered, setLingered] = useState(() => cache.getQueryData(options.queryKey) !== undefined);
  useEffect(() => {
    const timer = setTimeout(() => setLingered(true), lingerMs);
    return () => clearTimeout(timer);
  }, []);
  const query = useInfiniteQuery({ ...options, enabled: lingered && !held });
  const pages = query.data?.pages;
  const [first] = pages ?? [];

  // A link or a comment may be to a line on a later page.
  const aimedAt = usePart(target, (to) => (to.path === file.path ? to.lines : undefined));
  const last = pages?.at(-1)?.hunks.at(-1);
  const read = last && { old: last.oldStart + last.oldLines, new: last.newStart + last.newLines };
  const beyond = [aimedAt, ...onLines.map(({ lines }) => lines)].some((lines) => lines && read && lines.endLine >= read[lines.side]);
  const readOn = beyond && query.hasNextPage && !query.isFetching && !query.error;
  useEffect(() => {
    if (readOn) void query.fetchNextPage();
  });

  if (held) {
    return (
      <Aside>
        {changed.toLocaleString()} lines have changed.
        <Button onClick={() => changeState(states, file.path, { asked: true })}>Show them</Button>
      </Aside>
    );
  }
  if (!pages || !first) {
    if (query.error) {
      return (
        <>
          <Failed what="This file" query={query} />
          <Adrift remarks={onLines} />
        </>
      );
    }
    return (
      <div role="status" aria-label="Loading" style={{ height: 20 * (Math.min(changed, 400) + (file.oldBlob && file.blob ? 8 : 0)) }} />
    );
  }
  if (first.hunks.length === 0) {
    return (
      <>
        {file.binary && isPicture(file, first) ? <Pictures file={file} diff={first} /> : <Aside>{whyNoLines(file, first)}</Aside>}
        <Adrift remarks={onLines} />
      </>
    );
  }
  return (
    <>
      <FileLines file={file} pages={pages} complete={!query.hasNextPage} remarks={onLines} />
      {query.isFetchNextPageError && <Failed what="The rest" query={{ ...query, refetch: query.fetchNextPage }} />}
      {query.hasNextPage && (
        <Aside>
          This file has more changes.
          <Button busy={query.isFetchingNextPage} onClick={() => query.fetchNextPage()}>
            Show more
          </Button>
        </Aside>
      )}
    </>
  );
}
