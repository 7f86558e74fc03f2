import { codeBox } from "@/features/approvals/CallDetails";

/** A titled list of files, or nothing if there are none. */
export function Paths({ title, paths, total = paths.length }: { title: string; paths: string[]; total?: number }) {
  return (
    total > 0 && (
      <div className="space-y-1.5">
        <h3 className="font-medium">
          {title} <span className="ml-1 font-normal text-ink-faint tabular-nums">{total}</span>
        </h3>
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls */}
        <ul aria-label={title} tabIndex={0} className={`${codeBox} max-h-36 overflow-y-auto font-mono`}>
          {paths.map((path) => (
            <li key={path}>{path}</li>
          ))}
          {total > paths.length && <li className="font-sans text-ink-faint">and {total - paths.length} more</li>}
        </ul>
      </div>
    )
  );
}
