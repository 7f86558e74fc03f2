import type { ReviewSearch } from "@/app/router";
import type { Target } from "./context";

/** A place in the diff as a URL has it: `?file=a.go&line=3-5&side=old`. */
export const searchOf = ({ path, lines }: Target) => ({
  file: path,
  line: lines && [...new Set([lines.line, lines.endLine])].join("-"),
  side: lines?.side === "old" ? "old" : undefined,
});

export function targetOf({ file, line = "", side }: ReviewSearch): Target {
  const numbers = line.split("-").map(Number);
  if (!numbers.every((n) => Number.isInteger(n) && n > 0)) return { path: file };
  return { path: file, lines: { side: side === "old" ? "old" : "new", line: Math.min(...numbers), endLine: Math.max(...numbers) } };
}
