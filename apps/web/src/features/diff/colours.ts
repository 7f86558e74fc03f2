import { useMemo } from "react";
import { type Span, useHighlight } from "@/features/markdown/highlight";
import { languageOfPath } from "@/features/markdown/languages";

/** The syntax colours of each line of some code from a file, or none until they have been worked out. */
export function useColours(code: string, path: string): Span[][] {
  const { spans, length } = useHighlight(code, languageOfPath(path) ?? "");
  const ready = length > 0 && length === code.length ? spans : undefined;
  return useMemo(() => {
    if (!ready) return [];
    const lines: Span[][] = [[]];
    for (const [text, colour] of ready) {
      for (const [i, part] of text.split("\n").entries()) {
        if (i > 0) lines.push([]);
        if (part) lines.at(-1)?.push([part, colour]);
      }
    }
    return lines;
  }, [ready]);
}
