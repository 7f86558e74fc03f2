import { memo, useMemo } from "react";
import type { Schema } from "@/api/types";
import { Visible } from "@/features/approvals/Visible";
import { count } from "@/lib/format";
import { useColours } from "./colours";
import { DiffLine, Tally } from "./DiffLine";
import { diffLines } from "./lines";

/** A change to one file. It has no line numbers, because an agent may give only a part of the file. */
export const DiffView = memo(({ diff: { path, oldText, newText } }: { diff: Schema<"Diff"> }) => {
  const lines = useMemo(() => diffLines(oldText, newText), [oldText, newText]);
  const before = useColours(oldText, path);
  const after = useColours(newText, path);
  const total = (kind: string) => lines.filter((line) => line.kind === kind).length;
  return (
    <figure className="wrap-anywhere overflow-hidden rounded-md border bg-surface font-mono text-ink text-xs leading-5">
      <figcaption className="flex items-baseline gap-2 border-b bg-canvas px-3 py-1.5">
        <span className="min-w-0 flex-1">
          <Visible text={path} />
        </span>
        <Tally added={total("added")} removed={total("removed")} />
      </figcaption>
      {lines.map((line, i) =>
        line.kind === "gap" ? (
          <div key={i} className="bg-canvas pl-5 font-sans text-ink-faint">
            {count(line.lines, "unchanged line")}
          </div>
        ) : (
          <DiffLine key={i} line={line} colours={line.new ? after[line.new - 1] : before[(line.old ?? 0) - 1]} />
        ),
      )}
    </figure>
  );
});
