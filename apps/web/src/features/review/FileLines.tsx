import { useQuery } from "@tanstack/react-query";
import { type CSSProperties, useMemo } from "react";
import type { Schema } from "@/api/types";
import { useColours } from "@/features/diff/colours";
import type { Gap, Line, Side } from "@/features/diff/lines";
import { sideBySide } from "@/features/diff/twins";
import { changeState, usePart, useReading } from "./context";
import { Failed } from "./Failed";
import { hides, linesOf, reveal } from "./layout";
import { Offer } from "./Offer";
import { type ChangedFile, textQuery } from "./queries";
import { Adrift } from "./RemarkCard";
import { endsAt, keyOf, type Row, Rows, WindowedRows } from "./Rows";
import type { Lines, Remark } from "./remarks";
import { usePicking } from "./usePicking";

/** A file of up to this many bytes is read whole, and coloured whole: a hunk alone may start inside a string or a comment. */
const smallFile = 38_000;
/** A diff of more rows than this is rendered a chunk at a time. */
const manyRows = 400;
const chunkRows = 100;
const everything: Lines[] = [{ side: "new", line: 1, endLine: Infinity }];

const sideText = (rows: (Line | Gap)[], side: Side) => rows.flatMap((row) => (row.kind !== "gap" && row[side] ? row.text : [])).join("\n");

/** None spans a gap, since a long file's are coloured one by one. */
function chunksOf(rows: Row[]) {
  const chunks: Row[][] = [];
  for (const row of rows) {
    const last = chunks.at(-1);
    if (last && last.length < chunkRows && row.kind !== "gap") last.push(row);
    else chunks.push([row]);
  }
  return chunks;
}

interface Props {
  file: ChangedFile;
  pages: Schema<"FileDiff">[];
  /** There are no more pages. */
  complete: boolean;
  /** Those that are on its lines. */
  remarks: Remark[];
}

/** The lines of a file's diff, with as much of what is unchanged as has been asked for, commented on or linked to. */
export function FileLines({ file, pages, complete, remarks }: Props) {
  const { changes, split, states, target } = useReading();
  const { path } = file;
  const revealed = usePart(states, (all) => all[path]?.revealed);
  const aimedAt = usePart(target, (to) => (to.path === path ? to.lines : undefined));
  const twoSided = file.blob !== undefined && file.oldBlob !== undefined;
  const hunks = useMemo(
    () =>
      linesOf(
        pages.flatMap((page) => page.hunks),
        twoSided && complete,
      ),
    [pages, twoSided, complete],
  );
  const wanted = useMemo(() => {
    const hidden = [aimedAt, ...remarks.map(({ lines }) => lines)].flatMap((lines) =>
      lines && hunks.some((row) => hides(row, lines)) ? { ...lines, line: lines.line - 2, endLine: lines.endLine + 2 } : [],
    );
    return [...(revealed ?? []), ...hidden];
  }, [hunks, revealed, remarks, aimedAt]);

  const small = pages.every(({ size, oldSize }) => Math.max(size, oldSize) <= smallFile);
  const gapless = hunks.every(({ kind }) => kind !== "gap");
  const text = useQuery({ ...textQuery(changes, file), enabled: !gapless && (small || wanted.length > 0) });
  const lines = useMemo(() => (text.data === undefined ? hunks : reveal(hunks, text.data, wanted)), [hunks, text.data, wanted]);
  const whole = useMemo(() => {
    const all = !small ? [] : gapless ? hunks : text.data === undefined ? [] : reveal(hunks, text.data, everything);
    return { old: file.deletions > 0 ? sideText(all, "old") : "", new: sideText(all, "new") };
  }, [small, gapless, hunks, text.data, file.deletions]);
  const colours = { old: useColours(whole.old, path), new: useColours(whole.new, path) };

  const rows: Row[] = useMemo(() => (split && twoSided ? sideBySide(lines) : lines), [lines, split, twoSided]);
  const { comment, handlers } = usePicking(file, lines);
  const last = lines.at(-1);
  const digits = String(Math.max(last?.old ?? 0, last?.new ?? 0, 10)).length;
  const shared = {
    path,
    remarks,
    colours: small ? colours : undefined,
    onReveal: (more: Lines) => changeState(states, path, { revealed: [...(revealed ?? []), more] }),
  };
  return (
    <>
      <div {...handlers} style={{ "--number": `${digits + 1}ch` } as CSSProperties} className="font-mono text-xs leading-5">
        {chunksOf(rows).map((chunk, i) => {
          const [key, props] = [keyOf(chunk[0] as Row), { ...shared, rows: chunk, first: i === 0 }];
          if (rows.length <= manyRows) return <Rows key={key} {...props} />;
          return <WindowedRows key={key} {...props} wanted={!!aimedAt && chunk.some((row) => endsAt(row, aimedAt))} />;
        })}
      </div>
      <Offer path={path} remarks={remarks} onComment={comment} />
      {wanted.length > 0 && text.data === undefined && <Failed what="The unchanged lines" query={text} />}
      {!text.isFetching && <Adrift remarks={remarks.filter(({ lines }) => lines && !rows.some((row) => endsAt(row, lines)))} />}
    </>
  );
}
