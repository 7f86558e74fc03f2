import { useNavigate, useRouter } from "@tanstack/react-router";
import { type MouseEvent, memo, useEffect, useMemo, useRef } from "react";
import { useHighlight } from "@/features/markdown/highlight";
import { languageOfPath } from "@/features/markdown/languages";
import { blocksOf, linesOf } from "./lines";
import { useBrowsing } from "./place";

/** Code with numbered lines. A number is a link to its line, and with Shift to the lines up to it. */
export function Source({ path, lines, picked }: { path: string; lines: string[]; picked?: [number, number] }) {
  const { at } = useBrowsing();
  const navigate = useNavigate();
  const href = useRouter().buildLocation(at(path)).publicHref;
  const blocks = useMemo(() => blocksOf(lines), [lines]);
  const [from, to] = picked ?? [0, 0];
  const element = useRef<HTMLDivElement>(null);
  const clicked = useRef(0);
  useEffect(() => {
    if (from !== clicked.current) element.current?.querySelector(`[data-line="${from}"]`)?.scrollIntoView({ block: "center" });
  }, [from]);

  function onClick(event: MouseEvent) {
    const line = event.target instanceof HTMLAnchorElement && Number(event.target.dataset.line);
    if (!line || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    const other = event.shiftKey && from ? from : line;
    clicked.current = Math.min(line, other);
    navigate({ ...at(path, { line: other === line ? `${line}` : `${clicked.current}-${Math.max(line, other)}` }), replace: true });
  }

  return (
    // biome-ignore lint/a11y: it takes the clicks of the links in it, which are thousands
    <div ref={element} onClick={onClick} className="py-2 font-mono text-[0.8125rem] leading-5 [tab-size:4] max-md:text-xs">
      {blocks.map(({ first, code }, i) => {
        const within = to >= first && from < (blocks[i + 1]?.first ?? Infinity);
        const marks = within ? { from, to } : { from: 0, to: 0 };
        return (
          <Block key={first} {...{ first, code, href, ...marks }} language={languageOfPath(path) ?? ""} digits={`${lines.length}`.length} />
        );
      })}
    </div>
  );
}

interface BlockProps {
  first: number;
  code: string;
  language: string;
  href: string;
  digits: number;
  from: number;
  to: number;
}

const Block = memo(({ first, code, language, href, digits, from, to }: BlockProps) => {
  const { spans, length } = useHighlight(code, language);
  const lines = linesOf([...spans, [code.slice(length)]]);
  return (
    <div style={{ containIntrinsicHeight: `auto ${lines.length * 20}px` }} className={to ? undefined : "[content-visibility:auto]"}>
      {lines.map((line, i) => {
        const number = first + i;
        const isPicked = number >= from && number <= to;
        return (
          <div key={number} className={isPicked ? "flex bg-accent-wash" : "flex"}>
            {/* biome-ignore lint/a11y/useAnchorContent: the number is drawn by CSS, so that copying and finding pass over it */}
            <a
              href={`${href}&line=${number}`}
              tabIndex={-1}
              data-line={number}
              aria-label={`Line ${number}`}
              aria-current={isPicked || undefined}
              style={{ width: `${digits}ch` }}
              className="box-content shrink-0 select-none px-3 text-right text-ink-faint before:content-[attr(data-line)] hover:text-ink aria-[current]:text-accent md:px-5"
            />
            <code className="wrap-anywhere min-w-0 whitespace-pre-wrap pr-4">
              {line.map(([text, color], j) =>
                color ? (
                  <span key={j} style={{ color }}>
                    {text}
                  </span>
                ) : (
                  text
                ),
              )}
              {line.length === 0 && "\n"}
            </code>
          </div>
        );
      })}
    </div>
  );
});
