import { clsx } from "clsx";
import { ChevronDown, ChevronUp, Plus, UnfoldVertical } from "lucide-react";
import { Fragment, useLayoutEffect, useRef, useState } from "react";
import { Visible } from "@/features/approvals/Visible";
import { useColours } from "@/features/diff/colours";
import { DiffLine } from "@/features/diff/DiffLine";
import type { Gap, Line, Side } from "@/features/diff/lines";
import type { Pair } from "@/features/diff/twins";
import type { Span } from "@/features/markdown/highlight";
import { count } from "@/lib/format";
import { IconButton } from "@/ui/Button";
import { usePart, useReading } from "./context";
import { isOn } from "./layout";
import { Remarks } from "./RemarkCard";
import type { Lines, Remark } from "./remarks";

export type Row = Line | Pair | Gap;

/** By side, the colours of each line of a file. */
export type Colours = Record<Side, Span[][]>;

const linesIn = (row: Row): (Line | undefined)[] => (row.kind === "gap" ? [] : row.kind === "pair" ? [row.left, row.right] : [row]);

export const keyOf = (row: Row) =>
  row.kind === "gap"
    ? `gap ${row.new}`
    : linesIn(row)
        .map((line) => `${line?.old} ${line?.new}`)
        .join();

export const endsAt = (row: Row, { side, endLine }: Lines) => linesIn(row).some((line) => line?.[side] === endLine);

const washes = { added: "bg-success-wash", removed: "bg-danger-wash", same: "" };

interface CellProps {
  line?: Line;
  /** Its column of a split diff. */
  column?: Side;
  colours?: Span[];
  picked: boolean;
  noted: boolean;
  tabStop: boolean;
}

function Cell({ line, column, colours, picked, noted, tabStop }: CellProps) {
  const { canComment } = useReading();
  if (!line) return <div className="min-w-0 flex-1 bg-canvas" />;
  const side = column ?? (line.new ? "new" : "old");
  return (
    <div
      data-side={side}
      data-old={column === "new" ? undefined : line.old}
      data-new={column === "old" ? undefined : line.new}
      className={clsx(
        "group/line flex min-w-0 flex-1",
        column === "old" && "in-data-[from=new]:select-none",
        column === "new" && "in-data-[from=old]:select-none",
        picked && "*:bg-accent-wash",
      )}
    >
      <button
        type="button"
        data-number
        tabIndex={tabStop ? 0 : -1}
        aria-label={`${side === "old" ? "Old line" : "Line"} ${line[side]}`}
        aria-pressed={picked}
        className={clsx(
          "relative flex shrink-0 scroll-my-14 select-none items-start border-l-2 pr-1 text-right text-ink-faint -outline-offset-2 *:w-(--number) aria-pressed:text-accent",
          washes[line.kind],
          picked || noted ? "border-accent" : "border-transparent",
        )}
      >
        {!column && <span className="max-md:hidden">{line.old}</span>}
        {!column && <span className="max-md:hidden">{line.new}</span>}
        <span className={clsx(!column && "md:hidden")}>{line[side]}</span>
        {canComment && (
          <Plus className="absolute top-0.5 -right-4.5 z-1 hidden w-4! rounded bg-accent-solid p-0.5 text-on-solid group-hover/line:block" />
        )}
      </button>
      <DiffLine line={line} colours={colours} />
    </div>
  );
}

const step = 20;
/** A longer gap is shown in steps. */
const maxAtOnce = 2000;

function GapRow({ gap, onReveal }: { gap: Gap; onReveal: (lines: Lines) => void }) {
  const show = (from: number, lines: number) => () => onReveal({ side: "new", line: gap.new + from, endLine: gap.new + from + lines - 1 });
  const long = gap.lines > step;
  return (
    <div className="flex items-center bg-canvas font-sans text-ink-faint">
      <button
        type="button"
        onClick={show(0, Math.min(gap.lines, maxAtOnce))}
        className="flex h-7 touch:h-11 min-w-0 flex-1 items-center gap-2 px-3 -outline-offset-2 hover:bg-hover hover:text-ink"
      >
        <UnfoldVertical className="size-3.5" />
        <span className="shrink-0">{gap.lines === Infinity ? "The rest of the file" : count(gap.lines, "unchanged line")}</span>
        <span className="truncate font-mono">
          <Visible text={gap.heading ?? ""} />
        </span>
      </button>
      {long && gap.new > 1 && (
        <IconButton label={`Show the next ${step} lines`} icon={ChevronDown} className="h-7!  touch:h-11!" onClick={show(0, step)} />
      )}
      {long && gap.lines < Infinity && (
        <IconButton
          label={`Show the previous ${step} lines`}
          icon={ChevronUp}
          className="h-7! touch:h-11!"
          onClick={show(gap.lines - step, step)}
        />
      )}
    </div>
  );
}

