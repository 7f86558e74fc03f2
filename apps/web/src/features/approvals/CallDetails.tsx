import { useEffect, useMemo } from "react";
import type { Approval } from "@/api/types";
import { useDiffView } from "@/features/diff/load";
import { isPatchOf, pathWithin, readInput } from "./input";
import { Visible } from "./Visible";

export type Call = Partial<Pick<Approval, "input" | "command" | "cwd" | "diffs" | "paths" | "resolved" | "truncated">>;

export const codeBox = "wrap-anywhere whitespace-pre-wrap rounded-md border bg-canvas px-3 py-2 font-mono text-ink text-xs leading-5";

export const hasDetails = ({ input, command: judged, diffs, paths, truncated }: Call) => {
  const { command, fields } = readInput(input, judged);
  return Boolean(command || fields.length || diffs?.length || paths?.length || truncated);
};

/** All that a tool call was given: its command, its diffs and its other arguments. `onShown` is called once all of it is there. */
export function CallDetails({ call, folder, onShown }: { call: Call; folder?: string; onShown?: () => void }) {
  const { paths = [] } = call;
  const diffs = useMemo(() => call.diffs?.map((diff) => ({ ...diff, path: pathWithin(folder, diff.path) })) ?? [], [call.diffs, folder]);
  const { command, fields } = useMemo(() => readInput(call.input, call.command), [call.input, call.command]);
  const DiffView = useDiffView(diffs.length > 0);
  const shown = diffs.length === 0 || DiffView !== undefined;
  useEffect(() => {
    if (shown) onShown?.();
  }, [shown, onShown]);

  // What a diff already shows is not repeated.
  const inDiffs = new Set(call.diffs?.flatMap((diff) => [diff.path, diff.oldText, diff.newText]));
  const rest = fields.filter(
    ([name, value]) => !inDiffs.has(value) && !(name === "diff" && call.diffs?.some((diff) => isPatchOf(value, diff))),
  );
  for (const path of paths) if (!inDiffs.has(path) && !rest.some(([, value]) => value === path)) rest.push(["path", path]);
  if (call.cwd && !rest.some(([, value]) => value === call.cwd)) rest.push(["folder", call.cwd]);
  for (const { path, real, via = [] } of call.resolved?.paths ?? []) {
    if (real && via.length > (call.resolved?.folder.via?.length ?? 0)) rest.push(["link", `${pathWithin(folder, path)} leads to ${real}`]);
  }

  return (
    <div className="space-y-2">
      {command && (
        <pre className={codeBox}>
          <span aria-hidden className="select-none text-ink-faint before:content-['$_']" />
          <Visible text={command} />
        </pre>
      )}
      {DiffView ? diffs.map((diff, i) => <DiffView key={i} diff={diff} />) : !shown && <p className={codeBox}>Loading the diff…</p>}
      {rest.length > 0 && (
        <div className={codeBox}>
          {rest.map(([name, value], i) => (
            <div key={i}>
              {name && (
                <span className="text-ink-faint">
                  <Visible text={name} />:{value.includes("\n") ? "\n" : " "}
                </span>
              )}
              <Visible text={value} />
            </div>
          ))}
        </div>
      )}
    </div>
  );
}
