import { Link } from "@tanstack/react-router";
import { useNodes } from "@/api/resources";
import { Path } from "@/features/folders/Path";
import { StatusIcon, statusOf } from "./Status";
import { doingOf, labelOf, type Terminal } from "./terminals";

/** What a phone has in place of tabs. */
export function TerminalList({ list }: { list: Terminal[] }) {
  const nodes = useNodes();
  return (
    <nav aria-label="Terminals" className="min-h-0 overflow-y-auto">
      {list.map((terminal) => (
        <Link
          key={terminal.id}
          to="/terminals/{-$terminalId}"
          params={{ terminalId: terminal.id }}
          className="flex items-center gap-3 border-b px-4 py-2.5 -outline-offset-2 active:bg-hover"
        >
          <span className="min-w-0 flex-1">
            <span className="block truncate font-medium">
              {labelOf(terminal)}{" "}
              {doingOf(terminal) !== labelOf(terminal) && <span className="font-normal text-ink-faint text-sm">{doingOf(terminal)}</span>}
            </span>
            <span className="flex gap-1.5 text-ink-faint text-xs">
              <span className="max-w-32 shrink-0 truncate">{nodes?.find(({ id }) => id === terminal.nodeId)?.name}</span>
              <Path path={terminal.localPath} />
            </span>
          </span>
          <span className="order-first">
            <StatusIcon status={statusOf(terminal)} />
          </span>
        </Link>
      ))}
    </nav>
  );
}