interface Props {
  path: string;
  rows: Row[];
  first: boolean;
  /** Absent if the file is too long to be coloured as a whole. */
  colours?: Colours;
  remarks: Remark[];
  onReveal: (lines: Lines) => void;
}

/** The colours of some lines by themselves. They can be wrong after a string or comment that began earlier. */
function useOwnColours(path: string, rows: Row[], side: Side) {
  const lines = [...new Set(rows.flatMap(linesIn))].filter((line) => line?.[side] !== undefined);
  const needed = lines.some((line) => side === "new" || line?.kind === "removed");
  const colours = useColours(needed ? lines.map((line) => line?.text).join("\n") : "", path);
  return (line: Line) => colours[lines.indexOf(line)];
}

/** Some rows of a file's diff, each with the remarks that end at it. */
export function Rows({ path, rows, first, colours, remarks, onReveal }: Props) {
  const { selection } = useReading();
  const picked = usePart(selection, (target) => (target.path === path ? target.lines : undefined));
  const own = { old: useOwnColours(path, colours ? [] : rows, "old"), new: useOwnColours(path, colours ? [] : rows, "new") };
  const tabStop = first ? rows.flatMap(linesIn).find(Boolean) : undefined;
  function cell(line: Line | undefined, column?: Side) {
    const side = line?.new ? "new" : "old";
    const on = (lines?: Lines) => lines !== undefined && (column ?? lines.side) === lines.side && isOn(line, lines);
    return (
      <Cell
        line={line}
        column={column}
        colours={line && (colours ? colours[side][(line[side] ?? 0) - 1] : own[side](line))}
        picked={on(picked)}
        noted={remarks.some(({ lines }) => on(lines))}
        tabStop={line === tabStop}
      />
    );
  }
  return rows.map((row) => {
    if (row.kind === "gap") return <GapRow key={keyOf(row)} gap={row} onReveal={onReveal} />;
    const here = remarks.filter(({ lines }) => lines && endsAt(row, lines));
    return (
      <Fragment key={keyOf(row)}>
        <div className="flex divide-x">
          {row.kind === "pair" ? cell(row.left, "old") : cell(row)}
          {row.kind === "pair" && cell(row.right, "new")}
        </div>
        <Remarks remarks={here} className="border-y bg-canvas p-2" />
      </Fragment>
    );
  });
}

const rowHeight = 20;

/** Rows of a long file, which are rendered only while they are near the screen, or `wanted`. */
export function WindowedRows({ wanted, ...props }: Props & { wanted: boolean }) {
  const box = useRef<HTMLDivElement>(null);
  const [near, setNear] = useState(false);
  const height = useRef(props.rows.length * rowHeight);
  const shown = near || wanted;
  useLayoutEffect(() => {
    const element = box.current as HTMLDivElement;
    const observer = new IntersectionObserver(
      (entries) => {
        height.current = element.offsetHeight;
        setNear(entries.at(-1)?.isIntersecting ?? false);
      },
      { root: element.closest("[data-diff]"), rootMargin: "1200px 0px" },
    );
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  // Wrapped lines make it taller than was guessed, which must not move what is being read beneath it.
  useLayoutEffect(() => {
    const scroller = box.current?.closest("[data-diff]");
    if (!near || !box.current || !scroller) return;
    const { top, height: real } = box.current.getBoundingClientRect();
    if (top + height.current <= scroller.getBoundingClientRect().top) scroller.scrollTop += real - height.current;
  }, [near]);
  return (
    <div ref={box} style={shown ? undefined : { height: height.current }}>
      {shown && <Rows {...props} />}
    </div>
  );
}
